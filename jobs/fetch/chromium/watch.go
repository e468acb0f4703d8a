package chromium

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"trawl.example/trawl/model"
)

// watch glances at the page until done, or until the limit has been waited.
func (t *tab) watch(ctx context.Context, limit time.Duration, done func(v view, waited time.Duration) bool) (view, bool, error) {
	var waited time.Duration
	for began := time.Now(); ; {
		var v view
		glanced := time.Now()
		if err := t.evaluate(ctx, viewScript, &v); err != nil && !errors.Is(err, errNavigated) {
			return v, false, err
		}
		if ok := done(v, waited); ok || waited >= limit || time.Since(began) > mostTimeouts*t.Timeout {
			return v, ok, nil
		}
		select {
		case <-ctx.Done():
			return v, false, context.Cause(ctx)
		case <-time.After(tick):
		}
		if !t.Queued() {
			waited += time.Since(glanced)
		}
	}
}

var errNavigated = unfinished("the page moved on while it was being read")

// evaluate calls a function in the page with the selectors of wait_for and click.
func (t *tab) evaluate(ctx context.Context, function string, result any) error {
	// A script that never yields shows as a call that never returns. So does a navigation that is held back.
	call, cancel := context.WithCancel(ctx)
	defer cancel()
	t.work.Go(func() { t.cancelWhenStuck(call, cancel) })
	expression := fmt.Sprintf("(%s)(...%s)", function, model.AppendJSON(nil, []any{t.Steps.WaitFor, t.Steps.Click}))
	reply, err := cdp.Call(call, t.target, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, ReturnByValue: new(true), AwaitPromise: new(true)})
	switch _, refused := errors.AsType[*cdproto.Error](err); {
	case refused:
		return errNavigated
	case err != nil && call.Err() != nil:
		return unfinished("the page kept Chromium busy for over %s", model.Duration(t.Timeout))
	case err != nil:
		return unfinished("Chromium stopped answering: %v", err)
	case reply.ExceptionDetails != nil:
		return fmt.Errorf("render: %s", describe(reply.ExceptionDetails))
	}
	return json.Unmarshal(reply.Result.Value, result)
}

func (t *tab) cancelWhenStuck(call context.Context, cancel func()) {
	defer cancel()
	for range mostTimeouts {
		select {
		case <-call.Done():
			return
		case <-time.After(t.Timeout):
		}
		if !t.Queued() && t.pending.Load().Load() == 0 {
			return
		}
	}
}

func describe(details *runtime.ExceptionDetails) string {
	if details.Exception == nil {
		return details.Text
	}
	firstLine, _, _ := strings.Cut(details.Exception.Description, "\n")
	return firstLine
}
