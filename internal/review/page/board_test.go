package page

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/test/rig"
)

// camera feeds a page by a clock of its own.
type camera struct {
	*Page
	t   *testing.T
	now time.Time
	run string
	seq uint64
}

func newCamera(t *testing.T) *camera {
	t.Setenv(tokenVariable, rig.Token)
	p, err := Serve(t.Context(), ":0", "")
	rig.Must(t, err)
	t.Cleanup(func() { p.polled.Store(0); _ = p.Close() })
	c := &camera{Page: p, t: t, now: p.began}
	p.now = func() time.Time { return c.now }
	return c
}

func (c *camera) begin(run string, threshold float64) {
	c.run, c.seq = run, 0
	c.send(event.Event{Type: event.Status, State: event.Online, Setup: &event.Setup{Live: true, Threshold: threshold, Files: []event.File{{Path: "/private"}}}})
}

func (c *camera) send(e event.Event) {
	c.seq++
	e.V, e.Source, e.Run, e.Seq = 1, "gate", c.run, c.seq
	rig.Must(c.t, c.WriteEvent(c.t.Context(), &e))
}

// clip sends eight frames that were captured half a second before they were stored.
func (c *camera) clip(stored time.Time) {
	for range 8 {
		c.Stored(stored)
		c.send(event.Event{Type: event.Frame, Time: stored.Add(-500 * time.Millisecond).UnixMicro()})
	}
}

func (c *camera) figures() string {
	s := c.snapshot(0).Sources[0]
	return fmt.Sprintf("%s %.0f/s %.1f s", s.State, s.Rate, *s.Lag)
}

func TestAStalledSourceSaysSo(t *testing.T) {
	c := newCamera(t)
	c.begin("a", 0.5)
	play := func() {
		for range 15 {
			c.now = c.now.Add(time.Second)
			c.clip(c.now.Add(time.Hour)) // the broker's clock is ahead
		}
	}
	expect := func(state event.State, rate, lagGrown float64) {
		t.Helper()
		if got, want := c.figures(), fmt.Sprintf("%s %.0f/s %.1f s", state, rate, lagGrown+0.5-3600); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	play()
	expect(event.Online, 8, 0)
	c.now = c.now.Add(45 * time.Second)
	expect(stalled, 0, 45)
	play()
	expect(event.Online, 8, 0)
	c.send(event.Event{Type: event.Status, State: event.Finished})
	c.now = c.now.Add(time.Minute)
	expect(event.Finished, 0, 0)
}

func TestHistoryIsNotTakenForNews(t *testing.T) {
	for age, want := range map[time.Duration]string{time.Second: "online 8/s 0.5 s", time.Minute: "stalled 0/s 60.5 s"} {
		c := newCamera(t)
		c.begin("a", 0.5)
		for i := 100; i >= 0; i-- {
			c.now = c.now.Add(5 * time.Millisecond)
			c.clip(c.began.Add(-age - time.Duration(i)*time.Second))
		}
		if c.now = c.began; c.figures() != want {
			t.Errorf("history that ends %s ago gives %s, want %s", age, c.figures(), want)
		}
	}
}

func TestAnEarlyViolationIsFoundWithItsOwnThreshold(t *testing.T) {
	c := newCamera(t)
	car := &event.Object{Tube: 1, Labels: event.Labels{Agent: "Car"}}
	c.begin("a", 0.3)
	c.send(event.Event{Type: event.Violation, Rule: "Too close", Object: car})
	c.begin("b", 0.7)
	for range 2 * maxFeed {
		c.send(event.Event{Type: event.Update, Object: car})
	}
	for kind, want := range map[string]string{"violation": "1 1 a 0.3 0", "update": "2000 100 b 0.7 0", "status": "2 2 a 0.3 0"} {
		var found struct {
			Entries []entry
			Total   int
		}
		response, err := http.Get(rig.Route(c.URL(), "events?kind="+kind))
		rig.Must(t, err)
		rig.Must(t, json.NewDecoder(response.Body).Decode(&found), response.Body.Close())
		first, paths := found.Entries[0], 0
		if first.Event.Setup != nil {
			paths = len(first.Event.Setup.Files)
		}
		if got := fmt.Sprint(found.Total, len(found.Entries), " "+first.Drive+" ", *first.Threshold, paths); got != want {
			t.Errorf("for %s, the total, page, run, threshold and paths are %s, want %s", kind, got, want)
		}
	}
}

func TestPicturesAloneMakeNoSource(t *testing.T) {
	c := newCamera(t)
	c.Preview(wire.Preview{Source: "gate", Run: "a", Frame: 1, Image: []byte("picture")})
	if sources := c.snapshot(0).Sources; len(sources) > 0 {
		t.Errorf("the sources are %v", sources)
	}
	c.begin("a", 0.5)
	c.send(event.Event{Type: event.Frame, Frame: 1})
	if string(c.picture(c.last)) != "picture" {
		t.Error("the picture that came ahead of its event was lost")
	}
}

func TestACameraThatReturnsStartsAfresh(t *testing.T) {
	c := newCamera(t)
	c.begin("a", 0.5)
	for range 2 {
		for range 5 {
			c.now = c.now.Add(time.Second)
			c.clip(c.now)
		}
		c.send(event.Event{Type: event.Status, State: event.Offline})
		c.now = c.now.Add(time.Minute)
		c.send(event.Event{Type: event.Status, State: event.Online})
	}
	c.now = c.now.Add(5 * time.Second)
	s := c.newsAfter("", 0).Sources[0]
	if s.State != event.Online || s.Lag != nil || s.Rate != 0 || len(s.Shots) > 0 {
		t.Errorf("before its first new frame, the camera is %+v", s)
	}
	if reviewed := c.library.Drives()[0].Gaps; s.Gaps != 2 || reviewed != 2 {
		t.Errorf("after two outages, it has %d gaps live, and %d in review", s.Gaps, reviewed)
	}
}
