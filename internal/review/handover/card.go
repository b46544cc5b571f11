package handover

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"
	"time"

	"roadstream/event"
	"roadstream/internal/logic/words"
	"roadstream/internal/watch/incident"
)

// document is what the template needs for the file's two ends.
type document struct {
	Policy  string
	Styles  template.CSS
	Script  template.JS
	Made    moment
	Blurred bool
	Cards   []card
}

// A card is an item in words. What is not known is empty.
type card struct {
	Number                      int
	Rule                        string
	OtherRules                  []string
	Severity                    event.Severity
	Vehicle, Source, Offset     string
	When                        moment
	Agents, Place, Speed        string
	Distance, TTC               string
	Verdict, VerdictWords, Note string
	Gone                        bool

	Still, Video template.HTMLAttr
	Partial      bool   // the item is longer than its clip
	Problem      string // why it lacks a still or a clip

	start, end float64 // offsets
}

type moment struct{ Day, Time, Zone string }

func clock(at time.Time, zone *time.Location) moment {
	at = at.In(zone)
	said := at.Format("UTC-07:00")
	if name, offset := at.Zone(); name == "UTC" && offset == 0 {
		said = name
	} else if !strings.ContainsAny(name, "+-") { // many zones have only their offset for a name
		said = name + " (" + said + ")"
	}
	return moment{at.Format("Mon 2 Jan 2006"), at.Format(time.TimeOnly), said}
}

var verdictWords = map[string]string{"": "Not judged", "real": "Judged real", "false": "Judged a false alarm", "unsure": "Judged unsure"}

func cardOf(number int, item Item, zone *time.Location) card {
	lead := item.Incidents[0]
	c := card{
		Number: number, Rule: lead.Rule, Severity: lead.Severity, Vehicle: item.Vehicle, Source: lead.Source,
		Verdict: item.Verdict, VerdictWords: verdictWords[item.Verdict], Note: item.Note, Gone: item.Gone, start: math.Inf(1),
	}
	var agents []string
	var position *event.Position
	for _, of := range item.Incidents {
		c.start, c.end, position = min(c.start, of.Start), max(c.end, of.End), cmp.Or(position, of.Position)
		if of.Rule != lead.Rule && !slices.Contains(c.OtherRules, of.Rule) {
			c.OtherRules = append(c.OtherRules, of.Rule)
		}
		if agent := agentOf(of); !slices.Contains(agents, agent) {
			agents = append(agents, agent)
		}
	}
	c.Agents, c.Offset = words.List(agents, "and"), words.Offset(c.start)
	if at := lead.TimeAt(c.start); at != 0 {
		c.When = clock(time.UnixMicro(at), zone)
	}
	if position != nil {
		c.Place, c.Speed = fmt.Sprintf("%.5f, %.5f", position.Lat, position.Lon), fmt.Sprintf("%.0f km/h", position.Speed*3.6)
	}
	if nearest := least(item.Incidents, func(of *incident.Incident) float64 { return of.Distance }); nearest != nil {
		c.Distance = "about " + words.Metres(nearest.Distance, false)
		if nearest.Approximate {
			c.Distance += ", which may be wrong by half"
		}
	}
	if soonest := least(item.Incidents, func(of *incident.Incident) float64 { return of.TTC }); soonest != nil {
		c.TTC = "about " + words.Duration(max(soonest.TTC, 0.1))
	}
	return c
}

func agentOf(of *incident.Incident) string {
	if of.Tube == 0 {
		return "own vehicle"
	}
	return fmt.Sprintf("%s #%d", words.Seen(of.Agent), of.Tube)
}

// least passes over incidents whose measure is not known, and returns nil if none is.
func least(incidents []*incident.Incident, measure func(*incident.Incident) float64) (found *incident.Incident) {
	for _, of := range incidents {
		if measure(of) > 0 && (found == nil || measure(of) < measure(found)) {
			found = of
		}
	}
	return found
}
