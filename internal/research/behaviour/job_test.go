package behaviour

import (
	"strings"
	"testing"

	"roadstream/internal/watch"
)

func TestLearnedTextHasARuleOnlyIfItHolds(t *testing.T) {
	rules, err := watch.Parse("rule Left\n  when x < 0.5\n", WorldFeatures)
	if err != nil {
		t.Fatal(err)
	}
	for want, d := range map[string]Discovery{
		"much the same states":        {},
		"best guess: x < 0.5":         {Rule: rules[0].When},
		"\nrule Left\n  when x < 0.5": {Rule: rules[0].When, Holds: true},
	} {
		text := (&Learned{Discovery: d, features: WorldFeatures, rule: rules[0]}).Text()
		if !strings.Contains(text, want) || strings.Contains(text, "\nrule ") != d.Holds {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func TestSummaryKeepsSettingsApart(t *testing.T) {
	got := summary([]Trial{{Method: "box", IoU: 0.8}, {Method: "network", IoU: 0.1}, {IoU: 0.6}, {IoU: 0.3}}, 2)
	for _, want := range []string{"over 2 seeds", "box       0% violators: IoU 0.70 (0.60–0.80)", "network   0% violators: IoU 0.20 (0.10–0.30)"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}
