package audit

import (
	"bufio"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"roadstream/correct"
	"roadstream/internal/support/progress"
)

// Report is the result of a check. It is also meant to be encoded as JSON.
type Report interface {
	// Print writes it for people. The writer keeps any error for its Flush.
	Print(w *bufio.Writer)
	// Err says why the check failed, or is nil if it passed.
	Err() error
}

// Err implements Report. Only a contradiction fails.
func (r *RulesReport) Err() error {
	if r.Contradiction {
		return fmt.Errorf("rules %s: %w", r.Rules, correct.ErrContradiction)
	}
	return nil
}

// Print implements Report.
func (r *RulesReport) Print(w *bufio.Writer) {
	fmt.Fprintf(w, "%s: %s.\n", r.Rules, english.Plural(r.Requirements, "requirement", ""))
	if r.Contradiction {
		fmt.Fprintf(w, "Contradiction: no label set is admissible.\n")
		printRequirements(w, "These cannot all hold:", r.Clash)
		return
	}
	fmt.Fprintf(w, "No contradiction.\n")
	if r.NeverOn.Len() == 0 {
		fmt.Fprintf(w, "Every label can be on.\n")
	} else {
		fmt.Fprintf(w, "Can never be on: %s.\n", r.NeverOn)
	}
	if r.AlwaysOn.Len() > 0 {
		fmt.Fprintf(w, "Always on: %s.\n", r.AlwaysOn)
	}
	if r.Unexamined > 0 {
		fmt.Fprintf(w, "In so long or hard a file, only the last %s were tested for redundancy.\n", english.Plural(r.Requirements-r.Unexamined, "requirement", ""))
	}
	if len(r.Redundant) == 0 {
		fmt.Fprintf(w, "Found no redundant requirement.\n")
	}
	printRequirements(w, english.Plural(len(r.Redundant), "requirement is", "requirements are")+" redundant, being implied by the rest:", r.Redundant)
}

// Err implements Report.
func (r *LabelsReport) Err() error {
	if len(r.Broken) > 0 {
		return errors.New("the labels are not admissible")
	}
	return nil
}

// Print implements Report.
func (r *LabelsReport) Print(w *bufio.Writer) {
	if len(r.Broken) == 0 {
		fmt.Fprintf(w, "%s is admissible.\n", r.Labels)
		return
	}
	printRequirements(w, fmt.Sprintf("%s breaks %s:", r.Labels, english.Plural(len(r.Broken), "requirement", "")), r.Broken)
	fmt.Fprintf(w, "The nearest admissible set is %s, %s away:\n", r.Nearest, english.Plural(r.Add.Len()+r.Remove.Len(), "change", ""))
	if r.Remove.Len() > 0 {
		fmt.Fprintf(w, "  remove %s\n", r.Remove)
	}
	if r.Add.Len() > 0 {
		fmt.Fprintf(w, "  add %s\n", r.Add)
	}
}

// Err implements Report.
func (r *AnnotationsReport) Err() error {
	if len(r.Breaking) > 0 {
		return errors.New("the annotations break the requirements")
	}
	return nil
}

// Print implements Report. The summary comes last, where a terminal still shows it.
func (r *AnnotationsReport) Print(w *bufio.Writer) {
	for _, b := range r.Breaking {
		lines := make([]string, len(b.Lines))
		for i, line := range b.Lines {
			lines[i] = strconv.Itoa(line)
		}
		fmt.Fprintf(w, "%s frame %d tube %s: %s breaks %s %s\n", progress.Printable(b.Video), b.Frame, progress.Printable(b.Tube),
			b.Labels, english.PluralWord(len(lines), "line", ""), strings.Join(lines, ", "))
	}
	if len(r.Breaking) > 0 {
		fmt.Fprintf(w, "\n")
	}
	for _, broken := range r.Broken {
		printRequirements(w, english.Plural(broken.Boxes, "box breaks", "boxes break"), []Requirement{broken.Requirement})
	}
	fmt.Fprintf(w, "Boxes that break a requirement: %s of %s.\n", humanize.Comma(int64(len(r.Breaking))), humanize.Comma(int64(r.Boxes)))
}

func printRequirements(w *bufio.Writer, heading string, requirements []Requirement) {
	if len(requirements) > 0 {
		fmt.Fprintf(w, "%s\n", heading)
	}
	for _, r := range requirements {
		fmt.Fprintf(w, "  line %d: %s\n    %s\n", r.Line, r.Clause, r.Words)
	}
}
