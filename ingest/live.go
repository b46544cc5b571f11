package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/address"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/evidence"
	"roadstream/internal/source/card"
)

const (
	firstRetry, slowestRetry = 250 * time.Millisecond, 5 * time.Second
	// drainTimeout is the time that a stopped run has for its waiting clips, so that a long --max-lag cannot delay the end.
	drainTimeout = 5 * time.Second
)

// openLive checks a file, but does not connect to a camera, which may come online later.
func openLive(ctx context.Context, name, input string, options Options) (*Source, error) {
	var info decode.Info
	decoding := options.decoding(input)
	switch {
	case address.IsURL(input):
		if err := address.CheckURL(input); err != nil {
			return nil, fmt.Errorf("%s: %w", address.Redact(input), err)
		}
	case !address.IsCamera(input):
		var err error
		info, _, err = decode.Probe(ctx, decoding)
		if err != nil {
			return nil, err
		}
		decoding = settled(decoding, info)
	}
	if address.IsCamera(input) {
		decoding.Timeout = options.Timeout
	}
	var source *Source
	clips := func(ctx context.Context, _ int) iter.Seq[*wire.Clip] {
		return func(yield func(*wire.Clip) bool) {
			c := camera{name: name, input: input, options: options, decoding: decoding, ring: newRing()}
			c.recorder = source.recorder
			c.cutter = cutter{clipPlan: clipPlan{stride: options.Stride}, framing: framingOf(info)}
			ctx, stop := context.WithCancel(ctx)
			var watching sync.WaitGroup
			defer watching.Wait()
			defer stop()
			watching.Go(func() {
				end := c.watch(ctx)
				end.Status.Time = time.Now().UnixMicro()
				c.ring.put(end)
				<-ctx.Done()
				c.ring.capDeadlines(time.Now().Add(drainTimeout))
			})
			for {
				if clip := c.ring.take(); !yield(clip) || clip.EndsRun() {
					return
				}
			}
		}
	}
	footage := footageOf(info)
	footage.GPS = options.Receiver != nil
	source = &Source{
		name: name, fingerprint: options.fingerprint("live"), live: true, assumedFPS: assumedFPS(info),
		footage: footage, decoding: &decoding, clips: clips,
		locked: !address.IsURL(input) && card.Locked(input),
	}
	return source, nil
}

// camera is one run of a live source, over any number of connections.
type camera struct {
	name, input string
	options     Options
	decoding    decode.Options
	ring        *ring

	cutting sync.Mutex // the timer of a stall also uses cutter, and reads last
	cutter  cutter
	last    wire.Moment
	gap     time.Duration // between the last two frames

	recorder *evidence.Recorder // nil unless clips are kept
	shape    *wire.Footage      // of a camera whose clips are kept, once it is known

	state   event.State // as last announced
	began   time.Time   // when offset 0 was
	damaged bool
}

// watch fills the ring until the run ends, and returns the marker that says how it did.
func (c *camera) watch(ctx context.Context) *wire.Clip {
	for retry := firstRetry; ; retry = min(2*retry, slowestRetry) {
		connected := time.Now()
		endless, err := c.play(ctx)
		c.flush()
		switch {
		case !endless && c.damaged && errors.Is(err, io.EOF):
			return failure(c.name, c.input, fmt.Errorf("%s: the video is damaged; the gap events say where", address.Redact(c.input)))
		case ctx.Err() != nil, !endless && errors.Is(err, io.EOF):
			return &wire.Clip{Status: &wire.Status{State: event.Finished, PlayedOut: ctx.Err() == nil}}
		case !endless:
			return failure(c.name, c.input, err)
		case errors.Is(err, io.EOF):
			err = fmt.Errorf("%s: the stream ended", address.Redact(c.input))
		}
		if c.state == event.Online && time.Since(connected) > slowestRetry {
			retry = firstRetry
		}
		if c.announce(event.Offline, err.Error(), time.Now()) {
			slog.Warn("a camera is offline; trying until it is back", "source", c.name, "error", err)
		}
		// Cameras that share a switch come back together, and should not all be asked at once.
		if !sleep(ctx, retry-rand.N(retry/4)) {
			return wire.Marker(event.Finished, "")
		}
	}
}

// play reads one connection to its end, and reports whether another is worth trying.
func (c *camera) play(ctx context.Context) (endless bool, err error) {
	decoder, err := decode.Open(ctx, c.decoding)
	if err != nil {
		return address.IsCamera(c.input), err
	}
	defer decoder.Close()
	endless = decoder.Info().Endless
	info := decoder.Info()
	if c.decoding.FindPicture { // the first connection sets the size and the bars for the run
		c.decoding, c.cutter.framing = settled(c.decoding, info), framingOf(info)
	}
	info.Bars = decode.Bars(c.cutter.framing.Bars)
	c.cutter.framing = framingOf(info) // the camera may have come back with another shape
	if c.recorder != nil && address.IsCamera(c.input) {
		c.shape = &wire.Footage{Width: info.Width, Height: info.Height, PixelAspect: info.PixelAspect}
	}
	before := c.last.Number
	stall := time.AfterFunc(math.MaxInt64, c.flush)
	defer stall.Stop()
	var origin time.Time // of this connection's offsets
	for {
		frame, err := decoder.Next()
		if err != nil {
			return endless, err
		}
		offset := time.Duration(frame.Offset * float64(time.Second))
		if origin.IsZero() {
			origin = time.Now().Add(-offset)
		}
		age := time.Since(frame.Captured)
		if frame.Captured.IsZero() { // a stored frame counts as captured when it is due to play
			if !sleep(ctx, time.Until(origin.Add(offset))) {
				return endless, ctx.Err()
			}
			age = time.Since(origin.Add(offset))
		}
		at := wire.Moment{Number: before + frame.Number, Offset: frame.Offset}
		// Going by the age keeps times on the wall clock, and offsets on the monotonic one.
		captured := time.Now().Add(-age)
		at.Time, at.Position = captured.UnixMicro(), c.options.Receiver.At(captured)
		if endless {
			at.Offset = c.offsetAt(captured)
		}
		if c.recorder != nil {
			c.recorder.Add(frame, at.Offset, captured)
		}
		if c.announce(event.Online, "", captured) && address.IsCamera(c.input) {
			slog.Info("a camera is online", "source", c.name, "size", fmt.Sprintf("%dx%d", decoder.Info().Width, decoder.Info().Height))
		}
		missing := missingBefore(frame, at, c.name, c.input)
		c.damaged = c.damaged || missing != nil && !missing.Unrecorded
		stall.Reset(c.add(wire.Frame{At: at, Missing: missing}, frame.Image))
	}
}

// add sends a clip if the frame fills one. It returns how long a silence after this frame means a stall.
func (c *camera) add(frame wire.Frame, image []byte) (patience time.Duration) {
	c.cutting.Lock()
	defer c.cutting.Unlock()
	gap := time.Duration((frame.At.Offset - c.last.Offset) * float64(time.Second))
	interval := min(gap, c.gap) // one long gap is a stall, and two are a slow camera
	if c.options.FPS > 0 {
		interval = max(interval, time.Duration(float64(time.Second)/c.options.FPS))
	}
	c.last, c.gap = frame.At, gap
	lag := c.options.MaxLag
	if c.cutter.add(frame, image); c.cutter.held() == wire.ClipLength {
		// At a low rate, a clip takes longer than MaxLag to fill. It still gets some time for detection.
		c.send(c.cutter.next(), time.UnixMicro(frame.At.Time).Add(lag/4))
	}
	return max(lag/4, 2*interval)
}

// flush sends the frames that wait for a clip to fill. The last before a camera stops may be those of a crash, so the
// time that they have waited is not held against them.
func (c *camera) flush() {
	c.cutting.Lock()
	defer c.cutting.Unlock()
	if clip := c.cutter.last(); clip != nil {
		c.send(clip, time.Now().Add(c.options.MaxLag*3/4))
	}
}

// offsetAt counts the outages too.
func (c *camera) offsetAt(captured time.Time) float64 {
	if c.began.IsZero() {
		c.began = captured
		return 0
	}
	return math.Round(max(captured.Sub(c.began).Seconds(), c.last.Offset+1e-5)*1e6) / 1e6
}

// send makes a clip due MaxLag after its first frame, but no sooner than earliest.
func (c *camera) send(clip *wire.Clip, earliest time.Time) {
	clip.Deadline = time.UnixMicro(max(clip.Frames[0].At.Time+c.options.MaxLag.Microseconds(), earliest.UnixMicro()))
	c.ring.put(clip)
}

// announce sends a status marker if the state has changed, and reports whether it has.
func (c *camera) announce(state event.State, detail string, since time.Time) bool {
	if c.state == state {
		return false
	}
	c.state = state
	c.ring.put(&wire.Clip{Status: &wire.Status{State: state, Detail: detail, Time: since.UnixMicro()}, Footage: c.shape})
	return true
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
