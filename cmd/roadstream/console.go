package main

import (
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lmittmann/tint"

	"roadstream/internal/media/address"
	"roadstream/internal/support/progress"
)

type console = progress.Console

// stdout is where commands print, so that no text from a file can steer a terminal.
var stdout = progress.Escaping(os.Stdout)

// redactor knows the URLs in the arguments, and in the variables that stand for flags.
var redactor = address.NewRedactor(slices.Concat(os.Args[1:],
	slices.DeleteFunc(os.Environ(), func(variable string) bool { return !strings.HasPrefix(variable, "ROADSTREAM_") })))

type logFlags struct {
	LogLevel  slog.Level `default:"info" placeholder:"info" help:"debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"text or json."`
}

func (f logFlags) logTo(c *console) {
	handler := tint.NewTextHandler(c.Log(), &tint.Options{
		Level: f.LogLevel, TimeFormat: time.TimeOnly, NoColor: !c.Terminal,
		ReplaceAttr: func(groups []string, attr slog.Attr) slog.Attr {
			return progress.PrintableAttr(redactor.Attr(groups, attr))
		},
	})
	if f.LogFormat == "json" {
		c.Terminal = false
		handler = slog.NewJSONHandler(progress.Escaping(c.Stderr), &slog.HandlerOptions{Level: f.LogLevel, ReplaceAttr: redactor.Attr})
	}
	slog.SetDefault(slog.New(handler))
}
