package fetch

import (
	"net/http"
	"time"

	"trawl.example/trawl/model"
)

// answer is what a response says about its host's load.
type answer struct {
	status int
	header http.Header
}

// retryAfter is the pause that an error response asks for, or zero.
func (a answer) retryAfter(now time.Time) time.Duration {
	if a.status < http.StatusBadRequest {
		return 0
	}
	return model.RetryAfter(a.header, now)
}

// backoff slows a host that says it is overloaded, and lets it recover.
type backoff struct {
	// penalty is a gap between requests. It doubles on a refusal, and shrinks on any other answer.
	penalty     time.Duration
	slowedAt    time.Time
	pausedUntil time.Time
}

func (b *backoff) learn(a answer, sent, now time.Time) {
	if pause := a.retryAfter(now); pause > 0 && now.Add(pause).After(b.pausedUntil) {
		b.pausedUntil = now.Add(pause)
	}
	// A request sent before the last slowing says nothing about the new pace.
	if a.status == 0 || sent.Before(b.slowedAt) {
		return
	}
	switch a.status {
	case http.StatusTooManyRequests:
		b.slow(now, 100*time.Millisecond, 10*time.Second)
	case http.StatusServiceUnavailable:
		// This is often one broken page or a passing fault, so it weighs less.
		b.slow(now, 10*time.Millisecond, time.Second)
	default:
		b.penalty = max(b.penalty-b.penalty/8-time.Millisecond, 0)
	}
}

func (b *backoff) slow(now time.Time, least, most time.Duration) {
	b.penalty, b.slowedAt = max(b.penalty, least, min(2*b.penalty, most)), now
}
