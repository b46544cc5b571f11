package review

import (
	"encoding/base64"
	"encoding/json"
	"errors"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/verdict"
)

// maxTotal is where counting stops, so that the first page does not read every item.
const maxTotal = 1000

// ErrBadCursor is the error for a Next that no [Inbox] gave.
var ErrBadCursor = errors.New("next must be what an earlier page gave")

// Period is from Since up to Until, in Unix microseconds. Either may be 0. What has no time is in no bounded period.
type Period struct{ Since, Until int64 }

func (p Period) holds(time int64) bool {
	return p == Period{} || time != 0 && time >= p.Since && (p.Until == 0 || time < p.Until)
}

// InboxQuery picks items. A field that is empty allows anything.
type InboxQuery struct {
	Vehicle, Rule string
	Severity      event.Severity // the least
	Verdict       verdict.Verdict
	Period
	Next  string
	Limit int
}

func (q InboxQuery) allows(e entry) bool {
	_, broken := e.Rules[q.Rule]
	return (q.Vehicle == "" || q.Vehicle == e.Vehicle) && (q.Rule == "" || broken) &&
		e.verdict.Passes(q.Verdict) && q.holds(e.Time)
}

// Inbox is one page of items: the most severe first, and then the newest.
type Inbox struct {
	Items  []*Item `json:"items"`
	Next   string  `json:"next"`
	Total  int     `json:"total"`
	Capped bool    `json:"capped"`
}

// Inbox reads only the drives of the items that it returns.
func (l *Library) Inbox(q InboxQuery) (*Inbox, error) {
	after, err := parseCursor(q.Next)
	if err != nil {
		return nil, err
	}
	placed, err := l.placement()
	if err != nil {
		return nil, err
	}
	inbox := &Inbox{Items: []*Item{}}
	var page []entry
	err = placed.each(l.catalogue(), func(e entry) bool {
		if !e.Severity.AtLeast(q.Severity) {
			return false
		} else if !q.allows(e) {
			return true
		}
		if inbox.Total++; len(page) <= q.Limit && (after == nil || e.Compare(*after) > 0) {
			page = append(page, e)
		}
		return inbox.Total <= maxTotal || len(page) <= q.Limit
	})
	if err != nil {
		return nil, err
	}
	inbox.Total, inbox.Capped = min(inbox.Total, maxTotal), inbox.Total > maxTotal
	if len(page) > q.Limit {
		page = page[:q.Limit]
		inbox.Next = cursorAfter(page[q.Limit-1].Item)
	}
	finder := l.newItemFinder(placed.log)
	for _, e := range page {
		if e.gone != nil {
			inbox.Items = append(inbox.Items, l.goneItem(placed, e.gone))
		} else if item, err := finder.at(e.Run, e.Start); err == nil {
			inbox.Items = append(inbox.Items, item)
		} else if !errors.Is(err, ErrNoItem) { // or else an import has just taken it out
			l.noteUnread(err)
		}
	}
	return inbox, nil
}

func (l *Library) placement() (*placement, error) {
	log, err := l.verdicts.read()
	if err != nil {
		return nil, err
	}
	return l.place(log)
}

// cursorAfter names a place in the order, which stays right while items are judged or added.
func cursorAfter(item eventdb.Item) string {
	item.Rules, item.Vehicle = nil, ""
	text, _ := json.Marshal(item) // its numbers came from JSON
	return base64.RawURLEncoding.EncodeToString(text)
}

func parseCursor(cursor string) (after *eventdb.Item, err error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || cursor != "" && json.Unmarshal(text, &after) != nil {
		return nil, ErrBadCursor
	}
	return after, nil
}
