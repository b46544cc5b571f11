package pipeline

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/support/pack"
)

// sightOf runs a letter for each half second, and restarts from the snapshot after each: a road with agents (.),
// an empty road (_), darkness (d), no road (n), and agents that are seen only when the picture is turned (u).
func sightOf(t *testing.T, live bool, film string) string {
	clips := []*wire.Clip{wire.Marker(event.Online, "")}
	for i, letter := range film {
		blind := map[rune]event.Cause{'d': event.Obscured, 'n': event.NoRoad}[letter]
		upright := map[rune]wire.Upright{'.': {AsIs: 2}, 'u': {Tried: true, Turned: 1}}[letter]
		frame := wire.Frame{At: wire.Moment{Number: i + 1, Offset: float64(i) / 2}, Blind: blind}
		clips = append(clips, &wire.Clip{Frames: []wire.Frame{frame}, Upright: &upright})
	}
	var said []string
	var saved snapshot
	for _, clip := range append(clips, wire.Marker(event.Finished, "")) {
		s, err := newSequencer("front", live, saved, DefaultLinking)
		if err != nil {
			t.Fatal(err)
		}
		events, err := s.apply(t.Context(), clip)
		for _, e := range events {
			if e.Spell != nil {
				said = append(said, fmt.Sprint(e.Type, " ", e.Cause, *e.Spell))
			} else if e.EndsRun() {
				return strings.Join(append(said, fmt.Sprint(e.State, " ", e.Cause, e.BlindSeconds)), ", ")
			}
		}
		taken, errTaking := s.snapshot()
		packed, errPacking := pack.Marshal(taken)
		saved = snapshot{}
		if err := errors.Join(err, errTaking, errPacking, pack.Unmarshal(packed, &saved)); err != nil {
			t.Fatal(err)
		}
	}
	return "no end"
}

func TestSight(t *testing.T) {
	for _, c := range []struct {
		live       bool
		film, want string
	}{
		{false, "..ddddd...nnnn", "finished 0"},
		{false, "..dddd.ddd...", "blind obscured{1 4}, blind_cleared obscured{1 5}, finished 4"},
		{false, "nnnnnn...ddddddd", "blind no_road{0 3}, blind_cleared no_road{0 3}, " +
			"blind obscured{4.5 7.5}, blind_cleared obscured{4.5 7.5}, finished 6"},
		{false, "ddd", "blind obscured{0 1}, blind_cleared obscured{0 1}, finished 1"},
		{false, "u_", "failed upside_down0"},
		{false, "u__u____..........", "failed upside_down0"},
		{false, "u.....", "finished 0"},
		{false, "..........uuuuuuuu", "finished 0"}, // the car has rolled over
		{true, "u_____________", "blind upside_down{3.5 6.5}, blind_cleared upside_down{3.5 6.5}, finished 3"},
	} {
		if got := sightOf(t, c.live, c.film); got != c.want {
			t.Errorf("%s gives %s, want %s", c.film, got, c.want)
		}
	}
}
