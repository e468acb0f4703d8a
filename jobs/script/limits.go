package script

import (
	"context"
	"fmt"
	"time"

	"go.starlark.net/starlark"
)

// The limits of one call.
const (
	maxSteps     = 50_000_000
	maxMemory    = 256 << 20
	maxTime      = time.Minute
	maxCallDepth = 1000
	maxNesting   = 1000
	maxIntBits   = 1 << 16
)

const (
	stepsPerTick = 1024
	// bytesPerStep makes work on large values count towards the step limit.
	bytesPerStep = 128
	// allocationPerStep is about the most that a step allocates without asking a guard.
	allocationPerStep = 64
	// lightMemory is what any number of a module's calls may hold at once.
	lightMemory = 4 << 20
)

var (
	errMemory  = fmt.Errorf("stopped for needing over %d MiB of memory; look for a list or text that grows without end", maxMemory>>20)
	errDepth   = fmt.Errorf("stopped at %d nested calls; look for a function that calls itself without end", maxCallDepth)
	errNesting = fmt.Errorf("a value contains itself or nests over %d deep", maxNesting)
	errBigInt  = fmt.Errorf("a whole number may have at most %d bits", maxIntBits)
)

// call is one execution and its accounts. Starlark counts steps but not memory, and the
// process's heap says nothing of who holds it. So guards charge each large allocation
// before it is made, and when the charges add up, the call's live values are measured.
type call struct {
	thread starlark.Thread
	module *Module
	account
}

type account struct {
	ctx      context.Context
	patience *patience
	filter   bool
	stopped  error
	// started is set at the first tick, which most calls never reach.
	started  time.Time
	lastTick uint64
	// allowance is the bytes that may be charged before the next measurement.
	allowance int
	// building holds the elements of unfinished comprehensions, which no variable reaches.
	building []starlark.Value
	// kept is the bytes that built-in functions hold for the call.
	kept  int
	heavy bool
}

const callKey = "call"

func newCall(m *Module) *call {
	c := &call{module: m}
	c.thread.SetLocal(callKey, c)
	c.thread.OnMaxSteps = func(*starlark.Thread) { _ = c.stop(c.tick()) }
	return c
}

func callOf(thread *starlark.Thread) *call { return thread.Local(callKey).(*call) }

func (c *call) begin(ctx context.Context, f *Func) {
	c.ctx, c.patience, c.filter, c.allowance = ctx, &f.patience, f.filter, lightMemory
	c.thread.Steps = 0
	c.thread.SetMaxExecutionSteps(stepsPerTick)
}

func (c *call) end() {
	c.patience.learn(c)
	if c.heavy {
		<-c.module.heavy
	}
	if c.stopped != nil {
		c.thread.Uncancel()
	}
	c.account = account{}
}

// stop ends the call at its next step, unless err is nil.
func (c *call) stop(err error) error {
	if err != nil && c.stopped == nil {
		c.stopped = err
		c.thread.Cancel(err.Error())
	}
	return err
}

func (c *call) tick() error {
	steps := c.thread.Steps - c.lastTick
	c.lastTick = c.thread.Steps
	c.thread.SetMaxExecutionSteps(c.thread.Steps + stepsPerTick)
	if c.started.IsZero() {
		c.started = time.Now()
	}
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	if err := c.patience.check(c.thread.Steps, time.Since(c.started)); err != nil {
		return err
	}
	// Steps past the tick were added for work on large values, whose memory was charged then.
	if c.allowance -= int(min(steps, stepsPerTick)) * allocationPerStep; c.allowance < 0 {
		return c.audit(0)
	}
	return nil
}

// work counts a pass over so many bytes towards the step limit.
func (c *call) work(bytes int) { c.thread.Steps += uint64(bytes / bytesPerStep) }

// charge asks for bytes that are about to be allocated.
func (c *call) charge(bytes int) error {
	c.work(bytes)
	if c.allowance -= bytes; c.allowance >= 0 {
		return nil
	}
	return c.stop(c.audit(bytes))
}

// audit measures what the call holds, and decides whether it may have more.
func (c *call) audit(wanted int) error {
	if wanted > maxMemory {
		return errMemory
	}
	held := wanted + c.kept + liveBytes(&c.thread, c.building)
	switch {
	case held > maxMemory:
		return errMemory
	case held <= lightMemory:
		c.allowance = 2*lightMemory - held
		return nil
	}
	c.allowance = max(maxMemory-held, maxMemory/4)
	return c.becomeHeavy()
}

// becomeHeavy waits for the module's turn at a large amount of memory. Without it, a runaway
// script would reach the limit on every page in flight at once.
func (c *call) becomeHeavy() error {
	if c.heavy {
		return nil
	}
	select {
	case c.module.heavy <- struct{}{}:
		c.heavy, c.started = true, time.Now()
		return nil
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
}

// Keep counts a value that a built-in function such as emit holds on to against the
// call's memory, so that a loop that emits without end is stopped.
func Keep(thread *starlark.Thread, value starlark.Value) error {
	bytes, err := textBytes(value)
	if err != nil {
		return err
	}
	const record = 256
	return callOf(thread).hold(bytes + record)
}

// hold charges for memory that no variable reaches.
func (c *call) hold(bytes int) error {
	err := c.charge(bytes)
	c.kept += bytes
	return err
}

// poll is one step of a loop inside a built-in function.
func (c *call) poll() error {
	if c.thread.Steps++; c.thread.Steps < c.lastTick+stepsPerTick {
		return nil
	}
	return c.stop(c.tick())
}
