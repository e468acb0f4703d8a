package endtoend

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

// disk is a small file system on a temporary folder.
type disk struct {
	tb     testing.TB
	folder string
}

func mountDisk(tb testing.TB) disk {
	d := disk{tb, tb.TempDir()}
	if err := syscall.Mount("tmpfs", d.folder, "tmpfs", 0, "size=40m"); err != nil {
		tb.Skipf("mounting a tmpfs is not permitted here: %v", err)
	}
	tb.Cleanup(func() { testkit.Must(tb, syscall.Unmount(d.folder, syscall.MNT_DETACH)) })
	return d
}

func (d disk) ballast() string { return filepath.Join(d.folder, "ballast") }

// fill takes all the room but so many bytes.
func (d disk) fill(spare int64) {
	if err := os.WriteFile(d.ballast(), bytes.Repeat([]byte{1}, 41<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.tb.Fatalf("filling the disk gave %v", err)
	}
	info, err := os.Stat(d.ballast())
	testkit.Must(d.tb, err)
	testkit.Must(d.tb, os.Truncate(d.ballast(), info.Size()-spare))
}

func (d disk) free() { testkit.Must(d.tb, os.Remove(d.ballast())) }

// fillMidway fills the disk when half of the shop has been read.
func (d disk) fillMidway(s *shop, spare int64) {
	s.awaitStall(d.tb)
	d.fill(spare)
	s.stalled.Store(false)
}

func TestTheCommandStopsOnAFullDiskAndResumes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		data  bool
		spare int64
	}{{true, 0}, {true, 150 << 10}, {false, 0}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			d, m, s := mountDisk(t), newMachine(t), openShop(t)
			if m.work = d.folder; c.data {
				m.data = filepath.Join(d.folder, "data")
			}
			s.stalled.Store(true)
			p := m.start("run", m.write("shop.yaml", s.spider(nil)), "--json")
			d.fillMidway(s, c.spare)
			p.wantExit(1)
			p.wantSaid("stopped on a full disk")
			wantStatus(t, decode[model.Run](t, []byte(p.stdout.String())), model.Queued, model.ReasonDiskFull)
			a := newAudit(m, s, m.work, nil)
			a.look(1)

			d.fill(0)
			p = m.start("run", "shop.yaml", "--resume")
			p.wantExit(1)
			p.wantSaid("disk")
			d.free()
			a.wantComplete(m.outcome(m.start("run", "shop.yaml", "--json", "--resume"), 1))
		})
	}
}

func TestTheServerWaitsOutAFullDisk(t *testing.T) {
	t.Parallel()
	for _, restart := range []bool{false, true} {
		t.Run(fmt.Sprint("restart=", restart), func(t *testing.T) {
			d, m, s := mountDisk(t), newMachine(t), openShop(t)
			m.data = filepath.Join(d.folder, "data")
			s.stalled.Store(true)
			trawl := m.serve()
			id := trawl.launch("shop", s.spider(nil))
			d.fillMidway(s, 0)
			stopped := func(run model.Run) bool { return run.Reason == model.ReasonDiskFull }
			wantStatus(t, trawl.await(id, stopped), model.Queued, model.ReasonDiskFull)
			if restart {
				trawl.kill()
				d.fill(0)
				trawl = m.serve()
				wantStatus(t, trawl.await(id, stopped), model.Queued, model.ReasonDiskFull)
			}
			d.free()
			newAudit(m, s, m.exports(), nil).wantComplete(trawl.await(id, ended))
		})
	}
}
