//go:build cgo

package flow

import (
	"image"
	"runtime"

	"gocv.io/x/gocv"
)

const (
	window = 11 // pixels; a distant pedestrian is about this wide
	levels = 3  // of the pyramid above the picture, which lets a point move about 60 pixels
)

// lost is outside every picture.
var lost = Point{-100, -100}

// mat borrows the picture's memory.
func (g Gray) mat() gocv.Mat {
	m, _ := gocv.NewMatFromBytes(g.Height, g.Width, gocv.MatTypeCV8UC1, g.Pix) // fails only on no bytes
	return m
}

// lucasKanade returns where each point of a is in b.
func lucasKanade(a, b Gray, points []Point) []Point {
	if len(points) == 0 {
		return nil
	}
	before, after := a.mat(), b.mat()
	from, to, found, residual := gocv.NewMatWithSize(len(points), 1, gocv.MatTypeCV32FC2), gocv.NewMat(), gocv.NewMat(), gocv.NewMat()
	defer closeAll(&before, &after, &from, &to, &found, &residual)
	numbers, _ := from.DataPtrFloat32()
	for i, p := range points {
		numbers[2*i], numbers[2*i+1] = float32(p.X), float32(p.Y)
	}
	gocv.CalcOpticalFlowPyrLKWithParams(before, after, from, to, &found, &residual,
		image.Pt(window, window), levels, gocv.NewTermCriteria(gocv.Count|gocv.EPS, 10, 0.03), 0, 1e-5)
	runtime.KeepAlive(a.Pix)
	runtime.KeepAlive(b.Pix)
	moved := pointsOf(to, 1)
	for i, ok := range found.ToBytes() {
		if ok == 0 {
			moved[i] = lost
		}
	}
	return moved
}

// Corners returns up to so many points that are easy to follow, spread over the picture.
func Corners(g Gray, most int) []Point {
	if min(g.Width, g.Height) < 2*window {
		return nil
	}
	whole, half, corners := g.mat(), gocv.NewMat(), gocv.NewMat()
	defer closeAll(&whole, &half, &corners)
	gocv.PyrDown(whole, &half, image.Point{}, gocv.BorderDefault)
	runtime.KeepAlive(g.Pix)
	gocv.GoodFeaturesToTrack(half, &corners, most, 0.0005, float64(g.Width)/70)
	return pointsOf(corners, 2)
}

func pointsOf(m gocv.Mat, scale float64) []Point {
	if m.Empty() {
		return nil
	}
	numbers, _ := m.DataPtrFloat32()
	points := make([]Point, len(numbers)/2)
	for i := range points {
		points[i] = Point{scale * float64(numbers[2*i]), scale * float64(numbers[2*i+1])}
	}
	return points
}

func closeAll(mats ...*gocv.Mat) {
	for _, m := range mats {
		m.Close()
	}
}
