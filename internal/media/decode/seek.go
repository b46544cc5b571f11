//go:build cgo

package decode

/*
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
*/
import "C"

import (
	"math"
	"sort"
)

// A seeker is a source that need not decode what comes before an offset.
type seeker interface {
	// seek makes the next step land at the offset or a little before it, if it can. The first frame
	// has been stepped to. Frames are numbered from there on as if the rate were steady.
	seek(offset float64)
}

// seekLead is how far before its aim a seek goes, in seconds. The frames just before a key frame may
// be stored after it, and cannot be decoded from there.
const seekLead = 0.5

func (f *folder) seek(offset float64) {
	f.next = max(f.next, sort.Search(len(f.files), func(i int) bool { return float64(f.files[i].number-1)/f.fps >= offset }))
}

func (v *video) seek(offset float64) {
	switch {
	case v.file == nil:
	case !v.track.untimed:
		v.seekByTime(offset)
	case v.context.has_b_frames == 0: // so each packet is the next frame
		v.seekByCount(int(offset * v.track.fps))
	}
}

// seekByCount reads a raw stream, without decoding it, up to the last key frame that is not after a packet.
func (v *video) seekByCount(index int) {
	for after := 0; ; {
		key, found := v.demuxer.find(aheadPackets, func(p packet) bool { return p.index > index || p.index > after && p.key })
		if !found || key.index > index {
			return
		}
		v.resumeAt(key, float64(key.index)/v.track.fps)
		after = key.index
	}
}

func (v *video) seekByTime(offset float64) {
	// A transport stream has no index, so a seek lands between key frames, and decoding may begin too late.
	moved := false
	for lead := seekLead; moved || lead < offset; lead *= 4 {
		if !v.jump(v.clock.origin + max(offset-lead, 0)) {
			return
		}
		moved = true
		key, found := v.demuxer.find(aheadPackets, func(p packet) bool { return p.key })
		if landed := key.pts - v.clock.origin; found && landed <= offset || lead >= offset {
			if !found || math.IsNaN(landed) {
				landed = 0
			}
			v.resumeAt(key, landed)
			return
		}
	}
}

// jump moves the demuxer to a PTS, or to the key frame before it.
func (v *video) jump(pts float64) bool {
	d := v.demuxer
	if C.av_seek_frame(d.file, d.stream.index, C.int64_t(pts/ratio(d.stream.time_base)), C.AVSEEK_FLAG_BACKWARD) < 0 {
		return false
	}
	d.dropBefore(math.MaxInt)
	d.ended, d.lastPTS, d.lastPosition = false, math.Inf(-1), -1
	return true
}

// resumeAt carries on as if the frame before a key frame had just been shown.
func (v *video) resumeAt(key packet, offset float64) {
	v.demuxer.dropBefore(key.index)
	C.avcodec_flush_buffers(v.context)
	before := offset - v.clock.interval
	v.last = Frame{Number: max(int(math.Round(offset*v.track.fps)), 1), Offset: before}
	v.clock.recent, v.pending, v.fedDTS = []float64{before}, nil, math.NaN()
	v.damage = damage{hole: damageWindow, holeFrom: math.Inf(-1)} // which drops the frames that lead up to the key frame
	v.track.indexed = 0                                           // the packets that were passed over are not missing
}
