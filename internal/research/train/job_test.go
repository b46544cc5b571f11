package train

import (
	"strings"
	"testing"
)

func TestTextHasATableForEachUse(t *testing.T) {
	figures := &Figures{Examples: 9, MAP: 50, Labels: []LabelFigures{{Label: "MovAway", True: 3, AP: 50}}}
	text := (&Result{Validation: figures, ExactTest: figures}).Text()
	if strings.Count(text, "\nMovAway  3     50.0  ") != 2 || !strings.Contains(text, "Test without jitter, 9 examples: mAP 50.0") || strings.Contains(text, "Test,") {
		t.Errorf("got:\n%s", text)
	}
}
