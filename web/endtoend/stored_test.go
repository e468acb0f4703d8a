package endtoend

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/testkit"
)

const (
	// storedFolders has a data folder of each released format.
	storedFolders = "web/endtoend/testdata/stored"
	storedKey     = "TRAWL_KEY=the key of the stored test data"
	inventoryFile = "inventory.json"
)

// inventory is what a server showed of a data folder when it was made.
type inventory struct {
	Token   string
	Spiders []storedSpider
	Runs    []storedRun
}

type storedSpider struct {
	Name, Definition string
	Version          int64
}

type storedRun struct {
	ID, Pages, Items, Errors int64
	Spider, Status, Reason   string
	Complete                 bool
	Batches                  []struct {
		ID, Number, Items, Bytes int64
		Feed, State, SHA256      string
	}
	Report struct {
		Passed bool
		Fields []struct{ Name, Type string }
	}
	// Lines is the run's items.
	Lines string
}

// inventory also checks each closed batch's file against its sum.
func (s *server) inventory() inventory {
	found := inventory{Token: s.token, Runs: decode[[]storedRun](s.tb, s.call("GET /runs", ""))}
	found.Spiders = decode[[]storedSpider](s.tb, s.call("GET /spiders", ""))
	for i, spider := range found.Spiders {
		found.Spiders[i].Definition = string(s.call("GET /spiders/"+spider.Name, ""))
	}
	for i, listed := range found.Runs {
		run := decode[storedRun](s.tb, s.call(fmt.Sprintf("GET /runs/%d", listed.ID), ""))
		run.Lines = string(s.call(fmt.Sprintf("GET /runs/%d/items", run.ID), ""))
		for _, batch := range run.Batches {
			if batch.SHA256 != "" && sumOf(s.download(model.Batch{ID: batch.ID})) != batch.SHA256 {
				s.tb.Errorf("the file of batch %d does not match its sum", batch.ID)
			}
		}
		found.Runs[i] = run
	}
	return found
}

// unpack gives a machine that has the stored data folder.
func unpack(t *testing.T, name string) (*machine, inventory) {
	archive, err := zip.OpenReader(name)
	testkit.Must(t, err)
	defer archive.Close()
	m := newMachine(t, storedKey)
	testkit.Must(t, os.CopyFS(m.data, archive))
	text, err := os.ReadFile(filepath.Join(m.data, inventoryFile))
	testkit.Must(t, err)
	want := decode[inventory](t, text)
	m.token = want.Token
	return m, want
}

func TestStoredDataIsWholeAndItsPausedRunResumes(t *testing.T) {
	t.Parallel()
	archives, _ := filepath.Glob(storedFolders + "/*.zip")
	if len(archives) == 0 {
		t.Fatal("there is no stored data folder")
	}
	for _, name := range archives {
		t.Run(filepath.Base(name), func(t *testing.T) {
			m, want := unpack(t, name)
			trawl := m.serve()
			if got := trawl.inventory(); !reflect.DeepEqual(got, want) {
				t.Fatalf("the server shows\n%+v\nand the folder was stored with\n%+v", got, want)
			}
			paused, baseline := want.Runs[0], want.Runs[1]
			trawl.order(paused.ID, "resume")
			wantStatus(t, trawl.await(paused.ID, ended), model.Succeeded, model.ReasonFinished)

			// Each ID comes from the stored baseline, and each place from the script's stored state.
			unchanged := strings.ReplaceAll(baseline.Lines, `"_change":"new"`, `"_change":"unchanged"`)
			if got := trawl.inventory().Runs[0].Lines; got != unchanged {
				t.Errorf("the resumed run has the items\n%s\nwant\n%s", got, unchanged)
			}
			if got := joined(filesIn(t, filepath.Join(m.exports(), fmt.Sprint(paused.ID)))); got != unchanged {
				t.Errorf("the resumed run delivered\n%s\nwant\n%s", got, unchanged)
			}
		})
	}
}

func joined(files map[string][]byte) (all string) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		all += string(files[name])
	}
	return all
}

// alter runs SQL on the database of a machine where nothing is running, and gives its format.
func (m *machine) alter(statements string) (format int) {
	db, err := sql.Open("sqlite3", filepath.Join(m.data, store.Filename))
	testkit.Must(m.tb, err)
	defer db.Close()
	_, err = db.Exec(statements)
	testkit.Must(m.tb, err)
	testkit.Must(m.tb, db.QueryRow("SELECT MAX(version_id) FROM goose_db_version").Scan(&format))
	return format
}

func (s *server) shutDown() {
	s.signal(syscall.SIGTERM)
	s.wantExit(0)
}

func TestADatabaseOfANewerVersionIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.serve().shutDown()
	m.alter("INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)")
	before := filesIn(t, m.data)[store.Filename]

	refused := m.start("serve", "--addr", "127.0.0.1:0")
	refused.wantExit(1)
	refused.wantSaid("a newer Trawl wrote this database (format 999")
	if after := filesIn(t, m.data)[store.Filename]; len(after) == 0 || !bytes.Equal(before, after) {
		t.Error("the database was changed")
	}
}
