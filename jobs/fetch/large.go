package fetch

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/sync/semaphore"

	"trawl.example/trawl/model"
)

// Reading a page takes up to thirty times its size in memory, so large pages take turns.
const (
	largePage        = 2 << 20
	largePagesAtOnce = 32 << 20
)

// Room is one attempt's share of the memory that a run gives to large pages. A nil Room never waits.
type Room struct {
	shared *semaphore.Weighted
	held   int64
}

// NewRoom holds nothing yet. It must be freed.
func (c *Client) NewRoom() *Room { return &Room{shared: c.largePages} }

// Take waits until a page of this size may be in memory, in place of the attempt's last.
func (r *Room) Take(ctx context.Context, size int) error {
	share := min(int64(size), largePagesAtOnce)
	if r == nil || share <= max(r.held, largePage) {
		return nil
	}
	r.Free()
	err := r.shared.Acquire(ctx, share)
	if err == nil {
		r.held = share
	}
	return err
}

// Free gives the share back.
func (r *Room) Free() {
	if r.held > 0 {
		r.shared.Release(r.held)
		r.held = 0
	}
}

// spill keeps a large body on disk until it has come whole and its turn has come. So no download
// waits for another, and one that passes max_body was never in memory.
type spill struct {
	file *os.File
	size int64
}

func (s *spill) fill(folder string, start []byte, rest io.Reader) (err error) {
	if s.file, err = os.CreateTemp(folder, ".page-"); err == nil {
		// Where an open file can lose its name, even a crash leaves nothing behind.
		_ = os.Remove(s.file.Name())
		s.size, err = io.Copy(s.file, io.MultiReader(bytes.NewReader(start), rest))
	}
	if err != nil {
		return fmt.Errorf("set a large page aside: %w", err)
	}
	return nil
}

// load must wait outside the run's slots, which those who hold the room may need for their files.
func (s *spill) load(ctx context.Context, resp *model.Response, room *Room) error {
	if err := room.Take(ctx, int(s.size)); err != nil {
		return err
	}
	resp.Body = make([]byte, s.size)
	_, err := s.file.ReadAt(resp.Body, 0)
	return err
}

func (s *spill) close() {
	if s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
