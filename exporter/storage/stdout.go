package storage

import (
	"context"
	"io"
	"sync"
)

// printing keeps the batches of different feeds from mixing.
var printing sync.Mutex

type stdout struct{ out io.Writer }

func checkStdout(at address) error {
	if at.url != nil && at.name+at.url.Host+at.url.RawQuery != "" {
		return badURI(`nothing may follow "stdout:"; set the feed's format with the key format`)
	}
	return nil
}

func openStdout(_ context.Context, t Targets, _ address) (destination, error) {
	if t.Stdout == nil {
		return nil, badURI("only trawl run has a standard output; leave out the uri to keep the files in Trawl's own storage")
	}
	return stdout{t.Stdout}, nil
}

func (s stdout) put(ctx context.Context, _ string, file File, _ bool) error {
	printing.Lock()
	defer printing.Unlock()
	return file.copyTo(ctx, s.out)
}

func (stdout) probe(context.Context) error { return nil }

func (stdout) Close() error { return nil }
