// Package exporter turns a run's committed items into batch files, and delivers each exactly once.
package exporter

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"trawl.example/trawl/exporter/format"
	"trawl.example/trawl/exporter/postprocess"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

const (
	deliverLive   = "live"
	deliverValid  = "valid"
	maxFeeds      = 100
	maxNameLength = 60
)

// Plan is the compiled feeds of one run. It is safe for concurrent use.
type Plan struct {
	feeds  []*feed
	module *script.Module
}

// feed is one feed with everything settled.
type feed struct {
	model.Feed
	encoding
	// at is the feed's path in problems, and place its position among the feeds.
	at    string
	place int
	// replace lets any run that succeeded replace a file, as -O does.
	replace bool

	target      target
	where, when *script.Func
}

// Compile checks a definition's feeds, and adds those of the command line.
func Compile(def *model.Definition, extra []model.CommandLineFeed, module *script.Module, vars model.Object) (*Plan, model.Problems) {
	p := &Plan{module: module}
	for i, written := range def.Feeds {
		p.feeds = append(p.feeds, &feed{Feed: written, at: fmt.Sprintf("feeds[%d]", i)})
	}
	for _, output := range extra {
		p.feeds = append(p.feeds, fromCommandLine(output))
	}
	if len(p.feeds) == 0 {
		p.feeds = []*feed{{at: "feeds"}}
	}
	if len(p.feeds) > maxFeeds {
		return &Plan{}, model.Problems{{Path: "feeds", Message: fmt.Sprintf("a spider takes at most %d feeds", maxFeeds)}}
	}
	problems := p.nameFeeds()
	for i, f := range p.feeds {
		f.place = i
		problems = append(problems, f.compile(module, vars)...)
	}
	problems = append(problems, p.sharedNames("")...)
	for i := range problems {
		// A flag has no keys.
		if strings.HasPrefix(problems[i].Path, "-") {
			problems[i].Path, _, _ = strings.Cut(problems[i].Path, ".")
		}
	}
	return p, problems
}

// fromCommandLine also reads Scrapy's FILE:FORMAT.
func fromCommandLine(output model.CommandLineFeed) *feed {
	f := &feed{Feed: model.Feed{URI: output.URI, Overwrite: output.Replace}, at: "-o", replace: output.Replace}
	if output.Replace {
		f.at = "-O"
	}
	if i := strings.LastIndex(f.URI, ":"); i > 0 && format.Named(f.URI[i+1:]) != "" {
		f.URI, f.Format = f.URI[:i], f.URI[i+1:]
		if f.URI == "stdout" {
			f.URI = "stdout:"
		}
	}
	return f
}

func isFeedName(name string) bool {
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("_.- ", r)
	}
	return utf8.RuneCountInString(name) <= maxNameLength && !strings.ContainsAny(name[:1], ".- ") && !strings.ContainsFunc(name, odd)
}

func (p *Plan) nameFeeds() (problems model.Problems) {
	taken := map[string]bool{}
	for _, f := range p.feeds {
		switch {
		case f.Name == "":
		case !isFeedName(f.Name):
			problems.Add(f.at+".name", "a feed's name goes into file names; start with a letter or a digit, and use up to %d of those, spaces, dots, - and _", maxNameLength)
		case taken[f.Name]:
			problems.Add(f.at+".name", "two feeds are named %q; rename one", f.Name)
		}
		taken[f.Name] = true
	}
	for _, f := range p.feeds {
		stem := "items"
		if strings.HasPrefix(f.at, "-") {
			stem = "output"
		}
		for name, n := stem, 2; f.Name == ""; name, n = stem+"-"+strconv.Itoa(n), n+1 {
			if !taken[name] {
				f.Name, taken[name] = name, true
			}
		}
	}
	return problems
}

func (f *feed) compile(module *script.Module, vars model.Object) (problems model.Problems) {
	var err error
	f.target, err = newTarget(f.Feed, vars)
	// A bad URI still tells the format, so that its options are not blamed too.
	name := f.URI
	if problems.Check(f.at+".uri", err) {
		name = f.target.base(1, firstTime)
	}
	problems.Check(f.at+".uri", f.readExtension(name))
	var found model.Problems
	f.encoding, found = newEncoding(f.at, f.Feed, module)
	problems = append(problems, found...)
	if strings.EqualFold(f.Format, "tsv") {
		f.CSV.Delimiter = cmp.Or(f.CSV.Delimiter, "\t")
	}
	f.Format = f.format.Name

	problems.OneOf(f.at+".deliver", f.Deliver, deliverLive, deliverValid)
	if f.Filter.Where != "" {
		f.where, err = module.Filter(f.Filter.Where, "item")
		problems.Check(f.at+".filter.where", err)
	}
	if f.Batch.When != "" {
		f.when, err = module.Filter(f.Batch.When, "item", "batch")
		problems.Check(f.at+".batch.when", err)
	}
	return problems
}

// readExtension takes from the URI the format and the compression that the feed leaves unsaid.
func (f *feed) readExtension(name string) error {
	inner, compressors := postprocess.FromName(name)
	onlyScripts := !slices.ContainsFunc(f.Postprocess, func(p model.Plugin) bool { return p.Use != "script" })
	if f.Postprocess == nil || len(f.Postprocess) > 0 && onlyScripts {
		f.Postprocess = slices.Concat(f.Postprocess, compressors)
	}
	switch extension := strings.TrimPrefix(path.Ext(inner), "."); {
	case f.Format != "":
	case format.Named(extension) != "":
		f.Format = extension
	case f.target.named && strings.HasPrefix(f.at, "-"):
		return fmt.Errorf("the name %q does not tell the format; end it with one of .%s, or add the format, as in %s:csv",
			inner, strings.Join(format.Names(), ", ."), inner)
	case f.target.named:
		return fmt.Errorf("the name %q does not tell the format; end it with one of .%s, or set format", inner, strings.Join(format.Names(), ", ."))
	}
	return nil
}

// Feeds gives the run's feeds, with their names, formats and plugins settled.
func (p *Plan) Feeds() []model.Feed {
	feeds := make([]model.Feed, len(p.feeds))
	for i, f := range p.feeds {
		feeds[i] = f.Feed
	}
	return feeds
}

// FirstURI is where the first batch of a feed goes, by its position in Feeds, for a
// connection test. It may hold a password, and is empty for Trawl's own storage.
func (p *Plan) FirstURI(feed int) string { return p.feeds[feed].target.uri(1, firstTime) }

func (p *Plan) feed(name string) (*feed, error) {
	for _, f := range p.feeds {
		if f.Name == name {
			return f, nil
		}
	}
	return nil, model.Refuse(model.ErrNotFound, "the run has no feed named %q", name)
}

// outside reports whether the feed's files go anywhere but Trawl's own storage.
func (f *feed) outside() bool { return f.URI != "" }

// replaces reports whether the feed may ever replace a file.
func (f *feed) replaces() bool { return f.Overwrite && f.outside() && !f.target.stream }
