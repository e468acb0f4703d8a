package cli

import (
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

const eraseLine = "\r\x1b[K"

// console is standard error, with a status line at its foot that other lines push down.
type console struct {
	mu     sync.Mutex
	out    io.Writer
	status string
}

func (c *console) Write(lines []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status == "" {
		return c.out.Write(lines)
	}
	_, err := fmt.Fprintf(c.out, "%s%s%s", eraseLine, lines, c.status)
	return len(lines), err
}

// show replaces the status line. It is cut to the terminal's width, since only one row can be erased.
func (c *console) show(status string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if fd, ok := terminal(c.out); ok {
		if width, _, err := term.GetSize(fd); err == nil && width > 1 {
			status = fmt.Sprintf("%.*s", width-1, status)
		}
	}
	if status != c.status {
		fmt.Fprint(c.out, eraseLine, status)
	}
	c.status = status
}

// terminal gives the descriptor of a standard stream that is a terminal.
func terminal[Stream any](stream Stream) (int, bool) {
	file, ok := any(stream).(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}
