package main

import (
	"github.com/alecthomas/kong"

	"roadstream/event"
	"roadstream/internal/store/filter"
	"roadstream/internal/support/usage"
)

// AfterApply gives each --only to the --out before it. With one target, their order does not matter.
func (f *sinkFlags) AfterApply(parsed *kong.Context) error {
	conditions := [][]string{f.Only}
	if len(f.Out) > 1 {
		conditions = make([][]string, len(f.Out))
		target, given := -1, 0
		for _, step := range parsed.Path {
			switch {
			case step.Flag == nil:
			case step.Flag.Name == "out":
				target++
			case step.Flag.Name == "only" && target >= 0:
				conditions[target] = append(conditions[target], f.Only[given])
				given++
			}
		}
		if given < len(f.Only) {
			return usage.Errorf("with several targets, put each --only after the --out that it is for")
		}
	}
	f.filters = make([]event.Filter, len(conditions))
	for i := range conditions {
		var err error
		f.filters[i], err = filter.Only(conditions[i])
		if err != nil {
			return err
		}
	}
	return nil
}
