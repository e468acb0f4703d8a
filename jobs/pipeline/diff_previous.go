package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
)

// varying finds the placeholders that differ from one run's files to the next.
var varying = regexp.MustCompile(`%\((time|year|month|day|hour_min|run|feed|batch_id|batch_time)\)(0?\d{0,2}d|s)`)

// gap stands for such a placeholder while the others are filled. No URI may hold it.
const gap = "\x00"

// previousFiles is a feed's URI, which matches the files of every run.
type previousFiles struct {
	// literals surround the placeholders, which have names and verbs.
	literals, names, verbs []string
}

func (c *compiler) compilePrevious(s *step) *previousFiles {
	if s.Previous == "" {
		return nil
	}
	p := &previousFiles{}
	text := varying.ReplaceAllStringFunc(strings.ReplaceAll(s.Previous, gap, ""), func(placeholder string) string {
		match := varying.FindStringSubmatch(placeholder)
		if _, isParam := c.def.Params.Lookup(match[1]); isParam {
			return placeholder
		}
		p.names, p.verbs = append(p.names, match[1]), append(p.verbs, "%"+strings.Replace(match[2], "s", "d", 1))
		return gap
	})
	uri, err := model.Expand(text, c.vars, storage.InURI)
	p.literals = strings.SplitN(uri, gap, len(p.names)+1)
	path := s.path + ".previous"
	if c.problems.Check(path, err) && c.problems.Check(path, storage.Check(p.pattern())) && storage.IsStream(p.pattern()) {
		c.problems.Add(path, "files cannot be read back from there; use a path, a bucket, FTP or SFTP")
	}
	return p
}

func (p *previousFiles) pattern() string { return strings.Join(p.literals, "*") }

// records reads the newest file, and then the other batches of the run that wrote it.
func (p *previousFiles) records(ctx context.Context, targets storage.Targets, name string, newest io.Reader) iter.Seq2[model.Record, error] {
	return func(yield func(model.Record, error) bool) {
		read := func(body io.Reader) bool {
			for record, err := range fileRecords(body) {
				if !yield(record, err) {
					return false
				}
			}
			return true
		}
		values, last := p.match(name)
		// The newest batch need not be the last. But unless its name tells the run, a higher one may be an older run's.
		tellsRun := slices.ContainsFunc(p.names, func(name string) bool { return name == "time" || name == "run" || name == "hour_min" })
		for number, more := 1, read(newest) && last > 0; more && (number < last || tellsRun); number++ {
			if number == last {
				continue
			}
			_, body, err := targets.Newest(ctx, p.batch(values, number))
			if err != nil {
				if number < last || !errors.Is(err, model.ErrNotFound) {
					yield(model.Record{}, fmt.Errorf("batch %d: %w", number, err))
				}
				return
			}
			more = read(body)
			body.Close()
		}
	}
}

// shapeOf tells apart placeholders that stand side by side.
var shapeOf = map[string]string{
	"time": `\d{4}-\d\d-\d\dT(?:\d\d[+-]){4}\d\d`, "batch_time": `[^/]*?`, "feed": `[^/]*?`, "run": `\d+`, "batch_id": `\d{1,9}`,
	"year": `\d{4}`, "month": `\d\d`, "day": `\d\d`, "hour_min": `\d{4}`,
}

// match finds the placeholders' values in a file's name, and its batch number, or 0 if it has none.
func (p *previousFiles) match(name string) (values []string, batch int) {
	var expression strings.Builder
	for i, literal := range p.literals {
		if i == 0 {
			literal = literal[strings.LastIndex(literal, "/")+1:]
		}
		if strings.Contains(p.literals[0], "://") {
			literal, _, _ = strings.Cut(literal, "?")
			literal, _ = url.PathUnescape(literal) // the URI has been checked
		}
		expression.WriteString(strings.ReplaceAll(regexp.QuoteMeta(literal), `\*`, `[^/]*`))
		if i < len(p.names) {
			expression.WriteString("(" + shapeOf[p.names[i]] + ")")
		}
	}
	matcher, err := regexp.Compile(`(?:^|/)` + expression.String() + "$")
	if err != nil || !matcher.MatchString(name) {
		return nil, 0
	}
	values = matcher.FindStringSubmatch(name)[1:]
	for i, value := range values {
		if p.names[i] == "batch_id" {
			batch, _ = strconv.Atoi(value) // it is at most nine digits
		}
	}
	return values, batch
}

// batch gives the URI of another batch of the same run.
func (p *previousFiles) batch(values []string, number int) string {
	uri := p.literals[0]
	for i, value := range values {
		switch p.names[i] {
		case "batch_id":
			value = fmt.Sprintf(p.verbs[i], number)
		case "batch_time":
			value = "*"
		}
		uri += value + p.literals[i+1]
	}
	return uri
}
