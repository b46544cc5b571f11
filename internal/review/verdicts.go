package review

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/verdict"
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
		if err := l.verdicts.file.Add(row); err == nil {
			item.State = verdict.StateOf(row)
			return item, nil
		} else if !errors.Is(err, eventdb.ErrStale) { // or else another server was first, perhaps with another item
			return nil, err
		}
	}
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
