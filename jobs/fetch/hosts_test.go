package fetch

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"trawl.example/trawl/model"
)

// visit takes a turn, holds it for a while, and gives how long it waited for it.
func visit(ctx context.Context, hs *Hosts, name string, p pace, hold time.Duration, a answer) time.Duration {
	began := time.Now()
	turn, err := hs.wait(ctx, name, p)
	waited := time.Since(began)
	if err == nil {
		turn.send()
		time.Sleep(hold)
		turn.end(a)
	}
	return waited
}

var fine = answer{status: http.StatusOK}

// waits starts a visit of one second for each pace, in order.
func waits(ctx context.Context, hs *Hosts, paces ...pace) string {
	waited := make([]time.Duration, len(paces))
	var visits sync.WaitGroup
	for i, p := range paces {
		visits.Go(func() { waited[i] = visit(ctx, hs, "a", p, time.Second, fine) })
		synctest.Wait()
	}
	visits.Wait()
	return fmt.Sprint(waited)
}

func TestHostsPaceInOrderOfArrival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		two, slow := pace{limit: 2}, pace{limit: 9, gap: 300 * time.Millisecond}
		equal(t, "limit", waits(t.Context(), NewHosts(), two, two, two, two, two), "[0s 0s 1s 1s 2s]")
		equal(t, "gap", waits(t.Context(), NewHosts(), slow, slow, slow), "[0s 300ms 600ms]")
	})
}

func TestStrictestRunSetsThePaceUntilItLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hs, strict, loose := NewHosts(), pace{run: &Client{}, limit: 1}, pace{run: &Client{}, limit: 8}
		equal(t, "together", waits(t.Context(), hs, strict, loose, loose), "[0s 1s 2s]")
		equal(t, "between its requests", waits(t.Context(), hs, loose, loose), "[0s 1s]")
		hs.leave(strict.run)
		equal(t, "after its end", waits(t.Context(), hs, loose, loose), "[0s 0s]")
		waits(t.Context(), hs, strict)
		time.Sleep(2 * idleAfter)
		equal(t, "after it moved on", waits(t.Context(), hs, loose, loose), "[0s 0s]")
	})
}

func TestRetryAfterPausesOneHost(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"7": 7 * time.Second, "Sat, 01 Jan 2000 00:00:30 GMT": 30 * time.Second, "86400": model.LongestPause, "1e999": model.LongestPause,
		"soon": 100 * time.Millisecond, "-5": 100 * time.Millisecond, "NaN": 100 * time.Millisecond,
	} {
		synctest.Test(t, func(t *testing.T) {
			hs, p := NewHosts(), pace{limit: 2}
			visit(t.Context(), hs, "a", p, 0, answer{429, http.Header{"Retry-After": {text}}})
			equal(t, "wait for another host", visit(t.Context(), hs, "b", p, 0, fine), 0)
			equal(t, "wait after "+text, visit(t.Context(), hs, "a", p, 0, fine), want)
		})
	}
}

func TestHostSlowsAndRecovers(t *testing.T) {
	for status, most := range map[int]time.Duration{429: 10 * time.Second, 503: time.Second} {
		synctest.Test(t, func(t *testing.T) {
			hs, p := NewHosts(), pace{limit: 2}
			var gaps []time.Duration
			for range 12 {
				gaps = append(gaps, visit(t.Context(), hs, "a", p, 0, answer{status: status}))
			}
			equal(t, fmt.Sprint("growing ", gaps), slices.IsSorted(gaps) && gaps[11] == most, true)
			for range 60 {
				visit(t.Context(), hs, "a", p, 0, fine)
			}
			equal(t, "gap after recovery", visit(t.Context(), hs, "a", p, 0, fine), 0)
		})
	}
}

func TestHostsKeepTheirLimitThroughCancellations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hs, random := NewHosts(), rand.New(rand.NewPCG(1, 2))
		var active atomic.Int32
		var visits sync.WaitGroup
		for range 500 {
			patience, hold := time.Duration(random.IntN(50)), time.Duration(random.IntN(4))
			visits.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience*time.Second)
				defer cancel()
				if turn, err := hs.wait(ctx, "a", pace{limit: 3}); err == nil {
					turn.send()
					equal(t, "within the limit", active.Add(1) <= 3, true)
					time.Sleep(hold * time.Second)
					active.Add(-1)
					turn.end(fine)
				}
			})
		}
		visits.Wait()
		h := hs.byName["a"]
		equal(t, "turns left over", [4]int{h.active, h.unsent, len(h.waiting), h.claims[0].requests}, [4]int{})
	})
}

func TestIdleHostsAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hs := NewHosts()
		for i := range 5000 {
			visit(t.Context(), hs, strconv.Itoa(i), pace{limit: 1}, time.Second, fine)
		}
		if len(hs.byName) > 300 {
			t.Errorf("%d hosts are remembered", len(hs.byName))
		}
	})
}

func TestWaitingRequestsHoldNoSlotAndUseNoTimeout(t *testing.T) {
	paused, free := newSite(t, pages{"/": reply(429, "", "Retry-After", "600")}), newSite(t, pages{"/": "ok"})
	c := newClient(t, Config{Crawl: model.Crawl{Robots: new(false), Concurrency: 1, Retries: new(0), Timeout: model.Duration(time.Second)}})
	get(t, c, paused.URL+"/")
	ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
	defer cancel()
	var waiting sync.WaitGroup
	for range 3 {
		waiting.Go(func() {
			_, err := c.Try(ctx, &model.Request{URL: paused.URL + "/"}, Options{})
			is(t, err, context.DeadlineExceeded)
		})
	}
	eventually(t, "the requests wait", func() bool {
		c.hosts.mu.Lock()
		defer c.hosts.mu.Unlock()
		return len(c.hosts.byName[paused.Listener.Addr().String()].waiting) == 3 || ctx.Err() != nil
	})
	equal(t, "slots held", len(c.slots), 0)
	equal(t, "status elsewhere", get(t, c, free.URL+"/").Status, 200)
	waiting.Wait()
}

func TestRunsShareAHostsLimit(t *testing.T) {
	var active atomic.Int32
	s := newSite(t, pages{"/": func(http.ResponseWriter, *http.Request) {
		equal(t, "within the limit", active.Add(1) <= 2, true)
		time.Sleep(2 * time.Millisecond)
		active.Add(-1)
	}})
	hosts := NewHosts()
	var requests sync.WaitGroup
	for range 2 {
		c := newClient(t, Config{Hosts: hosts})
		for range 20 {
			requests.Go(func() { is(t, failure(t, c, s.URL+"/", Options{}), nil) })
		}
	}
	requests.Wait()
	equal(t, "fetches of robots.txt", len(s.requests("/robots.txt")), 2)
}
