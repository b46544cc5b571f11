package review

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/verdict"
	"roadstream/internal/watch/incident"
)

// ErrNoItem is the error for an id that no item has.
var ErrNoItem = errors.New("there is no such item; its drive may have been imported or checked again")

// Item is one entry of the inbox: the incidents of a drive that overlap, and what was decided about them.
type Item struct {
	ID        string          `json:"id"`
	Drive     string          `json:"drive"`
	Source    string          `json:"source"`
	Vehicle   string          `json:"vehicle"`
	Severity  event.Severity  `json:"severity"`
	Rules     []string        `json:"rules"`
	Start     float64         `json:"start"`
	End       float64         `json:"end"`
	Time      int64           `json:"time,omitempty"`
	Position  *event.Position `json:"position,omitempty"`
	Incidents []Incident      `json:"incidents"` // the lead first
	Picture   string          `json:"picture"`
	Playable  bool            `json:"playable"`
	verdict.State
	Gone bool `json:"gone,omitempty"`

	run     string
	footage []verdict.Stretch
}

// Item returns the item with an id, as it is now.
func (l *Library) Item(id string) (*Item, error) {
	log, err := l.verdicts.read()
	if err != nil {
		return nil, err
	}
	return l.item(log, id)
}

// item takes an id, which is a drive's and an offset at which an incident was raised.
func (l *Library) item(log *verdict.Log, id string) (*Item, error) {
	at := strings.LastIndex(id, "@")
	offset, err := strconv.ParseFloat(id[at+1:], 64)
	if at < 0 || err != nil {
		return nil, ErrNoItem
	}
	item, err := l.newItemFinder(log).at(id[:at], offset)
	if !errors.Is(err, ErrNoItem) {
		return item, err
	}
	for _, row := range slices.Backward(log.Rows) { // one that was judged can be followed to its footage
		if row.Item == id {
			return l.itemUnder(log, row)
		}
	}
	return nil, ErrNoItem
}

func (l *Library) itemUnder(log *verdict.Log, row *verdict.Row) (*Item, error) {
	placed, err := l.place(log)
	if err != nil {
		return nil, err
	}
	if entry, found := placed.under[row]; found {
		return l.newItemFinder(log).at(entry.Run, entry.Start)
	}
	return l.goneItem(placed, row), nil
}

// An itemFinder groups each drive's incidents once.
type itemFinder struct {
	library *Library
	log     *verdict.Log
	groups  map[string][]*incident.Item
}

func (l *Library) newItemFinder(log *verdict.Log) itemFinder {
	return itemFinder{l, log, map[string][]*incident.Item{}}
}

func (f itemFinder) at(driveID string, offset float64) (*Item, error) {
	d, err := f.library.drive(driveID)
	if errors.Is(err, ErrNoDrive) {
		return nil, ErrNoItem
	} else if err != nil {
		return nil, err
	}
	if f.groups[driveID] == nil {
		f.groups[driveID] = incident.Items(d.collected())
	}
	for _, group := range f.groups[driveID] {
		if (verdict.Mark{Start: offset, End: offset}).Overlaps(group.Start, group.End) {
			return f.library.itemOf(&d, group, f.log), nil
		}
	}
	return nil, ErrNoItem
}

func (l *Library) itemOf(d *drive, group *incident.Item, log *verdict.Log) *Item {
	lead := d.shown(group.Lead())
	item := &Item{
		Drive: d.id, Source: d.source, Vehicle: eventdb.VehicleOf(d.source, d.setup), Severity: group.Severity,
		Rules: []string{lead.Rule}, Start: group.Start, End: group.End, Time: group.Time, Position: lead.Position,
		Incidents: []Incident{lead}, Picture: lead.Picture, Playable: !l.isLiveCamera(d),
		State: log.Marks(d.footage()).State(group.Start, group.End, group.Severity),
		run:   d.run, footage: verdict.StretchesOf(d.footage(), group.Start, group.End),
	}
	raised := group.End // the first to be raised stays so while a run adds to the item
	for _, i := range group.Incidents {
		raised = min(raised, i.Raised.Offset)
		if i != lead.Incident {
			item.Incidents = append(item.Incidents, d.shown(i))
		}
		if !slices.Contains(item.Rules, i.Rule) {
			item.Rules = append(item.Rules, i.Rule)
		}
	}
	item.ID = d.id + "@" + strconv.FormatFloat(max(raised, group.Start), 'f', 3, 64)
	return item
}

// goneItem shows a verdict that lies on no incident. If its footage is still in a drive, that can be played.
func (l *Library) goneItem(placed *placement, row *verdict.Row) *Item {
	item := &Item{
		ID: row.Item, Source: row.Source, Vehicle: row.Vehicle, Severity: row.Severity, Rules: row.Rules,
		Start: row.Start, End: row.End, Time: row.Time, Position: row.Position, Incidents: []Incident{},
		State: verdict.StateOf(row.Severity, row), Gone: true, run: row.Run, footage: row.Footage,
	}
	item.Rows = append(item.Rows, row.Replaces...)
	if at, found := placed.within[row]; found {
		if d, err := l.drive(at.run); err == nil {
			item.Drive, item.Start, item.End = d.id, at.start, at.start+row.End-row.Start
			item.Picture, item.Playable = d.pictureAt(at.start), !l.isLiveCamera(&d)
		}
	}
	return item
}
