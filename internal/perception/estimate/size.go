package estimate

import (
	"math"

	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/scene"
)

// slopeError is in radians. The road rises and falls by that, and the car pitches.
const slopeError = 0.012

const sureAgent = 0.85

// observeHeight judges an agent's true height from a whole box: by its kind, by its width if it shows its
// rear or its front, and by how far its foot is below the horizon. The first two also give the camera's height.
func (e *Estimator) observeHeight(t *track, sighted *wire.Box, share float64) {
	kind, seen := scene.KindOf(sighted.Agent()), sighted.Sighting
	box, camera := t.Box, &e.Camera
	height := belief{math.Log(kind.Height), square(kind.HeightSpread)}

	// Vehicles differ far less in width than in height, but seen from aside, their length adds to it.
	const widthSpread, widestRear = 0.06, 1.6
	if shape := box.Width() / box.Height(); kind.FourWheeled() && !seen.CutWidth && shape < widestRear {
		aside := max(box.Left()-camera.Heading.Value, camera.Heading.Value-box.Right(), 0)
		side := aside * kind.Length / kind.Width
		height.observe(reading{math.Log(kind.Width * (1 + side) / shape), math.Hypot(widthSpread, 4*edgeError/box.Width()) + side, 1})
	}

	if below := box.Bottom() - camera.Horizon.Value; below > 0 && e.given.Mount == wire.Forward {
		overHeight := math.Log(below / box.Height())
		variance := (square(slopeError) + camera.Horizon.Var) / square(below)
		// A weak box is often a part of something, and an agent's height errs in the same way in every clip.
		if sighted.Agentness > sureAgent && share < 1 {
			camera.Scale.observeRate(reading{height.Value + overHeight, math.Sqrt(height.Var + variance), share / (1 + t.Whole)})
			camera.Scale.RateVar = max(camera.Scale.RateVar, square(sizeError))
		}
		height.observe(reading{camera.Scale.Rate - overHeight, math.Sqrt(variance + camera.Scale.RateVar + square(sizeError)), 1})
	}

	t.Height.observe(reading{height.Value, math.Sqrt(height.Var), share})
	t.Height.Var = max(t.Height.Var, height.Var/8) // for the same reason
}
