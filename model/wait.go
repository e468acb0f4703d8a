package model

import (
	"context"
	"errors"
	"time"
)

// Sleep waits for the time or for the end of ctx, whichever comes first.
func Sleep(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

// Linger gives a context that outlasts ctx by the grace. A worker that has lost its lease gets none.
func Linger(ctx context.Context, grace time.Duration) (_ context.Context, stop func()) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), ErrLeaseLost) {
			cancel()
			return
		}
		time.AfterFunc(grace, cancel)
	})
	return lingering, func() { forget(); cancel() }
}
