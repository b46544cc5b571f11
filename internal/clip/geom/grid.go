package geom

import "math"

// Width and Height are the size in pixels of ROAD's frames, to which a dump's boxes refer.
const (
	Width  = 682
	Height = 512
)

// InPixels turns shares of the frame into a dump's pixels, to the thousandth that roadstream writes.
func InPixels(shares [4]float32) (pixels [4]float32) {
	for i, side := range [4]float64{Width, Height, Width, Height} {
		pixels[i] = float32(math.Round(float64(shares[i])*side*1000) / 1000)
	}
	return pixels
}

// InShares turns a dump's pixels into shares of the frame.
func InShares(pixels [4]float32) [4]float32 {
	return [4]float32{pixels[0] / Width, pixels[1] / Height, pixels[2] / Width, pixels[3] / Height}
}

// Snap rounds a box as a dump does. A smaller difference can decide a link, so without this a video and its
// dump would give different tubes.
func Snap(shares [4]float32) [4]float32 { return InShares(InPixels(shares)) }
