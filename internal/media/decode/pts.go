//go:build cgo

package decode

// #include <libavcodec/avcodec.h>
import "C"

import (
	"math"
	"slices"
)

// framePTS is the current frame's time, or NaN if it has none that can be believed. It takes the frame's packet
// from those pending, with any that the codec has passed over.
func (v *video) framePTS() float64 {
	stream := v.demuxer.stream
	pts, index := secondsOf(stream, v.frame.pts, v.frame.pkt_dts), v.demuxer.count
	own := slices.IndexFunc(v.pending, func(p packet) bool { return p.pts == pts })
	v.hasShownB = v.hasShownB || v.context.has_b_frames > 0 && v.frame.pict_type == C.AV_PICTURE_TYPE_B
	if v.frame.pts == noPTS || v.context.has_b_frames > 0 && !v.demuxer.reordered && v.frame.pkt_dts != noPTS {
		// The container, like AVI, knows only the order of decoding.
		pts, own = secondsOf(stream, v.frame.pkt_dts), 0
	} else if v.hasPTSInStoredOrder() && len(v.pending) > 0 {
		pts, own = v.pending[0].pts, 0
	}
	if own >= 0 && own < len(v.pending) {
		index = v.pending[own].index
		v.pending = slices.Delete(v.pending, own, own+1)
	}
	// The frames that are drained at the end have no DTS, and go on at the recent rate.
	drained := v.frame.pkt_dts == noPTS && math.Abs(pts-v.clock.expected()) <= rounding
	if v.track.untimed || v.last.Number > 0 && (drained || v.isOutlier(pts, index)) {
		pts = math.NaN()
	}
	shown := pts
	if math.IsNaN(pts) {
		shown = v.clock.expected()
	}
	v.damage.passedOver = v.undecodedBefore(shown) > 0
	v.pending = slices.DeleteFunc(v.pending, func(p packet) bool { return p.index < index && !(p.pts > shown+rounding) })
	return pts
}

// hasPTSInStoredOrder reports whether B-frames have their times in the order of decoding, as after a copy from AVI.
func (v *video) hasPTSInStoredOrder() bool { return v.hasShownB && !v.demuxer.goesBack }

// isOutlier reports whether a PTS jumps ahead, only for later packets to come back from there.
func (v *video) isOutlier(pts float64, index int) bool {
	expected, interval := v.clock.expected(), v.clock.usualInterval()
	if v.endless || !(pts > expected+interval/2) {
		return false
	}
	before, limit := pts-interval/2, 2
	if pts > expected+restart {
		limit = aheadPackets
	}
	// After a hole or a seek, the frames that lead up to a key frame are never shown.
	if v.damage.isRecent() || v.damage.hole > 0 || pts > expected+restart {
		before = pts - max(restart, maxReorder*interval)
	}
	comesBack := func(p packet) bool { return p.index > index && p.pts < before }
	back, found := v.demuxer.find(limit, comesBack)
	if i := slices.IndexFunc(v.pending, comesBack); i >= 0 {
		back, found = v.pending[i], true
	}
	return found && back.pts > expected-interval/2
}

// comingIntervals are those from the current frame through the next few.
func (v *video) comingIntervals() []float64 {
	current := v.clock.expected() - v.clock.usualInterval()
	times := []float64{current}
	collect := func(p packet) bool {
		if p.pts > current+rounding {
			times = append(times, p.pts)
		}
		return false
	}
	for _, p := range v.pending {
		collect(p)
	}
	if !v.endless {
		v.demuxer.find(neighbours+maxReorder, collect)
	}
	slices.Sort(times)
	// How many are pending depends on the number of threads, and the result must not.
	return intervalsOf(times[:min(len(times), neighbours+1)])
}
