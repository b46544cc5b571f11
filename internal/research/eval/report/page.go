package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"path/filepath"
	"slices"

	"roadstream/internal/logic/words"
	"roadstream/internal/research/eval"
)

//go:embed page.html
var pageSource string

var page = template.Must(template.New("page").Funcs(template.FuncMap{"ap": showAP, "percent": percent, "comma": comma}).Parse(pageSource))

const maxBrokenShown = 12

// The colours are Okabe and Ito's, which the colour-blind can tell apart. The dashes are for print.
var styles = [len(eval.Policies)]line{
	{Color: "#E69F00", Dash: "6 2"}, {Color: "#009E73", Dash: "2 2"}, {Color: "#D55E00", Dash: "7 2 2 2"}, {Color: "#0072B2", Dash: "none"},
}

// HTML returns the report as one page, which has no script and loads nothing.
func (r *Report) HTML() ([]byte, error) {
	var html bytes.Buffer
	err := page.Execute(&html, map[string]any{
		"Report": r, "Summary": r.summary(), "RulesName": filepath.Base(r.Rules.Name()),
		"AbsentNote": r.absentNote(), "WeightsNote": r.weightsNote(), "BackgroundNote": backgroundNote,
		"Overall": r.overall(), "Groups": r.groups(), "Policies": r.policyRows(), "Broken": r.mostBroken(),
		"ViolationCharts": r.violationCharts(), "PolicyCharts": []chart{r.policyChart(0), r.policyChart(1)},
	})
	return html.Bytes(), err
}

// violationCharts are ROAD-R's Figure 2.
func (r *Report) violationCharts() []chart {
	plot := func(figure func(eval.Violations) float64) line {
		l := line{Name: "all predictions", Color: "#0072B2", Dash: "none"}
		for _, v := range r.Violations {
			l.values = append(l.values, figure(v))
		}
		return l
	}
	mean := plot(eval.Violations.MeanPerPrediction)
	labelled := plot(eval.Violations.PercentOfLabelled)
	labelled.Name, labelled.Color, labelled.Dash = "without background", "#D55E00", "6 2"
	return []chart{
		newChart("(a) Predictions that break any, %", 0, 100, plot(eval.Violations.PercentOfPredictions), labelled),
		newChart("(b) Mean number broken", 0, max(slices.Max(mean.values), 1), mean),
		newChart("(c) Requirements ever broken, %", 0, 100, plot(eval.Violations.PercentOfRequirements)),
	}
}

func (r *Report) policyChart(k int) chart {
	raw := r.overall().Frame.At[k]
	lines := []line{{Name: "as it is", Color: "#777", Dash: "none", values: slices.Repeat([]float64{raw}, len(eval.Thresholds))}}
	low, high := raw, raw
	for i, sweep := range r.Policies {
		l := styles[i]
		l.Name = string(sweep.Policy)
		for _, mean := range sweep.MAP {
			l.values, low, high = append(l.values, mean.At[k]), min(low, mean.At[k]), max(high, mean.At[k])
		}
		lines = append(lines, l)
	}
	return newChart(fmt.Sprintf("(%c) Frame-mAP at IoU %v, %%", 'a'+k, eval.FrameIoUs[k]), low, high, lines...)
}

type brokenRule struct {
	Words, Clause string
	Boxes         int
	Percent       float64
}

func (r *Report) mostBroken() (broken []brokenRule) {
	for i, clause := range r.Rules.Clauses() {
		if boxes := r.InUse.ByRule[i]; boxes > 0 {
			broken = append(broken, brokenRule{words.Clause(r.Rules.Vocabulary(), clause), clause.String(), boxes, 100 * float64(boxes) / float64(r.InUse.Boxes)})
		}
	}
	slices.SortStableFunc(broken, func(a, b brokenRule) int { return b.Boxes - a.Boxes })
	return broken[:min(len(broken), maxBrokenShown)]
}
