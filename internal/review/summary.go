package review

import (
	"cmp"
	"maps"
	"slices"

	"roadstream/event"
)

// Drive sums up one run of one source. The page's types.d.ts describes it, and the other answers.
type Drive struct {
	ID        string             `json:"id"`
	Source    string             `json:"source"`
	Vehicle   string             `json:"vehicle"`
	Run       string             `json:"run"`
	State     event.State        `json:"state"`
	Detail    string             `json:"detail"`
	Setup     *event.Setup       `json:"setup"`
	Camera    *event.Calibration `json:"camera"` // the latest
	Time      *int64             `json:"time"`
	Length    float64            `json:"length"`
	Distance  *float64           `json:"distance"`
	Agents    map[string]int     `json:"agents"`
	Incidents int                `json:"incidents"`
	Gaps      int                `json:"gaps"`
	Blind     *float64           `json:"blind"` // seconds; nil if it never was
	Events    uint64             `json:"events"`
	Files     int                `json:"files"`
	Playable  bool               `json:"playable"`

	catalogued
}

// Drives lists the drives in the order that they were made.
func (l *Library) Drives() []*Drive { return l.summaries(l.all()) }

// NewestDrives lists, oldest first, so many drives, or all for 0, of a vehicle or of any. It counts the older ones that
// it leaves out. The drive with an id, if there is one, is listed however old it is.
func (l *Library) NewestDrives(most int, id, vehicle string) (drives []*Drive, older int) {
	ids, older := l.newest(most, vehicle)
	if id != "" && older > 0 && !slices.Contains(ids, id) {
		ids = append(l.readDrives([]string{id}, nil), ids...)
	}
	return l.summaries(ids), older
}

func (l *Library) summaries(ids []string) []*Drive {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	all := []*Drive{}
	for _, id := range ids {
		d := l.byID[id]
		if d == nil { // a live run has just evicted it
			continue
		}
		if d.summary == nil {
			d.summary = l.summarise(d)
		}
		all = append(all, d.summary)
	}
	return all
}

func (l *Library) summarise(d *drive) *Drive {
	s := &Drive{
		ID: d.id, Source: d.source, Run: d.run, State: event.Online, Setup: WithoutFiles(d.setup),
		Length: d.length, Distance: d.distance(), Agents: maps.Clone(d.agents), Events: d.lastSeq,
		Incidents: len(d.collected()), Gaps: len(d.gaps()), Files: len(d.files()), Playable: !l.isLiveCamera(d),
	}
	s.catalogued = d.catalogued()
	s.Vehicle = s.coverage.Vehicle
	if blind := d.blindness(); blind.Any() {
		s.Blind = new(blind.Seconds())
	}
	if d.began != 0 {
		s.Time = new(d.began)
	}
	for _, keyEvent := range d.keyEvents {
		e := keyEvent.decoded
		s.Camera = cmp.Or(e.Calibration, s.Camera)
		if e.Type == event.Status && e.State != event.Gap {
			s.State, s.Detail = e.State, e.Detail
		}
	}
	if !l.running && s.State != event.Finished && s.State != event.Failed {
		s.State = "unfinished"
	}
	return s
}

// WithoutFiles is a setup as a browser gets it. A card's list of files is long, and its paths are private.
func WithoutFiles(setup *event.Setup) *event.Setup {
	if setup == nil {
		return nil
	}
	trimmed := *setup
	trimmed.Files, trimmed.Clips = nil, nil
	return &trimmed
}

// ForBrowser is an event whose setup, if it has one, is [WithoutFiles].
func ForBrowser(e *event.Event) *event.Event {
	if e.Setup == nil {
		return e
	}
	trimmed := *e
	trimmed.Setup = WithoutFiles(e.Setup)
	return &trimmed
}
