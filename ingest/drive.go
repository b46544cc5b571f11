package ingest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"math"
	"slices"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/footage"
	"roadstream/internal/source/card"
)

// drive plays a camera's consecutive files as one source.
type drive struct {
	card.Drive
	name     string
	options  Options
	info     decode.Info // of the first file, which sets the size and the bars for all
	decoding *decode.Options
	files    []event.File // set once the frames are counted
	ahead    *readAhead
	next     *drive // that is to be played after it; may be nil
}

// openDrive takes what a probe of the first file has found.
func openDrive(name string, found card.Drive, info decode.Info, options Options) *Source {
	content := sha256.New()
	fmt.Fprintln(content, options.setClock(&found))
	for _, s := range found.Segments {
		fmt.Fprintln(content, s.ID, s.Index, s.Lead)
	}
	options.logDrive("a drive", name, found)
	options.Start = found.Start
	options.Width, options.Height = info.FrameWidth, info.FrameHeight
	fmt.Fprint(content, pictureDigest(info))
	d := &drive{Drive: found, name: name, options: options, info: info, decoding: new(settled(options.decoding(""), info))}
	source := &Source{
		name: name, origin: found.Segments[0].Path, fingerprint: options.fingerprint(fmt.Sprintf("%x", content.Sum(nil))),
		drive: d, clips: d.clips, decoding: d.decoding, assumedFPS: assumedFPS(info),
	}
	source.frames, _ = found.Length()
	source.seenBy(found)
	return source
}

// clips must decode the drive from its start to find a clip. A resumed run uses clipsAfter.
func (d *drive) clips(ctx context.Context, from int) iter.Seq[*wire.Clip] {
	return func(yield func(*wire.Clip) bool) {
		number := 0
		for clip := range d.clipsAfter(ctx, -1) {
			if number++; number > from && !yield(clip) {
				return
			}
		}
	}
}

// clipsAfter yields the clips that follow the one which ended with a frame, and decodes no file before
// that frame's. After frame -1 comes the marker that begins the run.
func (d drive) clipsAfter(ctx context.Context, frame int) iter.Seq[*wire.Clip] {
	return func(yield func(*wire.Clip) bool) {
		counted, err := d.Counted(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			d.Drive = counted
		}
		d.files = sampled(d.Files())
		online := wire.Marker(event.Online, "")
		online.Footage = footageOf(d.info)
		online.Footage.FPS, online.Footage.Files = d.Segments[0].FPS, d.files
		for _, i := range []int{0, len(d.files) - 1} { // which are those that a later import asks about
			online.Footage.GPS = online.Footage.GPS || d.options.trackOf(d.Drive, d.Segments[i], d.files[i]) != nil
		}
		switch {
		case frame < 0 && !yield(online):
		case err != nil:
			yield(unreadable(err))
		default:
			p := player{drive: d, reached: max(frame, 0), digests: map[string]string{}, yield: yield}
			p.cutter = cutter{clipPlan: clipPlan{stride: d.options.Stride}, framing: framingOf(d.info)}
			p.play(ctx)
		}
	}
}

func unreadable(err error) *wire.Clip {
	return wire.Failure(event.Unreadable, fmt.Sprintf("the footage could not be read: %v", err))
}

// A player is one pass over a drive.
type player struct {
	drive
	cutter  cutter
	reached int               // the number of the last frame taken
	missing *wire.Gap         // what the next frame must report
	digests map[string]string // of the flawed files, by ID
	yield   func(*wire.Clip) bool

	located bool // a file has had a GPS track
}

var errStopped = errors.New("no more clips are wanted")

func (p *player) play(ctx context.Context) {
	end := wire.Marker(event.Finished, "")
	from := slices.IndexFunc(p.files[1:], func(next event.File) bool { return next.FirstFrame > p.reached })
	if from < 0 {
		from = len(p.files) - 1
	}
	for i := from; i < len(p.files); i++ {
		err := p.playFile(ctx, i)
		if ctx.Err() != nil || errors.Is(err, errStopped) {
			return
		}
		if _, gone := footage.ID(p.files[i].Path); err != nil && gone != nil {
			end = unreadable(gone)
			break
		}
		if i+1 < len(p.files) {
			p.noteJoin(i, err)
		} else if err != nil {
			end = p.endAfter(i, err)
		}
	}
	if !p.located && from == 0 {
		p.options.logNoPosition(p.name, p.Drive)
	}
	if last := p.cutter.last(); last == nil || p.yield(last) {
		p.yield(end)
	}
}

// blame lays a gap to a file's content, unless the disk or the machine has failed to give all of that.
func (p *player) blame(gap *wire.Gap, i int, cause error) *wire.Gap {
	file, readable := p.files[i], !errors.Is(cause, decode.ErrSystem)
	if readable && p.digests[file.ID] == "" {
		digest, err := footage.Digest(file.Path)
		p.digests[file.ID], readable = digest, err == nil
	}
	if readable {
		gap.Flawed = map[string]string{file.ID: p.digests[file.ID]}
	} else {
		gap.Unreadable, gap.Unrecorded = true, false
	}
	return gap
}

// endAfter takes it as ordinary that the power went while the last file was being written.
func (p *player) endAfter(last int, err error) *wire.Clip {
	p.miss(p.blame(&wire.Gap{Unrecorded: errors.Is(err, decode.ErrTruncated)}, last, err))
	end := wire.Failure(event.Damage, err.Error())
	switch {
	case p.missing.Unreadable:
		return unreadable(err)
	case p.missing.Unrecorded:
		slog.Warn("a drive's last file is broken; the frames that it has are used", "source", p.name, "error", err)
		end = wire.Marker(event.Finished, err.Error())
	}
	end.Status.Flawed = p.missing.Flawed
	return end
}

func (p *player) playFile(ctx context.Context, i int) error {
	segment, file := p.Segments[i], p.files[i]
	repeated := segment.Repeated()
	shift := file.FirstFrame - 1 - repeated // from the file's own numbers to the drive's
	track := p.options.trackOf(p.Drive, segment, file)
	p.located = p.located || track != nil
	at := func(number int, offset float64) wire.Moment {
		// At a variable rate, the first frames that are kept may seem to come before the file's place.
		placed := micros(file.Offset + max(offset-file.Skip, float64(number-repeated-1)*1e-3))
		return wire.Moment{Number: number + shift, Offset: placed, Time: p.options.timeAt(placed), Position: track.At(offset)}
	}
	decodings := p.upcoming(i)
	decodings[0].After = max(repeated, p.reached-shift)
	for frame, err := range p.ahead.frames(ctx, decodings) {
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, context.Cause(ctx))
		}
		here := at(frame.Number, frame.Offset)
		if i+1 < len(p.files) && (here.Number >= p.files[i+1].FirstFrame || here.Offset >= p.files[i+1].Offset) {
			return fmt.Errorf("%s: it is longer than its header says, so frames from %d on have no place in the drive", segment.Path, frame.Number)
		}
		if hole := frame.Missing; hole != nil && hole.Last > repeated {
			gap := &wire.Gap{First: max(hole.First, repeated+1) + shift, Last: at(hole.Last, hole.LastOffset), Frames: hole.Frames}
			gap.Unrecorded = !hole.Damaged
			warnOfHole(p.name, segment.Path, hole)
			p.miss(p.blame(gap, i, nil))
		}
		taken := wire.Frame{At: here, Missing: p.missing, Locked: segment.LockedAt(frame.Offset)}
		if frame.Patched {
			taken.Flawed = p.blame(&wire.Gap{}, i, nil).Flawed
		}
		p.cutter.add(taken, frame.Image)
		p.reached, p.missing = here.Number, nil
		if p.cutter.held() > wire.ClipLength && !p.yield(p.cutter.next()) {
			return errStopped
		}
	}
	return nil
}

// noteJoin accounts for what lies between a file and the next: a hole, or the rest of a file that broke off.
func (p *player) noteJoin(i int, broke error) {
	segment, next := p.Segments[i], p.files[i+1]
	gap := &wire.Gap{First: p.files[i].FirstFrame + segment.Frames - segment.Repeated(), Unrecorded: broke == nil}
	if broke != nil {
		slog.Warn("a file of a drive stops short; carrying on with the next", "source", p.name, "error", broke)
		p.blame(gap, i, broke).First = max(p.reached+1, p.files[i].FirstFrame)
	}
	count := next.FirstFrame - gap.First
	if count <= 0 {
		return
	}
	offset := micros(next.Offset - 1/p.Segments[i+1].FPS)
	gap.Last = wire.Moment{Number: next.FirstFrame - 1, Offset: offset, Time: p.options.timeAt(offset)}
	gap.Frames = count
	if fps := p.options.FPS; fps > 0 && fps < segment.FPS {
		gap.Frames = max(1, int(math.Round(float64(count)*fps/segment.FPS)))
	}
	p.miss(gap)
}

// miss merges gaps that no frame comes between.
func (p *player) miss(gap *wire.Gap) {
	if before := p.missing; before != nil {
		gap.First, gap.Frames, gap.Unrecorded = before.First, before.Frames+gap.Frames, before.Unrecorded && gap.Unrecorded
		gap.Unreadable = gap.Unreadable || before.Unreadable
		if gap.Flawed == nil {
			gap.Flawed = before.Flawed
		}
		maps.Copy(gap.Flawed, before.Flawed)
	}
	p.missing = gap
}

func micros(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }
