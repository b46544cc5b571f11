package review

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/verdict"
	"roadstream/internal/watch/incident"
)

// ErrConflict says that a decision was about an earlier revision of its item.
var ErrConflict = errors.New("the item has been judged elsewhere meanwhile")

// verdicts are where a library's are kept. They outlast it, when its file is read again.
type verdicts struct {
	file    eventdb.VerdictFile
	nowhere error // why there is no file

	writing sync.Mutex

	reading sync.Mutex
	log     *verdict.Log
}

var errNoVerdictFile = errors.New("verdicts are kept with a file of events, and there is none; " +
	"give a file, or an --out FILE that does not rotate and has no {source} in its name")

// verdictsOf takes the path of a file of events, or "".
func verdictsOf(path string) *verdicts {
	if path == "" {
		return &verdicts{nowhere: errNoVerdictFile}
	}
	return &verdicts{file: eventdb.VerdictsOf(path)}
}

func (v *verdicts) read() (*verdict.Log, error) {
	if v.nowhere != nil {
		return verdict.NewLog(nil), nil
	}
	v.reading.Lock()
	defer v.reading.Unlock()
	log, err := v.file.Read(v.log)
	if err == nil {
		v.log = log
	}
	return log, err
}

// CheckWritable says why verdicts cannot be saved.
func (l *Library) CheckWritable() error {
	if l.verdicts.nowhere != nil {
		return l.verdicts.nowhere
	}
	return l.verdicts.file.CheckWritable()
}

// Version changes whenever the events or the verdicts do.
func (l *Library) Version() string {
	var revision int64
	if log, err := l.verdicts.read(); err == nil { // the inbox says why not
		revision = log.Revision()
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return fmt.Sprint(l.opened.UnixNano(), "-", l.added, "-", revision)
}

// Decision is a verdict and a note on the revision of an item that a person saw.
type Decision struct {
	Item     string          `json:"item"`
	Verdict  verdict.Verdict `json:"verdict"`
	Note     string          `json:"note"`
	Revision int64           `json:"revision"`
}

// Judge saves a decision, and returns its item as it is then. So it does with [ErrConflict].
func (l *Library) Judge(decision Decision) (*Item, error) {
	if err := l.CheckWritable(); err != nil {
		return nil, err
	}
	l.verdicts.writing.Lock()
	defer l.verdicts.writing.Unlock()
	for {
		log, err := l.verdicts.read()
		if err != nil {
			return nil, err
		}
		item, err := l.item(log, decision.Item)
		if err != nil {
			return nil, err
		}
		if item.Revision != decision.Revision {
			return item, ErrConflict
		}
		row := item.rowFor(decision, log.Revision()+1)
		rows := append([]*verdict.Row{row}, l.rowsBeside(item, log, row.ID+1)...)
		if err := l.verdicts.file.Add(rows...); err == nil {
			item.State = verdict.StateOf(item.Severity, row)
			return item, nil
		} else if !errors.Is(err, eventdb.ErrStale) { // or else another server was first, perhaps with another item
			return nil, err
		}
	}
}

// rowsBeside gives the other parts of an item that rules have split a verdict of their own, since the one that they
// share is about to be replaced.
func (l *Library) rowsBeside(item *Item, log *verdict.Log, id int64) (rows []*verdict.Row) {
	d, err := l.drive(item.Drive)
	if err != nil || item.Gone || len(item.Rows) == 0 {
		return nil
	}
	shared := func(row int64) bool { return slices.Contains(item.Rows, row) }
	for _, group := range incident.Items(d.collected()) {
		if other := l.itemOf(&d, group, log); other.ID != item.ID && slices.ContainsFunc(other.Rows, shared) {
			rows = append(rows, other.rowFor(Decision{Verdict: other.Verdict, Note: other.Note}, id+int64(len(rows))))
		}
	}
	return rows
}

func (item *Item) rowFor(decision Decision, id int64) *verdict.Row {
	return &verdict.Row{
		ID: id, Judged: time.Now().UnixMicro(), Verdict: decision.Verdict, Note: decision.Note,
		Replaces: item.Rows, Footage: item.footage,
		Subject: verdict.Subject{
			Item: item.ID, Run: item.run, Source: item.Source, Vehicle: item.Vehicle, Severity: item.Severity,
			Rules: item.Rules, Start: item.Start, End: item.End, Time: item.Time, Position: item.Position,
		},
	}
}
