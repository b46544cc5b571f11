package road

import (
	"slices"
	"strings"
	"testing"

	"roadstream/rules"
)

func FuzzReader(f *testing.F) {
	f.Add("\ufeffa,b,c,d,e,f,g\r\n" + text(line("v", 1, 0.5), line("a,\"\n", 2, 1)))
	for _, separator := range []string{";", "\t", " "} {
		f.Add(strings.ReplaceAll(text(line("v", 0, 0.5), line("v", 1, 1)), ",", separator))
	}
	f.Fuzz(func(t *testing.T, content string) {
		lines, err := readAll(content)
		if err != nil || len(content) > maxLineBytes/4 {
			return
		}
		if again, err := readAll(text(lines...)); err != nil || !same(again, lines) {
			t.Errorf("what was read does not survive writing: %v", err)
		}
	})
}

// FuzzAppendAsRead checks that a line keeps its meaning when its fields are copied.
func FuzzAppendAsRead(f *testing.F) {
	f.Add(strings.ReplaceAll(text(line("a\"\n", 2, 1)), ",", " , "))
	for _, separator := range []string{";", "\t", " "} {
		f.Add(strings.ReplaceAll(text(line("v", 0, 0.5), line("v", 1, 1)), ",", separator))
	}
	f.Fuzz(func(t *testing.T, content string) {
		r := NewReader(strings.NewReader(content), "d.txt")
		l, err := r.Read()
		if err != nil || len(content) > maxLineBytes/4 {
			return
		}
		l.Scores[3] = 0.501
		copied := r.AppendAsRead(nil, l.Scores, []bool{3: true, rules.NumLabels - 1: false})
		if again, err := readAll(string(copied)); err != nil || !same(again, []Line{l}) {
			t.Errorf("%q came back as %q: %v", content, copied, err)
		}
	})
}

func FuzzAnnotations(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, content string) {
		a, err := readAnnotations(strings.NewReader(content), nil)
		if err != nil {
			wantOwnWords(t, content, err)
			return
		}
		for _, v := range a.Videos {
			if !slices.IsSortedFunc(v.Frames, func(a, b Frame) int { return a.Number - b.Number }) {
				t.Errorf("the frames are out of order: %v", v.Frames)
			}
			for _, tube := range v.Tubes {
				if tube.Label < 0 || tube.Label >= a.Vocabulary.Len()+len(a.Duplexes)+len(a.Triplets) || len(tube.Frames) != len(tube.Boxes) {
					t.Errorf("accepted %+v", tube)
				}
			}
		}
	})
}

func FuzzTubes(f *testing.F) {
	f.Add(sampleTubes)
	f.Fuzz(func(t *testing.T, content string) {
		videos, err := withComposites.readTubes(strings.NewReader(content))
		if err != nil {
			wantOwnWords(t, content, err)
		}
		for _, tubes := range videos {
			for _, tube := range tubes {
				if tube.Label < 0 || tube.Label > 43 || len(tube.Frames) == 0 || len(tube.Frames) != len(tube.Boxes) || !(tube.Score >= 0 && tube.Score <= 1) {
					t.Errorf("accepted %+v", tube)
				}
			}
		}
	})
}

func wantOwnWords(t *testing.T, content string, err error) {
	for _, word := range []string{"unmarshal", "strconv", "invalid character", "EOF"} {
		if strings.Contains(err.Error(), word) && !strings.Contains(content, word) {
			t.Errorf("the error is Go's own: %v", err)
		}
	}
}

func FuzzLookedAt(f *testing.F) {
	f.Add([]byte{0, 2, 1, 2, 1, 9, 2, 1}, uint8(30))
	f.Add([]byte{2, 5, 5, 5, 17, 5, 5}, uint8(12))
	f.Fuzz(func(t *testing.T, skipped []byte, fps uint8) {
		var found []int
		last := 0
		for _, n := range skipped {
			last += 1 + int(n)
			found = append(found, last)
		}
		frames, _ := LookedAt(found, float64(max(fps, 1)))
		previous := 0
		for frame := range frames {
			if frame <= previous || frame > last {
				t.Fatalf("frame %d follows %d, of %d", frame, previous, last)
			}
			previous = frame
			if frame == found[0] {
				found = found[1:]
			}
		}
		if len(found) > 0 {
			t.Errorf("frame %d has boxes, but was left out", found[0])
		}
	})
}

func FuzzLabelFile(f *testing.F) {
	for _, text := range []string{"cat\nsea lion\n", `["a", "b"]`, `{"agent": ["a"], "action_labels": ["b"]}`, "a, b"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := parseVocabulary(text)
		if err != nil {
			return
		}
		for label := range v.Len() {
			if found, known := v.Index(v.Name(label)); !known || found != label {
				t.Errorf("%q: label %d is found as %d", text, label, found)
			}
		}
	})
}
