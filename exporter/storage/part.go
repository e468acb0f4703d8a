package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	partSuffix = ".part"
	// partWait is how long a writer waits for another that is writing the same name.
	partWait = time.Minute
	// flushStep is how much of a part is sent to the disk at a time, so that its sync finds little left to do.
	flushStep = 4 << 20
)

// IsPart reports whether a base name is that of a file still being written.
func IsPart(base string) bool {
	return strings.HasPrefix(base, ".") && strings.HasSuffix(base, partSuffix)
}

// part is a file on its way into a folder, named .NAME.part. Its writer holds a lock on it,
// which tells it from one that a crash left behind.
type part struct {
	root        *os.Root
	file        *os.File
	name, final string
	unflushed   int
}

func newPart(root *os.Root, final string) *part {
	return &part{root: root, final: final, name: filepath.Join(filepath.Dir(final), "."+filepath.Base(final)+partSuffix)}
}

// tidy removes the part that a crash left beside a delivered file. One that stays does no harm.
func (f folder) tidy(name string) {
	_, _ = within(f, name, func(root *os.Root, final string) (struct{}, error) {
		return struct{}{}, newPart(root, final).removeLeftover()
	})
}

func (f folder) begin(ctx context.Context, name string) (*part, error) {
	root, final, err := f.enter(name, true)
	if err != nil {
		return nil, err
	}
	p := newPart(root, final)
	for deadline := time.Now().Add(partWait); err == nil; {
		if err = p.create(); p.file != nil {
			return p, nil
		}
		if err == nil && time.Now().After(deadline) {
			err = fmt.Errorf("another process is still writing %s", p.name)
		}
		if err == nil {
			time.Sleep(5 * time.Millisecond)
			err = context.Cause(ctx)
		}
	}
	root.Close()
	return nil, escaped(err)
}

// create sets p.file, unless the name is taken. A leftover is removed, never
// truncated, because it may be a second link to a delivered file.
func (p *part) create() error {
	file, err := p.root.OpenFile(p.name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return p.removeLeftover()
	}
	if err != nil {
		return err
	}
	if !tryLock(file) || !p.names(file) {
		return file.Close() // another writer took it for a leftover
	}
	p.file = file
	return nil
}

func (p *part) removeLeftover() error {
	if info, err := p.root.Lstat(p.name); err == nil && !info.Mode().IsRegular() {
		return unlessAbsent(p.root.Remove(p.name))
	}
	file, err := p.root.OpenFile(p.name, os.O_RDWR, 0)
	if err != nil {
		return unlessAbsent(err)
	}
	defer file.Close()
	if tryLock(file) && p.names(file) {
		return p.root.Remove(p.name)
	}
	return nil
}

// names reports whether the part's name still leads to the open file.
func (p *part) names(file *os.File) bool {
	named, err := p.root.Lstat(p.name)
	open, openErr := file.Stat()
	return err == nil && openErr == nil && os.SameFile(named, open)
}

func (p *part) Write(data []byte) (int, error) {
	n, err := p.file.Write(data)
	if p.unflushed += n; p.unflushed >= flushStep {
		p.unflushed = 0
		startFlush(p.file)
	}
	return n, err
}

// ReadFrom lets the kernel copy a local file, while the disk takes what has been copied.
func (p *part) ReadFrom(source io.Reader) (total int64, err error) {
	for {
		n, err := p.file.ReadFrom(io.LimitReader(source, flushStep))
		if total += n; n < flushStep || err != nil {
			return total, err
		}
		startFlush(p.file)
	}
}

// commit gives the file its final name, durably.
func (p *part) commit(overwrite bool) error {
	if err := p.file.Sync(); err != nil {
		return err
	}
	if err := p.place(overwrite); err != nil {
		return escaped(err)
	}
	dir, err := p.root.Open(filepath.Dir(p.final))
	if err != nil {
		return err
	}
	defer dir.Close()
	return syncFolder(dir)
}

func (p *part) place(overwrite bool) error {
	// Only a link refuses to replace. Where a file system has none, the lock keeps out other Trawls.
	if !overwrite && p.root.Link(p.name, p.final) == nil {
		return p.root.Remove(p.name)
	}
	switch info, err := p.root.Stat(p.final); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err == nil && !overwrite:
		return ErrExists
	case err == nil && !info.Mode().IsRegular():
		return badURI("this names a folder or a device, which a file cannot replace")
	}
	return p.root.Rename(p.name, p.final)
}

// close removes the part, unless it was committed, and only then gives up the lock.
func (p *part) close() {
	if p.names(p.file) {
		_ = p.root.Remove(p.name) // the next writer of this name removes a leftover
	}
	p.file.Close()
	p.root.Close()
}
