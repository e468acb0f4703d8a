package exporter

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

const (
	firstRetry = 500 * time.Millisecond
	// A batch gets at least this many attempts. The waits between them double, up to 64 times the first.
	attempts = 6
	// While the crawl goes on there is no hurry, and a storage may stay down for this many first waits: ten minutes.
	crawlPatience = 1200
	// After the crawl, a storage that has been down for two minutes is tried no more.
	endPatience = 240
	// stopGrace lets a delivery finish when the run is paused, so that no stream gets its batch twice.
	stopGrace = 3 * time.Second
)

// courier delivers one feed's closed batches, in order. Its queue is their rows.
type courier struct {
	*feed
	Config
	waiting chan struct{}
	// crawled closes when the run has no more items to give.
	crawled <-chan struct{}

	// failures counts attempts since the storage last answered, the first of which was at downSince.
	failures  int
	downSince time.Time
	lastError error
	// quietUntil is the end of the pause that the storage has asked for.
	quietUntil time.Time
}

// run delivers batches as they close, until the writer has closed its last.
func (c *courier) run(ctx context.Context, written <-chan struct{}) error {
	for {
		if err := c.deliverAll(ctx, model.BatchDelivering, false); err != nil {
			return err
		}
		select {
		case <-c.waiting:
		case <-written:
			return c.deliverAll(ctx, model.BatchDelivering, false)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// deliverAll gives each batch in the state its outcome. The errors are the database's, not the storage's.
func (c *courier) deliverAll(ctx context.Context, state model.BatchState, replace bool) error {
	for batch, err := range c.Store.EachBatch(ctx, store.BatchQuery{RunID: c.Run.ID, Feed: c.Name, State: state}) {
		if err == nil {
			err = c.deliver(ctx, batch, replace)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *courier) deliver(ctx context.Context, batch model.Batch, replace bool) error {
	lasting, stop := model.Linger(ctx, stopGrace)
	defer stop()
	for {
		if err := c.keepQuiet(ctx); err != nil {
			return err
		}
		if err := c.confirmLease(ctx); err != nil {
			return err
		}
		err := c.attempt(lasting, batch, replace)
		if errors.Is(err, model.ErrLeaseLost) {
			return model.ErrLeaseLost
		}
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if c.isFinal(err) || c.outOfPatience() {
			return c.conclude(lasting, batch, err, replace)
		}
		if err := c.backOff(ctx, batch, err); err != nil {
			return err
		}
	}
}

// confirmLease fails once the worker has lost the run, after which it must send nothing.
func (c *courier) confirmLease(ctx context.Context) error {
	_, err := c.Store.Order(ctx, c.Lease)
	return err
}

// keepQuiet waits out a Retry-After. Once the crawl has ended, it gives up on one that outlasts its patience.
func (c *courier) keepQuiet(ctx context.Context) error {
	if time.Now().After(c.quietUntil) {
		return nil
	}
	var hurry <-chan struct{}
	if c.quietUntil.Sub(c.downSince) > endPatience*c.firstWait() {
		hurry = c.crawled
	}
	select {
	case <-time.After(time.Until(c.quietUntil)):
	case <-hurry:
		c.failures = max(c.failures, attempts)
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (c *courier) attempt(ctx context.Context, batch model.Batch, replace bool) error {
	if time.Now().Before(c.quietUntil) || c.failures > attempts && c.crawlEnded() && c.downFor(endPatience) {
		return fmt.Errorf("not tried, because the storage is down: %w", c.lastError)
	}
	err := c.publish(ctx, c.Config, batch, replace, c.confirmLease)
	if c.isFinal(err) {
		c.failures = 0
		return err
	}
	if c.failures == 0 {
		c.downSince = time.Now()
	}
	c.failures, c.lastError, c.quietUntil = c.failures+1, err, time.Now().Add(storage.Pause(err))
	return err
}

// isFinal reports whether another attempt is of no use. On standard output it would repeat what got through.
func (c *courier) isFinal(err error) bool {
	return err == nil || storage.Permanent(err) || store.DiskFull(err) || c.target.scheme == "stdout"
}

func (c *courier) firstWait() time.Duration { return cmp.Or(c.FirstRetry, firstRetry) }

func (c *courier) downFor(waits time.Duration) bool {
	return time.Since(c.downSince) > waits*c.firstWait()
}

func (c *courier) crawlEnded() bool {
	select {
	case <-c.crawled:
		return true
	default:
		return false
	}
}

// outOfPatience counts across batches, so that a dead storage costs one wait and not one for each.
func (c *courier) outOfPatience() bool {
	return c.failures >= attempts && (c.crawlEnded() || c.downFor(crawlPatience))
}

func (c *courier) backOff(ctx context.Context, batch model.Batch, cause error) error {
	if c.failures == 1 {
		c.logFor(c.feed, model.LogWarning, "batch %d will be tried again: %v", batch.Number, cause)
	}
	if err := c.move(ctx, batch, model.BatchDelivering, fmt.Sprintf("attempt %d failed: %v", c.failures, cause)); err != nil {
		return err
	}
	// The end of the crawl cuts a long wait short, for one last attempt.
	var hurry <-chan struct{}
	if c.failures >= attempts {
		hurry = c.crawled
	}
	select {
	case <-time.After(c.firstWait() << min(c.failures-1, attempts)):
	case <-hurry:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (c *courier) conclude(ctx context.Context, batch model.Batch, err error, replace bool) error {
	if store.DiskFull(err) && c.target.scheme == "file" {
		// The run stops for room, and its resume delivers the batch.
		return err
	}
	state, note := c.outcome(err, replace)
	if state == model.BatchFailed {
		c.logFor(c.feed, model.LogError, "batch %d was not delivered: %s", batch.Number, note)
	}
	return c.move(ctx, batch, state, note)
}

func (c *courier) move(ctx context.Context, batch model.Batch, state model.BatchState, note string) error {
	return c.Store.Fenced(ctx, c.Lease, func(tx *store.Store) error { return tx.MoveBatch(ctx, batch.ID, state, note) })
}

// outcome gives a batch's state and note after its last attempt.
func (f *feed) outcome(err error, replace bool) (model.BatchState, string) {
	switch {
	case err == nil:
		return model.BatchDelivered, ""
	case errors.Is(err, storage.ErrExists) && f.replaces() && !replace:
		return model.BatchHeld, heldUntilComplete
	}
	return model.BatchFailed, err.Error()
}

// publish makes one attempt to put a closed batch where its feed says. For confirm, see storage.File.
func (f *feed) publish(ctx context.Context, c Config, batch model.Batch, replace bool, confirm func(context.Context) error) error {
	if !f.outside() {
		return nil
	}
	// Were a run to go on after its last batch, a second must not replace the first.
	replace = replace && f.replaces() && (f.target.batched || batch.Number == 1)
	identity := sha256.Sum256(fmt.Appendf(nil, "%d %s %d %d %s", batch.RunID, batch.Feed, batch.Number, batch.OpenedAt.UnixMicro(), batch.SHA256))
	return c.Targets.Publish(ctx, f.target.uri(batch.Number, batch.OpenedAt), storage.File{
		Open:  func(ctx context.Context) (io.ReadCloser, error) { return c.Own.Open(ctx, batch.FileKey) },
		Bytes: batch.Bytes, SHA256: batch.SHA256, ContentType: f.contentType(), IdempotencyKey: fmt.Sprintf("%x", identity[:16]),
		Confirm: confirm,
	}, replace)
}

// Redeliver makes one attempt to deliver a batch that failed, or releases one that was held
// when its run ended. Releasing replaces the existing file, if the feed has overwrite.
func (p *Plan) Redeliver(ctx context.Context, c Config, batch model.Batch) error {
	f, err := p.feed(batch.Feed)
	switch {
	case err != nil:
		return err
	case batch.State == model.BatchDelivered:
		return model.Refuse(model.ErrConflict, "batch %d is delivered already", batch.Number)
	case batch.State != model.BatchFailed && !c.Run.Status.Ended():
		return model.Refuse(model.ErrConflict, "batch %d can be delivered by hand once its run has ended", batch.Number)
	case c.Run.Kind == model.KindTest:
		return model.Refuse(model.ErrConflict, heldForTest)
	case batch.FileKey == "":
		return noFile(batch)
	}
	replace := batch.State == model.BatchHeld || c.Run.Complete
	failure := f.publish(ctx, c, batch, replace, nil)
	state, note := f.outcome(failure, replace)
	if err := c.Store.MoveBatch(context.WithoutCancel(ctx), batch.ID, state, note); err != nil || failure == nil {
		return err
	}
	return model.Refuse(model.ErrConflict, "batch %d was not delivered: %s", batch.Number, note)
}
