package gps

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"roadstream/event"
)

var began = time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)

// The usual drive goes north from 51°N 1°W, at 0.0001° a second.
const usualSpeed = 11.12

func usual(second float64) event.Position {
	return event.Position{Lat: 51 + second/1e4, Lon: -1, Speed: usualSpeed}
}

func point(second, lat, lon float64, more string) string {
	return fmt.Sprintf("<trkpt lat=\"%.7f\" lon=\"%.7f\"><time>%s</time>%s</trkpt>\n", lat, lon, began.Add(duration(second)).Format(time.RFC3339Nano), more)
}

func points(from, to float64) (text string) {
	for second := from; second <= to; second++ {
		text += point(second, usual(second).Lat, -1, "")
	}
	return text
}

func gpx(points string) string {
	return `<?xml version="1.0" encoding="UTF-8"?>` + "\n" + `<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>` + points + "</trkseg></trk></gpx>\n"
}

func sentence(body string) string {
	var sum byte
	for _, b := range []byte(body) {
		sum ^= b
	}
	return fmt.Sprintf("$%s*%02X\r\n", body, sum)
}

func rmc(second int) string {
	return sentence(fmt.Sprintf("GNRMC,0930%02d.00,A,%.4f,N,00100.0000,W,21.615,0.0,010326,,,A", second, 5100+float64(second)*0.006))
}

func void(second int) string {
	return sentence(fmt.Sprintf("GPRMC,0930%02d.00,V,,,,,,,010326,,,N", second))
}

// card saves pairs of names and contents in a folder, and catches the log.
func card(t *testing.T, files ...string) (dir string, logged *bytes.Buffer) {
	dir, logged = t.TempDir(), new(bytes.Buffer)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(files[i+1]), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	before := slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(logged, nil)))
	t.Cleanup(func() { slog.SetDefault(before) })
	return dir, logged
}

func trackOf(t *testing.T, text string) *Track {
	t.Helper()
	found, err := parse("a.gps", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return found.of(Video{}, "")
}

func expect(t *testing.T, track *Track, offset float64, want event.Position) {
	t.Helper()
	got := track.At(offset)
	if got == nil || math.Abs(got.Lat-want.Lat)+math.Abs(got.Lon-want.Lon) > 1e-6 || math.Abs(got.Speed-want.Speed) > 0.02 || math.Abs(got.Heading-want.Heading) > 0.1 {
		t.Errorf("at %v s the position is %+v, want %+v", offset, got, want)
	}
}

func expectNone(t *testing.T, track *Track, offsets ...float64) {
	t.Helper()
	for _, offset := range offsets {
		if got := track.At(offset); got != nil {
			t.Errorf("at %v s the position is %+v, want none", offset, got)
		}
	}
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	clean, sentences := gpx(points(0, 2)), rmc(0)+rmc(1)+rmc(2)
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(strings.Replace(clean, "UTF-8", "UTF-16", 1))) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	for name, file := range map[string][2]string{
		"GPX":          {"A_NF.gpx", clean},
		"another case": {"a_nf.GPX", clean},
		"whole name":   {"A_NF.mp4.gpx", clean},
		"UTF-16":       {"A_NF.gpx", wide},
		"Latin-1":      {"A_NF.gpx", strings.NewReplacer("UTF-8", "ISO-8859-1", "<trk>", "<trk><name>Z\xfcrich & back</name>").Replace(clean)},
		"zoned":        {"A_NF.gpx", strings.NewReplacer("T09", "T11", "Z<", ".000+02:00<").Replace(clean)},
		"no zone":      {"A_NF.gpx", strings.NewReplacer("T09", " 09", "Z<", "<").Replace(clean)},
		"unsorted":     {"A_NF.gpx", gpx(points(1, 2) + "</trkseg><trkseg>" + points(0, 1))},
		"NMEA":         {"A_NF.nmea", "\ufeff@header\n" + sentence("GPGSV,3,1,11") + sentences},
		"old Mac":      {"A_NF.NMA", strings.ReplaceAll(sentences, "\n", "")},
		"cold start":   {"A_NF.nmea", sentence("GPRMC,000012.00,V,,,,,,,060180,,,N") + sentences},
		"BlackVue":     {"A_N.gps", "[1772361000000]" + sentence("GPRMC,,V,,,,,,,,,,N") + "[1772361001000]" + rmc(1) + "\n[1772361002000]" + rmc(2)},
	} {
		t.Run(name, func(t *testing.T) {
			dir, logged := card(t, "A_NF.mp4", "", file[0], file[1], "._"+file[0], "\x00\x05")
			track := NewReader(t.Context()).Track(Video{Path: filepath.Join(dir, "A_NF.mp4"), Duration: 3})
			expect(t, track, 1.5, usual(1.5))
			expect(t, track, 2.9, usual(2.9))
			if !track.Start().Equal(began) || logged.Len() > 0 {
				t.Errorf("it starts at %v, and logs %q", track.Start(), logged)
			}
		})
	}
}

func TestABadFileIsNamedWithItsCause(t *testing.T) {
	for _, c := range []struct {
		text, cause string
		usable      bool
	}{
		{"", "it is empty", false},
		{"lat,lon\n51,-1\n", "neither GPX, nor NMEA", false},
		{`<gpx><rte><rtept lat="1" lon="1"/></rte></gpx>`, "no track points", false},
		{gpx(`<trkpt lat="1" lon="1"/><trkpt lat="1" lon="2"/>`), "line 2: a point has no time (and 1 more)", false},
		{strings.ReplaceAll(gpx(points(0, 2)), "51.", "51,"), "not a position in decimal degrees", false},
		{strings.ReplaceAll(gpx(points(0, 2)), "2026-03-01", "01/03/2026"), "is not a time", false},
		{void(0) + void(1), "holds no fix", false},
		{gpx(point(0, 0, 0, "")), "holds no fix", false},
		{strings.TrimSuffix(gpx(points(0, 3)), "</trkpt>\n</trkseg></trk></gpx>\n"), "line 5: unexpected EOF", true},
		{rmc(0) + strings.Replace(rmc(1), "5100", "5200", 1) + rmc(2), "line 2: the checksum", true},
		{rmc(0) + rmc(2) + rmc(3)[:30], "line 3: the sentence is cut short", true},
	} {
		dir, logged := card(t, "a.mp4", "", "a.gps", c.text)
		reader := NewReader(t.Context())
		reader.Track(Video{Path: filepath.Join(dir, "a.mp4")})
		track := reader.Track(Video{Path: filepath.Join(dir, "a.mp4")})
		if text := logged.String(); !strings.Contains(text, c.cause) || strings.Count(text, "a.gps") != 1 || (track != nil) != c.usable {
			t.Errorf("want one warning of %q and usable %v, got %q and %v", c.cause, c.usable, text, track)
		}
		if c.usable {
			expect(t, track, 1, usual(1))
		}
	}
}

func TestInterpolation(t *testing.T) {
	t.Run("through north", func(t *testing.T) {
		track := trackOf(t, gpx(point(0, 1, 1, "<course>350</course><speed>2</speed>")+
			point(1, 1, 1, "<extensions><x:TrackPointExtension><x:speed>4</x:speed><x:course>10</x:course></x:TrackPointExtension></extensions>")))
		expect(t, track, 0.25, event.Position{Lat: 1, Lon: 1, Speed: 2.5, Heading: 355})
		expect(t, track, 0.499, event.Position{Lat: 1, Lon: 1, Speed: 3, Heading: 0})
	})
	t.Run("across the antimeridian", func(t *testing.T) {
		track := trackOf(t, gpx(point(0, -60, 179.9999, "")+point(1, -60, -179.9999, "")))
		expect(t, track, 0.25, event.Position{Lat: -60, Lon: 179.99995, Speed: usualSpeed, Heading: 90})
		expect(t, track, 0.75, event.Position{Lat: -60, Lon: -179.99995, Speed: usualSpeed, Heading: 90})
	})
	t.Run("in a tunnel", func(t *testing.T) {
		track := trackOf(t, gpx(points(0, 3)+points(20, 23)))
		expect(t, track, 3.5, usual(3.5))
		expect(t, track, 20, usual(20))
		expectNone(t, track, -1, 4, 10, 19.9, 24)
	})
	t.Run("without a fix", func(t *testing.T) {
		expectNone(t, trackOf(t, void(0)+rmc(1)+void(2)+rmc(3)), 0, 0.9, 2, 2.9)
		track := trackOf(t, gpx(points(0, 1)+point(2, 0, 0, "")+points(3, 4)))
		expect(t, track, 1.5, usual(1.5))
		expectNone(t, track, 2.5)
	})
	t.Run("from a slow logger", func(t *testing.T) {
		expect(t, trackOf(t, gpx(points(0, 0)+points(20, 20)+points(40, 40))), 30, usual(30))
	})
	t.Run("standing", func(t *testing.T) {
		track := trackOf(t, gpx(point(0, 0, 1, "")+point(1, 0, 0.9999, "")+point(2, 0, 0.9999, "")+point(3, 0, 0.9999, "")+point(90, 0, 0.9999, "")))
		expect(t, track, 50, event.Position{Lon: 0.9999, Heading: 270})
	})
	t.Run("GGA over midnight", func(t *testing.T) {
		track := trackOf(t, "$GPGGA,235959,5100.000,N,00100.000,W,1,08,0.9,5,M,4,M,,\n$GPGGA,000001,5100.012,N,00100.000,W,1,08,0.9,5,M,4,M,,")
		if expect(t, track, 1, usual(1)); !track.Start().IsZero() {
			t.Errorf("without a date, it starts at %v", track.Start())
		}
	})
}

func TestLiningUp(t *testing.T) {
	const never = time.Duration(-1)
	for name, c := range map[string]struct {
		file, text  string
		clock, want time.Duration // after began: by the camera, and by GPS
	}{
		"the camera's clock is wrong":     {"a.gpx", points(0, 29), 7 * time.Second, 0},
		"the first fix is late":           {"a.gpx", points(12, 29), 0, 0},
		"so it is, in another zone":       {"a.gpx", points(12, 29), 330 * time.Minute, 0},
		"the logger was started first":    {"a.gpx", points(-40, 50), 0, never},
		"the folder has the day's track":  {"day.gpx", points(-400, 500), 0, never},
		"the track outlasts a wrong time": {"a.gpx", points(0, 50), time.Hour, 0},
	} {
		t.Run(name, func(t *testing.T) {
			dir, _ := card(t, "a.mp4", "", "rear.mp4", "", c.file, gpx(c.text), "before.gpx", gpx(points(-60, 0)))
			reader, front := NewReader(t.Context()), Video{Path: filepath.Join(dir, "a.mp4"), Start: began.Add(c.clock), Duration: 30}
			track := reader.Track(front)
			expect(t, track, 20, usual(20))
			if track.Start().IsZero() != (c.want == never) || c.want != never && !track.Start().Equal(began.Add(c.want)) {
				t.Errorf("it starts at %v", track.Start())
			}
			rear := Video{Path: filepath.Join(dir, "rear.mp4"), Start: front.Start.Add(time.Second), Duration: 30, Front: &front}
			expect(t, reader.Track(rear), 20, usual(21))
		})
	}
}

func TestATrackOfAnotherTimeIsNotUsed(t *testing.T) {
	dir, _ := card(t, "a.mp4", "", "day.gpx", gpx(points(0, 100)))
	path := filepath.Join(dir, "a.mp4")
	reader := NewReader(t.Context())
	for start, hint := range map[time.Time]string{began.Add(time.Hour): "--timezone", {}: "--start-time"} {
		if track := reader.Track(Video{Path: path, Start: start, Duration: 30}); track != nil || !strings.Contains(reader.Fault(path), hint) {
			t.Errorf("from %v, got %v and %q", start, track, reader.Fault(path))
		}
	}
}

func TestClockPrefersAWholeTrack(t *testing.T) {
	dir, _ := card(t, "1.mp4", "", "2.mp4", "", "3.mp4", "", "2.gpx", gpx(points(50, 59)), "3.gpx", gpx(points(60, 89)))
	var segments []Video
	for _, name := range []string{"1.mp4", "2.mp4", "3.mp4"} {
		segments = append(segments, Video{Path: filepath.Join(dir, name), Duration: 30})
	}
	if index, track := NewReader(t.Context()).Clock(segments...); index != 2 || !track.Start().Equal(began.Add(time.Minute)) {
		t.Errorf("the clock is segment %d's: %v", index, track.Start())
	}
}

func TestAFileOfAnyShapeTakesLittleMemory(t *testing.T) {
	const size = 32 << 20
	for cause, text := range map[string]string{
		"line 1: a tag is too long, or too deeply nested": strings.Repeat("<a>", size/3),
		"line 2: a tag is too long":                       gpx(`<trkpt lat="1" lon="1">` + strings.Repeat("<a>", size/3)),
		"a tag is too long":                               "<gpx " + strings.Repeat("a='' ", size/5),
		"the sentence is cut short":                       "$GPRMC," + strings.Repeat("1", size),
	} {
		file := strings.NewReader(text)
		_, err := parse("a.gps", file)
		if err == nil || !strings.Contains(err.Error(), cause) || text[0] == '<' && file.Len() < size-2*maxPointBytes {
			t.Errorf("got %v with %d bytes unread, want %q", err, file.Len(), cause)
		}
	}
	found, err := parse("a.gps", strings.NewReader(strings.Repeat(strings.TrimSpace(rmc(0))+strings.TrimSpace(rmc(1)), 3000)))
	if err != nil || len(found.fixes) != 2 {
		t.Errorf("sentences without ends of lines give %v", err)
	}
}

func parserOf(name string) func(string) (*log, error) {
	return func(text string) (*log, error) { return parse(name, strings.NewReader(text)) }
}

func FuzzParse(f *testing.F) {
	f.Add(gpx(points(0, 2) + point(3, 90, 180, "<speed>1e2</speed><course>-360</course>")))
	f.Add(void(0) + rmc(1) + rmc(2))
	f.Add("[1772361001000]" + rmc(1) + "$GPGGA,235959,5100.000,N,00100.000,W,1,08,0.9,5,M,4,M,,")
	f.Add(goProTags)
	f.Add(gpsData(0, 2, "0"))
	f.Fuzz(func(t *testing.T, text string) {
		for _, read := range []func(string) (*log, error){parseTags, parserOf("a.gps"), parserOf("GPSData.txt")} {
			found, _ := read(text)
			if found == nil {
				continue
			}
			track := found.of(Video{Start: began, Duration: 3}, "")
			for _, f := range found.fixes {
				p := track.At(f.at - track.origin + 0.4)
				if p != nil && !(math.Abs(p.Lat) <= 90 && math.Abs(p.Lon) <= 180 && p.Speed >= 0 && p.Speed < math.Inf(1) && p.Heading >= 0 && p.Heading < 360) {
					t.Fatalf("the position is %+v", p)
				}
			}
		}
	})
}
