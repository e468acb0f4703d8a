package script

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
)

// However often a function has run away, a call gets this much, and
// headroom times what the costliest call that ended by itself took.
const (
	leastSteps = 100_000
	leastTime  = 250 * time.Millisecond
	headroom   = 10
)

// patience sets the limits of steps and time for one function's calls. Each call that runs away
// halves them, so that a loop on every one of a thousand pages costs little more than on two,
// and the pages on which the function works are still read.
type patience struct {
	runaways            atomic.Int64
	mostSteps, mostTime atomic.Int64
}

// check says whether a call has used up its steps or its time.
func (p *patience) check(steps uint64, took time.Duration) error {
	runaways := p.runaways.Load()
	stepLimit := min(maxSteps, max(maxSteps>>runaways, leastSteps, headroom*p.mostSteps.Load()))
	timeLimit := min(maxTime, max(maxTime>>runaways, leastTime, headroom*time.Duration(p.mostTime.Load())))
	var spent string
	switch {
	case int64(steps) > stepLimit:
		spent = humanize.Comma(stepLimit) + " steps"
	case took > timeLimit:
		spent = timeLimit.Round(time.Millisecond).String()
	default:
		return nil
	}
	if runaways > 0 {
		spent += ", a limit that shrinks as calls run away"
	}
	return fmt.Errorf("stopped after %s; look for a loop that never ends", spent)
}

// learn takes note of a call that has ended.
func (p *patience) learn(c *call) {
	switch {
	case c.stopped != nil:
		p.runaways.Add(1)
	case !c.started.IsZero():
		raise(&p.mostSteps, int64(c.thread.Steps))
		raise(&p.mostTime, int64(time.Since(c.started)))
	}
}

func raise(most *atomic.Int64, to int64) {
	for old := most.Load(); old < to && !most.CompareAndSwap(old, to); {
		old = most.Load()
	}
}
