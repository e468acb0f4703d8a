package jobs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// MoveToPostgres copies the data folder's SQLite database into settings.Database, which must be
// empty, and its stored files into settings.Storage, if that is set. The originals stay as they are.
func MoveToPostgres(ctx context.Context, settings Settings) error {
	if settings.Database == "" {
		return model.Refuse(model.ErrBadInput, "name the PostgreSQL database to move to, with --database")
	}
	if _, err := os.Stat(filepath.Join(settings.Folder, store.Filename)); err != nil {
		return model.Refuse(model.ErrNotFound, "%s holds no database to move; name the data folder with --data", settings.Folder)
	}
	if err := checkNew(ctx, settings); err != nil {
		return err
	}
	local := settings
	local.Database = ""
	s, err := Open(ctx, local)
	if err != nil {
		return err
	}
	if err = s.checkIdle(ctx); err == nil && settings.Storage != "" {
		err = s.walkStored(ctx, func(key, path string) error { return s.upload(ctx, key, path) })
	}
	if err == nil {
		err = copyToPostgres(ctx, s.Store, settings)
	}
	return errors.Join(err, s.Close())
}

// checkIdle refuses while anything may still write, since that would stay behind.
func (s *Service) checkIdle(ctx context.Context) error {
	workers, err := s.Store.Workers(ctx)
	if err != nil {
		return err
	}
	for _, worker := range workers {
		if worker.Alive {
			return model.Refuse(model.ErrConflict, "the server %s is using this data folder; stop it first", worker.Name)
		}
	}
	active, err := s.Store.ActiveRuns(ctx, "")
	for i := range active {
		if s.alive(&active[i]) {
			return model.Refuse(model.ErrConflict, "run %d is going in this data folder; stop it first", active[i].ID)
		}
	}
	return err
}

func (s *Service) upload(ctx context.Context, key, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := putStored(ctx, s.Own, key, file); err != nil {
		// Not wrapped: the walk would pass over a missing bucket as it does a vanished file.
		return fmt.Errorf("copy %s: %s", key, err.Error())
	}
	return nil
}

func copyToPostgres(ctx context.Context, from *store.Store, settings Settings) error {
	to, err := store.Open(ctx, store.Config{Folder: settings.Folder, Postgres: settings.Database})
	if err != nil {
		return err
	}
	return errors.Join(store.Copy(ctx, from, to), to.Close())
}
