package report

import (
	"reflect"
	"testing"

	"roadstream/correct"
	"roadstream/internal/research/eval"
	"roadstream/rules"
)

func TestPoliciesAreRankedWithTheirTies(t *testing.T) {
	r := Report{Result: &eval.Result{Frame: make([]eval.AP, rules.NumLabels), Video: make([]eval.AP, rules.NumLabels)}}
	for i, figures := range [][]float64{{1, 1, 1, 1, 1, 1, 1, 1, 1}, {0, 3, 3.001, 3, 0, 3, 0, 3, 3}, {0, 0, 0, 0, 0, 0, 0, 0, 4}} {
		sweep := eval.PolicySweep{Policy: []correct.Policy{correct.MD, correct.AP, correct.Likelihood}[i]}
		for threshold, figure := range figures {
			sweep.MAP[threshold].At[0] = figure
		}
		r.Policies = append(r.Policies, sweep)
	}
	r.Rules = rules.Default()
	var got [][2]string
	for _, row := range r.policyRows() {
		got = append(got, [2]string{row.Name, row.At[0].Threshold})
	}
	if want := [][2]string{{"as it is", none}, {"likelihood", "0.9"}, {"ap", "0.2–0.4, 0.6, 0.8–0.9"}, {"md", "any"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
