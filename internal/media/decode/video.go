//go:build cgo

package decode

/*
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
*/
import "C"

import (
	"cmp"
	"math"
	"os"
	"syscall"

	"roadstream/internal/media/picture"
)

// A video is the frames of one file, here or behind HTTP. They come as fast as they are read.
type video struct {
	*codec
	demuxer *demuxer
	header  Header
	track   track
	file    *os.File // nil behind HTTP
	endless bool
	tap     *tap
	sparer  sparer

	clock     clock
	last      Frame
	first     packet   // the first that is to be shown; its size is 0 until then
	pending   []packet // sent to the codec, and not yet seen as frames
	hasShownB bool     // a B-frame has come, so frames are not shown in the order in which they are stored
	damage    damage
	fedDTS    float64 // of the last packet sent; NaN if there is none to go by
	draining  bool    // the codec is giving up its last frames before a join
}

func openFile(o Options) (source, error) {
	file, err := os.Open(o.Input)
	if err != nil {
		return nil, withoutPath(err)
	}
	// Naming the protocol keeps a name such as "concat:a" from being taken for anything but a file's.
	return (&video{file: file}).open("file:"+o.Input, o)
}

func (v *video) open(url string, o Options) (source, error) {
	file, stream, err := openTrack(url, o.Track)
	if err != nil {
		return nil, err
	}
	v.header, v.track, v.demuxer = headerOf(file, o.SourceFPS), trackOf(file, stream), newDemuxer(file, stream)
	if v.track.format == transportStream {
		v.demuxer.raw = v.file
	}
	if v.track.width > 0 {
		if err := picture.CheckSize(v.track.width, v.track.height); err != nil {
			return nil, err
		}
	}
	v.codec, err = openCodec(stream, C.FF_THREAD_FRAME|C.FF_THREAD_SLICE)
	if err != nil {
		return nil, err
	}
	if v.track.untimed && o.SourceFPS > 0 {
		v.track.fps, v.track.rateGiven = o.SourceFPS, true
	}
	v.track.fps = cmp.Or(v.track.fps, assumedFPS)
	v.clock.interval, v.fedDTS = 1/v.track.fps, math.NaN()
	v.tap = newTap(o, stream)
	v.skipFiltersIfUnseen(o)
	return v, nil
}

func (v *video) close() {
	v.codec.close()
	v.demuxer.close()
	v.file.Close()
}

func (v *video) describe() (Info, orientation) {
	assumed := v.track.untimed && !v.track.rateGiven && ratio(v.context.framerate) == 0
	return Info{
		FPS: v.track.fps, AssumedFPS: assumed, Frames: v.track.expectedFrames(), Endless: v.endless,
		PixelAspect: v.pixelAspect(v.demuxer.stream),
	}, v.track.turn
}

func (v *video) step() (Frame, error) {
	var pts float64
	for late := true; late; late = v.damage.holeCovers(pts-v.clock.origin, v.last.Offset) {
		v.damage.age()
		if !v.decode() {
			return Frame{}, v.end()
		}
		v.countSpared()
		pts = v.framePTS()
		if v.damage.joinLost { // nothing says how long the loss was, so it is given the place of one frame
			v.clock.skipOne(pts)
		}
	}
	if v.last.Number == 0 {
		v.begin(pts)
	}
	frame := Frame{Number: v.last.Number + 1, Offset: v.clock.offset(pts)}
	if frame.Missing = v.holeBefore(frame.Offset); frame.Missing != nil {
		frame.Number = frame.Missing.Last + 1
	} else if frame.Number == 1 && frame.Offset > 0 { // what came before it was no loss
		v.clock.recent = nil
		frame.Offset = v.clock.offset(pts)
	}
	frame.Patched = v.last.Patched || v.damage.concealed > 0 || v.damage.undecodable > 0
	v.last = frame
	v.tap.settle(frame, v.clock.origin)
	return frame, nil
}

// decode moves to the next frame that can be decoded, and returns false if there is none.
func (v *video) decode() bool {
	for failures := 0; failures < maxFailures; {
		switch code := C.avcodec_receive_frame(v.context, v.frame); code {
		case 0:
			if v.isConcealed() {
				v.damage.concealed = damageWindow
			}
			return true
		case endOfFile:
			if !v.draining {
				return false
			}
			C.avcodec_flush_buffers(v.context)
			v.draining, v.fedDTS, v.pending = false, math.NaN(), nil
			if _, lost := v.demuxer.find(1, func(p packet) bool { return p.afterZeros }); lost && v.last.Number > 0 {
				v.damage.joinLost = true
			}
		case -C.int(syscall.EAGAIN):
			failures = 0
			v.feed()
		default:
			failures++
			v.damage.undecodable = damageWindow
		}
	}
	return false
}

// feed gives the codec the next packet, or tells it that there are no more.
func (v *video) feed() {
	// The codec starts afresh at a join, or it would drop frames that clash with those it remembers.
	_, v.draining = v.demuxer.find(1, func(p packet) bool {
		return v.track.joinable && (p.dts < v.fedDTS-restart || p.afterZeros && p.dts <= v.fedDTS)
	})
	if v.draining {
		C.avcodec_send_packet(v.context, nil)
		return
	}
	p, more := v.demuxer.next()
	defer p.free()
	v.fedDTS, v.context.skip_frame = p.dts, C.AVDISCARD_DEFAULT
	if p.spared = v.sparer.spares(p, v.clock.interval); p.spared {
		v.context.skip_frame = C.AVDISCARD_NONREF
	}
	if C.avcodec_send_packet(v.context, p.data) < 0 {
		v.damage.undecodable = damageWindow
	}
	if !more {
		return
	}
	v.tap.add(v.codec, v.demuxer.stream, p.data, p.pts, p.pts)
	if v.isDamaged(p) {
		v.damage.corrupt, v.damage.lastCorrupt = damageWindow, p.index+1
	}
	if p.data.flags&C.AV_PKT_FLAG_DISCARD == 0 { // or else an edit list hides it
		if v.first.size == 0 {
			v.first = p
		}
		v.pending = append(v.pending[max(0, len(v.pending)-aheadPackets):], p)
	}
}

// count reads the rest of a file without decoding it, and sets its true length and mean rate.
func (v *video) count(info *Info) {
	last := v.clock.origin
	note := func(p packet) {
		if p.pts > last {
			last = p.pts
		}
	}
	for _, p := range v.pending {
		note(p)
	}
	for p, more := v.demuxer.next(); more; p, more = v.demuxer.next() {
		note(p)
		p.free()
	}
	if info.Frames = v.demuxer.count; last > v.clock.origin && info.Frames > 1 {
		info.FPS = float64(info.Frames-1) / (last - v.clock.origin)
	}
}
