package correct

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"roadstream/rules"
)

func weightsFile(tb testing.TB) string {
	tb.Helper()
	data, err := os.ReadFile("testdata/ap-i3d-val3.json")
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func TestWeightsHoweverSaved(t *testing.T) {
	text := weightsFile(t)
	want, err := LoadWeights("testdata/ap-i3d-val3.json")
	if err != nil || want[6] != 0.402 || want[40] != 0 {
		t.Fatalf("%v, %v", want, err)
	}
	for _, saved := range []string{
		"\ufeff" + text, strings.TrimSpace(text), "\n" + strings.ReplaceAll(text, "\n", " \r\n\r\n"),
		strings.NewReplacer("IncatLft", "IncatLeft", `"xing"`, `"XingLoc"`, "parking", "Parking").Replace(text),
	} {
		path := filepath.Join(t.TempDir(), "weights.json")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := LoadWeights(path); err != nil || !slices.Equal(got, want) {
			t.Errorf("%.30q: %v, %v", saved, got, err)
		}
	}
}

func TestBadWeights(t *testing.T) {
	text := weightsFile(t)
	for _, test := range []struct{ old, new, want string }{
		{text, "", "expected a JSON object"},
		{text, "[1]", "expected a JSON object"},
		{`"Car"`, `"Tram"`, `line 3: unknown label "Tram"`},
		{`"Car"`, `"Ped"`, "Ped is given twice"},
		{`"Car": 69.84,`, "", "no value for Car"},
		{"69.84", "NaN", "line 3: the value of Car is not a number"},
		{"69.84", "null", "the value of Car is not a number"},
		{"69.84", `"69.84"`, "the value of Car is not a number"},
		{"69.84", "-1", "Car is -1, not a percentage"},
		{"69.84", "101", "line 3: Car is 101, not a percentage"},
		{"69.84", "69,84", "after Car"},
		{text, regexp.MustCompile(`[0-9.]+(,|\n)`).ReplaceAllString(text, "0$1"), "every value is 0"},
		{"}", ",}", "or no comma and the closing brace"},
		{"}", "", "after parking"},
		{"}", "}{}", "text follows"},
	} {
		_, err := parseWeights(strings.Replace(text, test.old, test.new, 1), rules.ROAD())
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}

func FuzzWeights(f *testing.F) {
	f.Add(weightsFile(f))
	f.Fuzz(func(t *testing.T, text string) {
		weights, err := parseWeights(text, rules.ROAD())
		if err != nil {
			return
		}
		if err := (Options{Rules: rules.Default(), Weights: weights}).checkWeights(); err != nil || slices.Max(weights) == 0 {
			t.Fatalf("accepted %v: %v", weights, err)
		}
		percentages := map[string]float64{}
		for label, weight := range weights {
			percentages[rules.Name(label)] = 100 * weight
		}
		printed, _ := json.Marshal(percentages)
		again, err := parseWeights(string(printed), rules.ROAD())
		if err != nil || !slices.EqualFunc(weights, again, func(a, b float64) bool { return math.Abs(a-b) < 1e-15 }) {
			t.Errorf("%v came back as %v, %v", weights, again, err)
		}
	})
}
