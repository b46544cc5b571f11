package road

import (
	"fmt"
	"strings"
	"testing"

	"roadstream/rules"
)

func TestLabelFilesHoweverSaved(t *testing.T) {
	for _, text := range []string{
		"cat\nsea lion\nmüde\n", "\ufeff# mine\r\ncat \r\n\r\n sea lion\r\nmüde", "cat\rsea lion\rmüde\r", "cat, sea lion, müde\n", "'cat',\n\"sea lion\",\nmüde,",
		`["cat", "sea lion", "m\u00fcde"]`, `{"animal": ["cat", "sea lion"], "av_action_labels": ["AV-Stop"], "state": ["müde"]}`,
		`{"agent_labels": ["cat", "sea lion"], "action_labels": ["müde"], "db": {"v": {}}}`,
	} {
		v, err := LoadVocabulary(save(t, text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if lion, _ := v.Index("sea_lion"); v.Len() != 3 || v.Name(0) != "cat" || lion != 1 || v.Name(2) != "müde" {
			t.Errorf("%q gave %+v", text, v)
		}
	}
}

func TestBadLabelFiles(t *testing.T) {
	var many strings.Builder
	for label := range rules.MaxLabels + 1 {
		fmt.Fprintln(&many, "label", label)
	}
	for text, want := range map[string]string{
		"\n": "no labels", "a b\na_b\n": "given twice", `["a", ""]`: "label 2", `{"a": 1}`: "want a list of names", many.String(): "limit of 1024",
	} {
		if _, err := LoadVocabulary(save(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
