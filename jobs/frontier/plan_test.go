package frontier_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"trawl.example/trawl/jobs/frontier"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store/storetest"
)

func localWorld(tb testing.TB) world {
	s := storetest.Open(tb)
	return world{TB: tb, store: s, home: s}
}

func TestSlotRules(t *testing.T) {
	for _, c := range []struct {
		rule model.Frontier
		urls []string
		want string
	}{
		{model.Frontier{SlotBy: "url"}, []string{"http://example.com/"}, "5:1"},
		{model.Frontier{SlotBy: "url", Slots: 10}, []string{"http://example.com/"}, "7:1"},
		{model.Frontier{}, []string{"http://example.com/a", "https://example.com:8443/b"}, "2:2"},
		{model.Frontier{Slots: 1}, []string{"http://a/?x=1&y=~", "http://a/?y=%7E&x=1"}, "0:1"},
		{model.Frontier{Slot: "len(task.url)"}, []string{"http://a/b", "http://a/"}, "9:1 10:1"},
	} {
		w := localWorld(t)
		r := w.start(c.rule)
		for _, url := range c.urls {
			must(t, r.Put(t.Context(), model.Request{URL: url}))
		}
		r.checkpoint()
		slots, err := w.store.Slots(t.Context(), "links é")
		must(t, err)
		var got []string
		for _, slot := range slots {
			got = append(got, fmt.Sprint(slot.Name, ":", slot.Queued))
		}
		equal(t, c.urls[0], strings.Join(got, " "), c.want)
	}
}

func TestPutRefusesWhatASlotCannotHold(t *testing.T) {
	w := localWorld(t)
	for slot, link := range map[string]model.Request{
		"task.data.absent": {URL: "http://a/"}, "task.url": {URL: "http://a/"}, "1": {URL: "http://a/" + strings.Repeat("x", model.MaxLinkSize)},
	} {
		if err := w.start(model.Frontier{Slot: slot}).Put(t.Context(), link); !errors.Is(err, model.ErrBadInput) {
			t.Errorf("slot %s: %v", slot, err)
		}
	}
}

func TestCompileReportsEveryFault(t *testing.T) {
	_, problems := compile(model.Frontier{
		SlotBy: "hots", Slot: "task.", Consume: "%(solt)s", Page: "third", StartNextOn: []string{"finished", "closespider_timeout"},
		Remote: &model.RemoteFrontier{Endpoint: "storage.example", Auth: "%(key"},
	})
	var paths []string
	for _, problem := range problems {
		paths = append(paths, strings.TrimPrefix(problem.Path, "frontier."))
	}
	equal(t, "paths", strings.Join(paths, " "), "slot_by slot name consume page start_next_on[1] remote.endpoint remote.project remote.auth")
}

func TestParseLinksReadsAListAsPeopleSaveIt(t *testing.T) {
	links, err := frontier.ParseLinks("\uFEFFhttp://a/1 \r\n\r\n  HTTP://A/é\rhttp://a/3", 2)
	must(t, err)
	equal(t, "links", fmt.Sprint(len(links), " ", links[1].Fingerprint, " ", links[1].Priority), "3 http://a/%C3%A9 2")
	if _, err := frontier.ParseLinks("http://a/1\r\n\r\nURL", 0); !errors.Is(err, model.ErrBadInput) || !strings.HasPrefix(err.Error(), "line 3: ") {
		t.Errorf("a line that is no URL: %v", err)
	}
}

func TestARemoteKeyIsCheckedAtOnceAndGoesOnlyToItsHosts(t *testing.T) {
	r := remoteWorld(t, storetest.Open(t)).start(readAll)
	for want, secret := range map[string]model.Secret{
		"401 Unauthorized; check frontier.remote.auth": {Name: "KEY", Value: "wrong", Hosts: []string{"*"}},
		"may not be sent to 127.0.0.1":                 {Name: "KEY", Value: remoteKey, Hosts: []string{"other.test"}},
	} {
		r.config.Secrets = model.Secrets{secret}
		if _, err := r.plan.Open(t.Context(), r.config); !errors.Is(err, model.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARemoteOutageLosesAndRepeatsNothing(t *testing.T) {
	w := remoteWorld(t, storetest.Open(t))
	w.produce(numbered("a", 2)...)
	r := w.start(readAll)
	for _, link := range r.next(9) {
		r.Done(link.Receipt, nil)
	}
	w.down.Store(true)
	r.checkpoint()
	must(t, r.Put(t.Context(), model.Request{URL: "http://a/new"}))
	if r.tryCheckpoint() == nil {
		t.Fatal("a checkpoint was made without its links")
	}
	equal(t, "counts", w.counts(w.home), model.LinkCounts{Queued: 2})

	w.down.Store(false)
	r.crash()
	equal(t, "counts", w.counts(w.home), model.LinkCounts{Done: 2})
	equal(t, "links", len(r.next(9)), 0)
}
