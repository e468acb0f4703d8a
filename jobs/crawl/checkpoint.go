package crawl

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"trawl.example/trawl/model/store"
)

// A checkpoint this full is written without waiting for its time, and the crawl
// waits for the one before it, so a slow disk never grows memory.
const (
	fullBytes = 4 << 20
	fullRows  = 20_000
)

// saver gathers the next checkpoint while the last is being written.
type saver struct {
	next store.Checkpoint
	// states holds each part's state as last saved.
	states map[string][]byte
	// writing gives the outcome of the checkpoint under way. It is nil when there is none.
	writing chan error
	dirty   bool
	// torn says that the state in memory stands in the middle of a page.
	torn bool
	// err is why a checkpoint failed. The state in memory is then ahead of the database for good.
	err error
}

func (s *saver) broken() bool { return s.err != nil }

// setState puts a part's state into the next checkpoint, if it has changed.
func (s *saver) setState(part string, state []byte) {
	if state == nil || bytes.Equal(state, s.states[part]) {
		return
	}
	if s.next.States == nil {
		s.next.States = map[string][]byte{}
	}
	s.states[part], s.next.States[part] = state, state
}

func (c *crawler) checkpointIfFull(ctx context.Context) error {
	rows := len(c.queue.unsaved) + len(c.saver.next.Visits)
	if c.session != nil {
		rows += c.session.Unsaved()
	}
	if rows < fullRows && c.saver.next.Items.Bytes()+c.keys.Unsaved() < fullBytes {
		return nil
	}
	return c.startCheckpoint(ctx)
}

// checkpoint saves the state, and waits until it is committed.
func (c *crawler) checkpoint(ctx context.Context) error {
	if err := c.startCheckpoint(ctx); err != nil {
		return err
	}
	return c.awaitCheckpoint()
}

func (c *crawler) awaitCheckpoint() error {
	if c.saver.writing != nil {
		return c.saved(<-c.saver.writing)
	}
	return c.saver.err
}

func (c *crawler) saved(outcome error) error {
	c.saver.writing, c.saver.err = nil, outcome
	c.queue.committed()
	return outcome
}

// startCheckpoint takes a snapshot between two pages, and writes it while the crawl goes on.
func (c *crawler) startCheckpoint(ctx context.Context) error {
	if err := c.awaitCheckpoint(); err != nil {
		return err
	}
	var before, after func(context.Context) error
	if c.session != nil {
		var state []byte
		var inTx func(*store.Store) error
		if state, inTx, before, after = c.session.Take(); inTx != nil {
			c.saver.next.Also = append(c.saver.next.Also, inTx)
		}
		c.saver.setState(frontierPart, state)
	}
	checkpoint, err := c.snapshot()
	if err != nil {
		c.saver.err = err
		return err
	}
	// A checkpoint that has begun is finished, whatever stops the crawl.
	ctx = context.WithoutCancel(ctx)
	writing := make(chan error, 1)
	c.saver.writing = writing
	go func() { writing <- c.write(ctx, checkpoint, before, after) }()
	return nil
}

func (c *crawler) write(ctx context.Context, checkpoint *store.Checkpoint, before, after func(context.Context) error) error {
	if before != nil {
		if err := before(ctx); err != nil {
			return err
		}
	}
	if err := c.store.Commit(ctx, c.lease, checkpoint); err != nil {
		return err
	}
	if c.exporter != nil {
		c.exporter.Committed(checkpoint.Items.Blocks)
	}
	if after != nil {
		return after(ctx)
	}
	return nil
}

func (c *crawler) snapshot() (*store.Checkpoint, error) {
	next := &c.saver.next
	next.Report = c.run.Report
	if c.stages != nil {
		state, err := c.stages.State()
		if err != nil {
			return nil, err
		}
		c.saver.setState(pipelinePart, state)
		next.Report = c.stages.Report()
	}
	if c.visitor != nil {
		c.saver.setState(cookiesPart, c.visitor.client.State())
	}
	c.queue.take(next)
	next.Keys = c.keys.Take()
	next.FirstVisit = c.progress.Visits
	c.progress.Visits += int64(len(next.Visits))
	c.progress.Seq, c.progress.Elapsed, c.counters.Pending = c.queue.seq, time.Since(c.began), c.queue.pending
	state, err := json.Marshal(c.progress)
	c.saver.setState(enginePart, state)
	next.Log, next.Counters, next.Second = c.log.take(), c.counters, int64(c.progress.Elapsed/time.Second)+1

	checkpoint := *next
	c.saver.next, c.saver.dirty = store.Checkpoint{}, false
	return &checkpoint, err
}

// saveBeforeLeaving keeps what can be kept of a run that will be resumed.
func (c *crawler) saveBeforeLeaving(ctx context.Context) error {
	if c.saver.broken() {
		return nil
	}
	if c.saver.torn || !c.saver.dirty {
		return c.awaitCheckpoint()
	}
	return c.checkpoint(ctx)
}
