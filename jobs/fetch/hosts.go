package fetch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// idleAfter is how long a run's limits bind a host after its last request there.
const idleAfter = time.Minute

// Hosts keeps the limit, gap and backoff of each host. The runs of a process share one,
// and the strictest of those that are using a host sets its pace.
type Hosts struct {
	mu     sync.Mutex
	byName map[string]*host
	// sweepAt is the number of hosts at which idle ones are next forgotten.
	sweepAt int
}

// NewHosts starts with no host.
func NewHosts() *Hosts { return &Hosts{byName: map[string]*host{}} }

// pace is what one run allows a host.
type pace struct {
	run   *Client
	limit int
	gap   time.Duration
}

type claim struct {
	pace
	requests int
	lastUsed time.Time
}

// host is guarded by the mutex of its Hosts.
type host struct {
	hosts   *Hosts
	claims  []*claim
	waiting []chan struct{}
	active  int
	// unsent counts the active requests that still wait for a slot of their run.
	unsent   int
	lastSent time.Time
	timer    *time.Timer
	backoff
}

// turn is the right to make one request to a host. It must be ended.
type turn struct {
	host  *host
	claim *claim
	sent  time.Time
}

// wait blocks until the host may be asked. Turns are given in the order of asking.
func (hs *Hosts) wait(ctx context.Context, authority string, p pace) (turn, error) {
	hs.mu.Lock()
	now := time.Now()
	h := hs.find(authority, now)
	t := turn{host: h, claim: h.claim(p)}
	if len(h.waiting) == 0 && h.admit(now) {
		hs.mu.Unlock()
		return t, nil
	}
	ready := make(chan struct{})
	h.waiting = append(h.waiting, ready)
	h.dispatch(now)
	hs.mu.Unlock()

	select {
	case <-ready:
		return t, nil
	case <-ctx.Done():
		t.abandon(ready)
		return turn{}, context.Cause(ctx)
	}
}

func (hs *Hosts) find(authority string, now time.Time) *host {
	h := hs.byName[authority]
	if h == nil {
		if len(hs.byName) >= hs.sweepAt {
			hs.sweep(now)
		}
		h = &host{hosts: hs}
		hs.byName[authority] = h
	}
	return h
}

func (hs *Hosts) sweep(now time.Time) {
	maps.DeleteFunc(hs.byName, func(_ string, h *host) bool {
		h.dropLapsed(now)
		return len(h.claims) == 0 && now.Sub(h.lastSent) > idleAfter && now.After(h.pausedUntil)
	})
	hs.sweepAt = 2*len(hs.byName) + 64
}

// leave lifts the limits of a run that has ended.
func (hs *Hosts) leave(run *Client) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	now := time.Now()
	for _, h := range hs.byName {
		h.claims = slices.DeleteFunc(h.claims, func(c *claim) bool { return c.run == run && c.requests == 0 })
		h.dispatch(now)
	}
	hs.sweep(now)
}

func (h *host) claim(p pace) *claim {
	i := slices.IndexFunc(h.claims, func(c *claim) bool { return c.pace == p })
	if i < 0 {
		i, h.claims = len(h.claims), append(h.claims, &claim{pace: p})
	}
	h.claims[i].requests++
	return h.claims[i]
}

func (h *host) dropLapsed(now time.Time) {
	h.claims = slices.DeleteFunc(h.claims, func(c *claim) bool {
		return c.requests == 0 && now.Sub(c.lastUsed) > idleAfter+c.gap
	})
}

// admit takes a turn if one is free. If only time stands in the way, it sets the timer.
func (h *host) admit(now time.Time) bool {
	h.dropLapsed(now)
	gap := h.penalty
	for _, c := range h.claims {
		if h.active >= c.limit {
			return false
		}
		gap = max(gap, c.gap)
	}
	// The gap counts from the moment of sending, which for an unsent request is not yet known.
	if gap > 0 && h.unsent > 0 {
		return false
	}
	if wait := max(h.lastSent.Add(gap).Sub(now), h.pausedUntil.Sub(now)); wait > 0 {
		h.wakeAfter(wait)
		return false
	}
	h.active++
	h.unsent++
	return true
}

func (h *host) wakeAfter(wait time.Duration) {
	if h.timer != nil {
		h.timer.Reset(wait)
		return
	}
	h.timer = time.AfterFunc(wait, func() { h.update(func(time.Time) {}) })
}

// update makes a change under the lock, then gives out the turns that have come.
func (h *host) update(change func(now time.Time)) {
	h.hosts.mu.Lock()
	defer h.hosts.mu.Unlock()
	now := time.Now()
	change(now)
	h.dispatch(now)
}

func (h *host) dispatch(now time.Time) {
	for len(h.waiting) > 0 && h.admit(now) {
		close(h.waiting[0])
		h.waiting = h.waiting[1:]
	}
}

// send marks the moment at which the request leaves.
func (t *turn) send() {
	t.host.update(func(now time.Time) {
		t.sent, t.host.lastSent = now, now
		t.host.unsent--
	})
}

// end frees the turn. The answer is the zero value when there was none.
func (t *turn) end(a answer) {
	t.host.update(func(now time.Time) {
		t.host.learn(a, t.sent, now)
		t.free(now)
	})
}

// abandon leaves the queue, or frees the turn if it came at that very moment.
func (t *turn) abandon(ready chan struct{}) {
	t.host.update(func(now time.Time) {
		if i := slices.Index(t.host.waiting, ready); i >= 0 {
			t.host.waiting = slices.Delete(t.host.waiting, i, i+1)
			t.claim.requests--
		} else {
			t.free(now)
		}
	})
}

func (t *turn) free(now time.Time) {
	if t.sent.IsZero() {
		t.host.unsent--
	}
	t.host.active--
	t.claim.requests--
	t.claim.lastUsed = now
}
