package ingest

import (
	"context"
	"fmt"
	"log/slog"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/footage"
	"roadstream/internal/source/card"
)

// openVideo returns a source for each camera of a file that is named by itself, unless the outputs hold it.
func openVideo(ctx context.Context, name, path string, options Options) ([]*Source, error) {
	listing := options.listing()
	decoding := options.decoding(path)
	decoding.SourceFPS = listing.SourceFPSOf(path)
	first, header, err := decode.Probe(ctx, decoding)
	if err != nil {
		return nil, err
	}
	cameras, err := card.Alone(ctx, path, header, listing)
	if err != nil {
		return nil, err
	}
	drives, held := options.unheld(options.moveToStart(cameras))
	if held > 0 {
		slog.Info("passing over footage that the outputs already hold", "path", path)
	}
	if len(drives) == 0 {
		return nil, nil
	}
	content, err := footage.Digest(path)
	if err != nil {
		return nil, err
	}
	var sources []*Source
	for _, drive := range drives {
		f, info := file{name: name, decoding: decoding, flawed: map[string]string{drive.Segments[0].ID: content}}, first
		if track := drive.Segments[0]; track.Index > 0 {
			f.name, f.decoding.Track = name+"-"+drive.Camera(), track.Index
			info = probeSegment(ctx, track, options)
		}
		sources = append(sources, f.ofCamera(drive, content, info, options))
	}
	return sources, context.Cause(ctx)
}

func (f file) ofCamera(drive card.Drive, content string, info decode.Info, options Options) *Source {
	options.checkHeader(&drive)
	f.track = options.gps.Track(videoOf(drive.Segments[0], drive.Start))
	if start := f.track.Start(); !start.IsZero() && drive.Clock != fromFlag {
		options.setByGPS(&drive, start, f.track)
	}
	if f.track == nil {
		f.begin = func() { options.logNoPosition(f.name, drive) }
	}
	if drive.Clock != "" && drive.Clock != fromFlag || !drive.Forward() {
		options.logDrive("a video", f.name, drive)
	}
	options.Start, options.SourceFPS = drive.Start, f.decoding.SourceFPS
	if f.decoding.Track > 0 {
		content += fmt.Sprint(" track ", f.decoding.Track)
	}
	source := f.replay(content+f.track.Digest(), info, options)
	source.footage.Files, source.footage.GPS = sampled(drive.Files()), f.track != nil
	source.locked = drive.Segments[0].LockedAt(0)
	source.seenBy(drive)
	return source
}

// seenBy notes what the footage says of its camera.
func (s *Source) seenBy(drive card.Drive) {
	s.aliases = []string{drive.Camera()}
	switch {
	case drive.Lapse(): // of a parked car
		s.camera.Mount = wire.Fixed
	case !drive.Forward():
		s.camera.Mount = wire.Other
	}
}
