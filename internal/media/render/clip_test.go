package render

import (
	"slices"
	"testing"

	"roadstream/event"
	"roadstream/internal/media/decode"
	"roadstream/internal/watch/incident"
)

func raised(rule string, tube int, start, end float64) *incident.Incident {
	return &incident.Incident{Rule: rule, Tube: tube, Start: start, End: end, Raised: &event.Event{Offset: start, Object: &event.Object{Tube: tube}}}
}

func TestAClipCoversItsIncidentsUpToALength(t *testing.T) {
	for want, incidents := range map[[2]float64][]*incident.Incident{
		{8, 17}:  {raised("a", 1, 12, 15), raised("b", 2, 10, 12)},
		{8, 15}:  {raised("a", 1, 10, 100)},
		{8, 38}:  {raised("a", 1, 10, 90), raised("b", 2, 90, 91)},
		{63, 93}: {raised("b", 2, 90, 91), raised("a", 1, 10, 90)},
		{35, 65}: {raised("c", 3, 50, 51), raised("a", 1, 10, 90), raised("b", 2, 90, 91)},
	} {
		if clip := NewClip(nil, DefaultStyle(), incidents...); [2]float64{clip.From, clip.To} != want {
			t.Errorf("the clip is from %v to %v, want %v", clip.From, clip.To, want)
		}
	}
}

func TestAClipMarksTheAgentsOfAllItsIncidents(t *testing.T) {
	clip := NewClip(&event.Setup{FPS: 10}, DefaultStyle(), raised("a", 1, 3, 5), raised("b", 1, 3, 5), raised("c", 2, 5, 6), raised("d", 0, 3, 5))
	clip.Add(&event.Event{Type: event.Frame, Frame: 41, Offset: 4, Objects: []event.Object{{Tube: 1}, {Tube: 2}, {Tube: 3}}})
	s := clip.sceneAt(decode.Frame{Offset: 4})
	if f := s.figures; !f[0].marked || !slices.Equal(f[0].broke, []string{"a", "b"}) || !f[1].marked || f[1].broke != nil || !f[2].bystander {
		t.Errorf("the figures are %+v", f)
	}
	if !slices.Equal(s.alerts, []string{"d"}) {
		t.Errorf("our own car breaks %q", s.alerts)
	}
}
