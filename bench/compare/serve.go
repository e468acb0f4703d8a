package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"trawl.example/bench/server"
)

const viewers = 10

type dashboard struct {
	*server.Server
	browser *http.Client
}

type run struct {
	ID              int64
	Status, Message string
	Batches         []struct{ ID int64 }
}

// serve crawls in a server while viewers watch the run's page. The wall time is the run's,
// from the request that starts it; CPU and memory are the whole server's.
func (b *bench) serve(folder string) (usage, error) {
	running, err := server.Start(filepath.Join(b.programs, "trawl"), folder)
	if err != nil {
		return usage{}, err
	}
	s := dashboard{Server: running}
	var wall time.Duration
	if s.browser, err = s.SignIn(); err == nil {
		wall, err = s.crawl(b.spider, b.source, filepath.Join(folder, b.output()))
	}
	state, stopErr := s.Stop()
	return usageOf(state, wall), errors.Join(err, stopErr)
}

func (s dashboard) crawl(spider, source, output string) (time.Duration, error) {
	name := regexp.MustCompile(`(?m)^name: (\S+)`).FindStringSubmatch(source)
	if name == nil {
		return 0, fmt.Errorf("%s.yaml has no name", spider)
	}
	if _, err := s.Call("PUT", "/api/v1/spiders/"+name[1], source); err != nil {
		return 0, err
	}
	began := time.Now()
	r, err := s.run("POST", "/spiders/"+name[1]+"/runs")
	if err != nil {
		return 0, err
	}
	watched := make(chan error, viewers)
	for range viewers {
		go func(id int64) { watched <- s.watch(id) }(r.ID)
	}
	// The live streams would tell of the end up to half a second late.
	for path := fmt.Sprint("/runs/", r.ID); err == nil && (r.Status == "queued" || r.Status == "running"); r, err = s.run("GET", path) {
		time.Sleep(20 * time.Millisecond)
	}
	wall := time.Since(began)
	if err == nil && (r.Status != "succeeded" || len(r.Batches) != 1) {
		err = fmt.Errorf("the run is %s with %d batches: %s", r.Status, len(r.Batches), r.Message)
	}
	for i := 0; i < viewers && err == nil; i++ {
		err = <-watched
	}
	if err != nil {
		return 0, err
	}
	file, err := s.Call("GET", fmt.Sprintf("/api/v1/batches/%d/download", r.Batches[0].ID), "")
	return wall, errors.Join(err, os.WriteFile(output, file, 0o600))
}

// watch loads a run's page and follows its live stream to the end, reconnecting as a browser does.
func (s dashboard) watch(id int64) error {
	request, err := http.NewRequest("GET", fmt.Sprint(s.URL, "/runs/", id), nil)
	if err != nil {
		return err
	}
	if _, err := server.Body(s.browser.Get(request.URL.String())); err != nil {
		return err
	}
	request.Header.Set("Accept", "text/event-stream")
	for {
		events, err := server.Body(s.browser.Do(request.Clone(request.Context())))
		switch text := string(events); {
		case err != nil || strings.Contains(text, "\nevent: end\n"):
			return err
		case !strings.Contains(text, "\nevent: message\n"):
			return errors.New("a viewer got no live update")
		}
	}
}

func (s dashboard) run(method, path string) (r run, err error) {
	body, err := s.Call(method, "/api/v1"+path, "")
	if err == nil {
		err = json.Unmarshal(body, &r)
	}
	return r, err
}
