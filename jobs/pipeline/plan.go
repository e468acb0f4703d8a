// Package pipeline runs a spider's three chains of stages, and reports on the data that passes.
package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// The names of the chains.
const (
	startupChain = "startup"
	tasksChain   = "tasks"
	itemsChain   = "items"
)

// The names of the stages that others must know of.
const (
	useScript   = "script"
	useFilter   = "filter"
	useDefaults = "defaults"
	useUnique   = "unique"
	useValidate = "validate"
	useDiff     = "diff"
	useMeeting  = "meeting"
	useOCD      = "ocd"
)

// kind is one value of use.
type kind struct {
	chains  []string
	options []string
	compile func(*compiler, *step) starter
}

// starter readies a compiled stage for one run, new or resumed.
type starter func(context.Context, *stage) (hooks, error)

var onlyItems = []string{itemsChain}

var kinds = map[string]kind{
	useScript:      {[]string{startupChain, tasksChain, itemsChain}, []string{"initialise", "process", "finalise", "every"}, compileScript},
	"login":        {[]string{startupChain}, []string{"url", "form", "expect", "values"}, compileLogin},
	useFilter:      {[]string{tasksChain, itemsChain}, []string{"where"}, compileFilter},
	"strip_params": {[]string{tasksChain}, []string{"names"}, compileStripParams},
	useDefaults:    {onlyItems, []string{"values"}, compileDefaults},
	useUnique:      {onlyItems, []string{"key"}, compileUnique},
	useValidate:    {onlyItems, []string{"required", "schema", "threshold", "enforce", "drop", "min_items", "max_drop"}, compileValidate},
	useDiff:        {onlyItems, []string{"key", "ignore", "emit", "previous"}, compileDiff},
	useMeeting:     {onlyItems, nil, compileMeeting},
	useOCD:         {onlyItems, []string{"agency"}, compileOCD},
}

// Plan is a definition's checked chains. It serves any number of runs.
type Plan struct {
	def *model.Definition
	// The chains are in the order in which they are initialised and finalised.
	startup, items, tasks []*step
	// These are what is known of the items before the first stage and after the last.
	input, output shapes
	logins        []model.Stage
}

// step is a compiled stage.
type step struct {
	model.Stage
	chain string
	index int
	path  string
	// input is what is known of the items that reach it.
	input shapes
	start starter
}

func (s *step) touches(itemType string) bool {
	return len(s.Types) == 0 || slices.Contains(s.Types, itemType)
}

// overlaps reports whether some item type passes through both stages.
func (s *step) overlaps(other model.Stage) bool {
	return len(other.Types) == 0 || slices.ContainsFunc(other.Types, s.touches)
}

type compiler struct {
	def      *model.Definition
	module   *script.Module
	vars     model.Object
	shapes   shapes
	logins   []model.Stage
	problems model.Problems
}

// Compile checks the definition's chains. The plan is usable only if there is no problem.
func Compile(def *model.Definition, module *script.Module, vars model.Object) (*Plan, model.Problems) {
	c := &compiler{def: def, module: module, vars: vars, shapes: declaredShapes(def)}
	plan := &Plan{def: def, input: c.shapes}
	plan.startup = c.chain(startupChain, def.Pipeline.Startup)
	plan.tasks = c.chain(tasksChain, def.Pipeline.Tasks)
	plan.items = c.chain(itemsChain, def.Pipeline.Items)
	plan.output, plan.logins = c.shapes, c.logins
	return plan, c.problems
}

func (c *compiler) chain(name string, stages []model.Stage) []*step {
	steps := make([]*step, len(stages))
	for i, spec := range stages {
		s := &step{Stage: spec, chain: name, index: i, path: fmt.Sprintf("pipeline.%s[%d]", name, i), input: c.shapes}
		if k, ok := c.kindOf(s); ok {
			c.checkOptions(s, k)
			s.start = k.compile(c, s)
		}
		steps[i] = s
	}
	return steps
}

func (c *compiler) kindOf(s *step) (kind, bool) {
	k, known := kinds[s.Use]
	choices := slices.DeleteFunc(slices.Sorted(maps.Keys(kinds)), func(use string) bool {
		return !slices.Contains(kinds[use].chains, s.chain)
	})
	switch {
	case s.Use == "":
		c.problems.Add(s.path, "the stage needs use: one of %s", strings.Join(choices, ", "))
	case !known:
		c.problems.OneOf(s.path+".use", s.Use, choices...)
	case !slices.Contains(k.chains, s.chain):
		c.problems.Add(s.path+".use", "%s cannot run in the %s chain; move it to %s", s.Use, s.chain, strings.Join(k.chains, " or "))
	default:
		return k, true
	}
	return k, false
}

func (c *compiler) checkOptions(s *step, k kind) {
	allowed := append([]string{"use", "on_error"}, k.options...)
	if s.chain == itemsChain {
		allowed = append(allowed, "types")
	}
	c.problems.OnlyKeys(s.path, s.Use, s.Stage, allowed...)
	c.problems.OneOf(s.path+".on_error", s.OnError, "skip", "fail")
	if s.chain == itemsChain && !c.shapes.moreTypes && len(c.shapes.list) > 0 {
		for i, itemType := range s.Types {
			c.problems.OneOf(fmt.Sprintf("%s.types[%d]", s.path, i), itemType, c.shapes.types()...)
		}
	}
}

// need records a problem unless the option was given.
func (c *compiler) need(s *step, given bool, what string) bool {
	if !given {
		c.problems.Add(s.path, "%s needs %s", s.Use, what)
	}
	return given
}

// stateless starts a stage that needs nothing but its hooks.
func stateless(build func(*stage) hooks) starter {
	return func(_ context.Context, s *stage) (hooks, error) { return build(s), nil }
}
