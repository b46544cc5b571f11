package review

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"sort"
	"strconv"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/footage"
	"roadstream/internal/watch/incident"
)

// Incident is an incident, with what the page needs to show it.
type Incident struct {
	*incident.Incident
	Drive   string        `json:"drive"`
	Offset  float64       `json:"offset"`
	Object  *event.Object `json:"object,omitempty"`
	Picture string        `json:"picture"`
}

// Timeline is all that happened in a drive, but for its boxes.
type Timeline struct {
	Incidents []Incident `json:"incidents"`
	Gaps      []gap      `json:"gaps"`
	Blind     []gap      `json:"blind"`
	Tubes     []*tube    `json:"tubes"`
}

type gap struct {
	Start  float64     `json:"start"`
	End    float64     `json:"end"`
	Lost   int         `json:"lost"`
	Cause  event.Cause `json:"cause"`
	Detail string      `json:"detail"`
}

type tube struct {
	Tube  int     `json:"tube"`
	Agent string  `json:"agent"`
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	Spans []span  `json:"spans"`
}

type span struct {
	Start     float64  `json:"start"`
	Actions   []string `json:"actions"`
	Locations []string `json:"locations"`
}

// Incidents lists those of one drive, or of all for "".
func (l *Library) Incidents(id string) ([]Incident, error) {
	drives, err := l.chosen(id)
	all := []Incident{}
	for _, d := range drives {
		all = append(all, d.incidents()...)
	}
	return all, err
}

// Timeline returns a drive's.
func (l *Library) Timeline(ctx context.Context, id string) (*Timeline, error) {
	d, err := l.driveWithFrames(id)
	if err == nil {
		err = l.readChanges(ctx, &d)
	}
	if err != nil {
		return nil, err
	}
	return &Timeline{d.incidents(), d.gaps(), d.blindSpells(), d.tubes()}, nil
}

func (d *drive) collected() []*incident.Incident {
	var collector incident.Collector
	for _, keyEvent := range d.keyEvents {
		collector.Add(keyEvent.decoded)
	}
	return collector.All()
}

func (d *drive) incidents() []Incident {
	all := []Incident{}
	for _, found := range d.collected() {
		all = append(all, d.shown(found))
	}
	return all
}

func (d *drive) shown(i *incident.Incident) Incident {
	return Incident{i, d.id, i.Raised.Offset, i.Raised.Object, d.pictureAt(i.Raised.Offset)}
}

func (d *drive) pictureAt(offset float64) string {
	if len(d.files()) == 0 && !d.hasClips() {
		return ""
	}
	return "still?" + url.Values{"drive": {d.id}, "offset": {strconv.FormatFloat(offset, 'f', -1, 64)}}.Encode()
}

func (d *drive) gaps() []gap {
	gaps, offline := []gap{}, -1
	for _, keyEvent := range d.keyEvents {
		e := keyEvent.decoded
		if e.Type == event.Status && e.State != event.Gap && offline >= 0 {
			gaps[offline].End, offline = e.Offset, -1
		}
		switch e.State {
		case event.Gap:
			cause := wire.CauseOf(e.State, e.Cause, e.Detail)
			gaps = append(gaps, gap{d.offsetOfLost(e), e.Offset, e.Lost, cause, e.Detail})
		case event.Offline:
			offline = len(gaps)
			gaps = append(gaps, gap{Start: e.Offset, End: d.length, Detail: cmp.Or(e.Detail, "the source was offline")})
		}
	}
	reported, files := gaps, d.files()
	for i := 1; i < len(files) && files[i].Offset <= d.length; i++ {
		hole := gap{Start: files[i-1].Offset + files[i-1].Duration, End: files[i].Offset, Detail: "nothing was recorded between two files"}
		overlaps := func(g gap) bool { return g.Start < hole.End && g.End > hole.Start }
		if hole.End-hole.Start >= footage.MinHole && !slices.ContainsFunc(reported, overlaps) {
			gaps = append(gaps, hole)
		}
	}
	slices.SortStableFunc(gaps, func(a, b gap) int { return cmp.Compare(a.Start, b.Start) })
	return gaps
}

func (d *drive) blindness() (blind event.Blindness) {
	for _, keyEvent := range d.keyEvents {
		blind.Add(keyEvent.decoded)
	}
	blind.Add(&event.Event{Offset: d.length}) // up to which an open spell has lasted
	return blind
}

func (d *drive) blindSpells() []gap {
	spells := []gap{}
	for _, e := range d.blindness().Spells {
		spells = append(spells, gap{Start: e.Spell.Start, End: e.Spell.End, Cause: e.Cause, Detail: e.Detail})
	}
	return spells
}

// offsetOfLost estimates where a gap begins, since its event gives that only as a frame's number.
func (d *drive) offsetOfLost(e *event.Event) float64 {
	interval := e.Offset / float64(max(e.Frame-1, 1))
	if d.setup != nil && d.setup.FPS > 0 {
		interval = 1 / d.setup.FPS
	}
	start := e.Offset - float64(e.Frame-cmp.Or(e.FirstFrame, e.Frame))*interval
	if before := sort.Search(len(d.frames), func(i int) bool { return d.frames[i].seq > e.Seq }); before > 0 {
		start = max(start, d.frames[before-1].offset)
	}
	return min(max(start, 0), e.Offset)
}

func (d *drive) tubes() []*tube {
	tubes, byNumber := []*tube{}, map[int]*tube{}
	for _, change := range d.changes {
		t := byNumber[change.tube]
		if t == nil {
			t = &tube{Tube: change.tube, Agent: change.Agent, Start: change.offset, End: d.length}
			tubes, byNumber[change.tube] = append(tubes, t), t
		}
		if change.kind != event.End || len(t.Spans) == 0 {
			t.Spans = append(t.Spans, span{change.offset, change.Actions, change.Locations})
		}
		if change.kind == event.End {
			t.End = change.offset
		}
	}
	return tubes
}
