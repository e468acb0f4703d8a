package endtoend

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

// server is trawl serve, with a client for its API.
type server struct {
	*process
	url, token string
}

var listening = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// serve starts a server on a free port, and waits until it listens.
func (m *machine) serve(flags ...string) *server {
	m.tb.Helper()
	if m.token == "" {
		m.token = strings.TrimSpace(m.run("token", "create", rand.Text()))
	}
	s := &server{process: m.start(append([]string{"serve", "--addr", "127.0.0.1:0"}, flags...)...), token: m.token}
	eventually(m.tb, "the server listens", func() bool {
		s.url = listening.FindString(s.stdout.String())
		return s.url != "" || s.running.Err() != nil
	})
	if s.url == "" {
		m.tb.Fatal("the server exited")
	}
	return s
}

// open calls a route such as "GET /runs/1". The caller closes the answer.
func (s *server) open(route, body string) *http.Response {
	s.tb.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.tb.Context(), method, s.url+"/api/v1"+path, strings.NewReader(body))
	testkit.Must(s.tb, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := (&http.Client{Timeout: patience}).Do(request)
	testkit.Must(s.tb, err)
	return response
}

// try gives the status and body of any answer.
func (s *server) try(route, body string) (int, []byte) {
	s.tb.Helper()
	response := s.open(route, body)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	testkit.Must(s.tb, err)
	return response.StatusCode, answer
}

// call gives the body of an answer that must be a success.
func (s *server) call(route, body string) []byte {
	s.tb.Helper()
	status, answer := s.try(route, body)
	if status/100 != 2 {
		s.tb.Fatalf("%s answered %d: %s", route, status, answer)
	}
	return answer
}

func decode[T any](tb testing.TB, text []byte) (value T) {
	tb.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		tb.Fatalf("%v in %.500s", err, text)
	}
	return value
}

// launch saves a spider and starts a run of it.
func (s *server) launch(name, source string) int64 {
	s.tb.Helper()
	s.call("PUT /spiders/"+name, source)
	return decode[model.Run](s.tb, s.call("POST /spiders/"+name+"/runs", "")).ID
}

// order pauses, resumes or cancels a run.
func (s *server) order(id int64, order string) {
	s.tb.Helper()
	s.call(fmt.Sprintf("POST /runs/%d/%s", id, order), "")
}

func (s *server) run(id int64) model.Run {
	s.tb.Helper()
	return decode[model.Run](s.tb, s.call(fmt.Sprintf("GET /runs/%d", id), ""))
}

// runs lists a spider's runs, newest first.
func (s *server) runs(spider string) []model.Run {
	s.tb.Helper()
	return decode[[]model.Run](s.tb, s.call("GET /runs?limit=500&spider="+spider, ""))
}

// await gives the run once it has come to the given point, or has ended.
func (s *server) await(id int64, point func(model.Run) bool) (run model.Run) {
	s.tb.Helper()
	eventually(s.tb, fmt.Sprintf("run %d moves on", id), func() bool {
		run = s.run(id)
		return point(run) || run.Status.Ended()
	})
	return run
}

func ended(run model.Run) bool    { return run.Status.Ended() }
func hasItems(run model.Run) bool { return run.Items > 0 }

func (s *server) download(batch model.Batch) []byte {
	s.tb.Helper()
	return s.call(fmt.Sprintf("GET /batches/%d/download", batch.ID), "")
}

func wantStatus(tb testing.TB, run model.Run, status model.Status, reason string) {
	tb.Helper()
	if run.Status != status || run.Reason != reason {
		tb.Fatalf("run %d is %s (%s), want %s (%s): %s", run.ID, run.Status, run.Reason, status, reason, run.Message)
	}
}
