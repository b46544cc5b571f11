package imported

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzClassNames checks that whatever list is read reads the same as JSON.
func FuzzClassNames(f *testing.F) {
	for _, text := range []string{"person\ncar\n", "0: person\n2: car", "{0: 'person', 1: 'car'}", `{"id2label": {"0": "person"}}`, "names:\n - car"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, read := range []func(string) ([]string, error){listedNames, structuredNames} {
			names, err := read(text)
			if err != nil || len(names) > 100 || !utf8.ValidString(strings.Join(names, " ")) {
				continue
			}
			list, _ := json.Marshal(names)
			if again, err := structuredNames(string(list)); err != nil || !slices.Equal(again, names) {
				t.Errorf("%s was read as %q: %v", list, again, err)
			}
		}
	})
}
