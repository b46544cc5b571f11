//go:build cgo

package render

import (
	"image"

	"gocv.io/x/gocv"
)

// blur takes each patch from the frame as it was, since blurring a crowd over and over would leave one grey.
func blur(frame *gocv.Mat, patches []patch) error {
	if len(patches) == 0 {
		return nil
	}
	sharp := frame.Clone()
	defer sharp.Close()
	for _, p := range patches {
		if err := p.paint(frame, sharp); err != nil {
			return err
		}
	}
	return nil
}

// paint replaces a patch by a few of its mean colours, rounded. Unlike a Gaussian blur, that discards the detail.
func (p patch) paint(frame *gocv.Mat, sharp gocv.Mat) error {
	const (
		smallestCell = 5 // pixels
		colourStep   = 8
	)
	area := image.Rectangle{pixel(frame, p.box[0], p.box[1]), pixel(frame, p.box[2], p.box[3])}
	if area.Empty() {
		return nil
	}
	cell := max(int(p.cell*float64(frame.Cols())), smallestCell)
	source, region, cells := sharp.Region(area), frame.Region(area), gocv.NewMat()
	defer source.Close()
	defer region.Close()
	defer cells.Close()
	few := image.Pt(max(area.Dx()/cell, 1), max(area.Dy()/cell, 1))
	gocv.Resize(source, &cells, few, 0, 0, gocv.InterpolationArea)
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
