// Package incident pairs the events that raise and clear incidents: one for each time that a tube, or our
// own car, was in a state that a watch rule forbids.
package incident

import (
	"cmp"
	"math"
	"slices"

	"roadstream/event"
)

// Incident is one row of the incidents command.
type Incident struct {
	Source      string          `json:"source"`
	Run         string          `json:"run"`
	Rule        string          `json:"rule"`
	Severity    event.Severity  `json:"severity"`
	Tube        int             `json:"tube,omitempty"` // 0 for our own car
	Agent       string          `json:"agent,omitempty"`
	Start       float64         `json:"start"` // offsets, in seconds
	End         float64         `json:"end"`
	Time        int64           `json:"time,omitempty"`     // Unix microseconds at Start
	Position    *event.Position `json:"position,omitempty"` // when it was raised
	Distance    float64         `json:"distance,omitempty"` // the least; 0 if none was known
	TTC         float64         `json:"ttc,omitempty"`
	Approximate bool            `json:"approximate,omitempty"` // Distance is
	// Open says that no cleared event ends it. End, Distance and TTC are then those of the violation.
	Open bool `json:"open,omitempty"`

	// Raised is the violation or alert, whose frame shows the incident. If that is not among the events, it is the cleared event.
	Raised *event.Event `json:"-"`
}

// TimeAt is the time at an offset, in Unix microseconds, or 0 if the source has no clock.
func (i *Incident) TimeAt(offset float64) int64 {
	if i.Raised.Time == 0 {
		return 0
	}
	return i.Raised.Time + int64(math.Round((offset-i.Raised.Offset)*1e6))
}

// A Collector gathers the incidents of any number of runs. The zero value is ready.
type Collector struct {
	all  []*Incident
	open map[state]*Incident
	seen map[eventID]bool
}

type state struct {
	source, run, rule string
	tube              int
}

type eventID struct {
	source, run string
	seq         uint64
}

// Add takes the next event, and returns the incident that it began or ended. That is nil for an event
// of another type, and for one that it has had before.
func (c *Collector) Add(e *event.Event) *Incident {
	id := eventID{e.Source, e.Run, e.Seq}
	if !e.Type.OfIncident() || c.seen[id] {
		return nil
	}
	if c.open == nil {
		c.open, c.seen = map[state]*Incident{}, map[eventID]bool{}
	}
	c.seen[id] = true
	key := state{e.Source, e.Run, e.Rule, ObjectOf(e).Tube}
	found := c.open[key]
	if found == nil || e.Type.Raises() {
		found = raisedBy(e)
		c.all, c.open[key] = append(c.all, found), found
	}
	if e.Type.Clears() {
		found.clear(e)
		delete(c.open, key)
	}
	return found
}

// ObjectOf returns an event's object. For our own car it is empty, and its Tube is 0.
func ObjectOf(e *event.Event) *event.Object { return cmp.Or(e.Object, &event.Object{}) }

func raisedBy(e *event.Event) *Incident {
	o := ObjectOf(e)
	return &Incident{
		Source: e.Source, Run: e.Run, Rule: e.Rule, Severity: cmp.Or(e.Severity, event.Low), Tube: o.Tube, Agent: o.Agent,
		Start: e.Offset, End: e.Offset, Time: e.Time, Position: e.Position,
		Distance: o.Distance, Approximate: o.Approximate, TTC: o.TTC, Open: true, Raised: e,
	}
}

func (i *Incident) clear(e *event.Event) {
	i.Open, i.End, i.Position = false, e.Offset, cmp.Or(i.Position, e.Position)
	if whole := e.Incident; whole != nil {
		i.Start, i.End, i.Distance, i.TTC = whole.Start, whole.End, whole.Distance, whole.TTC
		i.Approximate = whole.Approximate
	}
	i.Time = i.TimeAt(i.Start)
}

// All returns the incidents so far. Each run's are together, in the order of their starts.
func (c *Collector) All() []*Incident {
	firstOf := map[[2]string]int{}
	for i, found := range slices.Backward(c.all) {
		firstOf[[2]string{found.Source, found.Run}] = i
	}
	return slices.SortedStableFunc(slices.Values(c.all), func(a, b *Incident) int {
		return cmp.Or(firstOf[[2]string{a.Source, a.Run}]-firstOf[[2]string{b.Source, b.Run}], cmp.Compare(a.Start, b.Start))
	})
}
