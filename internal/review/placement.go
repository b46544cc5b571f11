package review

import (
	"maps"
	"slices"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/verdict"
)

// A placement says where every verdict lies among the drives as they are now.
type placement struct {
	log    *verdict.Log
	marks  map[string]verdict.Marks      // by drive
	under  map[*verdict.Row]eventdb.Item // an item that the row lies on
	within map[*verdict.Row]moment       // where its footage begins in a drive
	gone   []entry                       // the rows that stand, and lie on no item; in the inbox's order
}

type moment struct {
	run   string
	start float64
}

// An entry is what filters need of an item.
type entry struct {
	eventdb.Item
	verdict verdict.Verdict
	gone    *verdict.Row
}

// place takes time in line with the verdicts, and not with the drives.
func (l *Library) place(log *verdict.Log) (*placement, error) {
	if last := l.placed.Load(); last != nil && last.log == log && !l.running {
		return last, nil
	}
	p := &placement{log, map[string]verdict.Marks{}, map[*verdict.Row]eventdb.Item{}, map[*verdict.Row]moment{}, nil}
	if len(log.Rows) == 0 {
		return p, nil
	}
	all := l.catalogue()
	files, err := all.Files(log.Keys())
	if err != nil {
		return nil, err
	}
	runs := slices.Sorted(maps.Keys(files))
	for _, run := range runs {
		p.marks[run] = log.Marks(files[run])
		for _, mark := range p.marks[run] {
			if at, found := p.within[mark.Row]; !found || at.run == run && mark.Start < at.start {
				p.within[mark.Row] = moment{run, mark.Start}
			}
		}
	}
	err = all.ItemsOf(runs, func(item eventdb.Item) bool {
		for _, mark := range p.marks[item.Run] {
			if mark.Overlaps(item.Start, item.End) {
				p.under[mark.Row] = item
			}
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	for _, row := range log.Rows {
		if _, found := p.under[row]; !found && log.Stands(row) {
			p.gone = append(p.gone, goneEntry(row))
		}
	}
	slices.SortFunc(p.gone, func(a, b entry) int { return a.Compare(b.Item) })
	l.placed.Store(p)
	return p, nil
}

func goneEntry(row *verdict.Row) entry {
	rules := map[string]event.Severity{}
	for _, rule := range row.Rules {
		rules[rule] = row.Severity
	}
	item := eventdb.Item{
		Run: row.Item, Start: row.Start, End: row.End, Time: row.Time, Severity: row.Severity, Vehicle: row.Vehicle, Rules: rules,
	}
	return entry{item, row.Verdict, row}
}

func (p *placement) entryOf(item eventdb.Item) entry {
	return entry{Item: item, verdict: p.marks[item.Run].State(item.Start, item.End, item.Severity).Verdict}
}

// each visits the items and the verdicts that have none in the inbox's order, until more returns false.
func (p *placement) each(all catalogue, more func(entry) bool) error {
	gone, wanted := p.gone, true
	err := all.Items(func(item eventdb.Item) bool {
		for ; wanted && len(gone) > 0 && gone[0].Compare(item) < 0; gone = gone[1:] {
			wanted = more(gone[0])
		}
		wanted = wanted && more(p.entryOf(item))
		return wanted
	})
	if wanted {
		slices.Values(gone)(more)
	}
	return err
}
