package chromium

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"trawl.example/trawl/model"
)

const (
	tick = 50 * time.Millisecond
	// A page has settled once it has neither asked for nor changed anything for this long.
	quietPeriod = 500 * time.Millisecond
	// patience is spent on what may never come: a button, or the end of an animation.
	patience = 3 * time.Second
	// However long requests are held back, a step ends after this many timeouts.
	mostTimeouts = 10
)

// view is a glance at the page.
type view struct {
	Loaded bool `json:"loaded"`
	// Size changes with nearly any change of the content.
	Size      int  `json:"size"`
	Awaited   bool `json:"awaited"`
	Clickable bool `json:"clickable"`
}

const (
	viewScript = `(awaited, click) => ({
		loaded: document.readyState != "loading",
		size: document.getElementsByTagName("*").length + (document.body?.textContent.length ?? 0),
		awaited: !awaited || !!document.querySelector(awaited),
		clickable: !!click && !!document.querySelector(click),
	})`
	clickScript = `(_, click) => {
		const element = document.querySelector(click)
		element?.scrollIntoView({block: "center"})
		element?.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, composed: true, view: window}))
		return {}
	}`
	// The step back makes an event even if the page was at its end already.
	scrollScript = `async () => {
		for (const top of [scrollY - 1, document.documentElement.scrollHeight]) {
			scrollTo({top, behavior: "instant"})
			await new Promise(requestAnimationFrame)
		}
		return {}
	}`
	htmlScript = `() => {
		const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : ""
		const html = doctype + (document.documentElement?.outerHTML ?? "").toWellFormed()
		const TooLarge = new Blob([html]).size > %d
		return {URL: location.href, HTML: TooLarge ? "" : html, TooLarge}
	}`
)

// perform clicks, scrolls and waits. What wait_for names may come before those or because of
// them, so it is given a moment first and insisted on only at the end.
func (t *tab) perform(ctx context.Context) (*Result, error) {
	for _, step := range []func(context.Context) error{t.load, t.click, t.scroll, t.await} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	var result Result
	return &result, t.evaluate(ctx, fmt.Sprintf(htmlScript, int64(t.MaxBytes)), &result)
}

func (t *tab) load(ctx context.Context) error {
	if err := t.insist(ctx, "the page did not load", func(v view) bool { return v.Loaded }); err != nil {
		return err
	}
	_, err := t.settle(ctx)
	return err
}

// click passes over an element that never comes: a short list has no "more" button.
func (t *tab) click(ctx context.Context) error {
	if t.Steps.Click == "" {
		return nil
	}
	v, _, err := t.watch(ctx, t.Timeout, func(v view, waited time.Duration) bool { return v.Clickable || v.Awaited && waited > patience })
	if err == nil && v.Clickable {
		_, err = t.act(ctx, clickScript)
	}
	return err
}

// scroll stops early when two scrolls in a row bring nothing.
func (t *tab) scroll(ctx context.Context) error {
	if t.Steps.Scroll == 0 {
		return nil
	}
	last, _, err := t.watch(ctx, patience, func(v view, _ time.Duration) bool { return v.Awaited })
	for scrolls, fruitless := 0, 0; err == nil && scrolls < t.Steps.Scroll && fruitless < 2; scrolls++ {
		size := last.Size
		if last, err = t.act(ctx, scrollScript); last.Size == size {
			fruitless++
		} else {
			fruitless = 0
		}
	}
	return err
}

func (t *tab) await(ctx context.Context) error {
	glances := 0
	err := t.insist(ctx, fmt.Sprintf("nothing matched wait_for %q", t.Steps.WaitFor), func(v view) bool {
		glances++
		return v.Awaited
	})
	if err == nil && glances > 1 {
		_, err = t.settle(ctx)
	}
	return err
}

// act runs a script, and waits for what it starts. Requests that outlasted the last step
// are long polls, and are not waited for again.
func (t *tab) act(ctx context.Context, script string) (view, error) {
	t.pending.Store(new(atomic.Int32))
	if err := t.evaluate(ctx, script, &struct{}{}); err != nil && !errors.Is(err, errNavigated) {
		return view{}, err
	}
	return t.settle(ctx)
}

// settle waits for the page to fall quiet. Some never do, and are taken as they are.
func (t *tab) settle(ctx context.Context) (view, error) {
	var size int
	var started int64
	var changed, fetched time.Duration
	v, _, err := t.watch(ctx, t.Timeout/2, func(v view, waited time.Duration) bool {
		if now := t.started.Load(); now != started || t.pending.Load().Load() > 0 || !v.Loaded {
			started, fetched, changed = now, waited, waited
		}
		if v.Size != size {
			size, changed = v.Size, waited
		}
		return waited-changed >= quietPeriod || waited-fetched >= patience
	})
	return v, err
}

func (t *tab) insist(ctx context.Context, otherwise string, done func(view) bool) error {
	_, ok, err := t.watch(ctx, t.Timeout, func(v view, _ time.Duration) bool { return done(v) })
	if ok || err != nil {
		return err
	}
	if refusal := t.refusal.Load(); refusal != nil {
		return unfinished("%s within %s; a request of the page had failed: %v", otherwise, model.Duration(t.Timeout), *refusal)
	}
	return unfinished("%s within %s", otherwise, model.Duration(t.Timeout))
}
