package main

import (
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"roadstream/ingest"
	"roadstream/internal/stage"
)

const (
	redrawEvery = 100 * time.Millisecond
	logEvery    = 5 * time.Second
	liveEvery   = time.Minute
)

// progress shows how far the sources have come: on a terminal's status line, or else in the log.
type progress struct {
	console *console
	sources []*ingest.Source

	mutex   sync.Mutex
	reached map[string]int
	began   time.Time
	gained  int // frames passed since then, which leaves out those before a resume
	shown   time.Time
}

func newProgress(console *console, sources []*ingest.Source) *progress {
	return &progress{console: console, sources: sources, reached: map[string]int{}}
}

func (p *progress) note(source stage.Source, frame int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.began.IsZero() {
		p.began = time.Now()
	}
	if before, known := p.reached[source.Name()]; known {
		p.gained += max(frame-before, 0)
	}
	p.reached[source.Name()] = frame
	every := logEvery
	if p.console.terminal {
		every = redrawEvery
	} else if source.Live() {
		every = liveEvery
	}
	if time.Since(p.shown) < every {
		return
	}
	if p.gained == 0 {
		if p.console.terminal {
			p.console.show("waiting for the first clip")
		}
		return
	}
	p.shown = time.Now()
	if line := p.describe(source.Name()); p.console.terminal {
		p.console.show(line)
	} else {
		slog.Info(line)
	}
}

func (p *progress) describe(name string) string {
	rate := float64(p.gained) / time.Since(p.began).Seconds()
	var line string
	var done, total int
	for i, source := range p.sources {
		reached := p.reached[source.Name()]
		if !source.Live() {
			done, total = done+min(reached, source.Frames()), total+source.Frames()
		}
		if source.Name() != name {
			continue
		}
		line = fmt.Sprintf("%s: frame %d", strings.Trim(strconv.QuoteToGraphic(name), `"`), reached)
		if source.Frames() > 0 && !source.Live() {
			line += fmt.Sprintf(" of %d, %s", source.Frames(), share(reached, source.Frames(), rate))
		}
		if len(p.sources) > 1 {
			line = fmt.Sprintf("[%d/%d] %s", i+1, len(p.sources), line)
		}
	}
	if len(p.sources) > 1 && total > 0 {
		line += "; in all " + share(done, total, rate)
	}
	return fmt.Sprintf("%s; %.1f source frames/s", line, rate)
}

func share(done, total int, rate float64) string {
	done = min(done, total)
	left := time.Duration(float64(total-done) / rate * float64(time.Second))
	return fmt.Sprintf("%d%%, %s left", 100*done/total, left.Round(time.Second))
}

func (p *progress) summarise() {
	p.console.clear()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.began.IsZero() {
		slog.Info("done", "sources", len(p.reached), "source_frames", p.gained, "took", time.Since(p.began).Round(100*time.Millisecond))
	}
}
