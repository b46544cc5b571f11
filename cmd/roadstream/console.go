package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/lmittmann/tint"
	"golang.org/x/term"
)

type logFlags struct {
	LogLevel  slog.Level `default:"info" placeholder:"info" help:"debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"text or json."`
}

func (f logFlags) logTo(c *console) {
	handler := tint.NewTextHandler(c.above(c.stderr), &tint.Options{
		Level: f.LogLevel, TimeFormat: time.TimeOnly, NoColor: !c.terminal, ReplaceAttr: redactAttr,
	})
	if f.LogFormat == "json" {
		c.terminal = false
		handler = slog.NewJSONHandler(c.stderr, &slog.HandlerOptions{Level: f.LogLevel, ReplaceAttr: redactAttr})
	}
	slog.SetDefault(slog.New(handler))
}

// console keeps one status line at the foot of a terminal, under whatever else is printed.
type console struct {
	stderr   *os.File
	terminal bool

	mutex  sync.Mutex
	status string
}

func newConsole(stderr *os.File) *console {
	return &console{stderr: stderr, terminal: term.IsTerminal(int(stderr.Fd()))}
}

const eraseLine = "\r\x1b[K"

func (c *console) show(status string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if status == c.status {
		return
	}
	if width, _, err := term.GetSize(int(c.stderr.Fd())); err == nil && width > 1 {
		status = fmt.Sprintf("%.*s", width-1, status) // a line that wraps cannot be erased
	}
	c.status = status
	_, _ = c.stderr.WriteString(eraseLine + status)
}

func (c *console) clear() { c.show("") }

// above returns a writer whose lines appear over the status line.
func (c *console) above(out *os.File) io.Writer {
	if !term.IsTerminal(int(out.Fd())) {
		return out
	}
	return writerFunc(func(lines []byte) (int, error) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.status != "" {
			_, _ = c.stderr.WriteString(eraseLine)
			defer func() { _, _ = c.stderr.WriteString(c.status) }()
		}
		return out.Write(lines)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }
