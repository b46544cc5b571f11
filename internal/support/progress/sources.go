package progress

import (
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const logLiveEvery = time.Minute

// Source is a video, a camera, or one video of a dump.
type Source interface {
	Name() string
	Frames() int // 0 if unknown
	Live() bool
	Detected() bool
}

// Sources shows how far the sources of a run have come.
type Sources struct {
	meter   Meter // its mutex guards the rest
	sources []Source
	byName  map[string]Source
	reached map[string]int
	gained  int    // frames passed since the meter began, which leaves out those before a resume
	file    string // the last one noted
	video   string // the last one shown; each gets a line, however short it is
}

// OfSources returns a meter whose clock starts at the first Note.
func OfSources[S Source](console *Console, sources []S) *Sources {
	s := &Sources{meter: Meter{console: console}, byName: map[string]Source{}, reached: map[string]int{}}
	for _, source := range sources {
		s.sources, s.byName[source.Name()] = append(s.sources, source), source
	}
	return s
}

// Note records that a source has reached a frame.
func (s *Sources) Note(name string, frame int) {
	meter, source := &s.meter, s.byName[name]
	meter.mutex.Lock()
	defer meter.mutex.Unlock()
	if meter.began.IsZero() {
		meter.began = time.Now()
	}
	if before, known := s.reached[name]; known {
		s.gained += max(frame-before, 0)
	}
	if !source.Live() && name != s.file {
		if s.file != "" { // it has ended, perhaps early, and none of it is left to do
			s.reached[s.file] = s.byName[s.file].Frames()
		}
		s.file = name
	}
	s.reached[name] = frame
	wait := logEvery
	if source.Live() {
		wait = logLiveEvery
	}
	nextVideo := !source.Live() && !source.Detected() && name != s.video
	switch {
	case !meter.due(wait) && !nextVideo:
	case s.gained == 0:
		meter.console.Show("waiting for the first clip")
	default:
		if nextVideo {
			s.video = name
		}
		meter.show(s.describe(name, meter.console.width()))
	}
}

// describe gives up details, the least useful first, until the line fits. The estimates stay.
func (s *Sources) describe(name string, width int) string {
	rate := s.meter.rate(s.gained)
	var turn, frame, own, overall string
	var done, total int
	for i, source := range s.sources {
		reached := s.reached[source.Name()]
		if !source.Live() {
			done, total = done+min(reached, source.Frames()), total+source.Frames()
		}
		if source.Name() != name {
			continue
		}
		own = fmt.Sprintf("frame %d", reached)
		if source.Frames() > 0 && !source.Live() {
			frame, own = fmt.Sprintf("%s of %d, ", own, source.Frames()), share(reached, source.Frames(), rate)
		}
		if len(s.sources) > 1 {
			turn = fmt.Sprintf("[%d/%d] ", i+1, len(s.sources))
		}
	}
	if len(s.sources) > 1 && total > 0 {
		overall = "; in all " + share(done, total, rate)
	}
	name = strings.Trim(strconv.QuoteToGraphic(name), `"`) + ": "
	for _, line := range []string{
		fmt.Sprintf("%s; %.1f source frames/s", turn+name+frame+own+overall, rate),
		turn + name + frame + own + overall,
		turn + name + own + overall,
	} {
		if utf8.RuneCountInString(line) < width {
			return line
		}
	}
	return turn + frame + own + overall
}

// Summarise logs the whole run, if it began.
func (s *Sources) Summarise() {
	s.meter.console.Clear()
	s.meter.mutex.Lock()
	defer s.meter.mutex.Unlock()
	if !s.meter.began.IsZero() {
		slog.Info("done", "sources", len(s.reached), "source_frames", s.gained, "took", time.Since(s.meter.began).Round(100*time.Millisecond))
	}
}
