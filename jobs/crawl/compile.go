package crawl

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/jobs/extract"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/jobs/frontier"
	"trawl.example/trawl/jobs/notify"
	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/jobs/schedule"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
)

// Checked is a definition without faults.
type Checked struct {
	Definition *model.Definition
	// Source is the text to store.
	Source string
	// Feeds have their names, formats and plugins settled, and include the default feed.
	Feeds []model.Feed
}

// Check finds every fault of a definition without fetching anything. Its error is a model.Problems.
func Check(source []byte) (*Checked, error) {
	p, problems := compileSource(source, nil, nil)
	if len(problems) > 0 {
		return nil, problems
	}
	text, err := definition.Text(source)
	return &Checked{Definition: p.def, Source: text, Feeds: p.feeds.Feeds()}, err
}

// CheckRun is Check for a run that is about to be saved: it also finds the faults
// of the run's params and command-line feeds.
func CheckRun(run *model.Run) error {
	_, problems := compileSource([]byte(run.Definition), run, nil)
	return problems.Err()
}

// program is a definition compiled for one run.
type program struct {
	*spider
	vars     model.Object
	now      func() time.Time
	module   *script.Module
	pipeline *pipeline.Plan
	feeds    *exporter.Plan
	frontier *frontier.Plan
	filesURI string
}

// spider is the part of a program that the startup chain may change.
type spider struct {
	def       *model.Definition
	settings  model.Crawl
	starts    starts
	extractor *extract.Extractor
	domains   domainSet
}

// compileSource compiles for a run, or with the default params when run is nil.
func compileSource(source []byte, run *model.Run, log func(string)) (*program, model.Problems) {
	def, problems := definition.Parse(source)
	if len(problems) > 0 && def.Name == "" && len(def.Pages) == 0 {
		// The text did not parse, so whatever else is missing follows from that.
		return nil, problems
	}
	paramsKnown := run != nil
	if run == nil {
		run = &model.Run{Spider: def.Name, Params: def.Params}
	}
	if log == nil {
		log = func(string) {}
	}
	p := &program{vars: run.Vars(), now: time.Now}
	if fixed := run.Options.Now; fixed != nil {
		p.now = func() time.Time { return *fixed }
	}
	var found [7]model.Problems
	p.module, found[0] = script.Compile(def.Script, script.Env{
		Params: run.Params, Now: p.now, Location: def.Location(), Log: log, Builtins: extract.Builtins(def),
	})
	p.spider, found[1] = p.compileSpider(def, paramsKnown)
	p.pipeline, found[2] = pipeline.Compile(def, p.module, p.vars)
	p.feeds, found[3] = exporter.Compile(def, run.Options.Feeds, p.module, p.vars)
	p.frontier, found[4] = frontier.Compile(def, p.module, p.vars)
	p.filesURI, found[5] = compileFiles(def.Files, p.vars)
	found[6] = append(schedule.Check(def), notify.Check(def, p.vars)...)
	later := slices.DeleteFunc(slices.Concat(found[:]...), func(problem model.Problem) bool { return followsFrom(problems, problem) })
	return p, definition.Locate(source, append(problems, later...))
}

// followsFrom reports whether a problem is with an entry as a whole, one of whose own keys could not be read.
// A schedule with a misspelt interval would otherwise also be told that it has none.
func followsFrom(unread model.Problems, problem model.Problem) bool {
	return slices.ContainsFunc(unread, func(cause model.Problem) bool {
		key, inside := strings.CutPrefix(cause.Path, problem.Path+".")
		return inside && !strings.ContainsAny(key, ".[")
	})
}

func (p *program) compileSpider(def *model.Definition, paramsKnown bool) (*spider, model.Problems) {
	s := &spider{def: def}
	var found [3]model.Problems
	s.settings, found[0] = fetch.Compile(def, p.vars)
	s.starts, found[1] = compileStarts(def, p.vars, paramsKnown)
	s.extractor, found[2] = extract.Compile(def, p.module, p.vars)
	if len(s.settings.Domains) == 0 {
		s.settings.Domains = s.starts.domains()
	}
	s.domains = newDomainSet(s.settings.Domains)
	return s, slices.Concat(found[:]...)
}

// pageType finds a page type by name. No name means the first.
func (s *spider) pageType(name string) (*model.Page, bool) {
	for i := range s.def.Pages {
		if s.def.Pages[i].Name == cmp.Or(name, s.def.Pages[0].Name) {
			return &s.def.Pages[i], true
		}
	}
	return nil, false
}
