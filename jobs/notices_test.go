package jobs_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/notify"
	"trawl.example/trawl/model"
)

// hook is a webhook that can be down.
type hook struct {
	url      string
	down     atomic.Bool
	messages chan notify.Message
}

func newHook(t *testing.T) *hook {
	h := &hook{messages: make(chan notify.Message, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message notify.Message
		if json.NewDecoder(r.Body).Decode(&message) != nil || h.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
		h.messages <- message
	}))
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

func (h *hook) next(t *testing.T) notify.Message {
	t.Helper()
	eventually(t, "a notification", func() bool { return len(h.messages) > 0 })
	return <-h.messages
}

func (r *rig) allSent() {
	eventually(r.t, "the notices", func() bool { return ok(r.Store.Vitals(r.t.Context()))(r.t).Notices == 0 })
}

func TestEachEventIsAnnouncedOnce(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, r *rig) {
		r.start()
		r, site, hook := r.start(), shutSite(t), newHook(t)
		is(t, r.Vault.Set(t.Context(), model.Secret{Name: "HOOK", Value: hook.url, Hosts: []string{"127.0.0.1"}}), nil)
		r.save(site.spider("shop", batchesOfTwo+`
pipeline: {items: [{use: diff, key: [n]}]}
notify: [{on: [succeeded, changed, batch], webhook: "%(secret.HOOK)s"}]`))
		first := r.launch("shop")
		if live := hook.next(t); live.Event != "batch" || live.Batch.Number != 1 || live.Run.Status != model.Running {
			t.Errorf("%+v", live)
		}
		site.shut.Store(false)
		r.ends(first, model.Succeeded)
		site.price.Store(5)
		r.ends(r.launch("shop"), model.Succeeded)
		r.allSent()

		var events []string
		for len(hook.messages) > 0 {
			message := <-hook.messages
			events = append(events, fmt.Sprint(message.Event, message.Run.ID))
			if want := (model.FieldChange{Name: "price", Old: "0", New: "5"}); message.Event == "changed" && message.Changes[0].Fields[0] != want {
				t.Errorf("%+v", message.Changes)
			}
		}
		if slices.Sort(events); strings.Join(events, " ") != "batch1 batch1 batch2 batch2 batch2 changed2 succeeded1 succeeded2" {
			t.Errorf("%v", events)
		}
	})
}

func TestANoticeOutlastsAFailureAndARestart(t *testing.T) {
	t.Parallel()
	r, hook := newRig(t).start(), newHook(t)
	hook.down.Store(true)
	// The run fails for lack of a secret that its notification does not need.
	source := newSite(t).spider("shop", "crawl: {headers: {X-Key: '%(secret.ABSENT)s'}}\nnotify: [{webhook: '"+hook.url+"'}]")
	r.save(source)
	id := r.ends(r.launch("shop"), model.Failed).ID
	refused := hook.next(t)
	is(t, r.Close(), nil)

	hook.down.Store(false)
	r.clock.pass(time.Minute)
	r = r.start()
	if again := hook.next(t); again.ID != refused.ID || again.Event != "failed" || !strings.Contains(again.Run.Message, "ABSENT") {
		t.Errorf("%+v, then %+v", refused, again)
	}
	r.allSent()
	if log := ok(r.Store.Log(t.Context(), id, 0, 100))(t); !strings.Contains(log[len(log)-1].Message, "502 Bad Gateway") {
		t.Errorf("%+v", log)
	}

	is(t, r.TestNotification(t.Context(), source, 0), nil)
	if test := hook.next(t); test.Event != "test" {
		t.Errorf("%+v", test)
	}
	hook.down.Store(true)
	is(t, r.TestNotification(t.Context(), source, 0), model.ErrBadInput)
}

func TestACommandLineRunSendsItsOwnNotices(t *testing.T) {
	t.Parallel()
	hook := newHook(t)
	source := newSite(t).spider("shop", "notify: [{on: [succeeded], webhook: '"+hook.url+"'}]")
	is(t, <-newRig(t).here(t.Context(), jobs.Foreground{Source: source}), nil)
	if len(hook.messages) != 1 {
		t.Errorf("%d messages had arrived when the run returned", len(hook.messages))
	}
}
