package gps

import (
	"context"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"roadstream/event"
)

func box(kind, content string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(8+len(content)))) + kind + content
}

// blackVue is an MP4 with no pictures, which holds NMEA as those cameras do.
func blackVue(sentences string) string {
	return box("ftyp", "isom\x00\x00\x00\x00isom") + box("free", box("gps ", sentences))
}

func TestOneProcessReadsFilesOfAnyName(t *testing.T) {
	names := []string{"a.mp4", "-ver", "#b .mp4 ", "$(c)@'d\"%f*.mp4", "e\n-ver\n.mp4", "f.mp4|", "g=h.mp4", "Z\xfcrich.mp4", "{ready}"}
	files := []string{"plain.mp4", blackVue("")}
	for i, name := range names {
		files = append(files, name, blackVue(rmc(i)+rmc(i+1)+rmc(i+2)))
	}
	dir, logged := card(t, files...)
	t.Chdir(dir)
	reader := NewReader(t.Context())
	expectNone(t, reader.Track(Video{Path: "plain.mp4"}), 0)
	process := reader.exiftool.process
	for i, name := range names {
		track := reader.Track(Video{Path: name, Duration: 3})
		expect(t, track, 0.5, usual(float64(i)+0.5))
		if !track.Start().Equal(began.Add(time.Duration(i) * time.Second)) {
			t.Errorf("%q starts at %v", name, track.Start())
		}
	}
	if process == nil || reader.exiftool.process != process || logged.Len() > 0 {
		t.Fatalf("the process went from %v to %v, and the log is %q", process, reader.exiftool.process, logged)
	}
	// All that ExifTool sees of a kill -9 is the end of its input.
	reader.exiftool.input.Close()
	timer := time.AfterFunc(20*time.Second, reader.exiftool.stop)
	if reader.exiftool.output.Scan() || !timer.Stop() {
		t.Error("ExifTool outlives its input")
	}
}

func TestGoPro(t *testing.T) {
	data := os.Getenv("ROADSTREAM_DATA")
	if data == "" {
		t.Skip("set ROADSTREAM_DATA to a folder that has gps/hero5.mp4")
	}
	track := NewReader(t.Context()).Track(Video{Path: filepath.Join(data, "gps", "hero5.mp4"), Duration: 2})
	if want := time.Date(2017, 4, 17, 17, 31, 3, 0, time.UTC); !track.Start().Equal(want) {
		t.Fatalf("it starts at %v", track.Start())
	}
	for offset, want := range map[float64]event.Position{
		0:     {Lat: 33.1264969, Lon: -117.3273542, Speed: 0.17},
		1.001: {Lat: 33.1264974, Lon: -117.3273584, Speed: 0.73},
	} {
		if got := track.At(offset); got.Lat != want.Lat || got.Lon != want.Lon || math.Abs(got.Speed-want.Speed) > 0.011 {
			t.Errorf("at %v s it is at %+v, want %+v", offset, got, want)
		}
	}
}

// A GoPro repeats its last position and time until it has a fix.
const goProTags = `[Main] ExifToolVersion: 13.10
[Main] GPSLatitude: 7
[Main] GPSLongitude: 7
[Doc1] SampleTime: 0
[Doc2] SampleTime: 1
[Doc1] SampleDuration: 1
[Doc2] SampleDuration: 1
[Doc1] GPSMeasureMode: 0
[Doc1] GPSDateTime: 2015:10:18 00:00:01.000
[Doc1] GPSLatitude: 7
[Doc1] GPSLongitude: 7
[Doc2] GPSMeasureMode: 3
[Doc2] GPSDateTime: 2026:03:01 09:30:01.000
[Doc2] GPSLatitude: 51.0001
[Doc2] GPSLongitude: -1
[Doc2] GPSSpeed: 40.03
[Doc2] GPSSpeed3D: 40.03
[Doc2-1] GPSLatitude: 51.00015
[Doc2-1] GPSLongitude: -1
[Doc2-1] GPSSpeed: 40.03
`

func TestTagsOfANewerExifTool(t *testing.T) {
	found, err := parseTags(goProTags)
	if err != nil {
		t.Fatal(err)
	}
	track := found.of(Video{}, "")
	expectNone(t, track, 0.5)
	if expect(t, track, 1.25, usual(1.25)); !track.Start().Equal(began) {
		t.Errorf("it starts at %v", track.Start())
	}
}

func TestWhenExifToolFails(t *testing.T) {
	for name, c := range map[string]struct {
		script, says string
		lines        int
	}{
		"missing": {"", "ExifTool is not installed", 1},
		"dies":    {"#!/bin/sh\necho no Perl >&2", "no Perl", 4},
		"hangs":   {"#!/bin/sh\nsleep 60", "no answer in 200ms", 4},
	} {
		t.Run(name, func(t *testing.T) {
			dir, logged := card(t, "exiftool", c.script, "1", "", "2", "", "3", "", "4", "", "5", "", "6", "", "6.nmea", rmc(0))
			t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
			reader := NewReader(t.Context())
			switch name {
			case "missing":
				t.Setenv("PATH", t.TempDir())
			case "hangs":
				reader.exiftool.patience = 200 * time.Millisecond
			}
			for _, video := range "12345" {
				expectNone(t, reader.Track(Video{Path: filepath.Join(dir, string(video))}), 0)
			}
			expect(t, reader.Track(Video{Path: filepath.Join(dir, "6")}), 0, usual(0))
			if text := logged.String(); !strings.Contains(text, c.says) || strings.Count(text, "\n") != c.lines {
				t.Errorf("the log is %s", text)
			}
		})
	}
}

func TestInterruptEndsExifToolInSilence(t *testing.T) {
	dir, logged := card(t, "exiftool", "#!/bin/sh\nsleep 600", "a.mp4", "")
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	reader := NewReader(ctx)
	reader.exiftool.patience = time.Hour
	if track := reader.Track(Video{Path: filepath.Join(dir, "a.mp4")}); track != nil || logged.Len() > 0 {
		t.Errorf("got %v and %q", track, logged)
	}
}
