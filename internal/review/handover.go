package review

import (
	"cmp"
	"slices"

	"roadstream/event"
	"roadstream/internal/media/render"
	"roadstream/internal/review/handover"
	"roadstream/internal/watch/incident"
)

// ForHandover returns what a hand-over needs of an item.
func (l *Library) ForHandover(item *Item) (handover.Item, error) {
	given := handover.Item{Vehicle: item.Vehicle, Verdict: string(item.Verdict), Note: item.Note, Gone: item.Gone}
	for _, i := range item.Incidents {
		given.Incidents = append(given.Incidents, i.Incident)
	}
	if item.Gone {
		given.Incidents = item.recalled()
	}
	if item.Drive == "" {
		return given, nil
	}
	d, err := l.drive(item.Drive)
	given.Setup = d.setup
	return given, err
}

// recalled stands in for the incidents of an item that has gone, from what its verdict recorded.
func (item *Item) recalled() (incidents []*incident.Incident) {
	rules := item.Rules
	if len(rules) == 0 {
		rules = []string{"Incident"}
	}
	for _, rule := range rules {
		incidents = append(incidents, &incident.Incident{
			Source: item.Source, Rule: rule, Severity: item.Severity, Tube: render.UnknownTube,
			Start: item.Start, End: item.End, Position: item.Position, Raised: &event.Event{Offset: item.Start, Time: item.Time},
		})
	}
	return incidents
}

// Fill gives a clip the frames and the gaps of a drive.
func (l *Library) Fill(clip *render.Clip, id string) error {
	from, to := clip.Needs()
	events, err := l.Frames(id, from, to+1e-3) // which leaves out its end
	d, unknown := l.drive(id)
	if err := cmp.Or(err, unknown); err != nil {
		return err
	}
	for _, key := range d.keyEvents {
		if key.decoded.State == event.Gap {
			events = append(events, key.decoded)
		}
	}
	slices.SortFunc(events, func(a, b *event.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, e := range events {
		clip.Add(e)
	}
	return nil
}
