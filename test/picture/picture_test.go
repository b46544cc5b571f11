// Package picture_test runs footage whose picture is squeezed, barred, upside down or blank.
package picture_test

import (
	"encoding/json"
	"fmt"
	"image"
	_ "image/jpeg"
	"io"
	"math"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// film is a lossless pattern of 64x48 at 12 frames/s, after some filters.
func film(t *testing.T, path string, frames int, filters string) string {
	rig.FFmpeg(t, "-f", "lavfi", "-i", "testsrc=size=64x48:rate=12", "-frames:v", fmt.Sprint(frames),
		"-vf", filters, "-c:v", "png", path)
	return path
}

func inTemp(t *testing.T, name string) string { return filepath.Join(t.TempDir(), name) }

func seeded(t *testing.T, out string, arguments ...string) *rig.Process {
	flags := []string{"run", "--model", rig.Model(t), "--size", "64x48", "--quality", "lossless", "--out", out}
	return rig.Run(t, append(flags, arguments...)...)
}

func eventsOf(t *testing.T, out, source string) []*event.Event {
	events := rig.Where(rig.Events(t, out), func(e *event.Event) bool { return e.Source == source })
	rig.Sound(t, events)
	return events
}

// inPicture takes a run's boxes back to the picture inside its bars, and drops what names its footage.
func inPicture(events []*event.Event) []*event.Event {
	picture := append(events[0].Setup.Picture, 0, 0, 1, 1)
	move := func(o *event.Object) {
		for i, edge := range o.Box {
			o.Box[i] = (edge - picture[i%2]) / (picture[i%2+2] - picture[i%2])
		}
	}
	for _, e := range events {
		if e.Source, e.Setup = "", nil; e.Object != nil {
			move(e.Object)
		}
		for i := range e.Objects {
			move(&e.Objects[i])
		}
	}
	return events
}

// alike is rig.Same, but for the rounding of boxes.
func alike(t *testing.T, got, want []*event.Event) {
	t.Helper()
	snap := func(o, to *event.Object) {
		if slices.EqualFunc(o.Box[:], to.Box[:], func(a, b float64) bool { return math.Abs(a-b) < 1e-5 }) {
			o.Box = to.Box
		}
	}
	for i, e := range got[:min(len(got), len(want))] {
		if e.Object != nil && want[i].Object != nil {
			snap(e.Object, want[i].Object)
		}
		for k := range min(len(e.Objects), len(want[i].Objects)) {
			snap(&e.Objects[k], &want[i].Objects[k])
		}
	}
	rig.Same(t, got, want)
}

type page struct {
	t   *testing.T
	url string
}

func review(t *testing.T, out string) page {
	return page{t, rig.Start(t, "review", out, "--serve", ":0").Says(`url="(http://127\.0\.0\.1:\S+)"`)}
}

func (p page) get(route string) string {
	response, err := http.Get(rig.Route(p.url, route))
	rig.Must(p.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	rig.Must(p.t, err)
	return string(body)
}

type drive struct {
	ID    string
	Blind *float64
}

func (p page) drives() map[string]drive {
	var library struct {
		Drives []struct {
			drive
			Source string
		}
	}
	rig.Must(p.t, json.Unmarshal([]byte(p.get("drives")), &library))
	drives := map[string]drive{}
	for _, d := range library.Drives {
		drives[d.Source] = d.drive
	}
	return drives
}

func TestEveryShapeGivesThePlainResult(t *testing.T) {
	t.Parallel()
	shapes := map[string]string{
		"plain": "null", "squeezed": "scale=128:48:flags=neighbor,setsar=1/2", "sides": "pad=96:48:16:0",
		"above": "pad=64:72:0:12", "turned": "hflip,vflip",
	}
	const rule = "rule Tall\n when height > 0.4 and x > 0.6\n"
	out := inTemp(t, "e.jsonl")
	arguments := []string{"--threshold", rig.Threshold, "--camera", "turned=upside-down", "--watch", rig.File(t, "w.txt", rule)}
	for name, filters := range shapes {
		arguments = append(arguments, film(t, inTemp(t, name+".mov"), 8, filters))
	}
	seeded(t, out, arguments...)
	if got := eventsOf(t, out, "above")[0].Setup.Picture; !slices.Equal(got, []float64{0, 0.166667, 1, 0.833333}) {
		t.Errorf("the picture between two bars is %v", got)
	}
	plain := inPicture(eventsOf(t, out, "plain"))
	if len(rig.OfType(plain, event.Violation)) == 0 {
		t.Fatal("the rule flags nothing, so there is little to compare")
	}
	for name := range shapes {
		t.Run(name, func(t *testing.T) { alike(t, inPicture(eventsOf(t, out, name)), plain) })
	}

	shown := review(t, out)
	drives := shown.drives()
	still := func(source string) string { return shown.get("still?offset=0.25&drive=" + drives[source].ID) }
	if still("turned") != still("plain") {
		t.Error("the still of the turned video is not upright")
	}
	size, _, err := image.DecodeConfig(strings.NewReader(still("squeezed")))
	if err != nil || 3*size.Width != 4*size.Height {
		t.Errorf("the still of the squeezed video is %dx%d: %v", size.Width, size.Height, err)
	}
}

func TestACardIsCroppedAndTurnedToo(t *testing.T) {
	t.Parallel()
	var runs [][]*event.Event
	for _, variant := range [][]string{{"null"}, {"hflip,vflip,pad=96:48:16:0", "--upside-down"}} {
		card, out := t.TempDir(), inTemp(t, "e.jsonl")
		film(t, filepath.Join(card, "2026_0301_093000_001F.MOV"), 12, variant[0])
		film(t, filepath.Join(card, "2026_0301_093001_002F.MOV"), 2, "negate,"+variant[0])
		seeded(t, out, append(variant[1:], card, "--threshold", rig.Threshold)...)
		runs = append(runs, inPicture(rig.Events(t, out)))
	}
	alike(t, runs[1], runs[0])
}

func TestBlindnessIsNoAllClear(t *testing.T) {
	t.Parallel()
	const dark = "drawbox=color=black:thickness=fill:enable='%s'"
	out, database := inTemp(t, "e.jsonl"), inTemp(t, "e.sqlite")
	covered := film(t, inTemp(t, "covered.mov"), 6, "drawbox=color=0x402010:thickness=fill,scale=640:480,noise=alls=20")
	run := seeded(t, out, "--out", database, "--safety", "--threshold", "0.999", "--fps", "2", "--camera", "rear=other",
		film(t, inTemp(t, "tunnel.mov"), 120, fmt.Sprintf(dark, "between(t,0.9,4.9)+between(t,7.4,8.4)")),
		covered, "rear="+covered)
	run.Says(`could not see the road for 4\.0 s source=tunnel`)

	tunnel := eventsOf(t, out, "tunnel")
	spells := rig.OfType(tunnel, event.BlindCleared)
	if len(spells) != 1 || *spells[0].Spell != (event.Spell{Start: 1, End: 5}) || spells[0].Cause != event.Obscured ||
		len(rig.OfType(tunnel, event.Blind)) != 1 || tunnel[len(tunnel)-1].BlindSeconds != 4 {
		t.Fatalf("the tunnel's spells are %+v, and it ends with %+v", spells, tunnel[len(tunnel)-1])
	}
	for _, file := range []string{out, database} {
		for source, blind := range map[string]bool{"tunnel": true, "covered": true, "rear": false} {
			said := rig.Run(t, "incidents", file, "--source", source).Stderr.String()
			if strings.Contains(said, "could not see") != blind || strings.Contains(said, "found no incidents") == blind {
				t.Errorf("of %s in %s, incidents says:\n%s", source, filepath.Base(file), said)
			}
		}
	}
	shown := review(t, database)
	drives := shown.drives()
	if blind := drives["tunnel"].Blind; blind == nil || *blind != 4 || drives["rear"].Blind != nil ||
		!strings.Contains(shown.get("timeline?drive="+drives["tunnel"].ID), `"blind":[{"start":1,"end":5,`) {
		t.Errorf("review has %+v", drives)
	}
}

func TestARealStreet(t *testing.T) {
	t.Parallel()
	street, out := rig.Data(t, "streets/videos/video_0053.mp4"), inTemp(t, "e.jsonl")
	cut := func(name, filters string) string {
		path := inTemp(t, name+".mp4")
		rig.FFmpeg(t, "-i", street, "-t", "1", "-an", "-vf", "scale=896:504,"+filters, "-crf", "12", "-preset", "ultrafast", path)
		return path
	}
	turned := cut("turned", "hflip,vflip")
	run := rig.Start(t, "run", "--append", "--out", out, turned, cut("plain", "null"),
		cut("squeezed", "scale=672:504,setdar=16/9"), cut("barred", "pad=1176:504:140:0"))
	run.Exits(1)
	run.Says("upside down; turn it with --upside-down")
	if events := eventsOf(t, out, "turned"); events[len(events)-1].Cause != event.UpsideDown {
		t.Errorf("the turned video ends with %+v", events[len(events)-1])
	}
	rig.Run(t, "run", "--append", "--out", out, turned, "--upside-down")

	surest := func(source string) event.Object {
		frames := rig.OfType(inPicture(eventsOf(t, out, source)), event.Frame)
		const keyFrame = 3
		return slices.MaxFunc(frames[keyFrame].Objects, func(a, b event.Object) int { return int(1e6 * (a.Score - b.Score)) })
	}
	want := surest("plain")
	for _, source := range []string{"squeezed", "barred", "turned"} {
		got := surest(source)
		if !(math.Abs(got.Distance/want.Distance-1) < 0.1) || math.Abs(got.Box[0]-want.Box[0]) > 0.02 {
			t.Errorf("%s has %+v, and the plain clip %+v", source, got, want)
		}
	}
	if blind := rig.OfType(rig.Events(t, out), event.Blind); len(blind) > 0 {
		t.Errorf("the street is taken for blind: %+v", blind[0])
	}
}
