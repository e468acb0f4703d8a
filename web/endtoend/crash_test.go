package endtoend

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"trawl.example/trawl/exporter/storage/storagetest"
	"trawl.example/trawl/model"
)

var (
	kills = flag.Int("kills", 6, "how often each crash test kills trawl")
	seed  = flag.Uint64("seed", 1, "seed of the moments at which the crash tests kill")
)

// mostKills is how often one run is killed. A server gives up on a run that crashes more often without progress.
const mostKills = 3

// killer ends processes at random moments: as they start, as they crawl, and as they wind a run up.
type killer struct {
	*rand.Rand
	shop  *shop
	count int
}

func newKiller(t *testing.T, s *shop) *killer {
	k := &killer{Rand: rand.New(rand.NewPCG(*seed, uint64(len(t.Name())))), shop: s}
	t.Cleanup(func() { t.Logf("%d kills in %d runs, with -seed %d", k.count, s.edition.Load(), *seed) })
	return k
}

func (k *killer) within(limit time.Duration) time.Duration {
	return time.Duration(k.Int64N(int64(limit)))
}

// strike reports whether it killed the process, which it does not once over holds.
func (k *killer) strike(p *process, over func() bool) bool {
	var requests int64
	switch k.IntN(5) {
	case 0: // as it starts
	case 1, 2:
		requests = 1 + k.Int64N(products)
	default:
		requests = math.MaxInt32 // after the last page
	}
	requests += k.shop.requests.Load()
	eventually(p.tb, "the moment to kill", func() bool {
		return k.shop.requests.Load() >= requests || k.shop.readToEnd() || p.running.Err() != nil
	})
	time.Sleep(k.within(200 * time.Millisecond))
	if over() || !p.kill() {
		return false
	}
	k.count++
	return true
}

func TestKilledCommandResumesWithEveryItemOnce(t *testing.T) {
	t.Parallel()
	m, s, bucket := newMachine(t), openShop(t), storagetest.S3(t)
	a, k, file := newAudit(m, s, m.work, &bucket), newKiller(t, s), m.write("shop.yaml", s.spider(&bucket))
	for id := int64(1); k.count < *kills; id++ {
		p := m.start("run", file, "--json")
		for left := mostKills; ; left-- {
			if left > 0 && k.strike(p, func() bool { return p.running.Err() != nil }) {
				a.look(id)
				p = m.start("run", file, "--json", "--resume")
			} else if p.wait() == 2 && !killedAfterItsEnd(p, id) {
				p.wantSaid("nothing to resume") // it was killed before it had saved the run
				p = m.start("run", file, "--json")
			} else {
				break
			}
		}
		a.wantComplete(m.outcome(p, id))
	}
}

func killedAfterItsEnd(resume *process, id int64) bool {
	return strings.Contains(resume.stderr.String(), fmt.Sprintf("run %d of shop has ended", id))
}

// outcome gives the run that a command printed, or else asks a server for it.
func (m *machine) outcome(p *process, id int64) model.Run {
	m.tb.Helper()
	if killedAfterItsEnd(p, id) {
		s := m.serve()
		defer s.kill()
		return s.run(id)
	}
	p.wantExit(0)
	return decode[model.Run](m.tb, []byte(p.stdout.String()))
}

func TestKilledServerResumesWithEveryItemOnce(t *testing.T) {
	t.Parallel()
	m, s, bucket := newMachine(t), openShop(t), storagetest.S3(t)
	a, k, trawl := newAudit(m, s, m.exports(), &bucket), newKiller(t, s), m.serve()
	for k.count < *kills {
		id := trawl.launch("shop", s.spider(&bucket))
		trawl.await(id, func(run model.Run) bool { return run.Pages > 0 })
		for left := mostKills; left > 0 && k.strike(trawl.process, func() bool { return ended(trawl.run(id)) }); left-- {
			a.look(id)
			trawl = m.serve()
		}
		a.wantComplete(trawl.await(id, ended))
	}
}
