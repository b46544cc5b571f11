package road

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadstream/internal/clip/geom"
	"roadstream/rules"
)

func line(video string, frame int, agentness float32) Line {
	scores := slices.Repeat([]float32{0.25}, rules.NumLabels)
	scores[1], scores[rules.NumLabels-1] = 0.75, float32(math.NaN())
	return Line{video, frame, [4]float32{-1.5, 2, 30, 40}, agentness, scores}
}

func text(lines ...Line) string {
	var out []byte
	for _, l := range lines {
		out = AppendLine(out, l)
	}
	return string(out)
}

func readAll(text string) (lines []Line, err error) {
	r := NewReader(strings.NewReader(text), "d.txt")
	for {
		l, err := r.Read()
		if errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return nil, err
		}
		lines = append(lines, l)
	}
}

func same(a, b []Line) bool {
	return slices.EqualFunc(a, b, func(a, b Line) bool {
		return a.Video == b.Video && a.Frame == b.Frame && a.Box == b.Box && a.Agentness == b.Agentness &&
			slices.EqualFunc(a.Scores, b.Scores, func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) })
	})
}

func save(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// openDump takes the steps that ingest does.
func openDump(path string) (*Dump, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return IndexDump(file)
}

func open(t testing.TB, path string) *Dump {
	d, err := openDump(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func TestLayout(t *testing.T) {
	want := "v,00007.jpg,-1.5,2,30,40,0.9,0.25,0.75," + strings.Repeat("0.25,", 38) + ",\n"
	if got := text(line("v", 7, 0.9)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var lines []Line
	for _, name := range []string{"v", "a,b", `"`, `say "hi"`, " a b ", "\tx", "a\r\nb\n", "\ufeffx", "straße", "\xff", "video"} {
		for range 20 {
			l := line(name, 1+r.IntN(MaxFrame), r.Float32())
			l.Box[0] = 700 * r.Float32()
			for i := range 40 {
				l.Scores[i] = math.Float32frombits(r.Uint32N(math.Float32bits(1) + 1))
			}
			lines = append(lines, l)
		}
	}
	if got, err := readAll(text(lines...)); err != nil || !same(got, lines) {
		t.Errorf("the lines changed; error %v", err)
	}
}

func TestVariantsReadAlike(t *testing.T) {
	lines := []Line{line("a", 1, 0.5), line("a", 1, 1), line("b, c", 2, 0)}
	clean := text(lines...)
	spaced := strings.ReplaceAll(strings.ReplaceAll(clean, ",", " , "), "b ,  c", "b, c")
	const header = "video, frame, x1, y1, x2, y2, agentness, Ped, Car\n"
	for name, content := range map[string]string{
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":              "\ufeff" + clean,
		"blank lines":      "\n" + strings.ReplaceAll(clean, "\n", "\n \t\r\n,,,\n"),
		"no final newline": strings.TrimSuffix(clean, "\n"),
		"spaces":           " " + spaced,
		"header":           "\ufeff\n" + header + clean,
		"short header":     "video, frame, box, scores\n" + clean,
		"corrected":        header + strings.ReplaceAll(spaced, "\n", "12, 0.001\n"),
		"corrected, comma": header + strings.ReplaceAll(clean, "\n", "12,0.001,\n"),
	} {
		d := open(t, save(t, content))
		first, err1 := d.Frame("a", 1)
		second, err2 := d.Frame("b, c", 2)
		if err := errors.Join(err1, err2); err != nil || !same(append(first, second...), lines) {
			t.Errorf("%s: got %v %v, error %v", name, first, second, err)
		}
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	good := text(line("v", 1, 0.9))
	for _, c := range []struct{ old, new, want string }{
		{"0.75", "NaN", `field 9 (Car) is "NaN"`},
		{"0.75", "1.01", `field 9 (Car) is "1.01", want a score from 0 to 1`},
		{"0.9", "-0.1", `field 7 (agentness) is "-0.1"`},
		{"0.9", "", `field 7 (agentness) is ""`},
		{"30", "inf", `field 5 (x2) is "inf"`},
		{"00001", "00000", `field 2 (frame) is "00000.jpg"`},
		{"00001", "99999999999", `field 2 (frame) is "99999999999.jpg"`},
		{"v", "", `field 1 (video)`},
		{"v", `"v`, "field 1: its quote does not close"},
		{"0.75,", "", "want 48 comma-separated fields, not 47"},
		{"0.75,", "0,0,", "49 fields, where earlier lines have 48"},
		{",,\n", ",0,0,\n", "want 48 comma-separated fields, not 49"},
		{"0.75,", "0,0,0,", "50 fields, where earlier lines have 48"},
		{"v", strings.Repeat("v", maxLineBytes), "the line does not end"},
	} {
		_, err := readAll(good + "\n" + strings.Replace(good, c.old, c.new, 1) + good)
		if want := "d.txt:3: " + c.want; err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBadDumpsAreRefusedOnOpening(t *testing.T) {
	good := text(line("v", 1, 0.9))
	for path, want := range map[string]string{
		save(t, ""):                                     "no detections",
		save(t, "a,b,c,d,e,f,g\n"):                      "no detections",
		save(t, good+good[:40]):                         ":2: want 48 comma-separated fields, not 10",
		save(t, "a,b,c,d,e,f,g,Car,Ped\n"+good):         ":1: the header has Car as field 8",
		save(t, strings.Replace(good, "0.9", "NaN", 1)): ":1: field 7",
		save(t, "\xff\xfev\x00"):                        ":1: the file is UTF-16",
		t.TempDir():                                     "is a directory",
		filepath.Join(t.TempDir(), "absent"):            "no such file",
	} {
		if _, err := openDump(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want the path and %q", err, want)
		}
	}
}

func TestLaterGroupReplacesEarlier(t *testing.T) {
	later := []Line{line("z", 5, 0.3), line("z", 5, 0.4)}
	path := save(t, text(line("z", 5, 0.1), line("a", 5, 0.2), later[0], later[1], line("z", 2, 0.5)))
	d := open(t, path)
	if !slices.Equal(d.Videos(), []string{"z", "a"}) || d.LastFrame("z") != 5 || d.LastFrame("absent") != 0 {
		t.Errorf("got videos %q, last frame %d", d.Videos(), d.LastFrame("z"))
	}
	for n, want := range map[int][]Line{5: later, 2: {line("z", 2, 0.5)}, 3: nil} {
		if got, err := d.Frame("z", n); err != nil || !same(got, want) {
			t.Errorf("frame %d: got %v, %v", n, got, err)
		}
	}

	if err := os.Truncate(path, 10); err != nil {
		t.Fatal(err)
	}
	if _, err := d.Frame("z", 5); err == nil || !strings.Contains(err.Error(), "changed") {
		t.Errorf("after truncation, got %v", err)
	}
}

func BenchmarkRead(b *testing.B) {
	const lines = 10_000
	content := strings.Repeat("clip_01,00001.jpg,258.89,137.09,348.12,175.97,0.9021,"+strings.Repeat("0.062069,", rules.NumLabels)+"\n", lines)
	for b.Loop() {
		if _, err := readAll(content); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N)*lines/b.Elapsed().Seconds(), "lines/s")
}

// The linker rounds every box, so one that comes from a dump must not move again.
func TestCornersRoundedAsInADumpStayPut(t *testing.T) {
	for thousandths := range Width*1000 + 1 {
		pixel := float32(float64(thousandths) / 1000)
		want := [4]float32{pixel, pixel, pixel, pixel}
		if got := geom.InPixels(geom.InShares(want)); got != want {
			t.Fatalf("%v became %v", want, got)
		}
	}
}
