//go:build cgo

package decode

// Damage is judged by three rules, in every container:
//
//   - What FFmpeg calls corrupt, or cannot decode, is damage. So are zeros where it looks for a packet.
//   - In a video of steady rate, a jump in time is a hole, whatever its cause. With damage, so is a jump in any video.
//   - A file that ends before its declared length has failed. So has one that cannot be read on from a hole.

import (
	"fmt"
	"io"
	"math"
)

const (
	// damageWindow is how many frames from a sign of damage its effects may show: as well as reordering
	// them, a codec has up to 16 threads that hold back one each.
	damageWindow = 36
	// maxShortfall is how many seconds a file may lack at its end, if nothing else is wrong with it.
	maxShortfall = 0.45
)

var (
	errDamaged   = fmt.Errorf("%w or damaged", ErrTruncated)
	errStartLost = fmt.Errorf("%w at its start, so its frames are counted from the first that decodes", errDamaged)
)

// damage is what FFmpeg has lately reported.
type damage struct {
	// These count down the frames for which each still matters.
	corrupt     int // from the demuxer
	undecodable int // from the codec
	concealed   int // a frame that the codec has patched up
	hole        int

	passedOver  bool    // the codec has given nothing for a packet just before this frame
	lastCorrupt int     // that packet's number, from 1
	holeFrom    float64 // the offset of the frame before the recent holes
	startLost   bool
	joinLost    bool // zeros have taken the join of two recordings, and no frame has come since
	endLost     bool // frames are missing that were to be stored after the last packet
}

func (d *damage) age() {
	d.corrupt, d.undecodable, d.concealed, d.hole = d.corrupt-1, d.undecodable-1, d.concealed-1, d.hole-1
}

func (d *damage) isRecent() bool { return d.corrupt > 0 || d.undecodable > 0 }

// holeCovers reports whether a hole has already counted a frame, which a codec may give up only after it.
func (d *damage) holeCovers(offset, last float64) bool {
	return d.hole > 0 && d.holeFrom-restart < offset && offset <= last+rounding
}

// isDamaged excuses the last packets before a join of two transport streams. FFmpeg calls them corrupt,
// as the stream's counters start again.
func (v *video) isDamaged(p packet) bool {
	if p.afterError || p.afterZeros {
		return true
	}
	if !p.corrupt || !v.track.joinable || v.endless {
		return p.corrupt
	}
	_, joined := v.demuxer.find(damageWindow+2, func(next packet) bool {
		return p.index < next.index && next.index <= p.index+2 && (next.key || next.pts < p.pts-restart)
	})
	return !joined
}

// begin sets the clock's start, given the PTS of the first frame that decodes.
func (v *video) begin(pts float64) {
	if !v.first.key && (v.track.joinable || v.track.untimed) { // a stream may begin between key frames, and is whole
		v.damage.undecodable, v.damage.concealed = 0, 0
	}
	start := v.first.pts
	if !v.demuxer.reordered { // so frames come under the DTS of a later packet
		start += float64(v.context.has_b_frames) * v.clock.interval
	}
	lost := pts - start
	if (v.first.key || !v.track.joinable) && lost > v.clock.interval/2 && (lost > minJump || v.damage.isRecent()) {
		v.clock.offset(start)
		v.last.Offset = -v.clock.interval
	}
	// Nothing says how much came before the first packet.
	skipped := v.first.afterError || v.first.corrupt && !v.first.key ||
		v.track.joinable && hasZeros(v.file, 0, v.first.position)
	// A demuxer may fail some bytes past where it then resumes. A late start is believed if it is far from 0.
	skipped = skipped || v.demuxer.failedAt >= 0 && !v.track.joinable && v.first.pts < v.track.seconds/2
	v.damage.startLost = skipped && v.first.pts > minJump
}

// holeBefore returns nil unless frames are missing between the last one and an offset.
func (v *video) holeBefore(offset float64) *Hole {
	elapsed, before := offset-v.last.Offset, intervalsOf(v.clock.recent[:len(v.clock.recent)-1])
	if elapsed <= 1.5*usualInterval(before, v.clock.interval) {
		return nil
	}
	damaged := v.damage.isRecent() || v.demuxer.lacksSegment()
	if !damaged && !v.endless { // a demuxer may notice a loss only some packets later
		_, damaged = v.demuxer.find(damageWindow, v.isDamaged)
	}
	atJoin := v.clock.afterRestart > 0 // the second recording may begin between key frames
	// What looked like a join may have been damage, which loses single frames after its hole.
	expectsLoss := damaged || v.track.joinable && v.damage.hole > 0
	lost := framesLost(elapsed, before, v.comingIntervals(), v.clock.interval, expectsLoss && !atJoin)
	joinLost := v.damage.joinLost
	if joinLost {
		lost, damaged, v.damage.joinLost = 1, true, false
	}
	if lost == 0 {
		return nil
	}
	// These two only name the cause. A whole file may hide frames.
	damaged = damaged || v.damage.concealed > 0 || v.damage.passedOver && v.last.Number > 0
	// A cut among B-frames leaves a hole before the last frames. The fault is the file's end, and is reported there.
	firstMissing := v.clock.origin + v.last.Offset + elapsed/float64(lost+1)
	if damaged && lost <= maxReorder && !atJoin && !joinLost && v.demuxer.endsBefore(firstMissing) {
		damaged, v.damage.endLost = false, true
	}
	if v.damage.hole <= 0 {
		v.damage.holeFrom = v.last.Offset
	}
	v.damage.hole = damageWindow
	return &Hole{
		First: v.last.Number + 1, Last: v.last.Number + lost, LastOffset: micros(offset - elapsed/float64(lost+1)),
		Frames: lost, Damaged: damaged && !atJoin,
	}
}

// undecodedBefore counts the pending packets that were to be shown between the last frame and a PTS.
func (v *video) undecodedBefore(pts float64) (count int) {
	const (
		repeatSize = 32   // a packet of no more bytes may only say that the last picture stays
		ownShare   = 0.25 // of an interval; before that comes the last frame's second field, or a hidden frame
	)
	after := v.clock.expected() - ownShare*v.clock.usualInterval()
	for _, p := range v.pending {
		if (p.size > repeatSize && !p.spared || v.damage.isRecent()) && after < p.pts && p.pts < pts-rounding {
			count++
		}
	}
	return count
}

// end tells a file that is whole from one that only stops.
func (v *video) end() error {
	switch {
	case v.demuxer.err != nil:
		return v.demuxer.err
	case v.endless:
		return io.EOF
	case v.last.Number == 0 && (v.demuxer.failed || v.demuxer.failedAt >= 0 || v.endsEarly() && v.demuxer.count == 0):
		return fmt.Errorf("%w: no frame in it can be decoded", errDamaged)
	case v.last.Number == 0:
		return io.EOF
	case v.damage.joinLost || v.damage.endLost || v.endsEarly():
		return fmt.Errorf("%w: nothing after frame %d can be decoded", errDamaged, v.last.Number)
	case v.damage.startLost:
		return errStartLost
	}
	return io.EOF
}

func (v *video) endsEarly() bool {
	d, interval := v.demuxer, v.clock.usualInterval()
	damaged := v.damage.isRecent() || d.failed || d.lacksSegment()
	if !v.track.untimed {
		// If times are in stored order, the last few are left over when the video starts with frames that cannot be shown.
		undecoded := v.undecodedBefore(math.Inf(1))
		if undecoded > 1 && float64(undecoded)*interval > maxShortfall || undecoded > 0 && damaged && !v.hasPTSInStoredOrder() {
			return true
		}
	}
	missing, declared := v.track.shortfall(d)
	if declared && missing > interval/2 && (damaged || missing > v.track.slack()) {
		return true
	}
	if declared && !v.track.fragmented {
		return false
	}
	// With no length to go by, damage is a failure if it comes too late for a jump in time to show what it took.
	late := 2
	if d.reordered {
		late += maxReorder
	}
	return d.failed || v.damage.lastCorrupt > max(d.count-late-1, 0) ||
		max(v.damage.undecodable, v.damage.concealed) >= damageWindow-late || v.track.fragmented && v.hasUnreadEnd()
}

// hasUnreadEnd reports whether a fragmented MP4 has had footage after its last packet. FFmpeg stops in
// silence at a hole between the fragments.
func (v *video) hasUnreadEnd() bool {
	d := v.demuxer
	index := (d.endPosition - d.payload) / 4 // it is smaller than the fragments' own headers
	return unreadBytes(v.file, d.endPosition) > index+int64(float64(d.payload)/(v.last.Offset+1)*minJump/2)
}
