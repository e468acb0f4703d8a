package frontier_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"trawl.example/trawl/jobs/frontier"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web/hcf"
)

var must = testkit.Must

func equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// world is where runs are kept, and where their frontier is.
type world struct {
	testing.TB
	store *store.Store
	// home is store, unless the frontier is remote.
	home   *store.Store
	remote *model.RemoteFrontier
	// down, while it is true, makes the remote frontier refuse every request.
	down *atomic.Bool
}

const remoteKey = "a-test-key"

func remoteWorld(t *testing.T, s *store.Store) world {
	w := world{TB: t, store: s, home: storetest.Open(t), down: new(atomic.Bool)}
	handler := hcf.New(hcf.Config{Store: w.home, Logger: slog.Default(), Caller: func(_ context.Context, key string) (access.Caller, error) {
		if key != remoteKey {
			return access.Caller{}, access.ErrUnauthorized
		}
		return access.Caller{Role: model.RoleEditor}, nil
	}})
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if w.down.Load() {
			out.WriteHeader(http.StatusGone)
			return
		}
		handler.ServeHTTP(out, r)
	}))
	t.Cleanup(server.Close)
	w.remote = &model.RemoteFrontier{Endpoint: server.URL + "/", Project: "7", Auth: "%(secret.KEY)s"}
	return w
}

// everywhere runs a test on both databases, with a local frontier and with a remote one.
func everywhere(t *testing.T, test func(world)) {
	t.Parallel()
	t.Run("local", func(t *testing.T) {
		storetest.Each(t, func(t *testing.T, s *store.Store) { test(world{TB: t, store: s, home: s}) })
	})
	t.Run("remote", func(t *testing.T) {
		storetest.Each(t, func(t *testing.T, s *store.Store) { test(remoteWorld(t, s)) })
	})
}

func compile(f model.Frontier) (*frontier.Plan, model.Problems) {
	module, _ := script.Compile("", script.Env{})
	def := &model.Definition{Frontier: &f, Pages: []model.Page{{Name: "first"}, {Name: "second"}}}
	return frontier.Compile(def, module, model.Object{{Name: "slot", Value: "a"}})
}

// run drives a session as the engine does.
type run struct {
	*frontier.Session
	w      world
	plan   *frontier.Plan
	config frontier.Config
}

func (w world) start(f model.Frontier, kind ...model.RunKind) *run {
	w.Helper()
	f.Name, f.Remote = "links é", w.remote
	plan, problems := compile(f)
	must(w, problems.Err())
	r := &run{w: w, plan: plan}
	r.config = frontier.Config{Store: w.store, Secrets: model.Secrets{{Name: "KEY", Value: remoteKey, Hosts: []string{"127.0.0.1"}}}}
	r.config.Run, r.config.Lease = storetest.Claimed(w, w.store, model.Run{Spider: "shop", Kind: append(kind, model.KindCrawl)[0]})
	r.open()
	return r
}

func (r *run) open() {
	r.w.Helper()
	var err error
	r.Session, err = r.plan.Open(r.w.Context(), r.config)
	must(r.w, err)
}

// crash moves the run to another worker, which knows only the last checkpoint.
func (r *run) crash() {
	r.w.Helper()
	must(r.w, storetest.ExpireLease(r.w.Context(), r.w.store, r.config.Run.ID))
	var err error
	r.config.Lease, err = r.w.store.Claim(r.w.Context(), r.config.Run.ID, "other")
	must(r.w, err)
	r.open()
}

func (r *run) tryCheckpoint() error {
	ctx := r.w.Context()
	state, inTx, before, after := r.Take()
	if before != nil {
		if err := before(ctx); err != nil {
			return err
		}
	}
	var checkpoint store.Checkpoint
	if inTx != nil {
		checkpoint.Also = append(checkpoint.Also, inTx)
	}
	if err := r.w.store.Commit(ctx, r.config.Lease, &checkpoint); err != nil {
		return err
	}
	if r.config.State = state; after != nil {
		return after(ctx)
	}
	return nil
}

func (r *run) checkpoint() {
	r.w.Helper()
	must(r.w, r.tryCheckpoint())
}

func (r *run) end(reason string) (followUp bool) {
	r.w.Helper()
	r.checkpoint()
	ended := *r.config.Run
	ended.Status, ended.Reason = model.Succeeded, reason
	must(r.w, r.w.store.Release(r.w.Context(), r.config.Lease, &ended, func(tx *store.Store) (err error) {
		followUp, err = r.Close(r.w.Context(), tx, &ended)
		return err
	}))
	return followUp
}

func (r *run) next(n int) []model.Request {
	r.w.Helper()
	links, err := r.Next(r.w.Context(), n)
	must(r.w, err)
	return links
}

// drain settles every link that the run may read, and gives their URLs.
func (r *run) drain(failure error) (urls []string) {
	r.w.Helper()
	for links := r.next(64); len(links) > 0; links = r.next(64) {
		for _, link := range links {
			urls = append(urls, link.URL)
			r.Done(link.Receipt, failure)
		}
		r.checkpoint()
	}
	return urls
}

// produce stores links, each in the slot that is named like its host.
func (w world) produce(links ...model.Request) {
	w.Helper()
	r := w.start(model.Frontier{Slot: `task.url.split("/")[2]`})
	for _, link := range links {
		must(w, r.Put(w.Context(), link))
	}
	equal(w, "a producer's follow-up", r.end(model.ReasonFinished), false)
}

func numbered(host string, count int) []model.Request {
	links := make([]model.Request, count)
	for i := range links {
		links[i].URL = fmt.Sprintf("http://%s/%d", host, i)
	}
	return links
}

// counts gives the totals of a store's only frontier.
func (w world) counts(s *store.Store) model.LinkCounts {
	w.Helper()
	return w.only(s).LinkCounts
}

func (w world) only(s *store.Store) model.FrontierSummary {
	w.Helper()
	frontiers, err := s.Frontiers(w.Context())
	must(w, err)
	equal(w, "frontiers", len(frontiers), 1)
	return frontiers[0]
}
