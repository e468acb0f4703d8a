package crawl_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/crawl/crawltest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBrokenDatabaseConnectionsCostNoPage(t *testing.T) {
	url := storetest.Postgres(t)
	admin, err := sql.Open("pgx", url)
	check(t, err)
	defer admin.Close()
	rig := crawltest.New(t, func(config *crawl.Config) {
		config.Store = storetest.OpenWith(t, store.Config{Folder: t.TempDir(), Postgres: url})
	})
	s := newSite(t)
	var downloads atomic.Int64
	s.HandleFunc("/page/{n}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<a href="/file/%s">file</a>`, r.PathValue("n"))
	})
	s.HandleFunc("/file/{n}", func(w http.ResponseWriter, _ *http.Request) {
		// The query that notes this download is the next to use the newest connection.
		if downloads.Add(1)%10 == 0 {
			if _, err := admin.Exec(`SELECT pg_terminate_backend(pid, 5000) FROM (SELECT pid FROM pg_stat_activity
				WHERE datname = current_database() AND pid <> pg_backend_pid() ORDER BY state_change DESC LIMIT 1) AS newest`); err != nil {
				t.Error(err)
			}
		}
		fmt.Fprint(w, "content")
	})
	id := rig.Queue(fmt.Sprintf(`name: test
start: ["%s/page/[1-60]"]
crawl: {per_host: 1, retries: 0}
pages: [{name: any, items: [{fields: [{name: file, css: a, type: file}]}]}]`, s.url)).ID

	run, err := rig.Engine.Run(t.Context(), rig.Claim(id))
	for stops := 0; err != nil && stops < 20; stops++ {
		run, err = rig.Engine.Run(t.Context(), rig.Claim(id))
	}
	check(t, err)
	if wantEnd(t, run, model.Succeeded, model.ReasonFinished); run.Items != 60 {
		t.Errorf("got %d items", run.Items)
	}
}

func TestARunWaitsForItsOwnStorage(t *testing.T) {
	// While this link leads in a circle, the shared folder cannot be reached.
	mount := filepath.Join(t.TempDir(), "mount")
	check(t, os.Symlink(mount, mount))
	own, err := storage.OpenOwn(t.Context(), t.TempDir(), filepath.Join(mount, "files"))
	check(t, err)
	rig := crawltest.New(t, func(config *crawl.Config) { config.Own = own })
	id := rig.Queue(newSite(t).tree(3, nil).spider("/n/1")).ID
	for range 8 {
		if run, err := rig.Engine.Run(t.Context(), rig.Claim(id)); err == nil {
			t.Fatalf("the run is %s without its storage: %s", run.Status, run.Message)
		}
	}
	run, err := rig.Store.Run(t.Context(), id)
	if check(t, err); !strings.Contains(run.Message, "Waiting") {
		t.Errorf("the run says %q", run.Message)
	}
	check(t, os.Remove(mount))
	run = rig.Work(t.Context(), id)
	if wantEnd(t, run, model.Succeeded, model.ReasonFinished); run.Batches[0].Items != 3 {
		t.Errorf("the batch is %+v", run.Batches[0])
	}
}

func TestACancelIsNotLostToAPauseUnderWay(t *testing.T) {
	s := storetest.Open(t)
	run, lease := storetest.Claimed(t, s, model.Run{Spider: "test"})
	check(t, s.Steer(t.Context(), run.ID, func(_ *store.Store, run *model.Run) error {
		run.Control = model.ControlCancel
		return nil
	}))
	run.Status = model.Paused
	check(t, s.Release(t.Context(), lease, run, nil))
	run, err := s.Run(t.Context(), run.ID)
	if check(t, err); run.Status != model.Queued || run.Control != model.ControlCancel {
		t.Errorf("the run is %s, with the order %q", run.Status, run.Control)
	}
}

func TestAFrontierLinkGivesItsItemsOnce(t *testing.T) {
	const title = "{name: title, css: h1}"
	for name, source := range map[string]string{
		"cut by max_items": strings.Replace(fmt.Sprintf(frontierConsumer, "max_items: 3", "start_next_on: [max_items]"),
			"    items:\n", "    items:\n      - fields: [{name: first, css: h1}]\n", 1),
		"with a lost file": strings.Replace(fmt.Sprintf(frontierConsumer, "", ""),
			title, title+", {name: file, value: /broken, type: file}", 1),
	} {
		t.Run(name, func(t *testing.T) {
			rig := fillFrontier(t, storetest.Open(t), 6, func(path string) int {
				if path == "/broken" {
					return http.StatusInternalServerError
				}
				return http.StatusOK
			})
			items := map[string]bool{}
			for _, run := range rig.chain(rig.Run(source)) {
				for _, item := range rig.Items(run) {
					if items[item] {
						t.Errorf("%s came twice", item)
					}
					items[item] = true
				}
			}
			if want := 6 * strings.Count(source, "- fields"); len(items) != want {
				t.Errorf("got %d items, want %d", len(items), want)
			}
		})
	}
}
