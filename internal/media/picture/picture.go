// Package picture holds frames as the networks read them, and the limits on their size. It needs no OpenCV.
package picture

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// RGB is a frame's pixels, row by row, three bytes each.
type RGB struct {
	Width, Height int
	Pix           []byte
}

// The sides that 3D-RetinaNet was trained at (Singh et al., 2022).
const (
	shortSide = 512
	longSide  = 691
)

// The largest frame accepted: DCI 8K.
const (
	maxSide   = 8192
	maxPixels = 8192 * 4320
)

// NetworkSize is the size at which 3D-RetinaNet reads a w×h frame: the short
// side is 512, or less where that keeps the long side near 691.
func NetworkSize(w, h int) (int, int) {
	if w < h {
		h, w = NetworkSize(h, w)
		return w, h
	}
	short := shortSide
	if w*shortSide > longSide*h {
		// Halves go to the even side, as in the Python that trained the checkpoints.
		short = max(1, int(math.RoundToEven(float64(longSide*h)/float64(w))))
	}
	return short * w / h, short
}

// SquareSize stretches one side of a frame, so that its pixels become square. A pixelAspect of 0 is square already.
func SquareSize(w, h int, pixelAspect float64) (int, int) {
	switch {
	case pixelAspect > 1:
		w = int(math.Round(float64(w) * pixelAspect))
	case pixelAspect > 0:
		h = int(math.Round(float64(h) / pixelAspect))
	}
	return w, h
}

// Inside returns p without a share of its width at each side, and of its height at the top and the bottom.
func (p RGB) Inside(side, top float64) RGB {
	x := min(int(math.Round(side*float64(p.Width))), (p.Width-1)/2)
	y := min(int(math.Round(top*float64(p.Height))), (p.Height-1)/2)
	if x == 0 && y == 0 {
		return p
	}
	inside := RGB{Width: p.Width - 2*x, Height: p.Height - 2*y}
	inside.Pix = make([]byte, 0, 3*inside.Width*inside.Height)
	for row := y; row < p.Height-y; row++ {
		inside.Pix = append(inside.Pix, p.Pix[3*(row*p.Width+x):][:3*inside.Width]...)
	}
	return inside
}

// Turned returns a copy of p that is turned by half a turn.
func (p RGB) Turned() RGB {
	turned := RGB{Width: p.Width, Height: p.Height, Pix: make([]byte, len(p.Pix))}
	for i := 0; i < len(p.Pix); i += 3 {
		copy(turned.Pix[len(p.Pix)-3-i:], p.Pix[i:i+3])
	}
	return turned
}

// CheckSize refuses a frame that is empty or larger than 8K.
func CheckSize(w, h int) error {
	switch {
	case w < 1 || h < 1:
		return fmt.Errorf("a frame of %d×%d has no pixels", w, h)
	case w > maxSide || h > maxSide || w*h > maxPixels:
		return fmt.Errorf("a frame of %d×%d is larger than the limit, 8K (8192×4320)", w, h)
	}
	return nil
}

// ParseSize reads and checks a size such as 682x512.
func ParseSize(size string) (w, h int, err error) {
	if _, err := fmt.Sscanf(strings.ToLower(size)+"\n", "%dx%d\n", &w, &h); err != nil {
		return 0, 0, errors.New("write it as WxH, such as 682x512")
	}
	return w, h, CheckSize(w, h)
}
