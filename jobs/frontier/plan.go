// Package frontier connects a run to a named set of slots that outlives it: Trawl's own,
// or those of a service that speaks the Hub Crawl Frontier protocol.
package frontier

import (
	"cmp"
	"fmt"
	"slices"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

const (
	allSlots        = "all"
	defaultMaxLinks = 1000
)

var closeReasons = []string{
	model.ReasonFinished, model.ReasonMaxPages, model.ReasonMaxItems, model.ReasonMaxDepth, model.ReasonMaxDuration,
	model.ReasonEmpty, model.ReasonUnreachable, model.ReasonValidation, model.ReasonPipeline,
	model.ReasonCancelled, model.ReasonCrashed, model.ReasonError,
}

// Plan is a definition's frontier section, with its defaults applied and its templates filled.
type Plan struct {
	name  string
	slots slotRule
	// consume is empty for a spider that only stores links.
	consume  string
	page     string
	maxLinks int64
	// followOn lists the close reasons that start another run.
	followOn []string
	remote   *service
}

// Compile checks the frontier section. Without one the Plan is nil.
func Compile(def *model.Definition, module *script.Module, vars model.Object) (*Plan, model.Problems) {
	var problems model.Problems
	checkRules(def, &problems)
	f := def.Frontier
	if f == nil {
		return nil, problems
	}
	p := &Plan{slots: compileSlots(f, module, &problems), maxLinks: int64(cmp.Or(f.MaxLinks, defaultMaxLinks))}
	p.name = expandName("frontier.name", f.Name, vars, &problems)
	if f.Name == "" {
		problems.Add("frontier.name", "a frontier needs a name, which the spiders that share it all use")
	}
	p.compileReading(def, vars, &problems)
	if f.Remote != nil {
		p.remote = compileService(f.Remote, vars, &problems)
	}
	return p, problems
}

// Consumes reports whether the run reads links. A param that leaves consume empty makes it only store them.
func (p *Plan) Consumes() bool { return p != nil && p.consume != "" }

func (p *Plan) compileReading(def *model.Definition, vars model.Object, problems *model.Problems) {
	f := def.Frontier
	p.consume = expandName("frontier.consume", f.Consume, vars, problems)
	pages := def.PageNames()
	problems.OneOf("frontier.page", f.Page, pages...)
	if p.page = f.Page; p.page == "" && len(pages) > 0 {
		p.page = pages[0]
	}
	for i, reason := range f.StartNextOn {
		problems.OneOf(fmt.Sprintf("frontier.start_next_on[%d]", i), reason, closeReasons...)
	}
	if f.StartNext && f.Consume == "" {
		problems.Add("frontier.start_next", "another run would have nothing to read; set consume to a slot, or to all")
	}
	if p.followOn = slices.Clone(f.StartNextOn); !f.StartNext {
		p.followOn = nil
	} else if len(p.followOn) == 0 {
		p.followOn = []string{model.ReasonFinished}
	}
}

func expandName(path, template string, vars model.Object, problems *model.Problems) string {
	name, err := model.Expand(template, vars, nil)
	if problems.Check(path, err) && name != "" {
		problems.Check(path, model.CheckFrontierName(name))
	}
	return name
}

func checkRules(def *model.Definition, problems *model.Problems) {
	for i, page := range def.Pages {
		for j, rule := range page.Follow {
			path := fmt.Sprintf("pages[%d].follow[%d]", i, j)
			if rule.Store && def.Frontier == nil {
				problems.Add(path+".store", "there is no frontier to store links in; add frontier: {name: NAME}")
			}
			if rule.Store && len(rule.Headers) > 0 {
				problems.Add(path+".headers", "a frontier keeps no headers; set crawl.headers in the spider that reads the links")
			}
		}
	}
}
