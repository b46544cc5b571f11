package ingest

import (
	"fmt"
	"testing"

	"roadstream/internal/clip/wire"
)

// place is where a frame's detections come from: the clip's first frame, and the position in it.
type place struct{ start, position int }

// publishedPlaces follows the papers' method: clips go back from the end, and a later one overwrites.
func publishedPlaces(frames, stride, dropped int) []place {
	places := make([]place, frames)
	write := func(start int) {
		for position := range wire.ClipLength {
			if position < wire.ClipLength-dropped || start == frames-wire.ClipLength {
				places[start+position] = place{start, position}
			}
		}
	}
	for start := frames - wire.ClipLength; start > 0; start -= stride {
		write(start)
	}
	write(0)
	return places
}

func TestADatasetIsCutAsPublished(t *testing.T) {
	for backbone, c := range map[string]struct{ stride, dropped int }{"I3D": {6, 2}, "C2D": {8, 0}, "RCN": {6, 0}, "RCGRU": {6, 0}, "RCLSTM": {6, 0}, "SlowFast": {6, 0}} {
		for frames := wire.ClipLength; frames < 40; frames++ {
			var got []place
			take := func(clip *wire.Clip) {
				for i := range clip.Frames {
					got = append(got, place{int(clip.Images[0][0]), clip.Behind + i})
				}
			}
			cutter := cutter{clipPlan: publishedPlan(backbone, frames)}
			for frame := range frames {
				if cutter.held() == wire.ClipLength {
					take(cutter.next())
				}
				cutter.add(wire.Frame{}, []byte{byte(frame)})
			}
			take(cutter.last())
			if want := publishedPlaces(frames, c.stride, c.dropped); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%s, %d frames:\ngot  %v\nwant %v", backbone, frames, got, want)
			}
		}
	}
}
