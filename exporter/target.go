package exporter

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"trawl.example/trawl/exporter/postprocess"
	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
)

// batchTimeLayout is %(time)s with microseconds, as in Scrapy.
const batchTimeLayout = "2006-01-02T15-04-05.000000+00-00"

// These stand for a batch's time and number where names are compared before any batch exists.
var (
	firstTime = time.Date(2001, 2, 3, 4, 5, 6, 123456000, time.UTC)
	laterTime = firstTime.Add(time.Hour)
)

const laterNumber = 918273645

// target is a feed's URI template. The zero value is Trawl's own storage.
type target struct {
	template model.Template
	vars     model.Object
	scheme   string
	stream   bool
	// named means that the URI shows a file's name, which a stream or a lone secret does not.
	named   bool
	batched bool
}

var wholeSecret = regexp.MustCompile(`^%\(secret\.\w+\)s$`)

func newTarget(f model.Feed, vars model.Object) (target, error) {
	t := target{vars: append(slices.Clone(vars), model.Member{Name: "feed", Value: f.Name}), batched: f.Batch != model.Triggers{}}
	if f.URI == "" {
		return t, nil
	}
	var err error
	if t.template, err = model.ParseTemplate(f.URI, append(t.vars.Names(), "batch_id", "batch_time")); err != nil {
		return target{}, err
	}
	first, err := t.expand(1, firstTime)
	if err == nil {
		err = storage.Check(first)
	}
	if err != nil {
		return target{}, err
	}
	t.scheme, t.stream = storage.Scheme(first), storage.IsStream(first)
	t.named = !t.stream && !wholeSecret.MatchString(f.URI)
	if t.named && t.batched && namePath(first) == namePath(t.uri(laterNumber, laterTime)) {
		return target{}, errors.New("every batch would get this one name; put %(batch_id)05d or %(batch_time)s in the file's name")
	}
	return t, nil
}

func (t target) expand(number int, opened time.Time) (string, error) {
	// These come first, so that no param can take their place.
	vars := append(model.Object{
		{Name: "batch_id", Value: json.Number(strconv.Itoa(number))},
		{Name: "batch_time", Value: opened.UTC().Format(batchTimeLayout)},
	}, t.vars...)
	return t.template.Expand(vars, storage.InURI)
}

// uri may hold a password. Whether it expands does not depend on the batch, and newTarget has tried.
func (t target) uri(number int, opened time.Time) string {
	uri, _ := t.expand(number, opened)
	return uri
}

func (t target) base(number int, opened time.Time) string {
	return path.Base(namePath(t.uri(number, opened)))
}

// splitURI parts the file's path from all else that says where it is. For a local file, that is nothing.
func splitURI(uri string) (where, file string) {
	u, err := url.Parse(uri)
	switch {
	case err != nil, storage.Scheme(uri) == "file" && u.Scheme != "file":
		return "", path.Clean(filepath.ToSlash(uri))
	case u.Scheme == "file":
		return "", path.Clean(u.Opaque + u.Path)
	}
	return u.Scheme + "://" + u.User.Username() + "@" + strings.ToLower(u.Host) + "?" + u.Query().Encode(), path.Clean("/" + u.Path)
}

func namePath(uri string) string {
	_, file := splitURI(uri)
	return file
}

// identity is the same for two spellings of one file. Relative paths start at folder.
func (t target) identity(folder string, number int, opened time.Time) string {
	where, file := splitURI(t.uri(number, opened))
	if where == "" && !path.IsAbs(file) {
		file = path.Join(filepath.ToSlash(folder), file)
	}
	return where + file
}

// names matches the identity of every file that the feed could write.
func (t target) names(folder string) *regexp.Regexp {
	number := 1
	if t.batched {
		number = laterNumber
	}
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(t.identity(folder, number, firstTime), "?"))
	return regexp.MustCompile("^" + strings.ReplaceAll(quoted, strconv.Itoa(laterNumber), `\d+`) + "$")
}

// sharedNames finds the feeds that could write the file of an earlier one.
func (p *Plan) sharedNames(folder string) (problems model.Problems) {
	named := slices.DeleteFunc(slices.Clone(p.feeds), func(f *feed) bool { return !f.target.named })
	if len(named) < 2 {
		return nil
	}
	var firsts []string
	var patterns []*regexp.Regexp
	for i, f := range named {
		firsts, patterns = append(firsts, f.target.identity(folder, 1, firstTime)), append(patterns, f.target.names(folder))
		for j, earlier := range named[:i] {
			if patterns[i].MatchString(firsts[j]) || patterns[j].MatchString(firsts[i]) {
				problems.Add(f.at+".uri", "the feeds %q and %q could write the same file; change a name, or put %%(feed)s in it", earlier.Name, f.Name)
				break
			}
		}
	}
	return problems
}

// filename is the name to download a batch under. No two batches of a feed share one.
func (f *feed) filename(run *model.Run, number int, opened time.Time) string {
	t := f.target
	if name := t.base(number, opened); t.named && (!t.batched || name != t.base(laterNumber, laterTime)) {
		if _, compressors := postprocess.FromName(name); len(compressors) == 0 {
			name += f.chain.Extension()
		}
		return name
	}
	if !t.batched {
		return runFilename(run, f.Name) + f.extension()
	}
	return fmt.Sprintf("%s-%05d%s", runFilename(run, f.Name), number, f.extension())
}

func runFilename(run *model.Run, subject string) string {
	return fmt.Sprintf("%s-%d-%s", run.Spider, run.ID, subject)
}

// fileKey names a batch's file in Trawl's own storage. It holds the lease's token,
// so that a worker that was frozen cannot replace the file of the one that took over.
func (f *feed) fileKey(runID int64, number int, token int64) string {
	return fmt.Sprintf("%s/batches/%d-%05d-%d%s", storage.RunKey(runID), f.place+1, number, token, f.extension())
}
