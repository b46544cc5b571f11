package card

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"roadstream/event"
	"roadstream/internal/media/decode"
)

// sorted takes files as "PATH SECONDS", with "silent", "small", "broken", "copy", "other" or a creation_time after that.
// Their pictures agree with their names, except those of "other".
func sorted(t testing.TB, files ...string) *Card {
	t.Helper()
	london, err := time.LoadLocation("Europe/London")
	if err != nil {
		t.Fatal(err)
	}
	other := map[string]bool{}
	card, options := &Card{
		held:         func(Segment) bool { return false },
		check:        func(c claim) (float64, bool) { return c.at, other[c.file.Path] == other[c.original.Path] },
		compareBytes: func(string, string) (bool, bool) { return false, false },
	}, Options{Zone: london}
	var segments []*Segment
	for i, file := range files {
		fields := append(strings.Fields(file), "")
		seconds, _ := strconv.ParseFloat(fields[1], 64)
		track := decode.Track{Width: 1920, Height: 1080, FPS: 30, Frames: int(math.Round(30 * seconds)), Seconds: seconds}
		s := newSegment(fields[0], parseName(root{name: "DCIM"}, fields[0]), options)
		s.ID = strconv.Itoa(i)
		switch fields[2] {
		case "small":
			track.Width, track.Height = 640, 360
		case "other":
			other[s.Path] = true
		case "copy":
			s.ID = strconv.Itoa(i - 1)
		case "broken":
			card.Broken = append(card.Broken, Broken{name: s.name})
			continue
		}
		created, _ := time.Parse(time.RFC3339, fields[2])
		segments = append(segments, s.tracks(decode.Header{Created: created, Sound: fields[2] != "silent", Tracks: []decode.Track{track}}, options)...)
	}
	card.sortOutInRounds(segments, 4)
	return card
}

// shape shows each drive as its start in UTC and its files' indices, with each hole and overlap.
func (c *Card) shape() string {
	var drives []string
	for _, drive := range c.Drives {
		text := "?"
		if !drive.Start.IsZero() {
			text = drive.Start.UTC().Format("15:04:05")
		}
		for _, s := range drive.Segments {
			if text += " " + s.ID; s.Lead != 0 {
				text += fmt.Sprintf("(%+.3g)", s.Lead)
			}
		}
		if drive.Lapse() {
			text += " lapse"
		}
		drives = append(drives, text)
	}
	if len(c.Twins)+len(c.Repeats) > 0 {
		drives = append(drives, fmt.Sprintf("%d twins, %d repeats", len(c.Twins), len(c.Repeats)))
	}
	for _, broken := range c.Broken {
		drives = append(drives, fmt.Sprintf("%sbroken before %q", map[bool]string{true: "gravely "}[broken.Grave], broken.Within))
	}
	return strings.Join(drives, "; ")
}

func TestSegmentsJoinIntoDrives(t *testing.T) {
	for title, c := range map[string]struct{ files, want string }{
		"overlap, hole and pause": {
			"20260301_093000_NF.mp4 61, 20260301_093100_EF.mp4 60, 20260301_093300_NF.mp4 60, 20260301_093501_NF.mp4 60",
			"09:30:00 0 1(-1) 2(+60); 09:35:01 3"},
		"two cameras": {
			"20260301_093000_NR.mp4 60, 20260301_093000_NF.mp4 60, 20260301_093100_NF.mp4 60, 20260301_093100_NR.mp4 60",
			"09:30:00 1 2; 09:30:00 0 3"},
		"always half a second over": {
			"20260301_093000.mp4 60.5, 20260301_093100.mp4 60.5, 20260301_093200.mp4 60.5", "09:30:00 0 1(-0.5) 2(-0.5)"},
		"midnight in summer":    {"20260701_235930.mp4 60, 20260702_000030.mp4 60", "22:59:30 0 1"},
		"summer time begins":    {"20260329_005930.mp4 60, 20260329_020030.mp4 60", "00:59:30 0 1"},
		"the camera ignores it": {"20260329_005930.mp4 60, 20260329_010030.mp4 60", "00:59:30 0 1"},
		"summer time ends": {
			"20261025_015830.mp4 60, 20261025_015930.mp4 60, 20261025_010030.mp4 60, 20261025_010130.mp4 60", "00:58:30 0 1 2 3"},
		"a drive leaves the repeated hour": {"20261025_015930.mp4 60, 20261025_020030.mp4 60", "01:59:30 0 1"},
		"two vehicles": {
			"van1/20260301_093000.mp4 60, van2/20260301_093100.mp4 60, van1/20260301_093100.mp4 60", "09:30:00 0 2; 09:31:00 1"},
		"two vehicles on one day": {
			"2026-03-01_van1/20260301_093000.mp4 60, 2026-03-01_van2/20260301_093100.mp4 60", "09:30:00 0; 09:31:00 1"},
		"broken among shorter files": {
			"20260301_080000.mp4 180, 20260301_093000.mp4 60, 20260301_093100.mp4 0 broken, 20260301_093200.mp4 60",
			`08:00:00 0; 09:30:00 1 3(+60); broken before "3"`},
		"a failing card": {
			"20260301_093000.mp4 60, 20260302_093000.mp4 0 broken, 20260302_093100.mp4 0 broken", `09:30:00 0; gravely broken before ""; broken before ""`},
		"a flat clock battery": {
			"19700101_000000_01.mp4 60, 19700101_000100_02.mp4 60, 19700101_000000_31.mp4 60, 19700101_000100_32.mp4 60", "? 0 1; ? 2 3"},
		"a locked file, moved": {
			"Movie/20260301_093000F.mp4 60, Movie/RO/20260301_093100F.mp4 60, Movie/20260301_093200F.mp4 60", "09:30:00 0 1 2"},
		"a locked file, copied": {
			"Movie/20260301_093000F.mp4 60, Movie/RO/20260301_093000F.mp4 60 copy", "09:30:00 0; 0 twins, 1 repeats"},
		"an event across a join": {
			"Normal/NO20260301-093000.mp4 60, Event/EV20260301-093050.mp4 30, Normal/NO20260301-093100.mp4 60", "09:30:00 0 2; 0 twins, 1 repeats"},
		"other footage, locked at the same time": {
			"Movie/20260301_093000F.mp4 60, Movie/RO/20260301_093000F.mp4 60 other, Movie/RO/20260301_093059F.mp4 30 other, Movie/20260301_093100F.mp4 60",
			"09:30:00 0 3; 09:30:00 1 2(-1)"},
		"other footage that seems to overlap": {"20260301_093000.mp4 60, 20260301_093050.mp4 60 other", "09:30:00 0; 09:30:50 1"},
		"a name that is a second early":       {"20260301_093000.mp4 60, 20260301_093059.mp4 60 other, 20260301_093200.mp4 60", "09:30:00 0 1 2"},
		"other footage, named as a twin":      {"260301_093000_001_FH.MP4 60, 260301_093000_001_FL.MP4 60 other", "09:30:00 0; 09:30:00 1"},
		"Wolfbox": {
			"front_norm/2026_03_01_093000_00_F.MP4 3, front_emer/2026_03_01_093003_02_F.MP4 3, front_norm/2026_03_01_093006_00_F.MP4 3", "09:30:00 0 1 2"},
		"Garmin": {
			"105UNSVD/GRMN0001.MP4 2 2026-03-01T09:30:00Z, 104TLPSE/GRMN0002.MP4 2 2026-03-01T09:30:02Z, 103PARKM/GRMN0003.MP4 2 2026-03-01T09:30:04Z",
			"09:30:00 0; 09:30:02 1 lapse; 09:30:04 2"},
		"Tesla's previews": {
			"2026-03-01_12-00-05/2026-03-01_12-00-00-front.mp4 60, 2026-03-01_12-00-05/event.mp4 9, 2026-03-01_13-00-05/event.mp4 9", "? 2; 12:00:00 0"},
		"an event that has more": {"Normal/NO20260301-093000.mp4 60, Event/EV20260301-093050.mp4 30", "09:30:00 0 1(-10)"},
		"twins, one of them standing in": {
			"260301_093000_001_FH.MP4 60, 260301_093000_001_FL.MP4 60 small, 260301_093100_002_FH.MP4 0 broken, 260301_093100_002_FL.MP4 60 small, " +
				"260301_093200_003_FH.MP4 60", `09:30:00 0 3 4; 1 twins, 0 repeats; broken before ""`},
		"a smaller camera is no twin": {"20260301_093000_00.TS 60, 20260301_093000_01.TS 60 small", "09:30:00 0; 09:30:00 1"},
		"broken within and at the end": {
			"20260301_093000.mp4 60, 20260301_093100.mp4 0 broken, 20260301_093200.mp4 60, 20260301_093300.mp4 0 broken, 20260301_120000.mp4 60",
			`09:30:00 0 2(+60); 12:00:00 4; broken before "2"; broken before ""`},
		"parking in real time": {
			"20260301_093000_NF.mp4 60, 20260301_093100_PF.mp4 60, 20260301_093200_PF.mp4 60, 20260301_120000_NF.mp4 60", "09:30:00 0; 09:31:00 1 2; 12:00:00 3"},
		"time-lapses": {
			"20260301_093000_NF.mp4 60, 20260301_093100_PF.mp4 60, 20260301_100100_PF.mp4 60", "09:30:00 0; 09:31:00 1 lapse; 10:01:00 2 lapse"},
		"a silent time-lapse": {"20260301_093000_NF.mp4 60, 20260301_093100_PF.mp4 60 silent", "09:30:00 0; 09:31:00 1 lapse"},
		"chapters": {
			"GX010042.MP4 500 2026-03-01T09:30:00Z, GX010043.MP4 9 2026-03-01T11:00:00Z, GX020042.MP4 9 2026-03-01T09:30:00Z, GL010042.LRV 500 small",
			"09:30:00 0 2; 11:00:00 1; 1 twins, 0 repeats"},
		"a route": {
			"r--10/fcamera.hevc 60, r--9/fcamera.hevc 60, r--12/fcamera.hevc 60, r--15/fcamera.hevc 60, r--9/qcamera.ts 60 small",
			"? 1 0 2(+60); ? 3; 1 twins, 0 repeats"},
		"creation_time":     {"b.mp4 60 2026-03-01T09:30:00Z, a.mp4 60 2026-03-01T09:31:00Z", "09:30:00 0 1"},
		"exported together": {"a.mp4 10 2026-03-01T09:30:00Z, b.mp4 10 2026-03-01T09:30:02Z", "09:30:00 0; 09:30:02 1"},
		"no clock":          {"GRMN0001.MP4 60, GRMN0002.MP4 60", "? 0; ? 1"},
	} {
		if got := sorted(t, strings.Split(c.files, ", ")...).shape(); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", title, got, c.want)
		}
	}
}

func TestWholeSecondsInNamesMakeNoHolesOrOverlaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		begins, frames := random.Float64(), 1790+random.IntN(20)
		var files []string
		for i := range 2 + random.IntN(60) {
			named := time.Date(2026, 3, 1, 9, 30, int(begins+float64(i*frames)/30), 0, time.UTC)
			files = append(files, fmt.Sprint(named.Format("20060102_150405.mp4 "), float64(frames)/30))
		}
		drives := sorted(t, files...).Drives
		if got, _ := drives[0].Length(); len(drives) != 1 || got != frames*len(files) {
			t.Fatalf("%d files of %d frames gave %d drives, the first of %d frames", len(files), frames, len(drives), got)
		}
	}
}

func TestPiecesKeepTheirTimesAndOverlaps(t *testing.T) {
	drive := sorted(t, "20260301_093000.mp4 61", "20260301_093100.mp4 61", "20260301_093200.mp4 61", "20260301_093300.mp4 61").Drives[0]
	pieces := drive.Pieces(2, func(s Segment, _ event.File) bool { return s.ID != "0" })
	if got, want := (&Card{Drives: pieces}).shape(), "09:31:01 1(-1) 2(-1); 09:33:01 3(-1)"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if file := pieces[0].Files()[0]; file.FirstFrame != 1 || file.Offset != 0 || file.Skip != 1 || file.Duration != 60 {
		t.Errorf("the first new file is placed at %+v", file)
	}
	if names := []string{drive.Name(), pieces[0].Name(), pieces[1].Name()}; len(slices.Compact(names)) != 3 {
		t.Errorf("the names are %q", names)
	}
}

// BenchmarkSortingOut has twins, locked and broken files, short drives, and a camera whose clock has stopped.
func BenchmarkSortingOut(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		var files []string
		for at := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC); len(files) < count; at = at.Add(10 * time.Minute) {
			for _, file := range []string{"%s00_FH.mp4 60", "%s00_FL.mp4 60 small", "RO/%s10_FH.mp4 20", "%s00_RH.mp4 0 broken"} {
				files = append(files, fmt.Sprintf(file, at.Format("20060102_1504")))
			}
			files = append(files, fmt.Sprintf("19700101_000000_%d.mp4 60", len(files)))
		}
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			for b.Loop() {
				sorted(b, files...)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/file")
		})
	}
}
