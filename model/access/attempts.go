package access

import (
	"maps"
	"net/netip"
	"sync"
	"time"

	"trawl.example/trawl/model"
)

// Failed sign-ins allowed within attemptWindow. The limit for a name alone is the widest,
// so that a guesser at one address cannot lock its owner out.
const (
	attemptWindow     = 15 * time.Minute
	perNameAndAddress = 10
	perAddress        = 50
	perName           = 200
)

type attemptKey struct{ name, address string }

type attemptCount struct {
	failures int
	until    time.Time
}

// attempts counts failed sign-ins. Hashing is slow enough to bound how many it can gather in a window.
type attempts struct {
	mu     sync.Mutex
	counts map[attemptKey]*attemptCount
	swept  time.Time
}

// begin counts an attempt as failed in advance, so that parallel guesses cannot pass the limit.
// Call forgive if it succeeds.
func (a *attempts) begin(name, address string, now time.Time) (forgive func(), err error) {
	name, address = digest(name), network(address)
	limits := map[attemptKey]int{{name, address}: perNameAndAddress, {"", address}: perAddress, {name, ""}: perName}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sweep(now)
	for key, limit := range limits {
		if count := a.counts[key]; count != nil && count.failures >= limit && now.Before(count.until) {
			return nil, model.Refuse(ErrTooManyAttempts, "too many failed sign-ins; try again in %d min", count.until.Sub(now)/time.Minute+1)
		}
	}
	var counted []*attemptCount
	for key := range limits {
		if count := a.counts[key]; count == nil || !now.Before(count.until) {
			a.counts[key] = &attemptCount{until: now.Add(attemptWindow)}
		}
		a.counts[key].failures++
		counted = append(counted, a.counts[key])
	}
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		for _, count := range counted {
			count.failures--
		}
	}, nil
}

func (a *attempts) sweep(now time.Time) {
	if a.counts == nil {
		a.counts = map[attemptKey]*attemptCount{}
	}
	if now.Sub(a.swept) > time.Minute {
		maps.DeleteFunc(a.counts, func(_ attemptKey, count *attemptCount) bool { return now.After(count.until) })
		a.swept = now
	}
}

// network counts an IPv6 address by its /64, since one subscriber holds all of that.
func network(address string) string {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Unmap().Is6() {
		return netip.PrefixFrom(ip, 64).Masked().String()
	}
	return "from " + address
}
