package pipeline

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

func compileFilter(c *compiler, s *step) starter {
	if !c.need(s, s.Where != "", "where, an expression that is true for what it keeps") {
		return nil
	}
	where, err := c.module.Filter(s.Where, strings.TrimSuffix(s.chain, "s"))
	c.problems.Check(s.path+".where", err)
	return stateless(func(s *stage) hooks {
		f := filter{s, where, "not " + s.Where}
		return hooks{tasks: f.tasks, items: f.items}
	})
}

type filter struct {
	stage  *stage
	where  *script.Func
	reason string
}

func (f filter) items(ctx context.Context, p *page, items []model.Item) ([]model.Item, error) {
	return f.stage.each(p, items, func(item *model.Item) (string, error) {
		if keep, err := f.where.Test(ctx, script.FromValue(item.Fields)); keep || err != nil {
			return "", err
		}
		return f.reason, nil
	})
}

func (f filter) tasks(ctx context.Context, tasks []model.Request) ([]model.Request, error) {
	kept := make([]model.Request, 0, len(tasks))
	for _, task := range tasks {
		keep, err := f.where.Test(ctx, script.Task(task))
		if err != nil {
			return nil, err
		}
		if keep {
			kept = append(kept, task)
		} else {
			f.stage.dropped(f.reason, 1, func() model.FaultSample { return model.FaultSample{URL: task.Referrer, Value: task.URL} })
		}
	}
	return kept, nil
}

func compileStripParams(c *compiler, s *step) starter {
	c.need(s, len(s.Names) > 0, "names, the query parameters to remove")
	for i, name := range s.Names {
		if strings.ContainsAny(name, "=&") {
			c.problems.Add(fmt.Sprintf("%s.names[%d]", s.path, i), "%q is not a parameter's name; write it like sid or utm_*", name)
		}
	}
	return stateless(func(s *stage) hooks {
		return hooks{tasks: func(_ context.Context, tasks []model.Request) ([]model.Request, error) {
			tasks = slices.Clone(tasks)
			for i := range tasks {
				tasks[i].URL = stripParams(tasks[i].URL, s.Names)
			}
			return tasks, nil
		}}
	})
}

// stripParams leaves the other parameters byte for byte as they were.
func stripParams(address string, names []string) string {
	base, query, found := strings.Cut(address, "?")
	if !found || query == "" {
		return address
	}
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		if plain, err := url.QueryUnescape(name); err == nil {
			name = plain
		}
		return slices.ContainsFunc(names, func(pattern string) bool { return model.MatchStars(pattern, name) })
	})
	if len(pairs) == 0 {
		return base
	}
	return base + "?" + strings.Join(pairs, "&")
}

func compileDefaults(c *compiler, s *step) starter {
	c.need(s, len(s.Values) > 0, "values, the fields to fill")
	c.reshape(s, func(known *shape) { known.add(s.Values.Names()...) })
	return stateless(func(s *stage) hooks {
		return s.mapping(func(item model.Item) model.Object {
			for _, preset := range s.Values {
				if item.Fields.Get(preset.Name) == nil {
					item.Fields = item.Fields.With(preset.Name, preset.Value)
				}
			}
			return item.Fields
		})
	})
}
