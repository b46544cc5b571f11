package sink

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"

	"roadstream/event"
	"roadstream/internal/media/address"
	"roadstream/internal/support/usage"
)

// Target is an open output. Exactly one of Events and Clips is set.
type Target struct {
	Name   string // under which the broker keeps its cursor; without one, it starts from the beginning each time
	Events EventWriter
	Clips  ClipWriter
	Only   event.Filter // which WriteEvent applies

	given   string // to OpenAll
	options Options
}

// String names the target in a message, without a URL's secrets.
func (t Target) String() string {
	switch {
	case t.IsFile():
		return t.given
	case address.IsURL(t.given):
		return address.Redact(t.given)
	}
	return "standard output"
}

// IsFile reports whether the target is a file, or a file for each source.
func (t Target) IsFile() bool { return t.given != "" && IsFile(t.given) }

// IsStdout reports whether the target is standard output.
func (t Target) IsStdout() bool { return t.given == "" || t.given == "-" }

// Reopen closes a file target, whatever state it is in, and opens it as a new process would.
func (t *Target) Reopen() error {
	if !t.IsFile() {
		return nil
	}
	_ = t.Output().Close() // what it could not write is past its cursor
	opened, err := openTarget(t.given, t.options)
	if err == nil {
		t.Events, t.Clips = opened.Events, opened.Clips
	}
	return err
}

// Output returns whichever writer is set.
func (t Target) Output() Output {
	if t.Clips != nil {
		return t.Clips
	}
	return t.Events
}

// credentials are no part of a target's name, so that they can change without a replay.
var credentials = regexp.MustCompile(`(://)[^/?#]*@`)

// OpenAll opens the targets of --out, or without any prints readable lines. Each name starts with prefix,
// and each filter goes with the target in its place.
func OpenAll(targets []string, prefix string, options Options, filters ...event.Filter) ([]Target, error) {
	only := make([]event.Filter, max(len(targets), 1))
	copy(only, filters)
	if len(targets) == 0 {
		lines := Target{Name: nameOf("-", prefix), Events: Print(options.Stdout, ReadableAfter(only[0])), options: options}
		err := lines.restrict(only[0])
		return []Target{lines}, err
	}
	var all []Target
	for i, target := range targets {
		opened, err := openTarget(target, options)
		if errors.As(err, new(*FormError)) || errors.Is(err, ErrDumpRotation) {
			return nil, usage.Errorf("%w", err)
		}
		if err != nil {
			return nil, err
		}
		opened.Name, opened.given, opened.options = nameOf(target, prefix), target, options
		if err := opened.restrict(only[i]); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(all, func(t Target) bool { return t.Name == opened.Name }) {
			return nil, usage.Errorf("--out %s is given twice", target)
		}
		all = append(all, opened)
	}
	return all, nil
}

// Claim makes the targets' files this process's own before any of them changes. A file for a source
// that is not named here is claimed at its first event.
func Claim(targets []Target, sources []string) error {
	for _, target := range targets {
		if err := target.checkSources(sources); err != nil {
			return err
		}
		if files, hasFiles := target.Output().(interface{ claim([]string) error }); hasFiles {
			if err := files.claim(sources); err != nil {
				return err
			}
		}
	}
	return nil
}

// nameOf must not change, since stored cursors are found by it.
func nameOf(target, prefix string) string {
	switch {
	case IsFile(target):
		path, _ := filepath.Abs(target) // opening it has done the same
		return prefix + " " + path
	case target == "-" && prefix == "": // standard output resumes only under a name
		return ""
	}
	return prefix + " " + credentials.ReplaceAllString(target, "$1")
}

// CloseAll closes every target, and returns the first error.
func CloseAll(targets []Target) (err error) {
	for _, target := range targets {
		err = cmp.Or(err, target.Output().Close())
	}
	return err
}
