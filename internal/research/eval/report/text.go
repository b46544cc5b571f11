package report

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Text returns the report for a terminal. Duplexes and triplets have only their means.
func (r *Report) Text() string {
	sections := []string{fmt.Sprintf("%s: %s\nTubes: %s\n", r.Split, r.summary(), r.Tubes)}

	labels := [][]string{{"AP, %", "True boxes", "Frame@0.5", "Frame@0.75", "True tubes", "Video@0.2", "Video@0.5"}}
	means := [][]string{{"mAP, %", "Classes", "Frame@0.5", "Frame@0.75", "Video@0.2", "Video@0.5"}}
	mean := func(m row, classes int) {
		means = append(means, []string{m.Name, comma(classes), showAP(m.Frame, 0), showAP(m.Frame, 1), showAP(m.Video, 0), showAP(m.Video, 1)})
	}
	mean(r.overall(), r.labels())
	listed := 0
	for _, g := range r.groups() {
		mean(g.row, len(g.Rows))
		for _, c := range g.Rows {
			if listed++; listed <= r.labels() && c.Frame.Truths+c.Video.Truths > 0 {
				labels = append(labels, []string{c.Name,
					comma(c.Frame.Truths), showAP(c.Frame, 0), showAP(c.Frame, 1), comma(c.Video.Truths), showAP(c.Video, 0), showAP(c.Video, 1)})
			}
		}
	}
	sections = append(sections, columns(labels, r.absentNote()), columns(means, ""))

	violations := [][]string{{"θ", "Break a requirement, %", "Mean broken", "Requirements ever broken, %", "Background, %", "Of the rest, break one, %"}}
	for _, v := range r.Violations {
		violations = append(violations, []string{
			number(v.Threshold), percent(v.PercentOfPredictions()), percent(v.MeanPerPrediction()), percent(v.PercentOfRequirements()),
			percent(v.PercentOfBackground()), percent(v.PercentOfLabelled())})
	}
	sections = append(sections, columns(violations, "Every prediction counts, background included.\n"+backgroundNote))

	if len(r.Policies) > 0 {
		policies := [][]string{{"Policy", "Best θ", "Frame-mAP@0.5", "Change", "Best θ", "Frame-mAP@0.75", "Change"}}
		for _, p := range r.policyRows() {
			policies = append(policies, []string{p.Name, p.At[0].Threshold, p.At[0].MAP, p.At[0].Change, p.At[1].Threshold, p.At[1].MAP, p.At[1].Change})
		}
		sections = append(sections, columns(policies, r.weightsNote()))
	}
	return strings.Join(sections, "\n")
}

// columns aligns the first column left and the others right, a mix that text/tabwriter lacks.
func columns(rows [][]string, note string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&text, "%-*s", widths[0], row[0])
		for i, cell := range row[1:] {
			fmt.Fprintf(&text, "  %*s", widths[i+1], cell)
		}
		text.WriteByte('\n')
	}
	if note != "" {
		text.WriteString(note + "\n")
	}
	return text.String()
}
