package api_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

func TestARunStartsWithAnyBodyOrNone(t *testing.T) {
	r := start(t)
	r.Save(r.shop("params: {a: x, b: 1}"))
	for _, body := range []string{"", "\n", "null", "{}", `{"params": null}`, "\ufeff" + `{"params": {}}`} {
		r.call(201, "POST /spiders/shop/runs", body).has("params", `{"a":"x","b":1}`, "status", `"queued"`, "batches", "[]", "report.fields", "[]")
	}
	started := r.call(201, "POST /spiders/shop/runs", `{"params": {"a": {"z": [null, true], "y": 1.50}, "b": 12345678901234567890}, "test": true}`)
	r.get(strings.TrimPrefix(started.Header.Get("Location"), "/api/v1")).
		has("params", `{"a":{"z":[null,true],"y":1.50},"b":12345678901234567890}`, "kind", `"test"`)

	r.call(422, "POST /spiders/shop/runs", `{"params": {"c": 1}}`).says(`no param \"c\"`)
	r.call(422, "POST /spiders/shop/runs", `{"parms": {"a": 1}}`).has("errors.0.path", `"body.parms"`)
	r.call(422, "POST /spiders/shop/runs", `{"params": []}`)
	r.call(400, "POST /spiders/shop/runs", `a=1`)
	r.call(404, "POST /spiders/absent/runs", "")
	r.get("/runs").has("#", "7")
}

func TestRunsAreListedNewestFirst(t *testing.T) {
	r := start(t)
	r.get("/runs").is("[]\n")
	first := r.crawl(r.shop(""))
	r.site.down.Store(true)
	partial := r.ended(r.call(201, "POST "+first+"/again", ""))
	r.site.down.Store(false)
	r.get(r.ended(r.call(201, "POST "+partial+"/retry", ""))).has("kind", `"retry"`, "items", "3")

	r.walks("/runs?spider=&status=&limit=2", "id", "3,2|1")
	r.walks("/runs?spider=shop&status=Succeeded&limit=1", "id", "3|1")
	r.walks("/runs?status=partial,failed&status=active", "id", "2")
	r.get("/runs?spider=other").is("[]\n")
	r.get("/runs").has("2", strings.TrimSpace(r.get(first).Body))
	r.call(422, "GET /runs?status=suceeded", "").says(`did you mean \"succeeded\"`)
	r.get("/spiders").has("0.last_run.id", "3")
	r.get("/spiders/shop/trend").has("0.items", "6")
	r.get(partial+"/requests?outcome=failed").has("#.status", "[500]")
	r.walks(partial+"/requests?limit=1", "outcome", "parsed|failed")
	r.get(partial + "/log?problems=true").says("/list/2")

	r.call(409, "POST "+first+"/accept", "")
	r.call(204, "DELETE "+partial, "")
	r.call(404, "GET "+partial, "")
}

func TestPauseResumeAndCancel(t *testing.T) {
	r := start(t)
	release := r.hold()
	r.Save(r.shop(""))
	r.call(201, "POST /spiders/shop/runs", "")
	jobstest.Wait(t, r.Service, 1, func(run *model.Run) bool { return run.Items == 3 })
	r.get("/workers").has("0.runs", "[1]")
	r.call(409, "DELETE /runs/1", "")
	r.call(200, "POST /runs/1/pause", "")
	release()
	jobstest.Wait(t, r.Service, 1, func(run *model.Run) bool { return run.Status == model.Paused })
	r.get(r.ended(r.call(200, "POST /runs/1/resume", ""))).has("status", `"succeeded"`, "items", "6")
	r.call(409, "POST /runs/1/cancel", "")

	release = r.hold()
	r.call(201, "POST /spiders/shop/runs", "")
	cancelled := r.call(200, "POST /runs/2/cancel", "")
	release()
	r.get(r.ended(cancelled)).has("status", `"cancelled"`)
}

// open begins a GET, and leaves its body to be read.
func (r *rig) open(path string) *http.Response {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, r.URL+"/api/v1"+path, nil)
	testkit.Must(r.t, err)
	request.Header = r.client.Header
	response, err := r.client.HTTP.Do(request)
	testkit.Must(r.t, err)
	r.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func nextEvent(t *testing.T, stream *bufio.Reader) (name string, run gjson.Result) {
	t.Helper()
	for {
		line, err := stream.ReadString('\n')
		testkit.Must(t, err)
		switch field, value, _ := strings.Cut(strings.TrimSpace(line), ": "); field {
		case "event":
			name = value
		case "data":
			run = gjson.Parse(value)
		case "":
			return name, run
		}
	}
}

func TestEventsRunFromTheCurrentStateToTheEnd(t *testing.T) {
	r := start(t)
	release := r.hold()
	r.Save(r.shop("feeds: [{batch: {items: 3}}]"))
	r.call(201, "POST /spiders/shop/runs", "")
	jobstest.Wait(t, r.Service, 1, func(run *model.Run) bool { return run.Items == 3 })

	response := r.open("/runs/1/events")
	stream := bufio.NewReader(response.Body)
	name, run := nextEvent(t, stream)
	if kind := response.Header.Get("Content-Type"); kind != "text/event-stream" || name != "run" || run.Get("[status,items]").Raw != `["running",3]` {
		t.Fatalf("%s began with %s: %s", kind, name, run)
	}
	for release(); name != "end"; name, run = nextEvent(t, stream) {
		r.validate(run.Raw, "components", "schemas", "Run")
	}
	r.get("/runs/1").is(run.Raw+"\n").has("batches.#.state", `["delivered","delivered"]`)
	if rest, err := io.ReadAll(stream); err != nil || len(rest) > 0 {
		t.Errorf("after the end came %q, %v", rest, err)
	}
	r.get("/runs/1/events").says("event: run\ndata: " + run.Raw).says("event: end\n")
}

func TestEventsBreakOffWhenTheServerStops(t *testing.T) {
	r := start(t)
	r.hold()
	r.Save(r.shop(""))
	r.call(201, "POST /spiders/shop/runs", "")
	response := r.open("/runs/1/events")
	r.Web.Streams.Close()
	if text, err := io.ReadAll(response.Body); err == nil {
		t.Errorf("the stream closed as if the run had ended: %s", text)
	}
}
