package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const viewers = 10

// server is a running trawl serve, as a program with a token and a signed-in browser see it.
type server struct {
	url, token string
	browser    *http.Client
}

type run struct {
	ID              int64
	Status, Message string
	Batches         []struct{ ID int64 }
}

// serve crawls in a server while viewers watch the run's page. The wall time is the run's,
// from the request that starts it; CPU and memory are the whole server's.
func (b *bench) serve(folder string) (usage, error) {
	trawl, data := filepath.Join(b.programs, "trawl"), filepath.Join(folder, "data")
	token, err := exec.Command(trawl, "token", "create", "bench", "--data", data).Output()
	if err != nil {
		return usage{}, fmt.Errorf("create a token: %w", err)
	}
	var log strings.Builder
	command := exec.Command(trawl, "serve", "--data", data, "--addr", "127.0.0.1:0", "--allow-net", "127.0.0.0/8")
	command.Stderr = &log
	printed, err := command.StdoutPipe()
	if err != nil {
		return usage{}, err
	}
	if err := command.Start(); err != nil {
		return usage{}, err
	}
	s := server{token: strings.TrimSpace(string(token))}
	var wall time.Duration
	if err = s.setUp(printed); err == nil {
		wall, err = s.crawl(b.spider, b.source, filepath.Join(folder, b.output()))
	}
	if err := errors.Join(err, command.Process.Signal(os.Interrupt), command.Wait()); err != nil {
		return usage{}, fmt.Errorf("%w\n%s", err, log.String())
	}
	return usageOf(command.ProcessState, wall), nil
}

var (
	setupLink = regexp.MustCompile(`(http://\S+)/setup\?code=(\S+)`)
	csrfField = regexp.MustCompile(`name="_csrf" value="(\w+)"`)
)

// setUp waits for the link that the server prints, and makes the first account with it.
func (s *server) setUp(printed io.Reader) error {
	var link []string
	for lines := bufio.NewScanner(printed); link == nil; link = setupLink.FindStringSubmatch(lines.Text()) {
		if !lines.Scan() {
			return errors.New("the server printed no setup link")
		}
	}
	jar, _ := cookiejar.New(nil)
	s.url, s.browser = link[1], &http.Client{Jar: jar}
	page, err := read(s.browser.Get(link[0]))
	csrf := csrfField.FindSubmatch(page)
	if csrf == nil {
		return errors.Join(errors.New("the setup page has no form"), err)
	}
	form := url.Values{"_csrf": {string(csrf[1])}, "code": {link[2]}, "name": {"bench"}, "password": {"only for this benchmark"}}
	_, err = read(s.browser.PostForm(s.url+"/setup", form))
	return err
}

func (s *server) crawl(spider, source, output string) (time.Duration, error) {
	name := regexp.MustCompile(`(?m)^name: (\S+)`).FindStringSubmatch(source)
	if name == nil {
		return 0, fmt.Errorf("%s.yaml has no name", spider)
	}
	if _, err := s.call("PUT", "/spiders/"+name[1], source); err != nil {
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
	file, err := s.call("GET", fmt.Sprintf("/batches/%d/download", r.Batches[0].ID), "")
	return wall, errors.Join(err, os.WriteFile(output, file, 0o600))
}

// watch loads a run's page and follows its live stream to the end, reconnecting as a browser does.
func (s *server) watch(id int64) error {
	request, err := http.NewRequest("GET", fmt.Sprint(s.url, "/runs/", id), nil)
	if err != nil {
		return err
	}
	if _, err := read(s.browser.Get(request.URL.String())); err != nil {
		return err
	}
	request.Header.Set("Accept", "text/event-stream")
	for {
		events, err := read(s.browser.Do(request.Clone(request.Context())))
		switch text := string(events); {
		case err != nil || strings.Contains(text, "\nevent: end\n"):
			return err
		case !strings.Contains(text, "\nevent: message\n"):
			return errors.New("a viewer got no live update")
		}
	}
}

func (s *server) run(method, path string) (r run, err error) {
	body, err := s.call(method, path, "")
	if err == nil {
		err = json.Unmarshal(body, &r)
	}
	return r, err
}

func (s *server) call(method, path, body string) ([]byte, error) {
	request, err := http.NewRequest(method, s.url+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	return read(http.DefaultClient.Do(request))
}

func read(response *http.Response, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("%s answered %s: %.300s", response.Request.URL.Path, response.Status, body)
	}
	return body, err
}
