package ingest

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"roadstream/internal/formats/road"
	"roadstream/rules"
)

func TestASampledDumpKeepsItsVideosFramesAndTimes(t *testing.T) {
	sampled := []int{1, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26} // 12 a second, of 30
	var text []byte
	for _, frame := range slices.Delete(slices.Clone(sampled), 3, 5) {
		text = road.AppendLine(text, road.Line{Video: "v", Frame: frame, Box: [4]float32{9, 9, 99, 99}, Scores: make([]float32, rules.NumLabels)})
	}
	path := filepath.Join(t.TempDir(), "dump.txt")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		given, assumed float64
		from           int
		want           []int
	}{{30, 0, 0, sampled}, {30, 0, 2, sampled[8:]}, {0, DefaultFPS, 0, sampled}} {
		dump, err := OpenDump(path, Options{FPS: c.given})
		if err != nil {
			t.Fatal(err)
		}
		defer dump.Close()
		var got []int
		for clip := range dump.Sources[0].Clips(t.Context(), c.from) {
			if c.from == 0 && got == nil && len(clip.Frames) == 0 && clip.AssumedFPS != c.assumed {
				t.Errorf("%+v: the assumed rate is %v", c, clip.AssumedFPS)
			}
			for _, frame := range clip.Frames {
				got = append(got, frame.At.Number)
				if frame.At.Offset != math.Round(float64(frame.At.Number-1)/max(c.given, c.assumed)*1e6)/1e6 {
					t.Errorf("%+v: got %+v", c, frame.At)
				}
			}
		}
		if c.given > 0 && !slices.Equal(got, c.want) || len(got) != len(c.want) {
			t.Errorf("%+v: got the frames %v", c, got)
		}
	}
}
