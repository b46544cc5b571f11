package review

import (
	"slices"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/verdict"
	"roadstream/internal/watch/incident"
)

// A catalogue answers for all drives at once. [eventdb.Reader] describes its methods.
type catalogue interface {
	Items(more func(eventdb.Item) bool) error
	ItemsOf(runs []string, more func(eventdb.Item) bool) error
	Files(keys []string) (map[string][]event.File, error)
	Coverage() ([]eventdb.CoveredRun, error)
}

// catalogue is the database's own, if it keeps one. Otherwise it is made of every drive.
func (l *Library) catalogue() catalogue {
	if l.keepsItems {
		return l.db
	}
	return memoryCatalogue(l.summaries(l.all()))
}

type memoryCatalogue []*Drive

// catalogued is a drive's part of a memoryCatalogue.
type catalogued struct {
	coverage eventdb.Coverage
	items    []eventdb.Item
	footage  []event.File
}

func (d *drive) catalogued() (c catalogued) {
	c.coverage.Add(&event.Event{Source: d.source, Setup: d.setup})
	for _, keyEvent := range d.keyEvents {
		c.coverage.Add(keyEvent.decoded)
	}
	for _, item := range incident.Items(d.collected()) {
		c.items = append(c.items, eventdb.ItemOf(d.id, c.coverage.Vehicle, item))
	}
	c.footage = d.footage()
	return c
}

func (d *drive) footage() []event.File { return verdict.FilesOf(d.source, d.run, d.setup) }

func (m memoryCatalogue) Items(more func(eventdb.Item) bool) error {
	var items []eventdb.Item
	for _, d := range m {
		items = append(items, d.items...)
	}
	slices.SortFunc(items, eventdb.Item.Compare)
	slices.Values(items)(more)
	return nil
}

func (m memoryCatalogue) ItemsOf(runs []string, more func(eventdb.Item) bool) error {
	wanted := setOf(runs)
	return slices.DeleteFunc(slices.Clone(m), func(d *Drive) bool { return !wanted[d.ID] }).Items(more)
}

func (m memoryCatalogue) Files(keys []string) (map[string][]event.File, error) {
	wanted, files := setOf(keys), map[string][]event.File{}
	for _, d := range m {
		for _, file := range d.footage {
			if content, name := verdict.KeysOf(file); wanted[content] || wanted[name] {
				files[d.ID] = append(files[d.ID], file)
			}
		}
	}
	return files, nil
}

func (m memoryCatalogue) Coverage() (runs []eventdb.CoveredRun, err error) {
	for _, d := range m {
		runs = append(runs, eventdb.CoveredRun{
			Run: d.ID, Coverage: d.coverage, Began: orZero(d.Time), Seconds: d.Length,
			Metres: orZero(d.Distance), Located: d.Distance != nil, BlindSeconds: orZero(d.Blind),
		})
	}
	return runs, nil
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func orZero[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}
