package scene

import (
	"cmp"
	"math"
	"slices"

	"roadstream/internal/clip/geom"
)

// depth is the distance along the camera's axis, in metres, of an agent of this kind that has the box.
func (k Kind) depth(box geom.Box[float64], l lens) (metres float64, known bool) {
	cut, _ := l.cut(box)
	return k.Height * l.focalY / box.Height(), k.Height > 0 && box.Height() >= 1 && !cut
}

// guessHorizon takes the row at which the surest agents would have the camera's usual height.
func guessHorizon(agents []*agent, l lens) float64 {
	rows := []weighted{{0, 0.01}}
	for _, a := range agents {
		if depth, known := a.depth(l); known && a.confident() {
			rows = append(rows, weighted{l.foot(a.box()).y - UsualCameraHeight/depth, min(depth, 30)})
		}
	}
	return weightedMedian(rows)
}

// cameraHeight is in metres. Near agents show it, by how far their feet are below the horizon.
func cameraHeight(agents []*agent, l lens, horizon float64) float64 {
	sum, weights := UsualCameraHeight/square(0.2), 1/square(0.2)
	for _, a := range agents {
		if depth, known := a.depth(l); known && a.confident() {
			height := (l.foot(a.box()).y - horizon) * depth
			if weight := 1 / (square(0.2) + square(0.015*depth)); math.Abs(height-UsualCameraHeight) < 0.8 {
				sum, weights = sum+weight*height, weights+weight
			}
		}
	}
	return sum / weights
}

type weighted struct{ value, weight float64 }

func weightedMedian(values []weighted) float64 {
	slices.SortFunc(values, func(a, b weighted) int { return cmp.Compare(a.value, b.value) })
	var half float64
	for _, v := range values {
		half += v.weight / 2
	}
	for _, v := range values {
		half -= v.weight
		if half <= 0 {
			return v.value
		}
	}
	return values[len(values)-1].value
}
