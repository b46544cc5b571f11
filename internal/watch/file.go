package watch

import (
	_ "embed"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"roadstream/internal/support/textfile"
)

// Safety is the built-in rule file. Each paragraph is one rule.
//
//go:embed safety.txt
var Safety string

// File is a file of watch rules. The zero value has none.
type File struct {
	Text  string
	Rules []Rule
}

// Load reads and checks a file, and logs what is doubtful in it. An empty path has no rules. If asked, it adds the built-in ones.
func Load(path string, safety bool) (f File, err error) {
	if path != "" {
		f.Text, err = textfile.Read(path, 64<<10)
		if err != nil {
			return File{}, err
		}
		f.Rules, err = Parse(f.Text, Quantities)
		if err != nil {
			return File{}, fmt.Errorf("%s: %w", path, err)
		}
	}
	for _, warning := range Warnings(f.Rules) {
		slog.Warn(warning)
	}
	if safety {
		err = f.addSafety()
	}
	if len(f.Rules) > MaxRules {
		return File{}, fmt.Errorf("%s and --safety have %d rules together, and the most is %d", path, len(f.Rules), MaxRules)
	}
	return f, err
}

// addSafety leaves out a built-in rule whose name the file already has, so that a user can change one.
func (f *File) addSafety() error {
	for paragraph := range strings.SplitSeq(Safety, "\n\n") {
		one, err := Parse(paragraph, Quantities)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(f.Rules, func(own Rule) bool { return own.Name == one[0].Name }) {
			slog.Info("your watch rule replaces the built-in one of that name", "rule", one[0].Name)
			continue
		}
		f.Text, f.Rules = f.Text+"\n"+paragraph, append(f.Rules, one...)
	}
	return nil
}

// WarnUnlessFor logs each rule that names only other sources than these.
func (f File) WarnUnlessFor(sources []string) {
	for _, rule := range f.Rules {
		if len(rule.Sources) > 0 && !overlap(rule.Sources, sources) {
			slog.Warn("a watch rule is for none of these sources", "rule", rule.Name, "is_for", rule.Sources)
		}
	}
}
