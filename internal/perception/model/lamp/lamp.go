// Package lamp reads a traffic light's colour from its pixels. docs/benchmarks.md has its accuracy.
package lamp

import (
	"math"
	"slices"

	"roadstream/internal/media/picture"
)

// The colours, in the order of ROAD's labels and of the lamps from the top.
const (
	Red = iota
	Amber
	Green
	Colours
)

const (
	// faint is the glow that scores one half.
	faint = 0.04
	// minLength, in pixels, gives each lamp three. A smaller light is not read.
	minLength = 9
)

// Read scores each colour for the light in a box, whose corners are from 0 to 1. A lamp is lit if its
// colour glows in its own third of the light, and not in the others as a painted housing or a sky would.
func Read(frame picture.RGB, box [4]float32) (scores [Colours]float32) {
	pixel := func(share float32, side int) int {
		return int(math.Round(float64(min(max(share, 0), 1)) * float64(side)))
	}
	left, top := pixel(box[0], frame.Width), pixel(box[1], frame.Height)
	width, height := pixel(box[2], frame.Width)-left, pixel(box[3], frame.Height)-top
	length, breadth, at := height, width, func(along, across int) int { return (top+along)*frame.Width + left + across }
	if width > height { // red is on the left
		length, breadth, at = width, height, func(along, across int) int { return (top+across)*frame.Width + left + along }
	}
	if length < minLength || breadth < 1 {
		return scores
	}
	var glows [Colours][Colours][]float64 // by colour, then third
	for along := range length {
		for across := breadth / 5; across < breadth-breadth/5; across++ {
			for colour, glow := range glowOf(frame.Pix[3*at(along, across):]) {
				third := along * Colours / length
				glows[colour][third] = append(glows[colour][third], glow)
			}
		}
	}
	var lit [Colours]float64
	for colour, thirds := range glows {
		top, middle, bottom := brightest(thirds[0]), brightest(thirds[1]), brightest(thirds[2])
		// A loose box puts a lamp partly in the next third, so only the far one counts against it.
		lit[colour] = [Colours]float64{top - bottom, middle - 1.5*max(top, bottom), bottom - top}[colour]
	}
	for colour, glow := range lit {
		glow = max(glow, 0)
		if glow > 0 {
			others := slices.Delete(slices.Clone(lit[:]), colour, colour+1)
			scores[colour] = float32(glow / (glow + max(faint, slices.Max(others))))
		}
	}
	return scores
}

// glowOf gives a pixel's chroma times its brightness to the colour whose hue it has.
func glowOf(rgb []byte) (glow [Colours]float64) {
	r, g, b := float64(rgb[0])/255, float64(rgb[1])/255, float64(rgb[2])/255
	hue, strength := math.Atan2(math.Sqrt(3)*(g-b), 2*r-g-b)*180/math.Pi, (max(r, g, b)-min(r, g, b))*max(r, g, b)
	switch {
	case hue > -60 && hue <= 15:
		glow[Red] = strength
	case hue > 15 && hue < 70:
		glow[Amber] = strength
	case hue > 120 || hue < -168: // a lamp's green is near cyan
		glow[Green] = strength
	}
	return glow
}

// brightest is the mean of the top fifth.
func brightest(glows []float64) (mean float64) {
	slices.Sort(glows)
	top := glows[len(glows)*4/5:]
	for _, glow := range top {
		mean += glow / float64(len(top))
	}
	return mean
}
