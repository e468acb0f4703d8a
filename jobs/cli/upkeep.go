package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/model/store"
)

type backupCommand struct {
	File  string `arg:"" help:"The .tar.gz to write. - is standard output."`
	NoKey bool   `help:"Leave out the key that decrypts secrets, to keep it apart from the backup."`
}

func (cmd backupCommand) Run(ctx context.Context, c *call) error {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	// A mistyped folder would otherwise give a backup of nothing, with success.
	if _, err := os.Stat(filepath.Join(settings.Folder, store.Filename)); err != nil && settings.Database == "" {
		return model.Refuse(model.ErrNotFound, "%s holds no database; name the data folder with --data", settings.Folder)
	}
	if settings.Storage != "" {
		c.say("The files in the bucket are not part of the backup.")
	}
	return c.withService(ctx, func(s *jobs.Service) error {
		backup := s.BackupWithKey
		if cmd.NoKey || settings.SecretKey != "" {
			backup = s.Backup
		}
		if cmd.File == "-" {
			return backup(ctx, c.Stdout)
		}
		return writeWhole(cmd.File, func(w io.Writer) error { return backup(ctx, w) })
	})
}

// writeWhole replaces a file only with one that was written to its end. Only its owner may read it.
func writeWhole(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return model.Refuse(model.ErrBadInput, "%s is not a plain file; name a file, or - for standard output", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.part")
	if err != nil {
		return model.Refuse(model.ErrBadInput, "cannot write %s: %v", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

type restoreCommand struct {
	File string `arg:"" help:"A file from trawl backup. - is standard input."`
}

func (cmd restoreCommand) Run(ctx context.Context, c *call) error {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	if err := c.withFile(cmd.File, func(backup io.Reader) error { return jobs.Restore(ctx, settings, backup) }); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(settings.Folder, access.KeyFile)); err != nil && settings.SecretKey == "" {
		c.say("The backup holds no key. To keep its secrets and its webhook signatures, put the old %s in %s, or set TRAWL_KEY.", access.KeyFile, settings.Folder)
	}
	return nil
}

type moveCommand struct{}

func (moveCommand) Run(ctx context.Context, c *call) error {
	settings, err := c.settings()
	if err == nil {
		err = jobs.MoveToPostgres(ctx, settings)
	}
	if err == nil {
		c.say("Moved. From now on, start Trawl with the same flags. The SQLite database in %s was left as it was.", settings.Folder)
	}
	return err
}

type retentionCommand struct {
	Runs  *model.Duration `placeholder:"TIME" help:"Keep whole runs this long, such as 720h. 0 is for ever."`
	Items *model.Duration `placeholder:"TIME" help:"Keep items this long."`
	Logs  *model.Duration `placeholder:"TIME" help:"Keep logs and request lists this long."`
	Cache *model.Duration `placeholder:"TIME" help:"Keep cached pages this long."`
	Files *model.Duration `placeholder:"TIME" help:"Keep the files in Trawl's own storage this long."`
}

func (cmd retentionCommand) Run(ctx context.Context, c *call) error {
	type kind struct {
		name       string
		kept, flag *model.Duration
	}
	return c.withService(ctx, func(s *jobs.Service) error {
		keep, err := s.Retention(ctx)
		kinds := []kind{
			{"runs", &keep.Runs, cmd.Runs}, {"items", &keep.Items, cmd.Items}, {"logs", &keep.Logs, cmd.Logs},
			{"cache", &keep.Cache, cmd.Cache}, {"files", &keep.Files, cmd.Files},
		}
		for _, k := range kinds {
			if k.flag != nil {
				*k.kept = *k.flag
			}
		}
		if err == nil && cmd != (retentionCommand{}) {
			err = s.SetRetention(ctx, keep)
		}
		return printTable(c.Stdout, kinds, err, "KIND\tKEPT", func(k kind) string {
			if *k.kept == 0 {
				return k.name + "\tfor ever"
			}
			return k.name + "\t" + k.kept.String()
		})
	})
}
