package roaduser

import (
	"cmp"
	"slices"

	"roadstream/internal/clip/geom"
)

// roadUsers keeps one object for each agent of the scene. A bicycle among them has a rider.
// aspect is the frame's width over its height.
func (r Reader) roadUsers(objects []object, aspect float32) []object {
	objects = slices.DeleteFunc(objects, isOwnCar)
	objects = withoutDuplicates(objects, r.SameObject)
	objects = withoutOccupants(objects, aspect)
	objects = withoutLegs(objects, r.SureCycle)
	return withRidersMounted(objects)
}

// isOwnCar spots parts of the car that carries the camera.
func isOwnCar(o object) bool {
	b := o.box
	bonnet := o.kind == vehicles && b.Bottom() > 0.95 && b.Top() > 0.6 && b.Width() > 0.6
	// A mirror or visor can pass for a person. Anyone near enough to fill so much of the top has feet lower down.
	mirror := o.kind == people && b.Top() < 0.02 && b.Bottom() < 0.75 && b.Area() > 0.1
	// The whole view from a cab can pass for a vehicle, though less surely than one that fills it.
	windscreen := o.kind == vehicles && b.Width() > 0.9 && b.Bottom() > 0.9 && o.score < 0.9
	return bonnet || mirror || windscreen
}

func withoutDuplicates(objects []object, sameObject float32) []object {
	slices.SortStableFunc(objects, func(a, b object) int { return cmp.Compare(b.score, a.score) })
	var kept []object
	for _, o := range objects {
		if !slices.ContainsFunc(kept, func(k object) bool { return k.kind == o.kind && k.box.IoU(o.box) > sameObject }) {
			kept = append(kept, o)
		}
	}
	return kept
}

func withoutOccupants(objects []object, aspect float32) []object {
	return slices.DeleteFunc(slices.Clone(objects), func(o object) bool {
		return o.kind == people && slices.ContainsFunc(objects, func(v object) bool {
			return v.kind == vehicles && v.score > confident && sitsIn(o.box, v.box, aspect)
		})
	})
}

// sitsIn spots a head and shoulders at window height. Someone in front of the vehicle reaches
// the ground, and someone far beyond it has a standing figure's proportions.
func sitsIn(figure, vehicle box, aspect float32) bool {
	return shareInside(figure, vehicle) > 0.95 &&
		relativeY(vehicle, figure.Bottom()) < 0.7 &&
		figure.Height() < 1.8*figure.Width()*aspect
}

// withoutLegs drops a doubtful cycle that is hardly wider than the surer person over it. Wheels that are
// seen from the side reach well beyond their rider, and a stride does not.
func withoutLegs(objects []object, sureCycle float32) []object {
	const stride = 1.3 // the widest that legs seem, in the person's widths
	return slices.DeleteFunc(slices.Clone(objects), func(o object) bool {
		doubtful := o.kind == cycles && o.class != Cyclist && o.score > confident && o.score < sureCycle
		return doubtful && slices.ContainsFunc(objects, func(p object) bool {
			return p.kind == people && p.score > o.score && astride(p.box, o.box) && o.box.Width() < stride*p.box.Width()
		})
	})
}

// withRidersMounted merges each cycle with the person who fits it best, and a motorcycle with
// its passengers too. Bicycles that nobody rides are dropped.
func withRidersMounted(objects []object) []object {
	gone := make([]bool, len(objects))
	for i, cycle := range objects {
		if cycle.kind != cycles || cycle.class == Cyclist {
			continue
		}
		var riders []int
		if cycle.score > confident {
			riders = ridersOf(cycle, objects, gone)
		}
		if cycle.class == Bicycle {
			gone[i] = len(riders) == 0
			riders = riders[:min(len(riders), 1)]
		}
		for _, r := range riders {
			gone[r] = true
			objects[i].box = objects[i].box.Union(objects[r].box)
		}
		switch {
		case len(riders) == 0:
		case cycle.class == Bicycle: // only the rider makes it an agent
			objects[i].rescore(objects[riders[0]].score)
		default:
			objects[i].rescore(max(cycle.score, objects[riders[0]].score))
		}
	}
	var kept []object
	for i, o := range objects {
		if !gone[i] {
			kept = append(kept, o)
		}
	}
	return kept
}

// ridersOf lists the people astride cycle, best fit first.
func ridersOf(cycle object, objects []object, taken []bool) []int {
	var riders []int
	for i, o := range objects {
		if o.kind == people && !taken[i] && astride(o.box, cycle.box) {
			riders = append(riders, i)
		}
	}
	fit := func(i int) float32 { return objects[i].score * objects[i].box.IoU(cycle.box) }
	slices.SortStableFunc(riders, func(a, b int) int { return cmp.Compare(fit(b), fit(a)) })
	return riders
}

// astride holds for a figure of the cycle's scale that is centred over it, reaches its top, and ends no nearer
// to the camera than its wheels. The cycle's box may take in the rider.
func astride(figure, cycle box) bool {
	centre := (figure.Left() + figure.Right()) / 2
	head, feet := relativeY(cycle, figure.Top()), relativeY(cycle, figure.Bottom())
	margin := 0.15 * cycle.Width()
	return cycle.Left()+margin < centre && centre < cycle.Right()-margin &&
		-2 < head && head < 0.1 &&
		0.15 < feet && feet < 1.1
}

// box is in shares of the frame's width and height.
type box = geom.Box[float32]

// shareInside is the share of b's area that lies in outer.
func shareInside(b, outer box) float32 { return b.Intersect(outer).Area() / b.Area() }

// relativeY says how far down b the row y lies: 0 at its top, 1 at its bottom.
func relativeY(b box, y float32) float32 { return (y - b.Top()) / b.Height() }
