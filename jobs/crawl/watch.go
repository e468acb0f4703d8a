package crawl

import (
	"context"
	"errors"
	"sync"
	"time"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// orderPoll bounds how long a pause or cancel, given in any process, takes to arrive.
const orderPoll = 200 * time.Millisecond

// leaseWatch keeps a lease alive, and listens for orders.
type leaseWatch struct {
	// held ends at shutdown, or when the lease is lost.
	held context.Context
	// ordered also ends when the run is paused or cancelled.
	ordered context.Context
	stop    func()
}

func watchLease(ctx context.Context, s *store.Store, lease store.Lease, waiting model.Control) leaseWatch {
	held, lose := context.WithCancelCause(ctx)
	ordered, order := context.WithCancelCause(held)
	obey := func(control model.Control, err error) {
		// Any other error may pass, and the next checkpoint meets one that does not.
		switch {
		case errors.Is(err, model.ErrLeaseLost):
			lose(err)
		case control == model.ControlPause:
			order(errPaused)
		case control == model.ControlCancel:
			order(errCancelled)
		}
	}
	obey(waiting, nil)

	// The lease is renewed through a shutdown too, for the last checkpoint may be slow.
	watching, end := context.WithCancel(context.WithoutCancel(ctx))
	var timers sync.WaitGroup
	timers.Go(func() { every(watching, orderPoll, func() { obey(s.Order(watching, lease)) }) })
	timers.Go(func() { every(watching, store.LeaseTime/4, func() { obey("", s.Renew(watching, lease)) }) })
	return leaseWatch{held, ordered, func() {
		end()
		timers.Wait()
		order(nil)
		lose(nil)
	}}
}

func every(ctx context.Context, period time.Duration, do func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			do()
		case <-ctx.Done():
			return
		}
	}
}
