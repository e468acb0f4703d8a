package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/schedule"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/store"
)

// spidersTopic keeps saves and firings from overlapping, across all servers.
const spidersTopic = "spiders"

// Edit asks to save a definition.
type Edit struct {
	Source []byte
	// Name is the spider being edited, or empty for a new one. Another name in Source renames it, with its runs.
	Name string
	// KeepName makes another name in Source a fault.
	KeepName bool
	// Base is the version at which the edit began: 0 for a new spider, or store.AnyVersion.
	Base   int64
	Author string
}

// SaveSpider checks and saves a definition, and sets its schedules. Faults come as model.Problems.
func (s *Service) SaveSpider(ctx context.Context, edit Edit) (*model.Spider, error) {
	checked, err := crawl.Check(edit.Source)
	if err != nil {
		return nil, err
	}
	name := checked.Definition.Name
	if edit.KeepName && name != edit.Name {
		return nil, fault(edit.Source, "name", "the definition is named %q, but it is being saved as %q", name, edit.Name)
	}
	var spider *model.Spider
	err = s.Store.Exclusively(ctx, spidersTopic, func(tx *store.Store) (err error) {
		if edit.Name != "" && edit.Name != name {
			if err := rename(ctx, tx, edit.Name, name); err != nil {
				return err
			}
		}
		spider, err = s.save(ctx, tx, checked, edit)
		return err
	})
	return spider, err
}

func fault(source []byte, path, format string, args ...any) error {
	var problems model.Problems
	problems.Add(path, format, args...)
	return definition.Locate(source, problems)
}

func (s *Service) save(ctx context.Context, tx *store.Store, checked *crawl.Checked, edit Edit) (*model.Spider, error) {
	def := checked.Definition
	spider := &model.Spider{Name: def.Name, Description: store.Storable(def.Description), Source: checked.Source, Feeds: feedRows(checked.Feeds)}
	if err := tx.SaveSpider(ctx, spider, edit.Base, edit.Author); err != nil {
		return nil, err
	}
	old, err := tx.TimersOf(ctx, spider.ID)
	if err != nil {
		return nil, err
	}
	if err := tx.ReplaceTimers(ctx, spider.ID, schedule.Timers(def, old, s.now())); err != nil {
		return nil, err
	}
	return spider, refuseCycle(ctx, tx, checked)
}

func feedRows(feeds []model.Feed) []model.SpiderFeed {
	rows := make([]model.SpiderFeed, len(feeds))
	for i, feed := range feeds {
		rows[i] = model.SpiderFeed{Name: feed.Name, URI: model.WithoutPassword(feed.URI), Format: feed.Format, Filter: feed.Filter, Batch: feed.Batch}
		for _, plugin := range feed.Postprocess {
			rows[i].Postprocess = append(rows[i].Postprocess, model.FeedPlugin{Plugin: plugin})
		}
	}
	return rows
}

// refuseCycle looks for a way from a spider, through those that follow it, back to itself.
func refuseCycle(ctx context.Context, tx *store.Store, checked *crawl.Checked) error {
	def := checked.Definition
	seen := map[string]bool{}
	for chains := [][]string{{def.Name}}; len(chains) > 0; chains = chains[1:] {
		last := chains[0][len(chains[0])-1]
		followers, err := tx.Followers(ctx, last)
		if err != nil {
			return err
		}
		for _, follower := range followers {
			chain := append(slices.Clip(chains[0]), follower.Spider)
			if follower.Spider == def.Name {
				i := slices.IndexFunc(def.Schedules, func(s model.Schedule) bool { return s.After == last })
				return fault([]byte(checked.Source), fmt.Sprintf("schedules[%d].after", i),
					"these spiders would start one another for ever: %s", strings.Join(chain, ", then "))
			}
			if !seen[follower.Spider] {
				seen[follower.Spider], chains = true, append(chains, chain)
			}
		}
	}
	return nil
}

func rename(ctx context.Context, tx *store.Store, from, to string) error {
	if _, err := tx.Spider(ctx, to); err == nil {
		return model.Refuse(model.ErrConflict, "there is already a spider named %q", to)
	} else if !errors.Is(err, model.ErrNotFound) {
		return err
	}
	// A run's name is in its feed paths, which must not change on a resume.
	if active, err := tx.ActiveRuns(ctx, from); err != nil {
		return err
	} else if len(active) > 0 {
		return model.Refuse(model.ErrConflict, "%q cannot be renamed until run %d has ended", from, active[0].ID)
	}
	if followers, err := tx.Followers(ctx, from); err != nil {
		return err
	} else if len(followers) > 0 {
		return model.Refuse(model.ErrConflict, "%q starts after %q; change its schedule to the new name first", followers[0].Spider, from)
	}
	return tx.RenameSpider(ctx, from, to)
}

// DuplicateSpider saves a copy under a free name. Its schedules are off, so that nothing is crawled twice by accident.
func (s *Service) DuplicateSpider(ctx context.Context, name, author string) (*model.Spider, error) {
	original, err := s.Store.Spider(ctx, name)
	if err != nil {
		return nil, err
	}
	for n := 1; ; n++ {
		source, err := definition.Copy(original.Source, strings.TrimSuffix(fmt.Sprintf("%.50s-copy-%d", name, n), "-1"))
		if err != nil {
			return nil, err
		}
		if spider, err := s.SaveSpider(ctx, Edit{Source: []byte(source), Author: author}); !errors.Is(err, model.ErrConflict) {
			return spider, err
		}
	}
}

// saveExamples fills a new installation, once: examples that were deleted stay deleted.
func (s *Service) saveExamples(ctx context.Context) error {
	const setting = "examples"
	if done, err := s.Store.Setting(ctx, setting); done != "" || err != nil || len(s.settings.Examples) == 0 {
		return err
	}
	return s.Store.Exclusively(ctx, spidersTopic, func(tx *store.Store) error {
		spiders, err := tx.Spiders(ctx, "", 1)
		for i := 0; err == nil && len(spiders) == 0 && i < len(s.settings.Examples); i++ {
			var checked *crawl.Checked
			if checked, err = crawl.Check([]byte(s.settings.Examples[i])); err == nil {
				_, err = s.save(ctx, tx, checked, Edit{Author: "Trawl"})
			}
		}
		if err != nil {
			return fmt.Errorf("save the example spiders: %w", err)
		}
		return tx.SetSetting(ctx, setting, "saved")
	})
}
