// Package progress shows how far long work has come: on a terminal's status line, or else in the log.
package progress

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"sync"

	"golang.org/x/term"
)

// Console keeps one status line at the foot of a terminal, under whatever else is printed.
type Console struct {
	Stderr   *os.File
	Terminal bool // without one, there is no status line

	mutex  sync.Mutex
	status string
}

// NewConsole finds out whether stderr is a terminal.
func NewConsole(stderr *os.File) *Console {
	return &Console{Stderr: stderr, Terminal: term.IsTerminal(int(stderr.Fd()))}
}

const eraseLine = "\r\x1b[K"

// Show replaces the status line.
func (c *Console) Show(status string) {
	status = Printable(status)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.Terminal || status == c.status {
		return
	}
	if width := c.width(); width > 1 && width < len(status)+1 {
		status = fmt.Sprintf("%.*s", width-1, status) // a line that wraps cannot be erased
	}
	c.status = status
	_, _ = c.Stderr.WriteString(eraseLine + status)
}

// Clear removes the status line.
func (c *Console) Clear() { c.Show("") }

// width is unlimited in a log.
func (c *Console) width() int {
	if !c.Terminal {
		return math.MaxInt
	}
	width, _, _ := term.GetSize(int(c.Stderr.Fd()))
	return cmp.Or(max(width, 0), math.MaxInt)
}

// Above returns an Escaping writer whose lines appear over the status line.
func (c *Console) Above(out *os.File) io.Writer { return Escaping(c.above(out)) }

// Log returns the writer for a log handler that adds colours, and so must itself use PrintableAttr.
func (c *Console) Log() io.Writer { return c.above(c.Stderr) }

func (c *Console) above(out *os.File) io.Writer {
	if !term.IsTerminal(int(out.Fd())) {
		return out
	}
	return aboveStatus{c, out}
}

type aboveStatus struct {
	*Console
	out io.Writer
}

func (a aboveStatus) Write(lines []byte) (int, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.status != "" {
		_, _ = a.Stderr.WriteString(eraseLine)
		defer func() { _, _ = a.Stderr.WriteString(a.status) }()
	}
	return a.out.Write(lines)
}
