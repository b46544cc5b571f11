package road

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"roadstream/rules"
)

func TestDumpsWithOtherSeparatorsAndNumbering(t *testing.T) {
	lines := []Line{line("a", 2, 0.5), line("b", 1, 1), line("b", 2, 0)}
	clean := text(lines...)
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	header := "video,frame,x1,y1,x2,y2,agentness"
	for label := range rules.NumLabels {
		header += "," + rules.Name(label)
	}
	for name, content := range map[string]string{
		"tabs":                     with(",", "\t"),
		"tabs between":             with(",\n", "\n", ",", "\t"),
		"spaces":                   with(",", " "),
		"semicolons":               strings.ReplaceAll(header, ",", ";") + "\n" + with(",", ";"),
		"decimal commas":           with(".jpg", ".jpg", ",", ";", ".", ","),
		"quoted decimal commas":    with("0.75", `"0,75"`),
		"a header, no last comma":  header + "\n" + with(",\n", "\n"),
		"one more comma":           with("\n", ",\n"),
		"a header, one more comma": header + ",,\n" + with("\n", ",\n"),
		"a separator hint":         "\ufeffsep=;\r\n" + with(",", ";"),
		"a hint and a header":      "sep=,\n" + header + ",\n" + clean,
		"CR":                       with("\n", "\r"),
		"frames as floats":         with(".jpg", ".0"),
		"from 0":                   with("00001", "00000", "00002", "00001"),
	} {
		d := open(t, save(t, content))
		for _, want := range lines {
			if got, err := d.Frame(want.Video, want.Frame); err != nil || !same(got, []Line{want}) {
				t.Errorf("%s: got %v and %v, want %v", name, got, err, want)
			}
		}
	}
}

func TestJSONHoweverSaved(t *testing.T) {
	asFloats := func(content string) string {
		return regexp.MustCompile(`([ \[]\d+)([,\]}])`).ReplaceAllString(content, "$1.0$2")
	}
	inUTF16 := func(content string) string {
		return "\xff\xfe" + strings.Join(strings.Split(content, ""), "\x00") + "\x00"
	}
	annotations, _ := LoadAnnotations(save(t, sample))
	tubes, _ := withComposites.LoadTubes(save(t, sampleTubes))
	for _, saved := range []func(string) string{asFloats, inUTF16} {
		if got, err := LoadAnnotations(save(t, saved(sample))); err != nil || !reflect.DeepEqual(got, annotations) {
			t.Errorf("got %+v, %v", got, err)
		}
		if got, err := withComposites.LoadTubes(save(t, saved(sampleTubes))); err != nil || !reflect.DeepEqual(got, tubes) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	_, err := readAnnotations(strings.NewReader(strings.Replace(sample, `"numf": 12`, `"numf": 12.5`, 1)), nil)
	if want := "near line 4: db: v: numf: want a whole number from 0, not 12.5"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestSkippedFramesAreToldFromEmptyOnes(t *testing.T) {
	for _, c := range []struct {
		fps         float64
		found, want []int
	}{
		{30, []int{4, 6, 9, 16, 19, 21}, []int{1, 4, 6, 9, 11, 14, 16, 19, 21}},
		{12, []int{7, 13, 19, 37, 43, 49}, []int{1, 7, 13, 19, 25, 31, 37, 43, 49}},
		{30, []int{1, 2, 4, 6, 8, 9}, []int{1, 2, 3, 4, 5, 6, 7, 8, 9}},
		{12, []int{1, 3, 5}, []int{1, 2, 3, 4, 5}},
	} {
		frames, sampled := LookedAt(c.found, c.fps)
		if got := slices.Collect(frames); !slices.Equal(got, c.want) || sampled != (len(got) < slices.Max(got)) {
			t.Errorf("%v at %v frames/s gave %v, sampled %v", c.found, c.fps, got, sampled)
		}
	}
}
