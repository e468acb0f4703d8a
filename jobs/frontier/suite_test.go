package frontier_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"trawl.example/trawl/model"
)

var readAll = model.Frontier{Consume: "all", StartNext: true}

func TestLinksComeBackOnceByPriorityWithTheirData(t *testing.T) {
	everywhere(t, func(w world) {
		data := func(text string) model.Object { return model.Object{{Name: "k", Value: text}} }
		w.produce(
			model.Request{URL: "http://a/late", Priority: 5},
			model.Request{URL: "http://a/usual", Data: data("first\x00"), FingerprintData: data("kept")},
			model.Request{URL: "http://a/usual", Data: data("second")},
			model.Request{URL: "http://a/soon", Priority: -1},
			model.Request{URL: "http://b/other"},
		)
		r := w.start(model.Frontier{Consume: "%(slot)s", Page: "second"})
		var got []string
		for _, link := range r.next(10) {
			got = append(got, fmt.Sprintf("%s %s %q", link.URL, link.Page, model.Text(link.Data.Get("k"))))
			r.Done(link.Receipt, nil)
		}
		equal(w, "links", strings.Join(got, ", "), `http://a/soon second "", http://a/usual second "first\x00", http://a/late second ""`)
		equal(w, "further links", len(r.next(10)), 0)
		r.end(model.ReasonFinished)

		w.produce(model.Request{URL: "http://a/usual"})
		equal(w, "counts", w.counts(w.home), model.LinkCounts{Queued: 1, Done: 3})
		done, err := w.home.Links(w.Context(), "links é", "a", model.LinkDone, model.LinkPlace{}, 10)
		must(w, err)
		equal(w, "fingerprint data", string(done[1].FingerprintData), `{"k":"kept"}`)
	})
}

func TestFollowUpsDrainEverySlotInRunsOfMaxLinks(t *testing.T) {
	everywhere(t, func(w world) {
		w.produce(slices.Concat(numbered("a", 250), numbered("b", 30), numbered("c", 170))...)
		settings := readAll
		settings.MaxLinks = 150
		var sizes []int
		seen := map[string]bool{}
		for kind, more := model.KindCrawl, true; more; kind = model.KindFollowUp {
			r := w.start(settings, kind)
			urls := r.drain(nil)
			for _, url := range urls {
				seen[url] = true
			}
			sizes, more = append(sizes, len(urls)), r.end(model.ReasonFinished)
		}
		equal(w, "links in each run", fmt.Sprint(sizes), "[150 150 150]")
		equal(w, "distinct links", len(seen), 450)
		equal(w, "counts", w.counts(w.home), model.LinkCounts{Done: 450})
	})
}

func TestASlotBelongsToOneRunUntilThatEnds(t *testing.T) {
	everywhere(t, func(w world) {
		w.produce(slices.Concat(numbered("a", 5), numbered("b", 5))...)
		first, second := w.start(readAll), w.start(readAll)
		held := first.next(2)
		equal(w, "the first run's link", held[0].URL, "http://a/0")
		equal(w, "the second run's link", second.next(2)[0].URL, "http://b/0")
		equal(w, "counts", w.counts(w.store), model.LinkCounts{Queued: 6, Leased: 4})

		first.Done(held[0].Receipt, nil)
		first.checkpoint()
		paused := *first.config.Run
		paused.Status = model.Paused
		must(w, w.store.Release(w.Context(), first.config.Lease, &paused, nil))
		third := w.start(readAll)
		equal(w, "links while both slots are held", len(third.next(9)), 0)
		equal(w, "a follow-up while both slots are held", third.end(model.ReasonFinished), false)

		equal(w, "a follow-up for a reason that is not listed", second.end("max_pages"), false)
		equal(w, "what the second run left", len(w.start(readAll).drain(nil)), 5)

		// A run can also end with no worker to close its session.
		_, err := w.store.Writer().ExecContext(w.Context(), "UPDATE runs SET status = 'cancelled' WHERE status = 'paused'")
		must(w, err)
		equal(w, "counts", w.counts(w.store), model.LinkCounts{Queued: 4, Done: 6})
		equal(w, "what the first run left", fmt.Sprint(w.start(readAll).drain(nil)), "[http://a/1 http://a/2 http://a/3 http://a/4]")
	})
}

func TestAnOldWorkerChangesNothing(t *testing.T) {
	everywhere(t, func(w world) {
		w.produce(numbered("a", 3)...)
		r := w.start(readAll)
		old := *r
		old.Done(old.next(1)[0].Receipt, nil)
		r.crash()
		if _, err := old.Next(w.Context(), 1); !errors.Is(err, model.ErrLeaseLost) || !errors.Is(old.tryCheckpoint(), model.ErrLeaseLost) {
			w.Fatalf("the old worker went on: %v", err)
		}
		equal(w, "links for the new worker", len(r.drain(nil)), 3)
	})
}

func TestALinkThatKeepsFailingIsSetAside(t *testing.T) {
	everywhere(t, func(w world) {
		w.produce(numbered("a", 1)...)
		for attempt, reason := range []string{model.ReasonFinished, model.ReasonUnreachable, model.ReasonUnreachable} {
			equal(w, "queued at home", w.counts(w.home).Queued, 1)
			r := w.start(readAll, model.KindFollowUp)
			equal(w, "reads in one run", len(r.drain(errors.New("500 for "+remoteKey))), 1)
			equal(w, "a follow-up", r.end(reason), attempt+1 < model.MaxLinkAttempts)
		}
		equal(w, "counts", w.counts(w.store), model.LinkCounts{Failed: 1})
		name := w.only(w.store).Name
		failed, err := w.store.Links(w.Context(), name, "a", model.LinkFailed, model.LinkPlace{}, 10)
		must(w, err)
		equal(w, "the cause", failed[0].Error, "500 for ~secret.KEY~")

		queued, err := w.store.RetryLinks(w.Context(), name, "a")
		must(w, err)
		equal(w, "queued again", queued, 1)
		r := w.start(readAll)
		r.drain(errors.New("down"))
		equal(w, "a follow-up in an outage", r.end(model.ReasonUnreachable), false)
		equal(w, "reads after the outage", len(w.start(readAll).drain(nil)), 1)
	})
}

func TestAChainThatSettlesNothingEnds(t *testing.T) {
	everywhere(t, func(w world) {
		w.produce(numbered("a", 2)...)
		for _, kind := range []model.RunKind{model.KindCrawl, model.KindFollowUp} {
			r := w.start(model.Frontier{Consume: "a", StartNext: true, StartNextOn: []string{"max_duration"}}, kind)
			equal(w, "links", len(r.next(9)), 2)
			equal(w, "a follow-up", r.end("max_duration"), kind == model.KindCrawl)
		}
	})
}

func TestLinksThatARunStoresStartAFollowUp(t *testing.T) {
	everywhere(t, func(w world) {
		r := w.start(readAll)
		equal(w, "links", len(r.next(9)), 0)
		must(w, r.Put(w.Context(), model.Request{URL: "http://a/"}))
		equal(w, "a follow-up", r.end(model.ReasonFinished), true)
	})
}

func TestForeignEntriesAreReadOrSetAside(t *testing.T) {
	everywhere(t, func(w world) {
		_, err := w.home.AddLinks(w.Context(), "links é", "a", []model.Link{{Fingerprint: "0a1b"}, {Fingerprint: "HTTP://A/é#top", QueueData: []byte("12.50")}})
		must(w, err)
		r := w.start(readAll)
		link := r.next(1)[0]
		equal(w, "the link", link.URL+" "+string(link.Data.AppendJSON(nil)), `http://a/%C3%A9 {"value":12.50}`)
		r.checkpoint()
		equal(w, "counts", w.counts(w.store), model.LinkCounts{Leased: 1, Failed: 1})
	})
}

func TestAClearedSlotForgetsAndOldReceiptsDoNoHarm(t *testing.T) {
	everywhere(t, func(w world) {
		w.produce(numbered("a", 3)...)
		r := w.start(readAll)
		links := r.next(9)
		must(w, w.home.ClearSlot(w.Context(), "links é", "a"))
		w.produce(numbered("a", 3)...)
		for _, link := range links {
			r.Done(link.Receipt, nil)
		}
		r.end(model.ReasonFinished)
		equal(w, "counts", w.counts(w.home), model.LinkCounts{Queued: 3})
		equal(w, "links", len(w.start(readAll).drain(nil)), 3)
	})
}

func TestRunsThatStoreAndReadAtOnceNeitherDeadlockNorRepeat(t *testing.T) {
	everywhere(t, func(w world) {
		var runs errgroup.Group
		var reads atomic.Int64
		for range 4 {
			r := w.start(readAll)
			runs.Go(func() (err error) {
				for round := 0; round < 8 && err == nil; round++ {
					for host := range 30 {
						err = errors.Join(err, r.Put(w.Context(), model.Request{URL: fmt.Sprintf("http://host%d/%d", host, round)}))
					}
					links, nextErr := r.Next(w.Context(), 10)
					for _, link := range links {
						r.Done(link.Receipt, nil)
					}
					reads.Add(int64(len(links)))
					err = errors.Join(err, nextErr, r.tryCheckpoint())
				}
				return err
			})
		}
		must(w, runs.Wait())
		home := w.counts(w.home)
		equal(w, "links", home.Queued+home.Done, 240)
		equal(w, "links done", w.counts(w.store).Done, reads.Load())
	})
}

// worker is a run with the part of the engine's state that a checkpoint saves.
type worker struct {
	*run
	pending, saved []model.Request
	finished       []string
}

func TestEveryLinkIsDoneOnceThroughCrashesAndRivals(t *testing.T) {
	everywhere(t, func(w world) {
		w.produce(slices.Concat(numbered("a", 130), numbered("b", 40), numbered("c", 70), numbered("d", 10))...)
		random, done := rand.New(rand.NewPCG(1, 2)), map[string]int{}
		workers := []*worker{{run: w.start(readAll)}, {run: w.start(readAll)}, {run: w.start(readAll)}}
		for step := 0; len(done) < 250; step++ {
			if step == 5000 {
				w.Fatalf("only %d links were done", len(done))
			}
			k := workers[random.IntN(len(workers))]
			switch action := random.IntN(10); {
			case action < 3:
				k.pending = append(k.pending, k.next(1+random.IntN(20))...)
			case action < 6:
				for range min(len(k.pending), 8) {
					i := random.IntN(len(k.pending))
					k.Done(k.pending[i].Receipt, nil)
					k.finished = append(k.finished, k.pending[i].URL)
					k.pending = slices.Delete(k.pending, i, i+1)
				}
			case action < 7:
				k.crash()
				k.pending, k.finished = slices.Clone(k.saved), nil
			default:
				k.checkpoint()
				for _, url := range k.finished {
					done[url]++
					equal(w, "times that "+url+" was done", done[url], 1)
				}
				if k.saved, k.finished = slices.Clone(k.pending), nil; action == 9 {
					k.end(model.ReasonCancelled)
					*k = worker{run: w.start(readAll)}
				}
			}
		}
		equal(w, "counts", w.counts(w.home), model.LinkCounts{Done: 250})
	})
}
