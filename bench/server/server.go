// Package server starts trawl serve for a benchmark, and talks to it as a program and as a browser.
package server

import (
	"bufio"
	"bytes"
	"context"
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
)

const user, password = "bench", "only for this benchmark"

// Server is a running trawl serve.
type Server struct {
	URL string
	// Data is its data folder.
	Data string

	binary, token, logPath string
	process                *exec.Cmd
}

// Start keeps the server's data and its log in the folder.
func Start(binary, folder string, flags ...string) (*Server, error) {
	s := &Server{binary: binary, Data: filepath.Join(folder, "data"), logPath: filepath.Join(folder, "server.log")}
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
	return s, s.serve(flags)
}

func (s *Server) command(args ...string) *exec.Cmd {
	return exec.Command(s.binary, append(args, "--data", s.Data)...)
}

func (s *Server) serve(flags []string) error {
	logFile, err := os.Create(s.logPath)
	if err != nil {
		return err
	}
	defer logFile.Close()
	s.process = s.command(append([]string{"serve", "--addr", "127.0.0.1:0", "--allow-net", "127.0.0.0/8"}, flags...)...)
	s.process.Stderr = logFile
	output, err := s.process.StdoutPipe()
	if err == nil {
		err = s.process.Start()
	}
	if err != nil {
		return err
	}
	greeting, err := bufio.NewReader(output).ReadString('\n')
	s.URL = regexp.MustCompile(`http://[\d.:]+`).FindString(greeting)
	return err
}

var loggedFault = regexp.MustCompile(`(?m)^.*(\bWARN\b|\bERROR\b|database is locked|panic).*$`)

// Stop ends the server, and fails if it has logged a fault.
func (s *Server) Stop() (*os.ProcessState, error) {
	if err := errors.Join(s.process.Process.Signal(os.Interrupt), s.process.Wait()); err != nil {
		return s.process.ProcessState, fmt.Errorf("stop the server: %w", err)
	}
	logged, err := os.ReadFile(s.logPath)
	if faults := loggedFault.FindAll(logged, 10); faults != nil {
		err = fmt.Errorf("the server logged faults:\n%s", bytes.Join(faults, []byte("\n")))
	}
	return s.process.ProcessState, err
}

// Call sends a request with the token, and gives the body of a good answer.
func (s *Server) Call(method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(context.Background(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	return Body(http.DefaultClient.Do(request))
}

var csrfField = regexp.MustCompile(`name="_csrf" value="(\w+)"`)

// SignIn gives a client with a session of its own.
func (s *Server) SignIn() (*http.Client, error) {
	jar, err := cookiejar.New(nil)
	if err != nil {
		return nil, err
	}
	browser := &http.Client{Jar: jar}
	page, err := Body(browser.Get(s.URL + "/signin"))
	token := csrfField.FindSubmatch(page)
	if token == nil {
		return nil, errors.Join(errors.New("there is no sign-in form"), err)
	}
	_, err = Body(browser.PostForm(s.URL+"/signin", url.Values{"name": {user}, "password": {password}, "_csrf": {string(token[1])}}))
	return browser, err
}

// Body reads an answer, which must have a 2xx status.
func Body(response *http.Response, err error) ([]byte, error) {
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
