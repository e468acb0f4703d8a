package endtoend

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/testkit"
)

var makeStored = flag.Bool("make-stored", false, "write a data folder of today's format to "+storedFolders)

// forgetWorkers removes the host's name, which is part of each worker's.
const forgetWorkers = `UPDATE runs SET worker = ''; UPDATE river_job SET attempted_by = NULL;
	DELETE FROM workers; DELETE FROM river_leader; VACUUM`

// TestMakeStoredData crawls the demo site to the end, and again up to a pause.
//
//	go test ./web/endtoend -run TestMakeStoredData -make-stored
func TestMakeStoredData(t *testing.T) {
	if !*makeStored {
		t.Skip("runs only with -make-stored")
	}
	source, err := os.ReadFile(storedFolders + "/catalogue.yaml")
	testkit.Must(t, err)
	m := newMachine(t, storedKey)
	trawl := m.serve()
	trawl.call("PUT /secrets/KEY", `{"value": "a stored secret", "hosts": ["demo.trawl.internal"]}`)
	for _, spider := range []string{"demo-meetings", "demo-api"} {
		run := decode[model.Run](t, trawl.call("POST /spiders/"+spider+"/runs", ""))
		wantStatus(t, trawl.await(run.ID, ended), model.Succeeded, model.ReasonFinished)
	}
	wantStatus(t, trawl.await(trawl.launch("catalogue", string(source)), ended), model.Succeeded, model.ReasonFinished)
	second := trawl.launch("catalogue", string(source)+"description: The second version.\n")
	trawl.await(second, func(run model.Run) bool { return run.Items >= 48 })
	trawl.order(second, "pause")
	wantStatus(t, trawl.await(second, func(run model.Run) bool { return run.Status == model.Paused }), model.Paused, model.ReasonPaused)

	listed, err := json.Marshal(trawl.inventory())
	testkit.Must(t, err)
	trawl.shutDown()
	testkit.Must(t, os.WriteFile(filepath.Join(m.data, inventoryFile), listed, 0o600))
	m.pack(fmt.Sprintf("%s/format-%d.zip", storedFolders, m.alter(forgetWorkers)))
}

func (m *machine) pack(name string) {
	for _, passing := range []string{"reserve", "locks", store.Filename + ".lock"} {
		testkit.Must(m.tb, os.RemoveAll(filepath.Join(m.data, passing)))
	}
	for file, content := range filesIn(m.tb, m.data) {
		if bytes.Contains(content, []byte(filepath.Dir(m.data))) {
			m.tb.Fatalf("%s holds a path of this machine", file)
		}
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	testkit.Must(m.tb, archive.AddFS(os.DirFS(m.data)))
	testkit.Must(m.tb, archive.Close())
	testkit.Must(m.tb, os.WriteFile(name, packed.Bytes(), 0o600))
}
