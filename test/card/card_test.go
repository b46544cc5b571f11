// Package card_test imports memory cards as their owners do.
package card_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/internal/media/decode"
	cards "roadstream/internal/source/card"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) {
	decode.RunChild()
	rig.Main(m)
}

// cardOf takes each file's content by its path.
func cardOf(t testing.TB, files map[string]string) string {
	t.Helper()
	card := t.TempDir()
	for name, content := range files {
		path := filepath.Join(card, name)
		rig.Must(t, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666))
	}
	return card
}

func importing(t *testing.T, card, model string, more ...string) (out string, arguments []string) {
	out = filepath.Join(t.TempDir(), "events.jsonl")
	return out, append([]string{"run", card, "--model", model, "--size", rig.Small, "--threshold", rig.Threshold, "--out", out}, more...)
}

func TestWhatIsOrdinaryOnACardIsToldAndIsNoFailure(t *testing.T) {
	video, model := rig.Content(rig.Video(t, "v.mp4", 12)), rig.Model(t)
	card := cardOf(t, map[string]string{
		"DCIM/260701_093000_001_FH.MP4":      video,
		"DCIM/260701_093000_001_FL.MP4":      video,
		"DCIM/260701_093000_001_FH.THM":      "a thumbnail",
		"DCIM/._260701_093000_001_FH.MP4":    "AppleDouble",
		"PROTECTED/260701_093000_001_FH.MP4": video,
		"DCIM/260701_093005_002_FH.MP4":      video,
		"DCIM/260701_093006_003_FH.MP4":      video[:20],
	})
	out, arguments := importing(t, card, model, "--timezone", "America/New_York")
	run := rig.Run(t, arguments...)
	for _, line := range []string{
		`videos=5 drives=1 cameras=1 length=6s`, `twins.*001_FL`, `copies.*PROTECTED`, `1 \.thm, 1 hidden`, `broken file.*003_FH`,
		`source=2026-07-01_09-30-00-front-\w{6} camera=front files=2 length=6s start=2026-07-01T09:30:00-04:00 clock="the file's name" locked=true`,
	} {
		run.Says(line)
	}
	events := rig.Events(t, out)
	rig.Sound(t, events)
	setup, last := events[0].Setup, events[len(events)-1]
	if setup.Width != 320 || setup.Height != 240 || setup.FPS != 12 || len(setup.Files) != 2 || setup.Files[1].FirstFrame != 61 {
		t.Errorf("the setup is %+v", setup)
	}
	gaps := rig.Where(events, func(e *event.Event) bool { return e.State == event.Gap })
	if len(gaps) != 1 || gaps[0].FirstFrame != 13 || gaps[0].Lost != 48 || len(rig.OfType(events, event.Frame)) != 24 {
		t.Errorf("the gaps are %+v", gaps)
	}
	if at := time.UnixMicro(last.Time).UTC().Format(time.TimeOnly); last.State != event.Finished || at != "13:30:05" {
		t.Errorf("it ends at %s with %+v", at, last)
	}

	// A file that is broken in the middle of a drive is a loss.
	rig.Must(t, os.WriteFile(filepath.Join(card, "DCIM/260701_093004_009_FH.MP4"), nil, 0o666))
	_, arguments = importing(t, card, model, "--fps", "1")
	run = rig.Start(t, arguments...)
	run.Exits(1)
	run.Says(`009_FH.MP4: the file is empty`)
}

func TestLockedFootageIsAnIncident(t *testing.T) {
	long, short, model := rig.Content(rig.Video(t, "v.mp4", 36)), rig.Content(rig.Video(t, "v.mp4", 24)), rig.Model(t)
	whole := rig.Video(t, "v.mp4", 72)
	part := func(from, seconds string) string {
		path := filepath.Join(t.TempDir(), "part.mp4")
		rig.FFmpeg(t, "-ss", from, "-i", whole, "-t", seconds, "-preset", "ultrafast", path)
		return rig.Content(path)
	}
	card := cardOf(t, map[string]string{
		"20260301_093000_NF.mp4": long, "20260301_093002_EF.mp4": part("2", "2"), "20260301_093003_NF.mp4": part("3", "3"), // an excerpt across a join
		"20260301_100000_NF.mp4": short, "20260301_100002_EF.mp4": short, "20260301_100004_NF.mp4": short, // a file in its turn
		"DCIM/20260301_110000_F.mp4": short, "RO/20260301_110000_F.mp4": short, // a copy
	})
	rules := rig.File(t, "rules.txt", "rule Locked\nagent none\nseverity high\nwhen locked > 0")
	for input, want := range map[string][]string{
		card: {"0-1.75", "2-3.75", "2-3.75"}, filepath.Join(card, "20260301_093002_EF.mp4"): {"0-1.75"}, filepath.Join(card, "20260301_100000_NF.mp4"): nil,
	} {
		out, arguments := importing(t, input, model, "--fps", "4", "--watch", rules)
		rig.Run(t, arguments...)
		events := rig.Events(t, out)
		rig.Sound(t, events)
		var got []string
		for _, e := range rig.OfType(events, event.AlertCleared) {
			got = append(got, fmt.Sprint(e.Incident.Start, "-", e.Incident.End))
		}
		slices.Sort(got)
		if locked := rig.Where(events, func(e *event.Event) bool { return e.Locked }); !slices.Equal(got, want) || len(locked) != 8*len(want) {
			t.Errorf("%s has %d locked frames, and the incidents %q, want %q", input, len(locked), got, want)
		}
	}
}

func TestARearCameraHasNoLanesOrDirections(t *testing.T) {
	video := rig.Content(rig.Video(t, "v.mp4", 8))
	out, arguments := importing(t, cardOf(t, map[string]string{"20260301_093000_NF.mp4": video, "20260301_093000_NR.mp4": video}), rig.Model(t))
	rig.Run(t, arguments...)
	scored, placed := map[bool]bool{}, map[bool]bool{}
	for _, e := range rig.Events(t, out) {
		rear := strings.Contains(e.Source, "-rear-")
		if e.Setup != nil {
			scored[rear] = slices.Contains(e.Setup.Labels, "VehLane") || slices.Contains(e.Setup.Labels, "MovTow")
		}
		for _, object := range e.Objects {
			placed[rear] = placed[rear] || len(object.Locations) > 0 || e.Ego != nil
		}
	}
	if want := map[bool]bool{false: true, true: false}; !maps.Equal(scored, want) || !maps.Equal(placed, want) {
		t.Errorf("by whether the camera is the rear one, lanes are scored %v and published %v", scored, placed)
	}
}

func TestAKillInTheMiddleOfADriveResumesToTheSameEvents(t *testing.T) {
	video, model := rig.Content(rig.Video(t, "v.mp4", 36)), rig.Model(t)
	files := map[string]string{}
	for _, second := range []int{0, 2, 4, 9, 12} {
		files[fmt.Sprintf("20260301_0930%02d_NF.mp4", second)] = video
	}
	card := cardOf(t, files)
	t.Setenv("GOMAXPROCS", "2")
	want, arguments := importing(t, card, model)
	rig.Run(t, arguments...)

	t.Setenv("GOMAXPROCS", "8") // so that several files are decoded at once
	got, arguments := importing(t, card, model, "--window", "1")
	run := rig.Start(t, arguments...)
	rig.Await(t, "the second file", func() bool { return strings.Contains(rig.Content(got), `"frame":43,`) })
	run.Kill()
	rig.Run(t, arguments...).Says("resuming")
	rig.Sound(t, rig.Events(t, got))
	rig.Same(t, rig.Events(t, got), rig.Events(t, want))
}

// BenchmarkLargeCard lists a folder at two sizes, reading every file's header and ends.
func BenchmarkLargeCard(b *testing.B) {
	video := filepath.Join(b.TempDir(), "minute.mp4")
	rig.FFmpeg(b, "-f", "lavfi", "-i", "testsrc2=size=64x48:rate=1:duration=60", video)
	for _, count := range []int{3_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			folder := b.TempDir()
			for i := range count {
				at := time.Date(2026, 1, 1, i/20, i%20, 0, 0, time.UTC) // a drive of 20 minutes in each hour
				rig.Must(b, os.Symlink(video, filepath.Join(folder, at.Format("20060102_150405_NF.mp4"))))
			}
			for b.Loop() {
				listed, err := cards.List(b.Context(), cards.Search(folder), cards.Options{Zone: time.UTC})
				if rig.Must(b, err); len(listed.Drives) != count/20 {
					b.Fatalf("there are %d drives", len(listed.Drives))
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/file")
		})
	}
}

// BenchmarkListing compares the time until a card's last drive is logged with ffprobe on each file.
func BenchmarkListing(b *testing.B) {
	const drives, each = 20, 25
	minute := filepath.Join(b.TempDir(), "minute.mp4")
	rig.FFmpeg(b, "-stream_loop", "-1", "-i", rig.Video(b, "second.mp4", 12), "-frames:v", "720", "-c", "copy", minute)
	card := b.TempDir()
	var paths []string
	for i := range drives * each {
		paths = append(paths, filepath.Join(card, fmt.Sprintf("20260301_%02d%02d00_NF.mp4", i/each, i%each)))
		rig.Must(b, os.Link(minute, paths[i]))
	}
	began := time.Now()
	for _, path := range paths[:each] {
		rig.Must(b, exec.Command("ffprobe", "-v", "error", "-show_format", path).Run())
	}
	peer := time.Since(began) * drives
	for b.Loop() {
		run := rig.Start(b, "run", card, "--model", "none.onnx")
		run.Says(fmt.Sprintf(`source=2026-03-01_%02d-00-00`, drives-1))
		run.Kill()
	}
	b.ReportMetric(peer.Seconds()*float64(b.N)/b.Elapsed().Seconds(), "x-ffprobe")
}
