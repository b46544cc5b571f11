package ingest

import (
	"cmp"
	"log/slog"
	"math"
	"time"

	"roadstream/event"
	"roadstream/internal/source/card"
	"roadstream/internal/source/gps"
)

const fromFlag = "--start-time"

// setClock corrects a drive's start by GPS, unless the user has given it. It returns a digest of the fixes that it used.
func (o Options) setClock(drive *card.Drive) string {
	if drive.Clock == fromFlag {
		return ""
	}
	o.checkHeader(drive)
	i, track := o.gps.Clock(videosOf(*drive)...)
	if track != nil {
		file := drive.Files()[i]
		o.setByGPS(drive, later(track.Start(), file.Skip-file.Offset), track)
	}
	return track.Digest()
}

func (o Options) setByGPS(drive *card.Drive, start time.Time, track *gps.Track) {
	if drive.SetByGPS(start, track.Source()) {
		slog.Warn("the GPS times are the same as the names', so they are taken as local time; if the camera's clock is in UTC, give --timezone UTC",
			"path", drive.Segments[0].Path)
	}
}

// checkHeader takes creation_time as local time if only then does a GPS track cover the drive.
func (o Options) checkHeader(drive *card.Drive) {
	local, differs := drive.WithLocalHeader(o.Zone)
	switch path := drive.Segments[0].Path; {
	case !differs || !o.gps.Logged(videosOf(local)...):
	case o.gps.Logged(videosOf(*drive)...):
		slog.Warn("creation_time is taken as UTC, but a GPS track also covers it as local time; if the camera writes that, give --start-time",
			"path", path)
	default:
		slog.Warn("creation_time is taken as local time, since only then does a GPS track cover the video", "path", path)
		*drive = local
	}
}

// logNoPosition is for a source in which no file has a track.
func (o Options) logNoPosition(name string, drive card.Drive) {
	for _, s := range drive.Segments {
		if fault := o.gps.Fault(s.Path); fault != "" {
			slog.Warn("the footage has no position", "source", name, "cause", fault)
			return
		}
	}
	slog.Info("the footage has no position", "source", name, "cause", "there is no GPS fix in it, and no track beside it")
}

func videosOf(drive card.Drive) (videos []gps.Video) {
	for i, file := range drive.Files() {
		videos = append(videos, videoOf(drive.Segments[i], later(drive.Start, file.Offset-file.Skip)))
	}
	return videos
}

// trackOf returns nil unless a file of a drive has GPS.
func (o Options) trackOf(drive card.Drive, s card.Segment, file event.File) *gps.Track {
	return o.gps.Track(videoOf(s, later(drive.Start, file.Offset-file.Skip)))
}

func videoOf(s card.Segment, start time.Time) gps.Video {
	video := gps.Video{Path: s.Path, Start: start, Duration: s.Seconds, SetAside: s.SetAside(), SEI: s.HasSEI(), Lapse: s.IsLapse()}
	if s.Front != nil {
		video.Front = &gps.Video{Path: s.Front.Path, Start: later(start, s.FrontLater), Duration: s.Front.Seconds, SEI: s.Front.HasSEI()}
	}
	return video
}

func (o Options) logDrive(message, name string, drive card.Drive) {
	_, seconds := drive.Length()
	facts := []any{"source", name, "camera", cmp.Or(drive.Camera(), "unnamed"), "files", len(drive.Segments), "length", length(seconds)}
	if !drive.Start.IsZero() {
		facts = append(facts, "start", drive.Start.In(cmp.Or(o.Zone, time.Local)).Format(time.RFC3339))
	}
	facts = append(facts, "clock", cmp.Or(drive.Clock, "none"))
	if drive.HasLocked() {
		facts = append(facts, "locked", true)
	}
	slog.Info(message, facts...)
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
