package audit

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"roadstream/internal/logic/diagram"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/logic/sat"
	"roadstream/internal/logic/words"
	"roadstream/rules"
)

func parse(t *testing.T, text string) *rules.Rules {
	t.Helper()
	r, err := rules.Parse(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func examine(t *testing.T, r *rules.Rules) *RulesReport {
	t.Helper()
	report, err := Rules(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"Ped":                       "always pedestrian",
		"Ped Car Cyc":               "always pedestrian, car or cyclist",
		"not Bus":                   "never bus",
		"not Red not Green":         "never both red and green",
		"not Ped not Car not Cyc":   "never all of pedestrian, car and cyclist",
		"xing not Xing Jun not Ped": "if crossing and pedestrian, then at a crossing or junction",
	} {
		if got := words.Clause(rules.ROAD(), parse(t, text).Clauses()[0]); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

const few = 6 // labels, so that every set can be tried

// admitted lists the sets of the first few labels that break nothing but the ignored lines.
func admitted(r *rules.Rules, ignored func(line int) bool) (sets []int) {
	for word := range 1 << few {
		var set rules.Set
		_ = set.UnmarshalBinary([]byte{byte(word)})
		if !slices.ContainsFunc(r.Broken(set), func(c rules.Clause) bool { return !ignored(c.Line()) }) {
			sets = append(sets, word)
		}
	}
	return sets
}

func hasLine(requirements []Requirement, line int) bool {
	return slices.ContainsFunc(requirements, func(r Requirement) bool { return r.Line == line })
}

func TestAgreesWithEnumeration(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var contradictions, neverOn, redundant int
	for range 500 {
		var text string
		for range 1 + random.IntN(14) {
			for range 1 + random.IntN(4) {
				text += []string{"", "not "}[random.IntN(2)] + rules.Name(random.IntN(few)) + " "
			}
			text += "\n"
		}
		r := parse(t, text)
		want, report := admitted(r, func(int) bool { return false }), examine(t, r)
		if sets, _, err := Count(t.Context(), r); err != nil || sets.Int64() != int64(len(want))<<(rules.NumLabels-few) {
			t.Fatalf("%s: counted %v, %v", text, sets, err)
		}
		if report.Contradiction != (len(want) == 0) {
			t.Fatalf("%s: contradiction is %v", text, report.Contradiction)
		}
		if report.Contradiction {
			contradictions++
			if len(admitted(r, func(line int) bool { return !hasLine(report.Clash, line) })) > 0 {
				t.Fatalf("%s: %v do not clash", text, report.Clash)
			}
			continue
		}
		neverOn, redundant = neverOn+report.NeverOn.Len(), redundant+len(report.Redundant)

		for label := range few {
			on := len(slices.DeleteFunc(slices.Clone(want), func(word int) bool { return word>>label&1 == 0 }))
			if name := rules.Name(label); report.NeverOn.set.Has(label) != (on == 0) || report.AlwaysOn.set.Has(label) != (on == len(want)) {
				t.Fatalf("%s: wrong about %s: %+v", text, name, report)
			}
		}
		// All the redundant lines can go at once, and then no other can. There is no line 0.
		for also := range r.Len() + 1 {
			same := slices.Equal(want, admitted(r, func(line int) bool { return line == also || hasLine(report.Redundant, line) }))
			if same != (also == 0 || hasLine(report.Redundant, also)) {
				t.Fatalf("%s: wrong about line %d: %v", text, also, report.Redundant)
			}
		}
	}
	if min(contradictions, neverOn, redundant) < 20 {
		t.Errorf("too few findings to tell: %d, %d and %d", contradictions, neverOn, redundant)
	}
}

// Labels that are equal in distant pairs need a node for each choice of the first halves.
func TestCountsRulesThatDoNotCompile(t *testing.T) {
	const pairs = 17
	var text string
	for i := 1; i <= pairs; i++ {
		text += fmt.Sprintf("%d -%d 0\n-%[1]d %[2]d 0\n", i, i+pairs)
	}
	r := parse(t, text)
	if _, err := diagram.Compile(t.Context(), formulaOf(r).clauses); err == nil {
		t.Fatal("the rules compile")
	}
	if sets, _, err := Count(t.Context(), r); err != nil || sets.Int64() != 1<<(rules.NumLabels-pairs) {
		t.Errorf("counted %v, %v", sets, err)
	}
	if _, err := formulaOf(r).count(t.Context(), new(0)); err == nil {
		t.Error("counted with no splits left")
	}
}

func TestSaysWhatALongFileLeavesUnexamined(t *testing.T) {
	report := examine(t, parse(t, strings.Repeat("Ped not PushObj\n", 10_000)))
	if report.Unexamined != 7500 || len(report.Redundant) != 2500 {
		t.Errorf("%d unexamined and %d redundant", report.Unexamined, len(report.Redundant))
	}
}

func TestASpentBudgetProvesNothing(t *testing.T) {
	f := formulaOf(rules.Default())
	if _, _, err := f.fixedLabels(t.Context(), sat.NewBudget(1)); !errors.Is(err, sat.ErrTooHard) {
		t.Errorf("fixed labels: %v", err)
	}
	if redundant, unexamined := f.redundant(t.Context(), sat.NewBudget(1)); redundant != nil || unexamined != 243 {
		t.Errorf("%d redundant and %d unexamined", len(redundant), unexamined)
	}
}

func TestEmptyClauseIsAContradiction(t *testing.T) {
	r := parse(t, "p cnf 41 2\n1 0\n0\n")
	if report := examine(t, r); len(report.Clash) != 1 || report.Clash[0].Line != 3 {
		t.Errorf("%+v", report)
	}
	if sets, _, err := Count(t.Context(), r); err != nil || sets.Sign() != 0 {
		t.Errorf("counted %v, %v", sets, err)
	}
}

func TestTallyTellsApartClausesOnOneLine(t *testing.T) {
	got := tally(parse(t, "-1 0 -2 0\n"), map[rules.Set]int{labelset.Mask(1).Set(): 3})
	if len(got) != 1 || got[0].Clause != "not Ped" || got[0].Boxes != 3 {
		t.Errorf("%+v", got)
	}
}

func FuzzParseLabels(f *testing.F) {
	f.Add("Ped,Red")
	f.Add(" XingLoc, Xing ,,Ped")
	f.Fuzz(func(t *testing.T, text string) {
		set, err := ParseLabels(rules.ROAD(), text)
		if err != nil {
			return
		}
		if again, err := ParseLabels(rules.ROAD(), strings.Join(labelset.MaskOf(&set).Names(), ",")); err != nil || again != set {
			t.Errorf("%v came back as %v, %v", set, again, err)
		}
	})
}
