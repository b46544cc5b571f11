package report

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"

	"roadstream/event"
)

// An impact is found by an incident that touches the seconds around it.
const (
	beforeImpact = 2.0
	afterImpact  = 1.0
	rounding     = 1e-6
)

// Score says how well a file's incidents agree with a table of impacts.
type Score struct {
	Impacts      []Impact `json:"impacts"`
	Found        int      `json:"found"`
	FoundSerious int      `json:"found_serious"`
	Ordinary     Ordinary `json:"ordinary"`
}

// Impact is one that the table lists.
type Impact struct {
	Clip     string  `json:"clip"`
	Impact   float64 `json:"impact"`
	Found    bool    `json:"found"`
	Incident *Row    `json:"incident,omitempty"` // the most severe that found it, and of those the first
}

// Ordinary counts the incidents of the sources that have no impact.
type Ordinary struct {
	Sources        int      `json:"sources"`
	Hours          float64  `json:"hours"`
	Incidents      int      `json:"incidents"`
	Serious        int      `json:"serious"`
	PerHour        *float64 `json:"incidents_per_hour"` // nil without any hours
	SeriousPerHour *float64 `json:"serious_per_hour"`
}

// Score fails if a label's clip is not among the events.
func (r *Report) Score(labels []Label) (*Score, error) {
	s, crashed := &Score{Impacts: []Impact{}}, map[string]bool{}
	var unknown []error
	for _, label := range labels {
		at, err := r.locate(label.Clip)
		if err != nil {
			unknown = append(unknown, fmt.Errorf("line %d: %w", label.Line, err))
		} else if label.Impact != nil {
			crashed[at.source] = true
			s.add(label, r.mostSevere(label, at))
		}
	}
	s.Ordinary = r.ordinary(crashed)
	return s, errors.Join(unknown...)
}

func (s *Score) add(label Label, by *Row) {
	s.Impacts = append(s.Impacts, Impact{label.Clip, *label.Impact, by != nil, by})
	if by != nil {
		s.Found++
		if by.Severity.AtLeast(event.High) {
			s.FoundSerious++
		}
	}
}

// place is where a clip lies in a run, as offsets.
type place struct {
	*run
	start, end float64
}

// locate finds a clip by its source's name or its file's, and then without its extension and folders.
func (r *Report) locate(clip string) (place, error) {
	slashed := strings.ReplaceAll(clip, `\`, "/")
	for _, name := range []string{clip, slashed, withoutExtension(slashed), path.Base(slashed), withoutExtension(path.Base(slashed))} {
		places := r.placesOf(name)
		if len(places) == 0 {
			continue
		}
		last := places[len(places)-1]
		if other := slices.IndexFunc(places, func(p place) bool { return p.source != last.source }); other >= 0 {
			return place{}, fmt.Errorf("the clip %.80q may be of the source %q or %q: give its folder too, or its source",
				clip, places[other].source, last.source)
		}
		if len(places) > 1 {
			slog.Warn("a clip is among the events more than once, and only the last is scored", "clip", clip)
		}
		return last, nil
	}
	return place{}, fmt.Errorf("the clip %.80q is not among the events", clip)
}

func (r *Report) placesOf(name string) (places []place) {
	isNamed := func(file event.File) bool {
		return name != "" && file.Track == 0 && slices.ContainsFunc([]string{file.Path, withoutExtension(file.Path)},
			func(path string) bool { return path == name || strings.HasSuffix(path, "/"+name) })
	}
	for _, run := range r.order {
		if run.source == name {
			places = append(places, place{run, 0, run.length})
			continue
		}
		for _, file := range cmp.Or(run.setup, &event.Setup{}).Files {
			if isNamed(file) {
				places = append(places, place{run, file.Offset - file.Skip, min(file.Offset+file.Duration, run.length)})
			}
		}
	}
	return places
}

func withoutExtension(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

func (r *Report) mostSevere(label Label, at place) (best *Row) {
	impact := at.start + *label.Impact
	if impact > at.end+afterImpact {
		slog.Warn("an impact is after the last frame of its clip", "clip", label.Clip, "impact", *label.Impact, "line", label.Line)
	}
	for _, row := range r.Rows {
		touches := row.Start <= impact+afterImpact+rounding && row.End >= impact-beforeImpact-rounding
		if touches && (runID{row.Source, row.Run}) == at.runID && (best == nil || !best.Severity.AtLeast(row.Severity)) {
			best = row
		}
	}
	return best
}

func (r *Report) ordinary(crashed map[string]bool) (o Ordinary) {
	sources := map[string]bool{}
	for _, run := range r.order {
		if !crashed[run.source] {
			sources[run.source] = true
			o.Hours += max(run.length-run.unseen, 0) / 3600
		}
	}
	for _, row := range r.Rows {
		if sources[row.Source] {
			o.Incidents++
			if row.Severity.AtLeast(event.High) {
				o.Serious++
			}
		}
	}
	if o.Sources = len(sources); o.Hours > 0 {
		o.PerHour, o.SeriousPerHour = new(float64(o.Incidents)/o.Hours), new(float64(o.Serious)/o.Hours)
	}
	return o
}
