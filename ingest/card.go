package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"roadstream/event"
	"roadstream/internal/media/decode"
	"roadstream/internal/source/card"
	"roadstream/internal/support/pack"
	"roadstream/internal/support/wait"
)

// openCard returns a source for each drive that the outputs lack. A prefix is the NAME of NAME=FOLDER.
// What is ordinary on a card is only logged. The error has the faults that lose footage.
func openCard(ctx context.Context, prefix string, found *card.Contents, options Options) ([]*Source, error) {
	if options.Live {
		return nil, fmt.Errorf("%s is a folder of videos, which --live would play all at once; name the videos that you want", found.Folder)
	}
	listed, err := card.List(ctx, found, options.listing())
	if err != nil {
		return nil, err
	}
	drives, held := options.unheld(options.moveToStart(listed.Drives))
	logCard(found, listed, drives, held)
	faults := slices.Concat(found.Unlisted, lossesOf(listed, drives))
	var sources []*Source
	probes := options.probeDrives(ctx, drives)
	for i, drive := range drives {
		name, err := options.fullName(strings.TrimPrefix(prefix+"-"+drive.Name(), "-"))
		if err != nil {
			return nil, err
		}
		source := openDrive(name, drive, probes[i], options)
		source.aliases = append(source.aliases, prefix)
		sources = append(sources, source)
	}
	return sources, cmp.Or(context.Cause(ctx), errors.Join(faults...))
}

func (o Options) probeDrives(ctx context.Context, drives []card.Drive) []decode.Info {
	probes := make([]decode.Info, len(drives))
	wait.Each(len(drives), decode.AtOnce(), func(i int) { probes[i] = probeSegment(ctx, drives[i].Segments[0], o) })
	return probes
}

func (o Options) listing() card.Options {
	held := func(s card.Segment) bool {
		path, _ := filepath.Abs(s.Path)
		return o.isHeld(event.File{Path: path, ID: s.ID, Track: s.Index, Duration: s.Seconds})
	}
	clock := func(s card.Segment) time.Time { return o.gps.Track(videoOf(s, time.Time{})).Start() }
	return card.Options{Zone: o.Zone, SourceFPS: o.SourceFPS, Held: held, Clock: clock}
}

// moveToStart makes the first drive begin at --start-time. The others keep their distance from it, if they have a clock.
func (o Options) moveToStart(drives []card.Drive) []card.Drive {
	if o.Start.IsZero() {
		return drives
	}
	var first time.Time
	for i, drive := range drives { // which are in order
		if first.IsZero() {
			first = drive.Start
		}
		drives[i].Start, drives[i].Clock, drives[i].Ambiguous = o.Start.Add(drive.Start.Sub(first)), fromFlag, false
	}
	return drives
}

// unheld returns the drives, or their parts, that the outputs lack, and how many segments they hold.
func (o Options) unheld(all []card.Drive) (drives []card.Drive, held int) {
	for _, drive := range all {
		drives = append(drives, drive.Pieces(pack.MaxItems, func(s card.Segment, file event.File) bool {
			located := func() bool { return o.trackOf(drive, s, file) != nil }
			if o.Held != nil && o.Held.Holds(file, located) {
				held++
				return false
			}
			return true
		})...)
	}
	return drives, held
}

// lossesOf warns of the broken files that are ordinary, and returns the errors of the others. One in
// the middle of a drive counts only when that drive is imported, so that it does not fail every later day.
func lossesOf(listed *card.Card, drives []card.Drive) (losses []error) {
	imported := map[string]bool{}
	for _, drive := range drives {
		for _, s := range drive.Segments {
			imported[s.ID] = true
		}
	}
	for _, broken := range listed.Broken {
		if broken.Grave || len(listed.Drives) == 0 || imported[broken.Within] {
			losses = append(losses, broken.Err)
		} else {
			slog.Warn("passing over a broken file, such as a camera leaves when its power is cut", "error", broken.Err)
		}
	}
	return losses
}

func logCard(found *card.Contents, listed *card.Card, drives []card.Drive, held int) {
	cameras := map[string]bool{}
	var total float64
	for _, drive := range drives {
		_, seconds := drive.Length()
		total, cameras[drive.Camera()] = total+seconds, true
	}
	slog.Info("found videos", "folder", found.Folder, "videos", len(found.Videos), "drives", len(drives), "cameras", len(cameras), "length", length(total))
	if held > 0 {
		slog.Info("passing over footage that the outputs already hold", "segments", held)
	}
	if twins := listed.Twins; len(twins) > 0 {
		slog.Info("passing over low-resolution twins", "files", len(twins), "such_as", twins[0])
	}
	if repeats := listed.Repeats; len(repeats) > 0 {
		slog.Info("passing over copies of footage that other files hold", "files", len(repeats), "such_as", repeats[0])
	}
	if previews := listed.Previews; len(previews) > 0 {
		slog.Info("passing over the camera's previews of its other files", "files", len(previews), "such_as", previews[0])
	}
	var others []string
	for _, kind := range slices.Sorted(maps.Keys(found.Others)) {
		others = append(others, fmt.Sprint(found.Others[kind], " ", cmp.Or(kind, "without an extension")))
	}
	if len(others) > 0 {
		slog.Info("passing over what is not video", "files", strings.Join(others, ", "))
	}
}

func length(seconds float64) time.Duration { return duration(seconds).Round(100 * time.Millisecond) }
