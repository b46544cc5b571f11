// Package live_test runs roadstream on cameras that come and go.
package live_test

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// watcher is a run, and how far the test has read each source's events.
type watcher struct {
	*rig.Process
	t     *testing.T
	out   string
	began time.Time
	read  map[string]uint64

	events []*event.Event
	parsed int // bytes of out
}

func watch(t *testing.T, arguments ...string) *watcher {
	t.Helper()
	w := &watcher{t: t, out: filepath.Join(t.TempDir(), "events.jsonl"), began: time.Now(), read: map[string]uint64{}}
	w.Process = rig.Start(t, append([]string{
		"run", "--model", rig.Model(t), "--size", rig.Tiny, "--out", w.out,
		"--stride", "8", "--max-lag", "8s", "--camera-timeout", "3s",
	}, arguments...)...)
	return w
}

// next waits for the source's next event that is wanted.
func (w *watcher) next(source, what string, wanted func(*event.Event) bool) {
	w.t.Helper()
	rig.Await(w.t, source+": "+what, func() bool {
		exited := w.Exited()
		more := rig.Content(w.out)[w.parsed:]
		more = more[:strings.LastIndexByte(more, '\n')+1]
		w.events, w.parsed = append(w.events, rig.Parse(w.t, more)...), w.parsed+len(more)
		for _, e := range w.events {
			if e.Source == source && e.Seq > w.read[source] && wanted(e) {
				w.read[source] = e.Seq
				return true
			}
		}
		if exited {
			w.t.Fatalf("the run ended before %s: %s", source, what)
		}
		time.Sleep(100 * time.Millisecond)
		return false
	})
}

func (w *watcher) offline(source, why string) {
	w.t.Helper()
	w.next(source, "offline, as "+why, func(e *event.Event) bool { return e.State == event.Offline && strings.Contains(e.Detail, why) })
}

func (w *watcher) online(source string) {
	w.t.Helper()
	w.next(source, "online", func(e *event.Event) bool { return e.State == event.Online })
	w.fresh(source)
}

// fresh waits for a frame that is captured from now on.
func (w *watcher) fresh(source string) {
	w.t.Helper()
	now := time.Now().UnixMicro()
	w.next(source, "a fresh frame", func(e *event.Event) bool { return e.Type == event.Frame && e.Time > now })
}

// interrupt checks that one SIGINT ends every run cleanly.
func (w *watcher) interrupt() {
	w.t.Helper()
	w.Signal(syscall.SIGINT)
	w.finished()
}

// finished checks what holds for any live run, and returns the events.
func (w *watcher) finished() []*event.Event {
	w.t.Helper()
	w.Exits(0)
	events := rig.Events(w.t, w.out)
	rig.Sound(w.t, events)
	for source := range w.read {
		own := rig.Where(events, func(e *event.Event) bool { return e.Source == source })
		// A busy machine may shed twice running.
		states := rig.Where(own, func(e *event.Event) bool { return e.Type == event.Status && e.State != event.Gap })
		if len(slices.CompactFunc(slices.Clone(states), func(a, b *event.Event) bool { return a.State == b.State })) < len(states) {
			w.t.Errorf("%s: a state was announced twice running", source)
		}
		if last := own[len(own)-1]; last.State != event.Finished {
			w.t.Errorf("%s ends as %s: %s", source, last.State, last.Detail)
		}
		w.checkTimes(rig.OfType(own, event.Frame))
		w.checkStatusTimes(own)
	}
	return events
}

// checkStatusTimes wants news to have a time of its own, later than whatever came before it.
func (w *watcher) checkStatusTimes(events []*event.Event) {
	w.t.Helper()
	latest := w.began.UnixMicro()
	for _, e := range events {
		if e.Type == event.Status && e.State != event.Gap && (e.Time <= latest || e.Time > time.Now().UnixMicro()) {
			w.t.Errorf("%s: %s has time %d, after an event at %d", e.Source, e.State, e.Time, latest)
		}
		latest = max(latest, e.Time)
	}
}

func (w *watcher) checkTimes(frames []*event.Event) {
	w.t.Helper()
	for i, e := range frames {
		slip := float64(e.Time-frames[0].Time)/1e6 - e.Offset
		if at := time.UnixMicro(e.Time); at.Before(w.began) || at.After(time.Now()) || slip < -0.5 || slip > 0.5 {
			w.t.Fatalf("%s: frame %d has offset %v and time %v", e.Source, e.Frame, e.Offset, at)
		}
		if i > 0 && e.Offset <= frames[i-1].Offset {
			w.t.Fatalf("%s: the offset goes back at frame %d", e.Source, e.Frame)
		}
	}
}
