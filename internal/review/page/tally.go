package page

import (
	"cmp"
	"slices"

	"roadstream/event"
)

const maxTallies = 2000

// A tally counts the incidents of one rule in one drive, and describes the latest. Tallies outlast the feed, so a
// browser that was away can still tell what it has not seen.
type tally struct {
	Drive    string         `json:"drive"`
	Source   string         `json:"source"`
	Rule     string         `json:"rule"`
	Severity event.Severity `json:"severity"`
	Playable bool           `json:"playable"`
	Count    int            `json:"count"`
	First    uint64         `json:"first"` // the seq of the first that is counted
	Last     uint64         `json:"last"`
	Offset   float64        `json:"offset"`
	Time     int64          `json:"time,omitempty"`
	Tube     int            `json:"tube,omitempty"`

	entry uint64 // the id of the latest
}

// raise counts an incident. The tallies stay in the order of their latest.
func (b *board) raise(raised entry, playable bool) {
	e := raised.Event
	t := tally{
		Drive: raised.Drive, Source: e.Source, Rule: e.Rule, Severity: cmp.Or(e.Severity, event.Low), Playable: playable,
		Count: 1, First: e.Seq, Last: e.Seq, Offset: e.Offset, Time: e.Time, entry: raised.ID,
	}
	if e.Object != nil {
		t.Tube = e.Object.Tube
	}
	if i := slices.IndexFunc(b.raised, func(old tally) bool { return old.Drive == t.Drive && old.Rule == t.Rule }); i >= 0 {
		old := b.raised[i]
		if e.Seq <= old.Last { // a repeat
			return
		}
		t.Count, t.First = old.Count+1, old.First
		b.raised = slices.Delete(b.raised, i, i+1)
	}
	b.raised = appendRecent(b.raised, t, maxTallies)
}

func (b *board) raisedAfter(after uint64) []tally {
	first, _ := slices.BinarySearchFunc(b.raised, after+1, func(t tally, id uint64) int { return cmp.Compare(t.entry, id) })
	return append([]tally{}, b.raised[first:]...)
}
