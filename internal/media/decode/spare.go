//go:build cgo

package decode

// #include <libavcodec/avcodec.h>
import "C"

import (
	"math"
	"slices"
	"unsafe"

	"roadstream/internal/media/picture"
)

// A sparer picks the B-frames that will not be sampled. The codec skips those of them that no other frame refers to,
// which changes no other frame's pixels. If an uneven rate makes it guess wrong, the next frame is sampled.
type sparer struct {
	// samples foretells whether the frame at a PTS is sampled, given that of the one before it. Nil spares nothing.
	samples func(before, pts float64) bool
	fed     []float64 // the last few packets' PTS
	clashed bool      // times have overlapped, so the clock may no longer follow them
}

// spareUnsampled must follow the first frame. Origin is that frame's offset for the sampler.
func (v *video) spareUnsampled(s *sampler, origin float64) {
	if s.fps > 0 && !v.endless && !v.track.joinable && !v.track.untimed && marksUnusedFrames(v.demuxer.stream.codecpar) {
		shift := origin - v.clock.origin
		v.sparer.samples = func(before, pts float64) bool { return s.tickAt(pts+shift) > s.tickAt(before+shift) }
	}
}

func marksUnusedFrames(stream *C.AVCodecParameters) bool {
	if stream.field_order > C.AV_FIELD_PROGRESSIVE {
		return false
	}
	if stream.codec_id != C.AV_CODEC_ID_HEVC {
		return stream.codec_id == C.AV_CODEC_ID_H264
	}
	// HEVC's mark says only that no frame of the same temporal layer refers to it (ISO/IEC 14496-15, 8.3.3.1).
	hvcC := unsafe.Slice(stream.extradata, stream.extradata_size)
	return len(hvcC) > 21 && hvcC[0] == 1 && hvcC[21]>>3&7 == 1
}

// spares must be given every packet. It goes by the packets alone, so that the number of threads changes nothing.
func (s *sparer) spares(p packet, interval float64) bool {
	before, isB := math.Inf(-1), false
	for _, pts := range s.fed {
		if pts < p.pts {
			before = max(before, pts)
		}
		isB = isB || pts > p.pts
		s.clashed = s.clashed || math.Abs(pts-p.pts) < interval/4
	}
	s.clashed = s.clashed || len(s.fed) > maxReorder && math.IsInf(before, -1)
	s.fed = append(s.fed[max(0, len(s.fed)-maxReorder):], p.pts)
	// The threads may be that far ahead of the first frame.
	return s.samples != nil && !s.clashed && p.index > damageWindow && isB && !p.corrupt && !p.afterError &&
		math.Abs(p.pts-before-interval) < interval/4 && !s.samples(before, p.pts)
}

// countSpared counts the frames that were skipped on the way to the current one. Any after a loss are left to its hole.
func (v *video) countSpared() {
	current := secondsOf(v.demuxer.stream, v.frame.pts)
	for v.sparer.samples != nil {
		next := packet{pts: current}
		for _, p := range v.pending {
			if v.clock.origin+v.last.Offset+rounding < p.pts && p.pts < next.pts {
				next = p
			}
		}
		if !next.spared {
			return
		}
		v.damage.age()
		v.last.Number, v.last.Offset = v.last.Number+1, v.clock.offset(next.pts)
		v.pending = slices.DeleteFunc(v.pending, func(p packet) bool { return p.index == next.index })
	}
}

// skipFiltersIfUnseen turns off the codec's smoothing of block edges, if shrinking will average those edges away.
func (v *video) skipFiltersIfUnseen(o Options) {
	const leastShrink = 4
	width, height := o.Width, o.Height
	if width == 0 && v.track.width > 0 {
		width, height = picture.NetworkSize(v.track.width, v.track.height)
	}
	if o.Approximate && v.track.width*v.track.height > leastShrink*leastShrink*width*height {
		v.context.skip_loop_filter = C.AVDISCARD_ALL
	}
}
