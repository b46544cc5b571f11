//go:build cgo

package decode

import (
	"bytes"
	"slices"
	"testing"
)

// parked is eight seconds of a noisy picture with a running clock. A faint figure of 4×8 pixels comes at 6.5 s.
func parked(t *testing.T) Options {
	path := ffmpeg(t, "parked.mp4", "-f lavfi -i color=gray:size=320x240:duration=8:rate=12 -vf "+
		"drawbox=x=8:y=224:w=12:h=12:c=white:t=fill:enable=lt(mod(t\\,2)\\,1),"+
		"drawbox=x=101:y=3:w=8:h=16:c=0x606060:t=fill:enable=gte(t\\,6.5),noise=alls=8:allf=t -preset ultrafast -crf 18")
	return Options{Input: path, Width: 160, Height: 120, Quality: 95, Approximate: true}
}

func TestAStillPictureIsHeldUntilSomethingMoves(t *testing.T) {
	_, frames := whole(t, parked(t))
	var fresh []int
	for i, f := range frames {
		if i == 0 || !bytes.Equal(f.Image, frames[i-1].Image) {
			fresh = append(fresh, i)
		}
	}
	// Half a second to settle, a new look after five, and the figure's very first frame with half a second more.
	if want := []int{0, 1, 2, 3, 4, 5, 6, 66, 78, 79, 80, 81, 82, 83, 84}; !slices.Equal(fresh, want) {
		t.Errorf("frames %v have images of their own, and not %v", fresh, want)
	}
}

func TestMotionBesideTheClockIsSeen(t *testing.T) {
	path := ffmpeg(t, "foot.mp4", "-f lavfi -i color=gray:size=160x120:duration=4:rate=12 -f lavfi -i color=white:size=16x8 "+
		"-filter_complex overlay=x=70*(t-2)-16:y=112:shortest=1 -preset ultrafast -crf 18")
	_, frames := whole(t, Options{Input: path, Width: 160, Height: 120, Quality: 95, Approximate: true})
	distinct := func(frames []Frame) int {
		return len(slices.CompactFunc(frames, func(a, b Frame) bool { return bytes.Equal(a.Image, b.Image) }))
	}
	if before, during := distinct(frames[12:24]), distinct(frames[24:]); before != 1 || during < 20 {
		t.Errorf("there are %d images in the second before it comes, and %d in the two after", before, during)
	}
}

func TestResumingHoldsTheSameImages(t *testing.T) {
	options := parked(t)
	_, all := whole(t, options)
	options.After, options.Skip = 20, 10
	_, rest := whole(t, options)
	if !slices.EqualFunc(all[30:], rest, func(a, b Frame) bool { return a.Number == b.Number && bytes.Equal(a.Image, b.Image) }) {
		t.Error("the frames differ")
	}
}
