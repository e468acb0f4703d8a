package main

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const user, password = "soak", "a password for the soak"

//go:embed spider.yaml
var spiderBody string

type server struct {
	url, token, folder string
	process            *exec.Cmd
}

func (s *server) command(args ...string) *exec.Cmd {
	return exec.Command(*binary, append(args, "--data", filepath.Join(s.folder, "data"))...)
}

func (s *server) logPath() string { return filepath.Join(s.folder, "server.log") }

func startServer(folder string) (*server, error) {
	s := &server{folder: folder}
	addUser := s.command("user", "add", user)
	addUser.Stdin = strings.NewReader(password)
	if output, err := addUser.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("add a user: %w\n%s", err, output)
	}
	token, err := s.command("token", "create", user).Output()
	if err != nil {
		return nil, fmt.Errorf("create a token: %w", err)
	}
	s.token = strings.TrimSpace(string(token))
	return s, s.serve()
}

func (s *server) serve() error {
	logFile, err := os.Create(s.logPath())
	if err != nil {
		return err
	}
	defer logFile.Close()
	s.process = s.command("serve", "--addr", "127.0.0.1:0", "--allow-net", "127.0.0.1", "--max-runs", fmt.Sprint(*spiders))
	s.process.Stderr = logFile
	output, err := s.process.StdoutPipe()
	if err == nil {
		err = s.process.Start()
	}
	if err != nil {
		return err
	}
	greeting, err := bufio.NewReader(output).ReadString('\n')
	s.url = regexp.MustCompile(`http://[\d.:]+`).FindString(greeting)
	return err
}

var loggedFault = regexp.MustCompile(`(?m)^.*(\bWARN\b|\bERROR\b|database is locked|panic).*$`)

// stop ends the server, and reports the faults in its log.
func (s *server) stop() error {
	if err := errors.Join(s.process.Process.Signal(os.Interrupt), s.process.Wait()); err != nil {
		return fmt.Errorf("stop the server: %w", err)
	}
	state := s.process.ProcessState
	fmt.Printf("the server used %.0f s of CPU\n", (state.UserTime() + state.SystemTime()).Seconds())
	logged, err := os.ReadFile(s.logPath())
	if faults := loggedFault.FindAll(logged, 10); faults != nil {
		return fmt.Errorf("the server logged faults:\n%s", bytes.Join(faults, []byte("\n")))
	}
	return err
}

// call sends a request with the token, and gives the body of a good answer.
func (s *server) call(method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(context.Background(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", "application/yaml")
	return bodyOf(http.DefaultClient.Do(request))
}

func bodyOf(response *http.Response, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s answered %s: %.300s", response.Request.URL, response.Status, body)
	}
	return body, err
}

func spiderName(i int) string { return fmt.Sprintf("shop-%02d", i) }

func (s *server) saveSpiders(site *flakySite, scheduled bool) error {
	for i, shop := range site.shops {
		head := fmt.Sprintf("name: %s\nparams: {site: %q}\nschedules: [{every: 20s, jitter: 10s, enabled: %t}]\n", spiderName(i), shop.URL, scheduled)
		if _, err := s.call(http.MethodPut, "/api/v1/spiders/"+spiderName(i), head+spiderBody); err != nil {
			return err
		}
	}
	return nil
}

var workLeft = regexp.MustCompile(`(?m)^trawl_(runs\{status="(queued|running)"\}|notifications_waiting) [1-9]`)

// awaitIdle waits for the last runs and notifications.
func (s *server) awaitIdle() error {
	for range 120 {
		if metrics, err := s.call(http.MethodGet, "/metrics", ""); err != nil || !workLeft.Match(metrics) {
			return err
		}
		time.Sleep(time.Second)
	}
	return errors.New("the server is still busy two minutes after its schedules were switched off")
}
