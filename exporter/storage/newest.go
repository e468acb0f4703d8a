package storage

import (
	"cmp"
	"context"
	"io"
	"path"
	"regexp"
	"strings"

	"trawl.example/trawl/model"
)

// Newest opens the newest file that matches, in whose path * stands for any text within one
// name. If the matches all carry a date, year first, that decides, since copying files
// changes their times; otherwise their times do. With no match it gives model.ErrNotFound.
func (t Targets) Newest(ctx context.Context, uri string) (name string, body io.ReadCloser, err error) {
	d, at, err := t.open(ctx, uri)
	if err != nil {
		return "", nil, t.explain(ctx, uri, at, err)
	}
	if name, body, err = openNewest(ctx, d, newPattern(at.name)); err != nil {
		d.Close()
		return "", nil, t.explain(ctx, uri, at, err)
	}
	return t.Secrets.Hide(name), readCloser{body, d}, nil
}

func openNewest(ctx context.Context, d destination, p pattern) (string, io.ReadCloser, error) {
	s, ok := d.(shelf)
	if !ok {
		return "", nil, badURI("files cannot be read back from here; use a folder, a bucket, FTP or SFTP")
	}
	var byDate, byTime candidate
	allDated := true
	err := s.find(ctx, p, func(e entry) {
		c := candidate{e, dateIn(strings.TrimPrefix(e.name, p.prefix))}
		allDated = allDated && c.date != ""
		if cmp.Or(strings.Compare(c.date, byDate.date), c.compare(byDate)) > 0 {
			byDate = c
		}
		if byTime.name == "" || c.compare(byTime) > 0 {
			byTime = c
		}
	})
	if err != nil {
		return "", nil, err
	}
	if allDated {
		byTime = byDate
	}
	if byTime.name == "" {
		return "", nil, model.Refuse(model.ErrNotFound, "no file matches")
	}
	body, err := s.open(ctx, byTime.name)
	return byTime.name, body, err
}

type candidate struct {
	entry
	date string
}

// compare goes by time, and then puts run 10 after run 9.
func (c candidate) compare(other candidate) int {
	return cmp.Or(c.modified.Compare(other.modified), cmp.Compare(len(c.name), len(other.name)), strings.Compare(c.name, other.name))
}

var datePattern = regexp.MustCompile(`(?:^|\D)(20\d\d)\D?([01]\d)\D?([0-3]\d)(?:\D?([0-2]\d)\D?([0-5]\d)(?:\D?([0-5]\d))?)?(?:\D|$)`)

// dateIn gives the digits of the date and time in a name.
func dateIn(name string) string {
	if match := datePattern.FindStringSubmatch(name); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}

// pattern is a path in which only * is special.
type pattern struct {
	text string
	// prefix is what stands before the first *.
	prefix string
}

func newPattern(text string) pattern {
	text = path.Clean(text)
	prefix, _, _ := strings.Cut(text, "*")
	return pattern{text, prefix}
}

func matches(glob, name string) bool {
	return model.MatchStars(glob, name) && !IsPart(path.Base(name))
}

// tree is a storage with real folders.
type tree interface {
	// list gives the entries of a folder by their base names.
	list(ctx context.Context, folder string) ([]entry, error)
}

// walk visits the matching files, and lists only folders that could hold one.
func (p pattern) walk(ctx context.Context, t tree, visit func(entry)) error {
	start := strings.LastIndex(p.prefix, "/") + 1
	return descend(ctx, t, path.Clean(p.text[:start]), strings.Split(p.text[start:], "/"), visit)
}

func descend(ctx context.Context, t tree, folder string, globs []string, visit func(entry)) error {
	entries, err := t.list(ctx, folder)
	if err != nil {
		return unlessAbsent(err)
	}
	for _, e := range entries {
		if last := len(globs) == 1; last == e.folder || !matches(globs[0], e.name) {
			continue
		}
		if e.name = path.Join(folder, e.name); !e.folder {
			visit(e)
		} else if err := descend(ctx, t, e.name, globs[1:], visit); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
