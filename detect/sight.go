package detect

import (
	"slices"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/scene"
)

// markObscured marks the frames of a forward camera that show nothing.
func markObscured(clip *wire.Clip, pictures []picture.RGB) {
	for i := range clip.Frames {
		if clip.Camera.Mount == wire.Forward && isBlank(pictures[i]) {
			clip.Frames[i].Blind = event.Obscured
		}
	}
}

// isBlank reports whether a picture has next to no edges, as in darkness or through a covered lens. It compares
// blocks, which averages a sensor's noise away. It leaves out the top and the bottom, where cameras write the time.
func isBlank(p picture.RGB) bool {
	const (
		columns, rows = 48, 27
		margin        = 4 // rows
		samples       = 4 // each way in a block
		contrast      = 8 // levels between two blocks that make an edge
		enough        = 8 // edges
	)
	level := func(column, row int) (sum int) {
		for i := range samples * samples {
			x := (column*samples + i%samples) * p.Width / (columns * samples)
			y := (row*samples + i/samples) * p.Height / (rows * samples)
			pixel := p.Pix[3*(y*p.Width+x):]
			sum += int(pixel[0]) + int(pixel[1]) + int(pixel[2])
		}
		return sum / (3 * samples * samples)
	}
	var levels [columns]int
	edges := 0
	for row := margin; row < rows-margin && edges < enough; row++ {
		for column, above := range levels {
			here := level(column, row)
			left := levels[max(column-1, 0)]
			if levels[column] = here; row > margin && max(here-above, above-here, here-left, left-here) >= contrast {
				edges++
			}
		}
	}
	return edges < enough
}

// checkSight marks frames that show neither a road nor an agent that could hide it, and weighs which way up the
// picture is. The road model cannot say that, as it takes a grey sky for a road. But a detector is far less sure of
// agents that are upside down.
func (p perceiver) checkSight(clip *wire.Clip, pictures []picture.RGB, road scene.Road) error {
	if clip.Camera.Mount == wire.Fixed { // which may look straight down
		return nil
	}
	key := len(clip.Frames) / 2
	boxes := clip.Frames[key].Seen.Boxes
	noRoad := road != nil && !showsRoad(road)
	if noRoad && !slices.ContainsFunc(boxes, func(box wire.Box) bool { return box.Agentness > 0.5 }) {
		for i := range clip.Frames {
			clip.Frames[i].Blind = event.NoRoad
		}
	}
	clip.Upright = &wire.Upright{AsIs: sureAgents(boxes)}
	// A try costs over half as much as a clip, so tries are early and then rare, unless the road is missing too.
	n := clip.Number
	due := n == 1 || n == 4 || n%32 == 16 || noRoad && n%2 == 1
	if !due || clip.Upright.AsIs >= 1 || isBlank(pictures[key]) {
		return nil
	}
	turned, err := p.findAgents(clip, pictures[key].Turned())
	clip.Upright.Tried, clip.Upright.Turned = true, sureAgents(turned.Boxes)
	return err
}

func showsRoad(road scene.Road) bool {
	const side, enough = 20, 8 // a fiftieth of the picture
	found := 0
	for i := range side * side {
		if road.At((float64(i%side)+0.5)/side, (float64(i/side)+0.5)/side) > 0.5 {
			found++
		}
	}
	return found >= enough
}

// sureAgents counts boxes, each by how far its score is above those that agents get when they are upside down.
func sureAgents(boxes []wire.Box) (count float32) {
	const unsure = 0.8
	for _, box := range boxes {
		count += max(box.Agentness-unsure, 0) / (1 - unsure)
	}
	return count
}
