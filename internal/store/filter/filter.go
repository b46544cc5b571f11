// Package filter reads the labels and the moments by which a user picks events.
package filter

import (
	"errors"
	"log/slog"
	"math"
	"strings"
	"sync"
	"time"

	"roadstream/event"
	"roadstream/internal/logic/words"
	"roadstream/internal/support/usage"
	"roadstream/rules"
)

// Labels takes each label of a group by its name, its words, or some of its words.
func Labels(group rules.Group, given []string) (names []string, err error) {
	for _, text := range given {
		text = strings.TrimSpace(text)
		named := words.Named(group, text)
		if len(named) == 0 {
			return nil, usage.Errorf("--%s %q: choose from %s", group, text, words.Choices(group))
		}
		names = append(names, named...)
	}
	return names, nil
}

// Between reports whether an event lies within the bounds, either of which may be nil.
func Between(since, until *Moment, e *event.Event) bool {
	return (since == nil || since.secondsTo(e) >= 0) && (until == nil || until.secondsTo(e) <= 0)
}

// Overlaps reports whether any of the time from one event to another lies within the bounds.
func Overlaps(since, until *Moment, first, last *event.Event) bool {
	return Between(since, nil, last) && Between(nil, until, first)
}

// Moment is an offset into a source, or a time on the clock.
type Moment struct {
	offset time.Duration
	clock  time.Time
}

// UnmarshalText reads 90, 1m30s or 2026-05-01T08:00:00Z.
func (m *Moment) UnmarshalText(text []byte) (err error) {
	for _, unit := range []string{"", "s"} {
		m.offset, err = time.ParseDuration(string(text) + unit)
		if err == nil && m.offset >= 0 {
			return nil
		}
	}
	if m.clock.UnmarshalText(text) != nil {
		return errors.New("give an offset such as 90 or 1m30s, or a time with its zone, such as 2026-05-01T08:00:00Z")
	}
	return nil
}

// Time is in Unix microseconds. It is 0 for an offset, and for nil.
func (m *Moment) Time() int64 {
	if m == nil || m.clock.IsZero() {
		return 0
	}
	return m.clock.UnixMicro()
}

var warnOfNoTime = sync.OnceFunc(func() {
	slog.Warn("events without a time are left out; filter by offset, or give run a --start-time")
})

// secondsTo is NaN for an event that cannot be placed on the clock.
func (m *Moment) secondsTo(e *event.Event) float64 {
	switch {
	case m.clock.IsZero():
		return e.Offset - m.offset.Seconds()
	case e.Time == 0:
		warnOfNoTime()
		return math.NaN()
	}
	return time.UnixMicro(e.Time).Sub(m.clock).Seconds()
}
