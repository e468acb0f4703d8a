package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
)

// largestFile bounds a definition or a saved page.
const largestFile model.Size = 256 << 20

func (c *call) readDefinition(path string) ([]byte, error) {
	c.definitionFile = path
	return c.readFile(path)
}

// readFile reads a file that the user named, or standard input for "-".
func (c *call) readFile(path string) (content []byte, err error) {
	err = c.withFile(path, func(file io.Reader) error {
		if content, err = io.ReadAll(io.LimitReader(file, int64(largestFile)+1)); len(content) > int(largestFile) {
			err = fmt.Errorf("%s is larger than %s", path, largestFile)
		}
		return err
	})
	if err != nil && !errors.Is(err, model.ErrBadInput) {
		err = model.Refuse(model.ErrBadInput, "%v", err)
	}
	return content, err
}

func (c *call) withFile(path string, read func(io.Reader) error) error {
	if path == "-" {
		return read(c.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return model.Refuse(model.ErrBadInput, "%v", err)
	}
	defer file.Close()
	return read(file)
}

// withHidden reads a value that must stay out of the shell's history and the process list.
func (c *call) withHidden(ctx context.Context, prompt string, use func(s *jobs.Service, value string) error) (err error) {
	var typed []byte
	if fd, ok := terminal(c.Stdin); ok {
		typed, err = c.ask(fd, prompt)
	} else {
		typed, err = c.readFile("-")
	}
	if err != nil {
		return err
	}
	value := strings.TrimRight(strings.TrimPrefix(string(typed), "\uFEFF"), "\r\n")
	return c.withService(ctx, func(s *jobs.Service) error { return use(s, value) })
}

// ask reads a line without showing it. In raw mode Ctrl-C ends the line, and leaves the terminal in order.
func (c *call) ask(fd int, prompt string) ([]byte, error) {
	state, err := term.MakeRaw(fd)
	if err != nil {
		return nil, err
	}
	line, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{c.Stdin, c.Stderr}, "").ReadPassword(prompt + ": ")
	if errors.Is(err, io.EOF) {
		err = exitFailed
	}
	return []byte(line), errors.Join(err, term.Restore(fd, state))
}
