package progress

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	redrawEvery = 100 * time.Millisecond
	logEvery    = 5 * time.Second
	barWidth    = 20
)

// Meter shows progress often on a terminal, and now and then in a log. It is safe for concurrent use.
type Meter struct {
	console *Console

	mutex        sync.Mutex
	task         string
	first        int // how much of the task was done when it began here, as after a resume
	began, shown time.Time
}

// Meter returns a meter that stays quiet about work that ends at once.
func (c *Console) Meter() *Meter { return &Meter{console: c, began: time.Now(), shown: time.Now()} }

// Count shows the progress of one task in a series, with a bar on a terminal.
func (m *Meter) Count(task string, done, total int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if task != m.task {
		m.task, m.first, m.began = task, done, time.Now()
	}
	if !m.due(logEvery) {
		return
	}
	line := fmt.Sprintf("%s: %d of %d", task, done, total)
	if done > m.first {
		line = task + ": " + share(done, total, m.rate(done-m.first))
	}
	if m.console.Terminal {
		line = fmt.Sprintf("[%-*s] %s", barWidth, strings.Repeat("#", barWidth*min(done, total)/max(total, 1)), line)
	}
	m.show(line)
}

// Reading shows what has been read of a file and, unless it is a pipe, the time left.
func (m *Meter) Reading(file *os.File, line string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.due(logEvery) {
		return
	}
	read, seekErr := file.Seek(0, io.SeekCurrent)
	if info, err := file.Stat(); err == nil && seekErr == nil && info.Size() > 0 {
		line += ", " + share(int(read), int(info.Size()), m.rate(int(read)))
	}
	m.show(line)
}

// due reports whether it is time for another line, which in a log is after the given wait.
func (m *Meter) due(wait time.Duration) bool {
	if m.console.Terminal {
		wait = redrawEvery
	}
	return time.Since(m.shown) >= wait
}

func (m *Meter) show(line string) {
	m.shown = time.Now()
	if m.console.Terminal {
		m.console.Show(line)
	} else {
		slog.Info(line)
	}
}

func (m *Meter) rate(gained int) float64 { return float64(gained) / time.Since(m.began).Seconds() }

func share(done, total int, rate float64) string {
	done = min(done, total)
	left := time.Duration(float64(total-done) / rate * float64(time.Second))
	return fmt.Sprintf("%d%%, %s left", 100*done/total, left.Round(time.Second))
}
