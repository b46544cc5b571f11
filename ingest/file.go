package ingest

import (
	"context"
	"errors"
	"io"
	"iter"
	"log/slog"
	"math"
	"path/filepath"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/address"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/footage"
	"roadstream/internal/media/footage/sample"
	"roadstream/internal/source/gps"
)

// file is one track of a video, or a folder of frames.
type file struct {
	name     string
	decoding decode.Options
	track    *gps.Track // nil without GPS
	options  Options
	framing  wire.Framing
	plan     clipPlan
	frames   int               // expected
	begin    func()            // optional; called as it is first played
	flawed   map[string]string // what a status that blames it says
}

// openFile opens footage that has no clock: a folder of frames, or a dataset's video.
func openFile(ctx context.Context, name, input string, options Options) (*Source, error) {
	info, _, err := decode.Probe(ctx, options.decoding(input))
	if err != nil {
		return nil, err
	}
	content, err := footage.Digest(input)
	if err != nil {
		return nil, err
	}
	files, err := wholeFile(input, info)
	f := file{name: name, decoding: options.decoding(input), flawed: map[string]string{files[0].ID: content}}
	source := f.replay(content, info, options)
	source.footage.Files = sampled(files)
	return source, err
}

// wholeFile is the footage of a source that has no joins.
func wholeFile(path string, info decode.Info) ([]event.File, error) {
	id, err := footage.ID(path)
	path, _ = filepath.Abs(path)
	return []event.File{{Path: path, FirstFrame: 1, Duration: micros(float64(info.Frames) / info.FPS), ID: id}}, err
}

// sampled lets a later import know a better copy of each file.
func sampled(files []event.File) []event.File {
	for i := range files {
		files[i].Sample = sample.Of(files[i].Path)
	}
	return files
}

func (f file) replay(content string, info decode.Info, options Options) *Source {
	f.options, f.plan, f.frames = options, clipPlan{stride: options.Stride}, info.Frames
	f.decoding, f.framing = settled(f.decoding, info), framingOf(info)
	return &Source{
		name: f.name, fingerprint: options.fingerprint(content + pictureDigest(info)),
		file: &f, decoding: &f.decoding, clips: f.clips,
		frames: info.Frames, assumedFPS: assumedFPS(info), footage: footageOf(info),
	}
}

func assumedFPS(info decode.Info) float64 {
	if info.AssumedFPS {
		return info.FPS
	}
	return 0
}

// missingBefore warns of the hole before a frame, and returns it as a gap. It is nil if there is none.
func missingBefore(frame decode.Frame, at wire.Moment, name, input string) *wire.Gap {
	hole := frame.Missing
	if hole == nil {
		return nil
	}
	warnOfHole(name, input, hole)
	early := frame.Offset - hole.LastOffset
	last := wire.Moment{Number: at.Number - 1, Offset: at.Offset - early}
	if at.Time != 0 {
		last.Time = at.Time - int64(math.Round(early*1e6))
	}
	return &wire.Gap{First: last.Number - (hole.Last - hole.First), Last: last, Frames: hole.Frames, Unrecorded: !hole.Damaged}
}

func warnOfHole(name, input string, hole *decode.Hole) {
	message := "the video is damaged; carrying on after a gap"
	if !hole.Damaged {
		message = "the video's time jumps; carrying on after a gap"
	}
	slog.Warn(message, "source", name, "path", address.Redact(input), "first_frame", hole.First, "last_frame", hole.Last)
}

// failure ends a run, for an error that begins with its input. A URL is shown only as its host, which
// many sources may share, so the source's name is put first.
func failure(name, input string, err error) *wire.Clip {
	cause, reason := event.Damage, err.Error()
	if errors.Is(err, decode.ErrSystem) {
		cause = event.Unreadable
	}
	if address.IsURL(input) {
		reason = name + ": " + reason
	}
	return wire.Failure(cause, reason)
}

func (f *file) clips(ctx context.Context, from int) iter.Seq[*wire.Clip] {
	return func(yield func(*wire.Clip) bool) {
		if from == 0 && !yield(wire.Marker(event.Online, "")) {
			return
		}
		if from == 0 && f.begin != nil {
			f.begin()
		}
		// Cutting starts a clip early, as that clip may have been the last and covered more frames.
		number := max(from-1, 1)
		offer := func(clip *wire.Clip) bool {
			number++
			return number <= from || yield(clip)
		}
		cutter := cutter{clipPlan: f.plan, done: number - 1, framing: f.framing}
		end := wire.Marker(event.Finished, "")
		decoding := f.decoding
		decoding.Skip = f.plan.start(number)
		for frame, err := range framesOf(ctx, decoding) {
			if ctx.Err() != nil {
				return
			}
			if err != nil {
				if end = failure(f.name, decoding.Input, err); end.Status.Cause == event.Damage {
					end.Status.Flawed = f.flawed
				}
				break
			}
			at := wire.Moment{Number: frame.Number, Offset: frame.Offset, Time: f.options.timeAt(frame.Offset), Position: f.track.At(frame.Offset)}
			missing := missingBefore(frame, at, f.name, decoding.Input)
			if missing != nil {
				missing.Last.Position, missing.Flawed = f.track.At(missing.Last.Offset), f.flawed
			}
			taken := wire.Frame{At: at, Missing: missing}
			if frame.Patched {
				taken.Flawed = f.flawed
			}
			cutter.add(taken, frame.Image)
			// Only the frame after a clip shows that the clip is not the last.
			if cutter.held() > wire.ClipLength && !offer(cutter.next()) {
				return
			}
		}
		if last := cutter.last(); last == nil || offer(last) {
			yield(end)
		}
	}
}

// framesOf yields the sampled frames. A decoder can die, or a read fail, by chance,
// so it gives up only if a second decoder gets no further.
func framesOf(ctx context.Context, options decode.Options) iter.Seq2[decode.Frame, error] {
	return func(yield func(decode.Frame, error) bool) {
		for failedAt := -1; ; failedAt = options.Skip {
			decoder, err := decode.Open(ctx, options)
			for err == nil {
				var frame decode.Frame
				frame, err = decoder.Next()
				if err == nil {
					options.Skip++
					if !yield(frame, nil) {
						err = io.EOF
					}
				}
			}
			if decoder != nil {
				decoder.Close()
			}
			if errors.Is(err, io.EOF) {
				return
			}
			if errors.Is(err, decode.ErrTruncated) || failedAt == options.Skip || ctx.Err() != nil {
				yield(decode.Frame{}, err)
				return
			}
		}
	}
}
