package exporter_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
)

// receiver takes POSTs, and answers each with the status that answer gives.
type receiver struct {
	url string

	mutex       sync.Mutex
	keys, taken []string
}

func receive(t *testing.T, answer func(attempt int) int) *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.mutex.Lock()
		r.keys = append(r.keys, req.Header.Get("Idempotency-Key"))
		attempt := len(r.keys)
		r.mutex.Unlock()
		status := answer(attempt)
		if status == http.StatusOK {
			r.mutex.Lock()
			r.taken = append(r.taken, numbers(t, "body.jsonl", body))
			r.mutex.Unlock()
		}
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) feed() string {
	return fmt.Sprintf(`{name: post, uri: "%s/in", batch: {items: 2}}`, r.url)
}

func (r *receiver) seen() (keys []string, taken string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.keys, strings.Join(r.taken, " ")
}

func failUpTo(last, status int) func(int) int {
	return func(attempt int) int {
		if attempt <= last {
			return status
		}
		return http.StatusOK
	}
}

func TestASlowStorageHoldsUpNothingButTheEnd(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	r := receive(t, func(int) int { <-gate; return http.StatusOK })
	c := start(t, r.feed()+","+pairs).count(5)
	finished := make(chan error)
	go func() {
		_, err := c.feeds.Finish(t.Context(), complete)
		finished <- err
	}()
	eventually(t, func() string {
		return fmt.Sprint(strings.Count(c.summary(), "delivering"), strings.Count(c.summary(), "delivered"))
	}, "3 3")
	select {
	case err := <-finished:
		t.Fatalf("the run ended before its uploads: %v", err)
	default:
	}
	close(gate)
	must(t, <-finished)
	_, taken := r.seen()
	equal(t, "bodies", taken, "[1 2] [3 4] [5]")
}

func TestRetriesKeepTheOrderAndTheKey(t *testing.T) {
	t.Parallel()
	r := receive(t, failUpTo(3, http.StatusServiceUnavailable))
	c := start(t, r.feed()).count(3)
	equal(t, "lost", c.finish(complete).Lost, 0)
	keys, taken := r.seen()
	equal(t, "bodies", taken, "[1 2] [3]")
	if keys[0] == "" || keys[0] != keys[3] || keys[3] == keys[4] {
		t.Errorf("keys = %q", keys)
	}
	equal(t, "the note", c.batches()[0].Note, "")
}

func TestAFailedBatchKeepsItsFileAndCanBeSentAgain(t *testing.T) {
	t.Parallel()
	for status, attempts := range map[int]int{http.StatusBadGateway: 6, http.StatusForbidden: 1} {
		r := receive(t, failUpTo(attempts+1, status))
		c := start(t, r.feed()).count(1)
		result := c.end(complete)
		equal(t, "lost", result.Lost, 1)
		contains(t, result.Notes, "The feed post could not deliver 1 batch: ")
		equal(t, "batches", c.summary(), "1/end/failed")
		contains(t, c.batches()[0].Note, fmt.Sprint(status))

		contains(t, c.plan.Redeliver(t.Context(), c.Config, c.batches()[0]), fmt.Sprint(status))
		must(t, c.plan.Redeliver(t.Context(), c.Config, c.batches()[0]))
		keys, taken := r.seen()
		equal(t, "bodies", taken, "[1]")
		equal(t, "the key", keys[len(keys)-1], keys[0])
		contains(t, c.plan.Redeliver(t.Context(), c.Config, c.batches()[0]), "delivered already")
	}
}

func TestADeadStorageCostsOneWaitForAllBatches(t *testing.T) {
	t.Parallel()
	r := receive(t, failUpTo(1000, http.StatusBadGateway))
	c := prepare(t, storetest.Open(t), strings.Replace(r.feed(), "name: post", "deliver: valid", 1), model.Run{}).start().count(20)
	equal(t, "lost", c.finish(complete).Lost, 10)
	if keys, _ := r.seen(); len(keys) > 6+9 {
		t.Errorf("%d attempts", len(keys))
	}
}

func TestAPauseLetsAPostFinish(t *testing.T) {
	t.Parallel()
	arrived, gate := make(chan struct{}, 9), make(chan struct{})
	r := receive(t, func(int) int { arrived <- struct{}{}; <-gate; return http.StatusOK })
	c := start(t, r.feed()).count(2)
	<-arrived
	go close(gate)
	c.resume()
	c.finish(complete)
	keys, _ := r.seen()
	equal(t, "attempts", len(keys), 1)
}

func TestWhatEachEndingDelivers(t *testing.T) {
	t.Parallel()
	const kept, replaced = "a.jsonl[9]", "a.jsonl[1]"
	partial, failed, cancelled := exporter.Ending{Status: model.Partial}, exporter.Ending{Status: model.Failed}, exporter.Ending{Status: model.Cancelled}
	for i, want := range []struct {
		feed         string
		exists       bool
		end          exporter.Ending
		state, files string
		note         string
	}{
		{"", false, failed, "delivered", replaced, ""},
		{"", false, cancelled, "delivered", replaced, ""},
		{"", true, complete, "failed", kept, "a different file has this name already"},
		{"overwrite: true", false, partial, "delivered", replaced, ""},
		{"overwrite: true", true, complete, "delivered", replaced, ""},
		{"overwrite: true", true, incomplete, "held", kept, "the run is not complete"},
		{"overwrite: true", true, failed, "held", kept, "the run failed"},
		{"-O", true, incomplete, "delivered", replaced, ""},
		{"-O", true, partial, "held", kept, "the run is partial"},
		{"deliver: valid", false, incomplete, "delivered", replaced, ""},
		{"deliver: valid", false, partial, "held", "", "the run is partial"},
		{"deliver: valid", false, cancelled, "held", "", "the run was cancelled"},
		{"deliver: valid, overwrite: true", true, incomplete, "held", kept, "the run is not complete"},
		{"deliver: valid, overwrite: true", true, complete, "delivered", replaced, ""},
	} {
		t.Run(fmt.Sprint(i, want.feed), func(t *testing.T) {
			feeds, run := "{"+strings.TrimSuffix("uri: a.jsonl, "+want.feed, ", ")+"}", model.Run{}
			if want.feed == "-O" {
				feeds, run.Options.Feeds = "", []model.CommandLineFeed{{URI: "a.jsonl", Replace: true}}
			}
			c := prepare(t, storetest.Open(t), feeds, run)
			if want.exists {
				c.plant("a.jsonl")
			}
			result := c.start().count(1).end(want.end)
			batch := c.batches()[0]
			equal(t, "state", string(batch.State), want.state)
			equal(t, "files", c.listing(), want.files)
			equal(t, "lost", result.Lost > 0, want.state == "failed")
			equal(t, "has notes", len(result.Notes) > 0, want.note != "")
			contains(t, result.Notes, want.note)
			contains(t, batch.Note, want.note)
			if batch.State == model.BatchHeld {
				must(t, c.plan.Redeliver(t.Context(), c.Config, batch))
				equal(t, "files once released", c.listing(), replaced)
			}
		})
	}
}

func (c *crawl) plant(name string) {
	must(c.tb, os.WriteFile(c.path(name), []byte("{\"n\":9}\n"), 0o600))
}

func TestNothingIsReplacedOrReleasedBeforeTheEnd(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"overwrite: true", "overwrite: true, deliver: valid"} {
		c := prepare(t, storetest.Open(t), `{uri: "%(batch_id)d.jsonl", batch: {items: 2}, `+key+`}`, model.Run{})
		c.plant("1.jsonl")
		c.start().count(2).await("2/items/held")
		contains(t, c.plan.Redeliver(t.Context(), c.Config, c.batches()[0]), "once its run has ended")
		equal(t, "files", c.listing(), "1.jsonl[9]")
		c.resume()
		c.count(1).finish(complete)
		equal(t, "files", c.listing(), "1.jsonl[1 2] 2.jsonl[3]")
	}
}

func TestOneFeedsLossKeepsTheOthersHeld(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		c := prepare(t, s, `{uri: a.jsonl}, {uri: b.jsonl, overwrite: true}, {uri: c.jsonl, deliver: valid}`, model.Run{})
		c.plant("a.jsonl")
		c.plant("b.jsonl")
		result := c.start().count(1).finish(complete)
		equal(t, "files", c.listing(), "a.jsonl[9] b.jsonl[9]")
		contains(t, result.Notes, "The feed items-2 holds back 1 file: the run is partial")
	})
}

func TestPreflightFindsAClash(t *testing.T) {
	t.Parallel()
	for feeds, clash := range map[string]bool{
		pairs: true, `{uri: 1.jsonl, deliver: valid}`: true, `{uri: 1.jsonl, overwrite: true}`: false, `{uri: 2.jsonl}`: false, `{uri: 1.jsonl/a.csv}`: false,
	} {
		c := prepare(t, storetest.Open(t), feeds, model.Run{})
		c.plant("1.jsonl")
		if err := c.plan.Preflight(t.Context(), c.Config); errors.Is(err, model.ErrConflict) != clash || !clash && err != nil {
			t.Errorf("%s: %v", feeds, err)
		}
	}
}

func TestATestRunDeliversNothing(t *testing.T) {
	t.Parallel()
	c := prepare(t, storetest.Open(t), `{uri: a.jsonl, overwrite: true, deliver: valid}, {uri: "stdout:"}`, model.Run{Kind: model.KindTest})
	c.start().count(1).end(incomplete)
	equal(t, "batches", c.summary(), "1/end/held 1/end/held")
	contains(t, c.plan.Redeliver(t.Context(), c.Config, c.batches()[0]), "a test run delivers nothing")
	equal(t, "output", c.listing()+c.stdout.String(), "")
}

func TestStandardOutputRunsBesideTheDefinitionsFeeds(t *testing.T) {
	t.Parallel()
	c := prepare(t, storetest.Open(t), pairs, *withOutputs("-")).start().count(2)
	c.finish(complete)
	equal(t, "output", c.stdout.String(), "{\"n\":1}\n{\"n\":2}\n")
	equal(t, "files", c.listing(), "1.jsonl[1 2]")
}

func TestNoPasswordIsStored(t *testing.T) {
	t.Parallel()
	r := receive(t, failUpTo(1, http.StatusForbidden))
	c := start(t, strings.Replace(r.feed(), "://", "://ann:opensesame@", 1)).count(1)
	if shown := fmt.Sprint(c.finish(complete), c.batches()); strings.Contains(shown, "opensesame") || !strings.Contains(shown, "ann@") {
		t.Error(shown)
	}
}
