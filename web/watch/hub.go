// Package watch sends changes to viewers as they happen. It polls the database, so that any server
// can show any run, and it polls once for all viewers of one thing.
package watch

import (
	"context"
	"iter"
	"sync"
	"time"
)

const (
	// leastRest and mostRest bound the time between two polls.
	leastRest = 500 * time.Millisecond
	mostRest  = 3 * time.Second
	// restFactor keeps a poller to a fiftieth of one core, within those bounds.
	restFactor = 50
)

// Group owns the pollers of a server.
type Group struct {
	ctx     context.Context
	cancel  context.CancelFunc
	mu      sync.Mutex
	pollers sync.WaitGroup
}

// NewGroup gives a group that runs until it is closed.
func NewGroup() *Group {
	g := &Group{}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	return g
}

// Close ends every watch, and waits for the pollers.
func (g *Group) Close() {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.pollers.Wait()
}

// Poll reads the present value of something, and says whether it is the last.
type Poll[T any] func(ctx context.Context) (value T, last bool, err error)

// Update is the result of one poll. One with an error is also the last.
type Update[T any] struct {
	Value T
	Last  bool
	Err   error
}

// Hub shares polls between those who watch the same key.
type Hub[T any] struct {
	group  *Group
	topics map[string]*topic[T]
}

type topic[T any] struct {
	stop    context.CancelFunc
	viewers map[chan Update[T]]struct{}
	latest  *Update[T]
}

// NewHub gives a hub that closes with the group.
func NewHub[T any](group *Group) *Hub[T] {
	return &Hub[T]{group: group, topics: map[string]*topic[T]{}}
}

// Watch yields the result of each poll until the last, or until ctx or the group ends. The first
// viewer's poll serves all who watch the key. A slow viewer skips to the newest result.
func (h *Hub[T]) Watch(ctx context.Context, key string, poll Poll[T]) iter.Seq[Update[T]] {
	return func(yield func(Update[T]) bool) {
		updates := make(chan Update[T], 1)
		defer h.join(key, poll, updates)()
		for {
			select {
			case update := <-updates:
				if !yield(update) || update.Last {
					return
				}
			case <-ctx.Done():
				return
			case <-h.group.ctx.Done():
				return
			}
		}
	}
}

func (h *Hub[T]) join(key string, poll Poll[T], updates chan Update[T]) (leave func()) {
	h.group.mu.Lock()
	defer h.group.mu.Unlock()
	t := h.topics[key]
	if t == nil || t.latest != nil && t.latest.Last {
		t = h.start(poll)
		h.topics[key] = t
	}
	t.viewers[updates] = struct{}{}
	if t.latest != nil {
		updates <- *t.latest
	}
	return func() {
		h.group.mu.Lock()
		defer h.group.mu.Unlock()
		if delete(t.viewers, updates); len(t.viewers) > 0 {
			return
		}
		if t.stop(); h.topics[key] == t {
			delete(h.topics, key)
		}
	}
}

func (h *Hub[T]) start(poll Poll[T]) *topic[T] {
	ctx, stop := context.WithCancel(h.group.ctx)
	t := &topic[T]{stop: stop, viewers: map[chan Update[T]]struct{}{}}
	if ctx.Err() == nil {
		h.group.pollers.Go(func() { h.run(ctx, t, poll) })
	}
	return t
}

func (h *Hub[T]) run(ctx context.Context, t *topic[T], poll Poll[T]) {
	for {
		began := time.Now()
		value, last, err := poll(ctx)
		if ctx.Err() != nil {
			return
		}
		update := Update[T]{value, last || err != nil, err}
		if h.publish(t, update); update.Last {
			return
		}
		select {
		case <-time.After(min(max(restFactor*time.Since(began), leastRest), mostRest)):
		case <-ctx.Done():
			return
		}
	}
}

func (h *Hub[T]) publish(t *topic[T], update Update[T]) {
	h.group.mu.Lock()
	defer h.group.mu.Unlock()
	t.latest = &update
	for viewer := range t.viewers {
		select {
		case <-viewer:
		default:
		}
		viewer <- update
	}
}
