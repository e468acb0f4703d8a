package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"trawl.example/trawl/model"
)

const (
	retentionSetting = "retention"
	pruneEvery       = 10 * time.Minute
	month            = model.Duration(30 * 24 * time.Hour)
	// shortestRetention catches a slip of the unit, such as 30m for 30 days.
	shortestRetention = model.Duration(time.Hour)
)

// Retention gives how long data is kept. By default only logs and cached pages expire.
func (s *Service) Retention(ctx context.Context) (model.Retention, error) {
	retention := model.Retention{Logs: month, Cache: month}
	text, err := s.Store.Setting(ctx, retentionSetting)
	if text != "" {
		err = json.Unmarshal([]byte(text), &retention)
	}
	return retention, err
}

// SetRetention changes how long data is kept. It takes effect within ten minutes.
func (s *Service) SetRetention(ctx context.Context, retention model.Retention) error {
	for _, keep := range []model.Duration{retention.Runs, retention.Items, retention.Logs, retention.Cache, retention.Files} {
		if keep != 0 && keep < shortestRetention {
			return model.Refuse(model.ErrBadInput, "%s is too short a time to keep data; the least is %s, and 0 keeps it for ever", keep, shortestRetention)
		}
	}
	text, err := json.Marshal(retention)
	if err != nil {
		return err
	}
	return s.reserve.spend(func() error { return s.Store.SetSetting(ctx, retentionSetting, string(text)) })
}

// prune removes what has expired.
func (s *Service) prune(ctx context.Context) error {
	keep, err := s.Retention(ctx)
	if err != nil {
		return err
	}
	if keep.Cache > 0 {
		_, err = s.Store.ExpireCache(ctx, "", s.now().Add(-keep.Cache.Std()))
	}
	return errors.Join(err, s.Store.DropSnapshots(ctx), s.Store.DropWorkingKeys(ctx),
		s.expire(ctx, wholeRun, keep.Runs), s.expire(ctx, model.PartItems, keep.Items),
		s.expire(ctx, model.PartFiles, keep.Files), s.expire(ctx, model.PartLogs, keep.Logs))
}

const wholeRun model.RunPart = ""

func (s *Service) expire(ctx context.Context, part model.RunPart, keep model.Duration) error {
	for above := int64(0); keep > 0; {
		old, err := s.Store.OldRuns(ctx, part, s.now().Add(-keep.Std()), above, 200)
		if len(old) == 0 || err != nil {
			return err
		}
		above = old[len(old)-1]
		if old, err = s.unneeded(ctx, part, old); err != nil {
			return err
		}
		for _, id := range old {
			if err := s.expireOne(ctx, id, part); err != nil {
				return err
			}
		}
	}
	return nil
}

// unneeded leaves out the runs that the next run, or one that is going, compares itself with.
func (s *Service) unneeded(ctx context.Context, part model.RunPart, ids []int64) ([]int64, error) {
	if part == model.PartLogs {
		return ids, nil
	}
	baselines, err := s.Store.Baselines(ctx)
	if err != nil {
		return nil, err
	}
	needed, err := s.neededRuns(ctx)
	return slices.DeleteFunc(ids, func(id int64) bool { return needed[id] != 0 || slices.Contains(baselines, id) }), err
}

func (s *Service) expireOne(ctx context.Context, id int64, part model.RunPart) error {
	switch part {
	case wholeRun:
		return s.remove(ctx, id)
	case model.PartFiles:
		if err := s.removeFiles(ctx, id); err != nil {
			return err
		}
	}
	return s.reserve.spend(func() error { return s.Store.Expire(ctx, id, part) })
}

// Usage says what takes room.
func (s *Service) Usage(ctx context.Context) ([]model.Usage, error) {
	usage, err := s.Store.Usage(ctx)
	if err != nil {
		return nil, err
	}
	files, err := s.Own.Usage(ctx, "")
	if err != nil {
		return nil, err
	}
	var exports int64
	err = walkFiles(s.path(exportsFolder), func(_ string, info fs.FileInfo) error {
		exports += info.Size()
		return nil
	})
	return append(usage, model.Usage{Kind: filesFolder, Bytes: files}, model.Usage{Kind: exportsFolder, Bytes: exports}), err
}

// walkFiles visits the plain files under a folder, and passes over those that vanish meanwhile.
func walkFiles(folder string, visit func(path string, info fs.FileInfo) error) error {
	// The separator makes the walk enter a folder that is a link to another disk.
	return filepath.Walk(folder+string(filepath.Separator), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			err = visit(path, info)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}
