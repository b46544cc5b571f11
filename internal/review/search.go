package review

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"roadstream/event"
)

// Match is an event that a query picked.
type Match struct {
	ID    int64 // from 1, in the order that events were stored
	Drive string
	Setup *event.Setup
	Event *event.Event
}

// Page is some of a query's matches.
type Page struct {
	Matches []Match
	Total   int
	Next    int64 // 0 on the last page
}

var errChanged = errors.New("the file has changed since it was opened; load the page again")

// Search returns a page of the events that a query picks, in the order that they were stored.
func (l *Library) Search(ctx context.Context, q Query) (page Page, err error) {
	drives, err := l.chosen(q.Drive)
	if err != nil {
		return page, err
	}
	type hit struct {
		*row
		drive *drive
	}
	var hits []hit
	m, direction := q.matcher(), int64(1)
	if q.Newest {
		direction = -1
	}
	for i := range drives {
		d := &drives[i]
		if q.Source != "" && q.Source != d.source {
			continue
		}
		if q.wantsChanges() {
			if err := l.readChanges(ctx, d); err != nil {
				return page, err
			}
		}
		found, err := l.matching(d, m)
		if err != nil {
			return page, err
		}
		page.Total += len(found)
		for _, r := range found {
			if q.After == 0 || direction*(r.id-q.After) > 0 {
				hits = append(hits, hit{r, d})
			}
		}
		slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(direction*a.id, direction*b.id) })
		hits = hits[:min(len(hits), q.Limit+1)]
	}
	if len(hits) > q.Limit {
		hits, page.Next = hits[:q.Limit], hits[q.Limit-1].id
	}
	for _, h := range hits {
		e := h.decoded
		if e == nil {
			if e, err = l.db.Event(h.drive.id, h.seq); e == nil {
				return page, cmp.Or(err, errChanged)
			}
		}
		page.Matches = append(page.Matches, Match{h.id, h.drive.id, h.drive.setup, ForBrowser(e)})
	}
	return page, nil
}

// matching returns a drive's rows that match. A frame in which nothing else happened is found by its own event.
func (l *Library) matching(d *drive, m matcher) (found []*row, err error) {
	matches := m.in(d.source)
	for _, rows := range [][]row{d.changes, d.keyEvents} {
		for i := range rows {
			if matches(&rows[i]) {
				found = append(found, &rows[i])
			}
		}
	}
	if len(found) > 0 || m.frame == 0 {
		return found, nil
	}
	frame, err := l.frameRow(d.id, m.frame)
	if frame == nil || frame.offset < m.From {
		return nil, err
	}
	return []*row{frame}, nil
}

// frameRow is nil if the drive has no such frame.
func (l *Library) frameRow(drive string, frame int) (*row, error) {
	d, err := l.driveWithFrames(drive)
	i, _ := slices.BinarySearchFunc(d.frames, frame, func(m frameEntry, frame int) int { return cmp.Compare(m.frame, frame) })
	if err != nil || i == len(d.frames) {
		return nil, err
	}
	var first uint64
	if i > 0 { // of a database, only a sample of the frames is indexed
		first = d.frames[i-1].seq
	}
	rows, err := l.db.Frames(d.id, first, d.frames[i].seq, 0, math.MaxFloat64)
	for id, e := range l.undamaged(rows) {
		if e.Frame == frame {
			return &row{id: id, offset: e.Offset, decoded: e}, nil
		}
	}
	return nil, err
}
