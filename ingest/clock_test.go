package ingest_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"roadstream/test/rig"
)

func TestLocalTimeThatIsWrittenAsUTC(t *testing.T) {
	const named = "20260827204300_000029.MP4"
	video := filepath.Join(t.TempDir(), "clip.mp4")
	rig.FFmpeg(t, "-f", "lavfi", "-i", "testsrc2=size=64x48:rate=2:duration=3", "-metadata", "creation_time=2026-08-27T20:43:00Z", video)
	var logged bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&logged, nil)))
	for _, c := range []struct {
		video, track string
		hour, want   int // of the fixes, and of the first frame, in UTC
		located      bool
		says         string
	}{
		{named, named + ".gpx", 20, 18, true, "taken as local time"},
		{named, named + ".gpx", 19, 19, true, `clock="GPS in ` + named + `.gpx"`}, // the zone is wrong, and GPS is right
		{"clip.mp4", "phone.gpx", 18, 18, true, "creation_time is taken as local time"},
		{"clip.mp4", "phone.gpx", 20, 20, true, "clock=creation_time"},
		{"clip.mp4", "phone.gpx", 9, 20, false, "no position.*covers its time"},
	} {
		card, track := t.TempDir(), "<gpx>"
		for second := range 4 {
			track += fmt.Sprintf(`<trkpt lat="50" lon="8"><time>2026-08-27T%02d:43:0%dZ</time></trkpt>`, c.hour, second)
		}
		rig.Must(t, os.Link(video, filepath.Join(card, c.video)), os.WriteFile(filepath.Join(card, c.track), []byte(track+"</gpx>"), 0o666))
		options := cardOptions(0)
		options.Zone = time.FixedZone("", 2*3600)
		for _, input := range []string{card, filepath.Join(card, c.video)} {
			logged.Reset()
			_, frames, _ := playAll(t, openAll(t, input, options, 1)[0])
			at := frames[0].At
			if got := time.UnixMicro(at.Time).UTC(); !got.Equal(time.Date(2026, 8, 27, c.want, 43, 0, 0, time.UTC)) || (at.Position != nil) != c.located {
				t.Errorf("%+v: %s begins at %v, at %v", c, input, got, at.Position)
			}
			for want := range strings.SplitSeq(c.says, ".*") {
				if !strings.Contains(logged.String(), want) {
					t.Errorf("%+v: the log is %s", c, &logged)
				}
			}
		}
	}
}
