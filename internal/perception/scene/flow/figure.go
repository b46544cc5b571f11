package flow

import (
	"math"

	"roadstream/internal/clip/geom"
)

// A distant walker is narrower than Lucas-Kanade's window, whose flow then often stays with the
// background. So a figure's place is refined by matching its own pixels and no others.

// upright reports whether a box has the shape of someone standing.
func upright(box geom.Box[float64]) bool { return box.Height() > 1.4*box.Width() }

// patch is the head and torso of a figure, as one picture shows them.
type patch []patchPixel

type patchPixel struct {
	from               Point // the middle of the box, in its heights
	brightness, weight float64
}

func newPatch(picture Gray, box geom.Box[float64]) (p patch) {
	const across, down = 7, 11
	// However wide the stride makes the box, the body is a quarter as wide as it is tall.
	width := min(box.Width()/box.Height(), 0.3)
	for row := range down {
		for column := range across {
			side := 2*float64(column)/(across-1) - 1
			from := Point{side * width / 2, -0.42 + 0.6*float64(row)/(down-1)}
			if at := place(box, from); picture.Contains(at) {
				p = append(p, patchPixel{from, picture.At(at), 1.25 - math.Abs(side)})
			}
		}
	}
	return p
}

func place(box geom.Box[float64], from Point) Point {
	height := box[3] - box[1]
	return Point{(box[0]+box[2])/2 + from.X*height, (box[1]+box[3])/2 + from.Y*height}
}

// worstDifference is the most that one pixel counts, so that the background at the edges cannot decide.
const worstDifference = 30

// mismatch is the mean difference in brightness between the patch and a box of another picture.
func (p patch) mismatch(picture Gray, box geom.Box[float64]) float64 {
	var sum, weights float64
	for _, pixel := range p {
		difference := float64(worstDifference)
		if at := place(box, pixel.from); picture.Contains(at) {
			difference = min(math.Abs(picture.At(at)-pixel.brightness), difference)
		}
		sum, weights = sum+pixel.weight*difference, weights+pixel.weight
	}
	return sum / weights
}

// find looks sideways from each guess, and then all round the best place in ever smaller steps.
func (p patch) find(picture Gray, guesses ...geom.Box[float64]) (best geom.Box[float64], mismatch float64) {
	mismatch = math.Inf(1)
	try := func(box geom.Box[float64], right, down float64) {
		if mismatch < 1e-9 { // as in a picture that is held
			return
		}
		box = geom.Box[float64]{box[0] + right, box[1] + down, box[2] + right, box[3] + down}
		if m := p.mismatch(picture, box); m < mismatch {
			best, mismatch = box, m
		}
	}
	step := guesses[0].Height() / 30
	for _, guess := range guesses {
		for _, steps := range []float64{0, -1, 1, -2, 2, -3, 3, -4, 4} {
			try(guess, steps*step, 0)
		}
	}
	for range 4 {
		centre := best
		for _, d := range []Point{{-1, 0}, {1, 0}, {0, -1}, {0, 1}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}} {
			try(centre, d.X*step, d.Y*step)
		}
		step /= 2
	}
	return best, mismatch
}

// refine replaces the flow's track of a figure by the places where its patch matches best.
func (t *Track) refine(pictures []Gray, from int) {
	p, flowed := newPatch(pictures[from], t.Boxes[from]), *t
	for _, step := range []int{1, -1} {
		for to := from + step; to >= 0 && to < len(pictures) && len(p) > 0; to += step {
			last := t.Boxes[to-step]
			var guesses []geom.Box[float64]
			if flowed.Has(to) {
				guesses = append(guesses, continued(last, flowed.Boxes[to-step], flowed.Boxes[to]))
			}
			if t.Has(to - 2*step) {
				guesses = append(guesses, continued(last, t.Boxes[to-2*step], last))
			}
			if len(guesses) == 0 {
				guesses = append(guesses, last)
			}
			found, mismatch := p.find(pictures[to], guesses...)
			if !flowed.Has(to) && !(mismatch < worstDifference/2) {
				break
			}
			t.Boxes[to] = found
			t.add(to)
		}
	}
}

// continued moves and scales a box as another went from before to after.
func continued(box, before, after geom.Box[float64]) geom.Box[float64] {
	at, was, is := place(box, Point{}), place(before, Point{}), place(after, Point{})
	scale := after.Height() / before.Height()
	return geom.FromCentre(at.X+is.X-was.X, at.Y+is.Y-was.Y, scale*box.Width(), scale*box.Height())
}
