package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"trawl.example/trawl/model"
)

var errOutside = model.Refuse(model.ErrForbidden, "the path leads out of the exports folder; use a relative path, without .. or links to elsewhere")

// folder is the local disk. Every file is reached through an os.Root: the base if the
// folder is confined, and else the file's own folder.
type folder struct {
	base     string
	confined bool
}

func checkPath(at address) error {
	if at.url != nil && at.url.Host != "" && at.url.Host != "localhost" {
		return badURI("a file: URI has no host; write file:///absolute/path, or just the path")
	}
	return at.onlyOptions()
}

func openFolder(_ context.Context, t Targets, _ address) (destination, error) {
	base, err := filepath.Abs(t.Folder)
	return folder{base, t.Confined}, err
}

func (folder) Close() error { return nil }

// enter gives a root and the file's path within it. With create, the file's folder is made.
func (f folder) enter(name string, create bool) (*os.Root, string, error) {
	top, inner, err := f.locate(filepath.FromSlash(name))
	if err == nil && create {
		err = os.MkdirAll(top, 0o777)
	}
	if err != nil {
		return nil, "", err
	}
	// With the separator, a file in the folder's place gives ENOTDIR, and not an error without a kind.
	root, err := os.OpenRoot(top + string(filepath.Separator))
	if err != nil || !create {
		return root, inner, err
	}
	if err := root.MkdirAll(filepath.Dir(inner), 0o777); err != nil {
		root.Close()
		return nil, "", escaped(err)
	}
	return root, inner, nil
}

func (f folder) locate(name string) (top, inner string, err error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(f.base, name)
	}
	if f.confined {
		if inner, err = filepath.Rel(f.base, name); err != nil || !filepath.IsLocal(inner) {
			return "", "", errOutside
		}
		return f.base, inner, nil
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	return filepath.Dir(name), filepath.Base(name), nil
}

// checkWritable looks at the nearest folder on the way to a file that exists. It creates nothing.
func (f folder) checkWritable(name string) error {
	top, inner, err := f.locate(filepath.FromSlash(name))
	if err != nil {
		return err
	}
	for dir := filepath.Dir(filepath.Join(top, inner)); ; dir = filepath.Dir(dir) {
		err := mayWriteIn(dir)
		if err == nil {
			return nil
		}
		if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return &fs.PathError{Op: "cannot write in", Path: dir, Err: err}
		}
	}
}

// escaped words the refusal of an os.Root, which has no exported error.
func escaped(err error) error {
	if err != nil && strings.Contains(err.Error(), "path escapes from parent") {
		return errOutside
	}
	return err
}

// within runs one operation of os.Root on a file that should exist.
func within[T any](f folder, name string, do func(*os.Root, string) (T, error)) (T, error) {
	root, inner, err := f.enter(name, false)
	if err != nil {
		var none T
		return none, err
	}
	defer root.Close()
	result, err := do(root, inner)
	return result, escaped(err)
}

func (f folder) stat(_ context.Context, name string) (entry, error) {
	info, err := within(f, name, (*os.Root).Stat)
	if err != nil {
		return entry{}, err
	}
	return entryOf(info), nil
}

func entryOf(info fs.FileInfo) entry {
	return entry{name: info.Name(), bytes: info.Size(), modified: info.ModTime(), folder: !info.Mode().IsRegular()}
}

func (f folder) open(_ context.Context, name string) (io.ReadCloser, error) {
	file, err := within(f, name, (*os.Root).Open)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (f folder) remove(ctx context.Context, name string) error { return f.removeAll(ctx, name) }

func (f folder) removeAll(_ context.Context, name string) error {
	_, err := within(f, name, func(root *os.Root, inner string) (struct{}, error) { return struct{}{}, root.RemoveAll(inner) })
	return err
}

func (f folder) put(ctx context.Context, name string, file File, overwrite bool) error {
	p, err := f.begin(ctx, name)
	if err != nil {
		return err
	}
	defer p.close()
	if err := file.copyTo(ctx, p); err != nil {
		return err
	}
	if overwrite {
		// The part's lock keeps other writers out from here until the rename.
		if err := file.confirm(ctx); err != nil {
			return err
		}
	}
	return p.commit(overwrite)
}

func (f folder) find(ctx context.Context, p pattern, visit func(entry)) error {
	return p.walk(ctx, f, visit)
}

func (f folder) list(ctx context.Context, name string) ([]entry, error) {
	dir, err := within(f, name, (*os.Root).Open)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	infos, err := dir.Readdir(0)
	entries := make([]entry, 0, len(infos))
	for _, info := range infos {
		found := entryOf(info)
		if info.Mode()&fs.ModeSymlink != 0 {
			target, err := f.stat(ctx, filepath.Join(name, found.name))
			if err != nil {
				continue // a link to nowhere, or out of the folder
			}
			target.name = found.name
			found = target
		}
		entries = append(entries, found)
	}
	return entries, err
}

// usage adds up the files under a name.
func (f folder) usage(_ context.Context, name string) (int64, error) {
	return within(f, name, func(root *os.Root, inner string) (total int64, err error) {
		err = fs.WalkDir(root.FS(), filepath.ToSlash(inner), func(_ string, d fs.DirEntry, err error) error {
			if err == nil && d.Type().IsRegular() {
				var info fs.FileInfo
				if info, err = d.Info(); err == nil {
					total += info.Size()
				}
			}
			return unlessAbsent(err)
		})
		return total, err
	})
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
