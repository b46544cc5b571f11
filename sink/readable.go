package sink

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"roadstream/event"
	"roadstream/internal/logic/words"
)

// Readable returns the Encoding for people: AppendReadable's lines, and one whenever the action of a
// source's own vehicle changes.
func Readable() Encoding {
	actions := map[string]string{} // by run
	return func(record []byte, e *event.Event) ([]byte, error) {
		run := e.Source + " " + e.Run
		switch {
		case e.EndsRun():
			delete(actions, run)
		case e.Ego != nil && e.Ego.Action != actions[run]:
			actions[run] = e.Ego.Action
			record = appendLine(record, e, "ego", "own vehicle "+words.Seen(e.Ego.Action))
		}
		return AppendReadable(record, e)
	}
}

// ReadableAfter is Readable for what a filter leaves.
func ReadableAfter(f event.Filter) Encoding {
	if len(f.Agents)+len(f.Actions)+len(f.Locations) > 0 { // the frames that pass would misplace the vehicle's own changes
		return AppendReadable
	}
	return Readable()
}

// AppendReadable is an Encoding for people: a line for each event but the frames.
func AppendReadable(record []byte, e *event.Event) ([]byte, error) {
	var news string
	switch e.Type {
	case event.Start:
		news = fmt.Sprintf("#%d %s (%.2f)%s%s", e.Object.Tube, inWords(e.Object.Labels), e.Object.Score, measures(e.Object), corrections(e.Object))
	case event.Update:
		news = fmt.Sprintf("#%d %s%s%s", e.Object.Tube, inWords(e.Object.Labels), measures(e.Object), corrections(e.Object))
	case event.End:
		news = fmt.Sprintf("#%d %s, seen since frame %d", e.Object.Tube, words.Seen(e.Object.Agent), e.FirstFrame)
	case event.Violation:
		aside := measures(e.Object)
		if aside != "" {
			aside += ","
		}
		news = fmt.Sprintf("#%d %s%s breaks the rule: %s", e.Object.Tube, inWords(e.Object.Labels), aside, ruleInWords(e))
	case event.Cleared:
		news = fmt.Sprintf("#%d %s no longer breaks the rule: %s%s", e.Object.Tube, words.Seen(e.Object.Agent), ruleInWords(e), incidentInWords(e.Incident))
	case event.Alert:
		news = "own vehicle breaks the rule: " + ruleInWords(e)
	case event.AlertCleared:
		news = "own vehicle no longer breaks the rule: " + ruleInWords(e) + incidentInWords(e.Incident)
	case event.Camera:
		c := e.Calibration
		news = fmt.Sprintf("field of view %.0f° (%s), traffic keeps %s (%s)", c.FOV, c.FOVBasis, c.Traffic, c.TrafficBasis)
	case event.Blind:
		news = fmt.Sprintf("has not seen the road since frame %d: %s", e.FirstFrame, e.Detail)
	case event.BlindCleared:
		news = fmt.Sprintf("could not see the road from %.2fs to %.2fs", e.Spell.Start, e.Spell.End)
	case event.Status:
		news = statusInWords(e)
	default:
		return record, nil
	}
	return appendLine(record, e, string(e.Type), news), nil
}

func appendLine(record []byte, e *event.Event, kind, news string) []byte {
	line := fmt.Sprintf("%s %7.2fs  frame %-5d %-6s  %s", e.Source, e.Offset, e.Frame, kind, news)
	return append(append(record, strings.Map(printable, line)...), '\n')
}

// printable keeps a source's name from steering the terminal.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return unicode.ReplacementChar
	}
	return r
}

func statusInWords(e *event.Event) string {
	news := string(e.State)
	if e.State == event.Gap {
		news += fmt.Sprintf(" of %d frames from frame %d", e.Lost, e.FirstFrame)
	}
	if e.Detail != "" {
		news += ": " + e.Detail
	}
	if e.BlindSeconds > 0 {
		news += ", blind for " + words.Duration(e.BlindSeconds)
	}
	if e.Setup != nil && e.Setup.Model != "" {
		news += " (" + e.Setup.Model + ")"
	}
	return news
}

func ruleInWords(e *event.Event) string {
	if e.Severity.AtLeast(event.High) {
		return e.Rule + " [" + string(e.Severity) + "]"
	}
	return e.Rule
}

func inWords(labels event.Labels) string {
	return words.Seen(slices.Concat([]string{labels.Agent}, labels.Actions, labels.Locations)...)
}

func measures(object *event.Object) (said string) {
	if object.Distance > 0 {
		said = ", " + words.Metres(object.Distance, object.Approximate) + " away"
	}
	if object.TTC > 0 {
		said += fmt.Sprintf(", reached in %.1f s", object.TTC)
	}
	return said
}

func incidentInWords(incident *event.Incident) string {
	if incident == nil {
		return ""
	}
	said := fmt.Sprintf(" (from %.2fs to %.2fs", incident.Start, incident.End)
	if incident.Distance > 0 {
		said += ", nearest " + words.Metres(incident.Distance, incident.Approximate)
	}
	if incident.TTC > 0 {
		said += fmt.Sprintf(", least time to contact %.1f s", incident.TTC)
	}
	return said + ")"
}

func corrections(object *event.Object) string {
	if len(object.Flipped) == 0 {
		return ""
	}
	return " [corrected: " + words.Seen(object.Flipped...) + "]"
}
