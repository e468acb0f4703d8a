package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// scripted is a stage made of a script's functions.
type scripted struct {
	stage                   *stage
	onStart, process, onEnd *script.Func
	every                   frequency
	state                   *starlark.Dict
	// dirty says that a function has run since state was saved.
	dirty bool
}

type scriptProgress struct {
	State model.Object
	// Lost says why State is not up to date.
	Lost  string `json:",omitempty"`
	Pages int64
	Last  time.Time
	// Shapes holds the fields of the first item of each type, to tell the type of an item that a script builds.
	Shapes []shape `json:",omitempty"`
}

// frequency is a number of pages or a duration. Zero is always.
type frequency struct {
	pages int64
	gap   model.Duration
}

func parseFrequency(text string) (f frequency, err error) {
	if text == "" {
		return f, nil
	}
	if f.pages, err = strconv.ParseInt(strings.TrimSpace(text), 10, 64); err != nil {
		err = f.gap.UnmarshalText([]byte(text))
	}
	if err != nil || f.pages <= 0 && f.gap <= 0 {
		return f, fmt.Errorf("%q is not a frequency; write a number of pages, such as 100, or a duration, such as 5m", text)
	}
	return f, nil
}

func compileScript(c *compiler, s *step) starter {
	function := func(key, name string, params int) *script.Func {
		if name == "" {
			return nil
		}
		f, err := c.module.Func(name, params)
		c.problems.Check(s.path+"."+key, err)
		return f
	}
	c.need(s, s.Initialise+s.Process+s.Finalise != "", "a function's name in process, initialise or finalise")
	every, err := parseFrequency(s.Every)
	c.problems.Check(s.path+".every", err)
	compiled := scripted{
		onStart: function("initialise", s.Initialise, 1), process: function("process", s.Process, 2),
		onEnd: function("finalise", s.Finalise, 1), every: every,
	}
	switch s.chain {
	case startupChain:
		c.shapes.moreTypes = c.shapes.moreTypes || s.Process != ""
	case itemsChain:
		c.reshape(s, func(known *shape) { known.open = true })
	}
	return compiled.start
}

// start works on a copy, so that a plan can serve many runs.
func (sc scripted) start(_ context.Context, s *stage) (_ hooks, err error) {
	if s.Script == nil {
		s.Script = &scriptProgress{}
	}
	if s.Script.Lost != "" {
		return hooks{}, errors.New(s.Script.Lost)
	}
	sc.stage = s
	sc.state, err = decodeState(s.Script.State)
	own := &sc
	return hooks{initialise: own.initialise, spider: own.spider, tasks: own.tasks, items: own.items, finalise: own.finalise, save: own.save}, err
}

func (sc *scripted) call(ctx context.Context, f *script.Func, args ...starlark.Value) (starlark.Value, error) {
	if f == nil {
		return starlark.None, nil
	}
	sc.dirty = true
	return f.Call(ctx, append(args, sc.state)...)
}

// save lets a run go on with a state that cannot be saved, since most runs are never resumed.
func (sc *scripted) save() {
	saved := sc.stage.Script
	if !sc.dirty || saved.Lost != "" {
		return
	}
	var err error
	if saved.State, err = encodeState(sc.state); err != nil {
		saved.Lost = "the run cannot be resumed, because the stage's state cannot be saved: " + err.Error()
		sc.stage.run.config.Log(model.LogInfo, sc.stage.path+": "+saved.Lost)
	}
	sc.dirty = false
}

func (sc *scripted) initialise(ctx context.Context) error {
	_, err := sc.call(ctx, sc.onStart)
	return err
}

// due counts a page, and reports whether process runs on it. A duration goes by the real clock.
func (sc *scripted) due() bool {
	saved := sc.stage.Script
	saved.Pages++
	if sc.every.gap > 0 {
		if time.Since(saved.Last) < sc.every.gap.Std() {
			return false
		}
		saved.Last = time.Now()
	}
	return sc.process != nil && saved.Pages%max(1, sc.every.pages) == 0
}

// run calls process. One that returns nothing has changed its input in place.
func (sc *scripted) run(ctx context.Context, input starlark.Value) (starlark.Value, error) {
	result, err := sc.call(ctx, sc.process, input)
	if result == starlark.None {
		return input, err
	}
	return result, err
}

func (sc *scripted) spider(ctx context.Context, spider model.Object) (model.Object, error) {
	if sc.process == nil {
		return spider, nil
	}
	result, err := sc.run(ctx, script.FromValue(spider))
	if err != nil {
		return nil, err
	}
	changed, err := toObject(result, "the spider", nil)
	for _, key := range fixedKeys {
		if err == nil && !equal(spider.Get(key), changed.Get(key)) {
			err = fmt.Errorf("a startup stage cannot change the spider's %s", key)
		}
	}
	return changed, err
}

func (sc *scripted) tasks(ctx context.Context, tasks []model.Request) ([]model.Request, error) {
	if !sc.due() {
		return tasks, nil
	}
	given := make([]starlark.Value, len(tasks))
	for i := range tasks {
		given[i] = script.Task(tasks[i])
	}
	results, err := sc.runOnList(ctx, given, tasks[0].Referrer)
	out := make([]model.Request, len(results))
	for i, result := range results {
		if out[i], err = script.ToTask(result); err != nil {
			return nil, err
		}
		if !isObject(result) {
			// A task that the script built is a link of this page like the others.
			out[i].Page, out[i].Referrer = cmp.Or(out[i].Page, tasks[0].Page), cmp.Or(out[i].Referrer, tasks[0].Referrer)
			out[i].Depth = cmp.Or(out[i].Depth, tasks[0].Depth)
		}
		if out[i].URL, err = fetchable(cmp.Or(tasks[0].Referrer, tasks[0].URL), out[i].URL); err != nil {
			return nil, err
		}
	}
	return out, err
}

// fetchable reads an address that a script wrote as a browser reads a link on the page.
func fetchable(pageURL, link string) (string, error) {
	resolved, err := weburl.Join(pageURL, link)
	if address, ok := weburl.Fetchable(resolved); ok && err == nil {
		return address, nil
	}
	return "", fmt.Errorf("a task's url must be a web address, not %.100q", link)
}

func (sc *scripted) runOnList(ctx context.Context, given []starlark.Value, url string) ([]starlark.Value, error) {
	result, err := sc.run(ctx, starlark.NewList(slices.Clone(given)))
	if err != nil {
		return nil, err
	}
	results, err := elements(result)
	if lost := len(given) - len(results); err == nil && lost > 0 {
		sc.stage.dropped("left out by "+sc.stage.Process, lost, func() model.FaultSample { return model.FaultSample{URL: url} })
	}
	return results, err
}

func elements(result starlark.Value) ([]starlark.Value, error) {
	switch result.(type) {
	case *starlark.List, starlark.Tuple:
		return slices.Collect(starlark.Elements(result.(starlark.Iterable))), nil
	}
	return nil, fmt.Errorf("the function must return a list, not a value of type %s", result.Type())
}

// isObject tells what script.FromValue made from a dict that the script made.
func isObject(value starlark.Value) bool { return value.Type() == "object" }

func toObject(value starlark.Value, what string, digits *script.Digits) (model.Object, error) {
	converted, err := digits.ToValue(value)
	fields, ok := converted.(model.Object)
	if err == nil && !ok {
		err = fmt.Errorf("%s must be a dict, not a value of type %s", what, value.Type())
	}
	return fields, err
}
