package classnames

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNamesAsPeopleSaveThem(t *testing.T) {
	for name, content := range map[string]string{
		"plain.names":  "person\ntraffic light\ncar",
		"windows.txt":  "\ufeffperson \r\ntraffic light\r\ncar\r\n\r\n",
		"numbered.txt": "# classes\n2: car\n0: person\n1: traffic light\n",
		"sheet.csv":    "0;\"person\"\n1;\"traffic light\"\n2;\"car\"\n;\n",
		"header.csv":   "sep=,\nid,name\n0,person\n1.0,traffic light\n2E+00,car\n",
		"pasted.txt":   "```\nperson\ntraffic light\ncar\n```\n",
		"line.txt":     "['person', 'traffic light', 'car']\n",
		"data.yaml":    "nc: 3\nnames:\n  0: person\n  1: traffic light\n  2: car\n",
		"older.yml":    "names: [person, traffic light, car]",
		"config.json":  "{\n\t\"id2label\": {\"0\": \"person\", \"2\": \"car\", \"1\": \"traffic light\"},\n\t\"note\": \"\\ud83d\\ude97\"\n}",
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Read(path)
		numbered := strings.Contains(content, "0") || name == "older.yml"
		if err != nil || !slices.Equal(got.List, []string{"person", "traffic light", "car"}) || got.Numbered != numbered {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestNumbersAreOnAllNamesOrNone(t *testing.T) {
	for _, list := range []string{"0 person,1 bicycle,car", "0 person,1 bicycle,1 car"} {
		if _, err := Read(list); err == nil || !strings.Contains(err.Error(), `car" lacks a number`) {
			t.Errorf("%s: got %v", list, err)
		}
	}
	if got, err := Read("car,3 wheeler"); err != nil || !slices.Equal(got.List, []string{"car", "3 wheeler"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// FuzzClassNames checks that whatever list is read reads the same as JSON.
func FuzzClassNames(f *testing.F) {
	for _, text := range []string{"person\ncar\n", "0: person\n2: car", "{0: 'person', 1: 'car'}", `{"id2label": {"0": "person"}}`, "names:\n - car"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, read := range []func(string) (Names, error){listedNames, Parse} {
			names, err := read(text)
			if err != nil || len(names.List) > 100 || !utf8.ValidString(strings.Join(names.List, " ")) {
				continue
			}
			list, _ := json.Marshal(names.List)
			if again, err := Parse(string(list)); err != nil || !slices.Equal(again.List, names.List) {
				t.Errorf("%s was read as %q: %v", list, again.List, err)
			}
		}
	})
}
