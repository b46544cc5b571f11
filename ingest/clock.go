package ingest

import (
	"cmp"
	"log/slog"
	"math"
	"time"

	"roadstream/internal/source/card"
	"roadstream/internal/source/gps"
)

const fromFlag = "--start-time"

// setClock corrects a drive's start by GPS, unless the user has given it. It returns a digest of the fixes that it used.
func (o Options) setClock(drive *card.Drive) string {
	if drive.Clock == fromFlag {
		return ""
	}
	files := drive.Files()
	videos := make([]gps.Video, len(files))
	for i, file := range files {
		videos[i] = videoOf(drive.Segments[i], later(drive.Start, file.Offset-file.Skip))
	}
	i, track := o.gps.Clock(videos...)
	if track != nil {
		drive.Start, drive.Clock, drive.Ambiguous = later(track.Start(), files[i].Skip-files[i].Offset), track.Source(), false
	}
	return track.Digest()
}

func videoOf(s card.Segment, start time.Time) gps.Video {
	video := gps.Video{Path: s.Path, Start: start, Duration: s.Seconds, SetAside: s.SetAside()}
	if s.Front != nil {
		video.Front = &gps.Video{Path: s.Front.Path, Start: later(start, s.FrontLater), Duration: s.Front.Seconds}
	}
	return video
}

func (o Options) logDrive(message, name string, drive card.Drive) {
	_, seconds := drive.Length()
	facts := []any{"source", name, "camera", cmp.Or(drive.Camera(), "unnamed"), "files", len(drive.Segments), "length", length(seconds)}
	if !drive.Start.IsZero() {
		facts = append(facts, "start", drive.Start.In(cmp.Or(o.Zone, time.Local)).Format(time.RFC3339))
	}
	slog.Info(message, append(facts, "clock", cmp.Or(drive.Clock, "none"))...)
	if drive.Ambiguous {
		slog.Warn("this drive began in the hour that is repeated when summer time ends; it is taken to be the first of the two", "source", name)
	}
	if drive.Lapse() {
		slog.Warn("this seems to be a time-lapse, so its times and speeds are not true after its first frame", "source", name)
	}
}

// later leaves a time that is not known as it is.
func later(at time.Time, seconds float64) time.Time {
	if at.IsZero() {
		return at
	}
	return at.Add(duration(seconds))
}

func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds*1e6)) * time.Microsecond
}
