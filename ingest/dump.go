package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"math"
	"path/filepath"
	"slices"

	"roadstream/event"
	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/formats/interchange"
	"roadstream/internal/formats/road"
	"roadstream/rules"
)

// Dump is someone else's detections, with a source for each video.
type Dump struct {
	Sources []*Source
	file    *road.Dump
	path    string
	options Options

	assumedFPS float64 // 0 if the rate was given
}

// OpenDump checks every line of a dump. Its frames are taken to be at options.FPS. If that
// is 0, it warns that DefaultFPS is assumed.
func OpenDump(path string, options Options) (*Dump, error) {
	options.Foreign = cmp.Or(options.Foreign, new(interchange.Reading))
	lines, _, err := options.Foreign.OpenAsDump(path)
	if err != nil {
		return nil, err
	}
	file, err := road.IndexDump(lines)
	if err != nil {
		return nil, err
	}
	dump := &Dump{file: file, path: lines.Name(), options: options}
	if options.FPS == 0 {
		dump.options.FPS, dump.assumedFPS = DefaultFPS, DefaultFPS
	}
	if err := dump.listSources(lines); err != nil {
		dump.Close()
		return nil, err
	}
	if dump.assumedFPS > 0 {
		slog.Warn("a dump does not say its frame rate, so one is assumed; give that of its videos with --fps", "file", path, "fps", DefaultFPS)
	}
	return dump, nil
}

// Close closes the file.
func (d *Dump) Close() { _ = d.file.Close() }

func (d *Dump) listSources(lines io.ReaderAt) error {
	if err := d.file.CheckCrowding(wire.MaxBoxes); err != nil {
		return err
	}
	hash := sha256.New() // of the converted lines, for another format, since those depend on the flags too
	if _, err := io.Copy(hash, io.NewSectionReader(lines, 0, math.MaxInt64)); err != nil {
		return err
	}
	content := fmt.Sprintf("%x", hash.Sum(nil))
	var size *wire.Footage
	if foreign := d.options.Foreign; foreign.Width > 0 {
		size = &wire.Footage{Width: foreign.Width, Height: foreign.Height}
	}
	skipping := 0
	for _, video := range d.file.Videos() {
		name, err := d.options.fullName(video)
		if err != nil {
			return fmt.Errorf("%s: %w", d.path, err)
		}
		input := d.file.Digest(video)
		if d.options.isHeld(event.File{ID: input}) {
			continue
		}
		detector := d.detector(video, content)
		frames, sampled := road.LookedAt(d.file.Frames(video), d.options.FPS)
		fingerprint := d.options.fingerprint(content)
		if sampled {
			fingerprint += " sampled" // its clips are not those of a run that reported every frame
			skipping++
		}
		d.Sources = append(d.Sources, &Source{
			name: name, input: input, fingerprint: fingerprint, frames: d.file.LastFrame(video), detector: &detector, assumedFPS: d.assumedFPS, footage: size,
			clips: func(ctx context.Context, from int) iter.Seq[*wire.Clip] {
				return d.clips(ctx, video, frames, from)
			},
		})
	}
	if skipping > 0 {
		slog.Info("the dump skips frames at a steady rate; they are taken as not looked at", "file", d.path, "videos", skipping)
	}
	return nil
}

// detector lists the labels of one video, since a dump may join the work of several detectors.
func (d *Dump) detector(video, content string) wire.Detector {
	scored := d.file.Scored(video)
	if !slices.ContainsFunc(scored, func(label int) bool { return rules.GroupOf(label) == rules.Agent }) {
		slog.Warn("the dump scores no agent in this video, so it can start no tube", "file", d.path, "video", video)
	}
	detector := wire.Detector{Name: "detections from " + filepath.Base(d.path), Digest: content}
	for _, label := range scored {
		detector.Labels = append(detector.Labels, rules.Name(label))
	}
	return detector
}

func (d *Dump) clips(ctx context.Context, video string, frames iter.Seq[int], from int) iter.Seq[*wire.Clip] {
	return func(yield func(*wire.Clip) bool) {
		send := func(clip *wire.Clip) bool {
			return ctx.Err() == nil && yield(clip) && !clip.EndsRun()
		}
		if from == 0 && !send(wire.Marker(event.Online, "")) {
			return
		}
		number, last := 1, d.file.LastFrame(video)
		var batch []int
		for frame := range frames {
			batch = append(batch, frame)
			if len(batch) < wire.ClipLength && frame < last {
				continue
			}
			if number >= from && !send(d.clip(video, batch)) {
				return
			}
			number, batch = number+1, batch[:0]
		}
		send(wire.Marker(event.Finished, ""))
	}
}

func (d *Dump) clip(video string, frames []int) *wire.Clip {
	var clip wire.Clip
	for _, frame := range frames {
		lines, err := d.file.Frame(video, frame)
		if err != nil {
			clip.Status = &wire.Status{State: event.Failed, Detail: err.Error()}
			break
		}
		// In whole microseconds, as a video's are, since a smaller difference can move the end of a tube.
		offset := math.Round(float64(frame-1)/d.options.FPS*1e6) / 1e6
		clip.Frames = append(clip.Frames, wire.Frame{
			At:   wire.Moment{Number: frame, Offset: offset, Time: d.options.timeAt(offset)},
			Seen: toDetections(lines),
		})
	}
	return &clip
}

func toDetections(lines []road.Line) wire.Detections {
	boxes := make([]wire.Box, len(lines))
	for i, line := range lines {
		boxes[i] = wire.Box{
			Corners:   geom.InShares(line.Box),
			Agentness: line.Agentness,
			Scores:    line.Scores,
		}
	}
	return wire.Detections{Boxes: boxes}
}
