package review

import (
	"cmp"
	"context"
	"errors"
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
		matches := m.in(d.source)
		for _, rows := range [][]row{d.changes, d.keyEvents} {
			for i := range rows {
				if r := &rows[i]; matches(r) {
					page.Total++
					if q.After == 0 || direction*(r.id-q.After) > 0 {
						hits = append(hits, hit{r, d})
					}
				}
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
			if e, err = l.db.Event(h.drive.key, h.seq); e == nil {
				return page, cmp.Or(err, errChanged)
			}
		}
		page.Matches = append(page.Matches, Match{h.id, h.drive.id, h.drive.setup, ForBrowser(e)})
	}
	return page, nil
}
