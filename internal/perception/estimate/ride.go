package estimate

import (
	"math"

	"roadstream/internal/clip/wire"
)

// ride tells a blow from a rough road. Its figures are shares of the picture's height.
type ride struct {
	Pitch   wire.Measure // that of the frame before
	Shaking float64      // the recent mean change in the picture's vertical shift, from one frame to the next
	Seconds float64      // that the mean is over
	Jolt    float64      // how far this frame's change is beyond what that shaking explains
}

const (
	longestJolt   = 0.13 // seconds; between frames that are further apart, a jolt looks like any rocking
	shakingMemory = 4    // seconds
	roughest      = 5    // a road's worst bump, over its mean
)

func (r *ride) step(dt float64, view *wire.View) {
	before := r.Pitch
	r.Pitch, r.Jolt = view.Pitch, 0
	if !before.Known() || !r.Pitch.Known() || dt > longestJolt {
		return
	}
	change := math.Abs(float64(r.Pitch.Value-before.Value)) * dt / float64(view.Height)
	if r.Seconds > shakingMemory/8.0 {
		r.Jolt = max(change-roughest*r.Shaking, 0)
	}
	r.Seconds = min(r.Seconds+dt, shakingMemory)
	r.Shaking += (change - r.Shaking) * dt / r.Seconds
}
