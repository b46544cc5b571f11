package rules_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadstream/internal/logic/diagram"
	"roadstream/rules"
)

func load(t *testing.T, path string) *rules.Rules {
	t.Helper()
	r, err := rules.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// sortedDIMACS returns the clauses in a form that ignores every order.
func sortedDIMACS(r *rules.Rules) [][]int {
	clauses := make([][]int, r.Len())
	for i, clause := range r.Clauses() {
		for _, literal := range clause.Literals() {
			variable := literal.Label + 1
			if literal.Negated {
				variable = -variable
			}
			clauses[i] = append(clauses[i], variable)
		}
		slices.Sort(clauses[i])
	}
	slices.SortFunc(clauses, slices.Compare)
	return clauses
}

func count(t *testing.T, clauses [][]int) int64 {
	t.Helper()
	d, err := diagram.Compile(t.Context(), clauses)
	if err != nil {
		t.Fatal(err)
	}
	return d.Count(rules.NumLabels).Int64()
}

const defaultSets = 4_985_648

func TestDefault(t *testing.T) {
	clauses := sortedDIMACS(rules.Default())
	if len(clauses) != 243 || !slices.EqualFunc(clauses, sortedDIMACS(load(t, "testdata/road-r.cnf")), slices.Equal) {
		t.Error("the default differs from road-r.cnf")
	}
	if got := count(t, clauses); got != defaultSets {
		t.Errorf("%d admissible sets, want %d", got, defaultSets)
	}
	var none, all rules.Set
	for label := range rules.NumLabels {
		all = all.With(label)
	}
	if off, on := len(rules.Default().Broken(none)), len(rules.Default().Broken(all)); off != 2 || on != 214 {
		t.Errorf("all off breaks %d and all on %d; want 2 and 214", off, on)
	}
}

func TestPublishedFiles(t *testing.T) {
	data := os.Getenv("ROADSTREAM_DATA")
	if data == "" {
		t.Skip("ROADSTREAM_DATA is not set")
	}
	for name, want := range map[string]int64{
		"requirements_dimacs.txt":   4_985_868,
		"requirements_readable.txt": 4_985_868,
		"constraints.txt":           4_985_734,
		"constraints_cnf.txt":       4_985_734,
		"WDIMACS_requirements.txt":  4_985_734,
	} {
		clauses := sortedDIMACS(load(t, filepath.Join(data, "../vectors/requirements/published", name)))
		if got := count(t, clauses); len(clauses) != 243 || got != want {
			t.Errorf("%s: %d clauses admit %d sets; want 243 and %d", name, len(clauses), got, want)
		}
		if count(t, append(clauses, sortedDIMACS(rules.Default())...)) != defaultSets {
			t.Errorf("the default does not imply %s", name)
		}
	}
}

func TestLoadNamesTheFile(t *testing.T) {
	for _, path := range []string{"testdata/missing.txt", "testdata", "testdata/labels.json"} {
		if _, err := rules.Load(path); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("Load(%s): %v", path, err)
		}
	}
}

func TestDigest(t *testing.T) {
	// printf 'Ped not PushObj\n' | sha256sum
	const want = "ebc99291a24fcc7b02a2c03a4f2b759329b28d07396784f17e228a5149367043"
	if got := parse(t, "1 -29 0").Digest(); got != want {
		t.Errorf("digest %s, want %s", got, want)
	}
}
