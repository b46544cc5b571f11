package main

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"
)

// newMeter shows the progress of a series of tasks: as a bar on a terminal, and otherwise now and then in the log.
func newMeter(console *console) func(what string, done, total int) {
	var (
		mutex        sync.Mutex
		task         string
		first        int
		began, shown = time.Now(), time.Now()
	)
	return func(what string, done, total int) {
		mutex.Lock()
		defer mutex.Unlock()
		if what != task {
			task, first, began = what, done, time.Now()
		}
		if since := time.Since(shown); since < redrawEvery || !console.terminal && since < logEvery {
			return
		}
		shown = time.Now()
		line := fmt.Sprintf("%s: %d of %d", what, done, total)
		if done > first {
			line = what + ": " + share(done, total, float64(done-first)/time.Since(began).Seconds())
		}
		if filled := 20 * min(done, total) / max(total, 1); console.terminal {
			console.show("[" + strings.Repeat("#", filled) + strings.Repeat(" ", 20-filled) + "] " + line)
		} else {
			slog.Info(line)
		}
	}
}
