// Package eval_test runs roadstream eval as a researcher would.
package eval_test

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// vector returns the content of a synthetic input, whose figures are in testdata/expected.json.
func vector(t testing.TB, name string) string {
	t.Helper()
	file, err := os.Open(filepath.Join("testdata", name+".gz"))
	rig.Must(t, err)
	defer file.Close()
	reader, err := gzip.NewReader(file)
	rig.Must(t, err)
	content, err := io.ReadAll(reader)
	rig.Must(t, err)
	return string(content)
}

// command scores the vectors. A flag that is given again overrides.
func command(t testing.TB, flags ...string) []string {
	return append([]string{"eval", "--split", "val_1",
		"--annotations", rig.File(t, "road.json", vector(t, "road_trainval_v1.0.json")),
		"--detections", rig.File(t, "detections.txt", vector(t, "detections.txt")),
	}, flags...)
}

// figures are the numbers of a JSON object, by paths such as "frame_ap/0.5/Ped".
type figures map[string]float64

func parseFigures(t testing.TB, text string) figures {
	t.Helper()
	var top any
	rig.Must(t, json.Unmarshal([]byte(text), &top))
	found := figures{}
	var walk func(path []string, value any)
	walk = func(path []string, value any) {
		switch value := value.(type) {
		case float64:
			found[strings.Join(path, "/")] = value
		case map[string]any:
			for key, inner := range value {
				walk(append(path, key), inner)
			}
		}
	}
	walk(nil, top)
	return found
}

func score(t testing.TB, flags ...string) figures {
	t.Helper()
	return parseFigures(t, rig.Run(t, append(command(t, flags...), "--json")...).Stdout.String())
}

func (f figures) match(t testing.TB, want figures, within float64) {
	t.Helper()
	for path, value := range want {
		if got, ok := f[path]; !ok || got < value-within || got > value+within {
			t.Errorf("%s is %v (present: %v), want %v", path, got, ok, value)
		}
	}
}
