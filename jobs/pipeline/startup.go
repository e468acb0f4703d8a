package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"trawl.example/trawl/jobs/extract"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
)

// fixedKeys are in use before the startup chain runs, so a script cannot change them.
var fixedKeys = []string{"name", "params", "script", "pipeline"}

// Startup runs the startup chain, and gives the spider to crawl: the same pointer if no stage
// changed it. On a resume it gives the saved result, and only the logins run again.
func (p *Pipeline) Startup(ctx context.Context) (*model.Definition, error) {
	written, err := p.spiderForScripts()
	if err != nil {
		return nil, err
	}
	spiders := []model.Object{written}
	for _, s := range p.startup {
		if p.state.StartedUp && s.Use == useScript {
			continue
		}
		spiders, err = apply(ctx, s, "", spiders, func() ([]model.Object, error) {
			spider, err := s.spider(ctx, spiders[0])
			return []model.Object{spider}, err
		})
		// A stage that was cut short has not been passed over.
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
	}
	if !p.state.StartedUp && !equal(written, spiders[0]) {
		p.state.Spider = spiders[0]
	}
	p.state.StartedUp = true
	if p.state.Spider == nil {
		return p.plan.def, nil
	}
	def, problems := definition.Parse(p.state.Spider.AppendJSON(nil))
	if len(problems) > 0 {
		return nil, fmt.Errorf("the startup chain left a spider that is not valid: %s: %s", problems[0].Path, problems[0].Message)
	}
	return def, nil
}

// spiderForScripts gives scripts the definition with no shorthands, and with this run's params.
func (p *Pipeline) spiderForScripts() (model.Object, error) {
	if !slices.ContainsFunc(p.startup, func(s *stage) bool { return s.Use == useScript }) {
		return nil, nil
	}
	text, err := definition.JSON([]byte(p.config.Run.Definition))
	if err != nil {
		return nil, err
	}
	var spider model.Object
	if err := spider.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	if spider.Get("crawl") == nil {
		spider = spider.With("crawl", model.Object{})
	}
	if spider.Get("start") == nil {
		spider = spider.With("start", []any{})
	}
	return spider.With("params", append(model.Object{}, p.config.Run.Params...)), nil
}

// Logins lists the login stages, with their templates expanded.
func (p *Plan) Logins() []model.Stage { return p.logins }

func compileLogin(c *compiler, s *step) starter {
	login := s.Stage
	expand := func(key, text string, escape model.Escaper) string {
		expanded, err := model.Expand(text, c.vars, escape)
		c.problems.Check(s.path+"."+key, err)
		return expanded
	}
	c.need(s, s.URL != "", "url, the address of the sign-in page")
	login.URL, login.Values = expand("url", s.URL, model.InURL), slices.Clone(s.Values)
	for i, member := range login.Values {
		if text, ok := member.Value.(string); ok {
			login.Values[i].Value = expand("values."+member.Name, text, nil)
		}
	}
	for key, css := range map[string]string{"form": s.Form, "expect": s.Expect} {
		if css != "" {
			c.problems.Check(s.path+"."+key, extract.CheckCSS(css))
		}
	}
	c.logins = append(c.logins, login)
	return stateless(func(s *stage) hooks {
		return hooks{spider: func(ctx context.Context, spider model.Object) (model.Object, error) {
			return spider, s.run.config.Login(ctx, login)
		}}
	})
}
