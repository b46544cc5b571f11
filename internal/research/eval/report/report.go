// Package report presents an evaluation: in a terminal, as JSON, and as a page.
package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"roadstream/internal/research/eval"
	"roadstream/rules"
)

// Report is an evaluation, and where its inputs came from.
type Report struct {
	*eval.Result
	Split       string
	Detections  string // the dump's name
	Tubes       string // how they were made, in words
	WeightsFile string // the name of the file behind the policies ap and apxo; empty if they took the split's own APs
}

// row is the figures of a class, or the means of a group.
type row struct {
	Name, Words  string
	Frame, Video eval.AP
}

// group is the classes of one kind. Its own row holds their means.
type group struct {
	row
	Rows []row
}

// groups returns agents, actions, locations, and any duplexes and triplets.
func (r *Report) groups() (groups []group) {
	for start, end := 0, 0; start < len(r.Classes); start = end {
		var g group
		for ; end < len(r.Classes) && r.Classes[end].Group == r.Classes[start].Group; end++ {
			class := row{Name: r.Classes[end].Name, Frame: r.Frame[end], Video: r.Video[end]}
			if labels := r.Rules.Vocabulary(); labels == rules.ROAD() && end < labels.Len() {
				class.Words = rules.Words(end)
			}
			g.Rows = append(g.Rows, class)
		}
		g.row = row{Name: r.Classes[start].Group, Frame: eval.Mean(r.Frame[start:end]), Video: eval.Mean(r.Video[start:end])}
		groups = append(groups, g)
	}
	return groups
}

// labels is how many of the classes are single labels.
func (r *Report) labels() int { return r.Rules.Vocabulary().Len() }

// overall is the means of the labels.
func (r *Report) overall() row {
	return row{Name: "all labels", Frame: eval.Mean(r.Frame[:r.labels()]), Video: eval.Mean(r.Video[:r.labels()])}
}

func (r *Report) summary() string {
	c := r.Coverage
	return fmt.Sprintf("%s, %s, %s, %s",
		english.Plural(c.Videos, "video", "videos"), english.Plural(c.Annotated, "annotated frame", ""),
		english.Plural(c.TrueBoxes, "true box", "true boxes"), english.Plural(c.Boxes, "detection", ""))
}

// absentNote explains a low mean, where the split lacks some labels.
func (r *Report) absentNote() string {
	absent := len(slices.DeleteFunc(slices.Clone(r.Frame[:r.labels()]), func(ap eval.AP) bool { return ap.Truths > 0 }))
	if absent == 0 {
		return ""
	}
	return fmt.Sprintf("The split has no true box for %d of the %d labels. Each counts as 0 in the means.", absent, r.labels())
}

func (r *Report) weightsNote() string {
	if r.WeightsFile == "" {
		return "The policies ap and apxo are weighted by this split's own APs."
	}
	return "The policies ap and apxo are weighted by " + r.WeightsFile + "."
}

// policyRow is a line of ROAD-R's Table 4.
type policyRow struct {
	Name string
	At   [2]outcome // at each of eval.FrameIoUs
}

type outcome struct {
	Threshold, MAP, Change string
	Best                   bool // in its column
}

// policyRows has the uncorrected figures, and then the policies from the best to the worst.
func (r *Report) policyRows() []policyRow {
	sweeps := slices.Clone(r.Policies)
	best := func(sweep eval.PolicySweep, k int) float64 {
		_, percent := sweep.Best(k)
		return round(percent, 2)
	}
	slices.SortStableFunc(sweeps, func(a, b eval.PolicySweep) int {
		return cmp.Or(cmp.Compare(best(b, 0), best(a, 0)), cmp.Compare(best(b, 1), best(a, 1)))
	})
	rows := make([]policyRow, 1+len(r.Policies))
	rows[0].Name = "as it is"
	for k, raw := range r.overall().Frame.At {
		// Changes are between the figures as shown, so that the columns add up.
		shown := []float64{round(raw, 2)}
		rows[0].At[k] = outcome{Threshold: none, MAP: percent(shown[0]), Change: none}
		for i, sweep := range sweeps {
			best := best(sweep, k)
			shown = append(shown, best)
			rows[i+1].Name = string(sweep.Policy)
			rows[i+1].At[k] = outcome{Threshold: showThresholds(sweep.Tied(k)), MAP: percent(best), Change: fmt.Sprintf("%+.2f", best-shown[0])}
		}
		for i := range rows {
			rows[i].At[k].Best = shown[i] == slices.Max(shown) && shown[i] > slices.Min(shown)
		}
	}
	return rows
}

// showThresholds writes those that tie as in "0.1–0.3, 0.7".
func showThresholds(tied []float64) string {
	if len(tied) == len(eval.Thresholds) {
		return "any"
	}
	var ranges []string
	for first := 0; first < len(tied); first++ {
		place, last := slices.Index(eval.Thresholds[:], tied[first])-first, first
		for last+1 < len(tied) && tied[last+1] == eval.Thresholds[place+last+1] {
			last++
		}
		ranges = append(ranges, number(tied[first]))
		if last > first {
			ranges[len(ranges)-1] += "–" + number(tied[last])
		}
		first = last
	}
	return strings.Join(ranges, ", ")
}

const backgroundNote = "A background box has no score over θ. It breaks any requirement that asks for a label, and correction leaves it alone."

// none stands for a figure that does not apply.
const none = "–"

func percent(v float64) string { return fmt.Sprintf("%.2f", v) }
func number(v float64) string  { return fmt.Sprint(v) }
func comma(n int) string       { return humanize.Comma(int64(n)) }

func showAP(ap eval.AP, k int) string {
	if ap.Truths == 0 {
		return none
	}
	return percent(ap.At[k])
}

func round(v float64, decimals int) float64 {
	return math.Round(v*math.Pow10(decimals)) / math.Pow10(decimals)
}
