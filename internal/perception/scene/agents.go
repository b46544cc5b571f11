package scene

import (
	"cmp"
	"math"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/logic/labelset"
)

// kind is what is usual for one kind of agent.
type kind struct {
	height float64 // in metres; 0 where it varies too much to give a distance
	// Its speed when it moves, in metres a second, and the standard deviation of that.
	speed, speedSpread float64
	onFoot, motor      bool
}

var (
	walker  = kind{height: 1.7, speed: 1.35, speedSpread: 0.35, onFoot: true}
	vehicle = func(height float64) kind { return kind{height: height, speed: 8, speedSpread: 4, motor: true} }

	kinds = map[int]kind{
		labelset.MustIndex("Ped"):    walker,
		labelset.MustIndex("Cyc"):    {height: 1.75, speed: 4.5, speedSpread: 1.8},
		labelset.MustIndex("Mobike"): vehicle(1.5),
		labelset.MustIndex("Car"):    vehicle(1.6),
		labelset.MustIndex("MedVeh"): vehicle(2.3),
		labelset.MustIndex("EmVeh"):  vehicle(2.3),
		labelset.MustIndex("LarVeh"): vehicle(3.5),
		labelset.MustIndex("Bus"):    vehicle(3.2),
	}
)

const (
	heightError = 0.12 // of a usual height, as a share of it
	// usualCameraHeight is a windscreen's, in metres.
	usualCameraHeight = 1.35
)

// depth is the distance along the camera's axis, in metres, of an agent of this kind that has the box.
func (k kind) depth(box geom.Box[float64], l lens) (metres float64, known bool) {
	cut, _ := l.cut(box)
	return k.height * l.focalY / box.Height(), k.height > 0 && box.Height() >= 1 && !cut
}

// guessHorizon takes the row at which the surest agents would have the camera's usual height.
func guessHorizon(agents []*agent, l lens) float64 {
	rows := []weighted{{0, 0.01}}
	for _, a := range agents {
		if depth, known := a.depth(l); known && a.confident() {
			rows = append(rows, weighted{l.foot(a.box()).y - usualCameraHeight/depth, min(depth, 30)})
		}
	}
	return weightedMedian(rows)
}

// cameraHeight is in metres. Near agents show it, by how far their feet are below the horizon.
func cameraHeight(agents []*agent, l lens, horizon float64) float64 {
	sum, weights := usualCameraHeight/square(0.2), 1/square(0.2)
	for _, a := range agents {
		if depth, known := a.depth(l); known && a.confident() {
			height := (l.foot(a.box()).y - horizon) * depth
			if weight := 1 / (square(0.2) + square(0.015*depth)); math.Abs(height-usualCameraHeight) < 0.8 {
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
