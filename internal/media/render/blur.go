//go:build cgo

package render

import (
	"image"

	"gocv.io/x/gocv"
)

// blur replaces a patch by a few of its mean colours, rounded. Unlike a Gaussian blur, that cannot be undone.
func blur(frame *gocv.Mat, p patch) error {
	const (
		smallestCell = 6 // pixels
		colourStep   = 8
	)
	area := image.Rectangle{pixel(frame, p.box[0], p.box[1]), pixel(frame, p.box[2], p.box[3])}
	if area.Empty() {
		return nil
	}
	cell := max(int(max(p.width()*float64(frame.Cols()), p.height()*float64(frame.Rows())))/p.cells, smallestCell)
	region, cells := frame.Region(area), gocv.NewMat()
	defer region.Close()
	defer cells.Close()
	few := image.Pt(max(area.Dx()/cell, 1), max(area.Dy()/cell, 1))
	gocv.Resize(region, &cells, few, 0, 0, gocv.InterpolationArea)
	colours, err := cells.DataPtrUint8()
	if err != nil {
		return err
	}
	for i, colour := range colours {
		colours[i] = colour/colourStep*colourStep + colourStep/2
	}
	gocv.Resize(cells, &region, area.Size(), 0, 0, gocv.InterpolationLinear)
	return nil
}
