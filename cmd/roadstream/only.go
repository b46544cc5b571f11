package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"roadstream/event"
	"roadstream/internal/media/address"
	"roadstream/internal/store/filter"
	"roadstream/internal/support/usage"
	"roadstream/sink"
)

// AfterApply gives each --only to the --out before it. With one target, their order does not matter.
func (f *sinkFlags) AfterApply(parsed *kong.Context) error {
	isOut := func(step *kong.Path) bool { return step.Flag != nil && step.Flag.Name == "out" }
	if len(f.Out) == 1 && !slices.ContainsFunc(parsed.Path, isOut) { // so it is from the environment
		targets, err := splitTargets(f.Out[0])
		if err != nil {
			return err
		}
		f.Out, redactor = targets, redactor.With(targets...)
	}
	conditions := [][]string{f.Only}
	if len(f.configuredOnly) > 0 && len(f.Only) == 0 {
		conditions = f.configuredOnly
	} else if len(f.Out) > 1 {
		conditions = make([][]string, len(f.Out))
		target, given := -1, 0
		for _, step := range parsed.Path {
			switch {
			case step.Flag == nil || step.Resolved:
			case isOut(step):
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

// splitTargets parts a list at each comma that ends a file's name, or comes before a URL. Others belong to a target.
func splitTargets(list string) ([]string, error) {
	parts := strings.Split(list, ",")
	targets := []string{parts[0]}
	for _, part := range parts[1:] {
		last, next := &targets[len(targets)-1], strings.TrimSpace(part)
		switch inURL := address.IsURL(*last); {
		case address.IsURL(next), !inURL && (*last == "-" || filepath.Ext(*last) != ""):
			targets = append(targets, next)
		case inURL && (next == "-" || sink.IsEventsFile(next) || filepath.Ext(next) == ".txt"):
			return nil, usage.Errorf("ROADSTREAM_OUT: put files before URLs, or write a URL's own comma as %%2C")
		default:
			*last += "," + part
		}
	}
	return targets, nil
}
