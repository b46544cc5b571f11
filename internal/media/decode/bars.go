//go:build cgo

package decode

import (
	"cmp"
	"slices"

	"gocv.io/x/gocv"
)

// Levels are the mean of a whole row or column, from 0 to 255.
const (
	palestBar = 20 // black in the limited range is 16, if the file does not say so
	barNoise  = 3
	leastStep = 8 // from a bar to the picture

	edgeWidth   = 3    // lines, over which scaling and compression may smear a bar's edge
	thinnestBar = 0.01 // of the frame
	thickestBar = 0.4  // which leaves room for an upright phone's picture
)

// A profile has the greatest level that each row, or each column, has had.
type profile []float32

// add takes a gray frame. The axis is 0 for columns, and 1 for rows.
func (p *profile) add(gray gocv.Mat, axis int) {
	means := gocv.NewMat()
	defer means.Close()
	gocv.Reduce(gray, &means, axis, gocv.ReduceAvg, gocv.MatTypeCV32F)
	levels, _ := means.DataPtrFloat32() // fails only on another type
	if *p == nil {
		*p = slices.Clone(levels)
	}
	for i := range *p { // a source may change its size
		(*p)[i] = max((*p)[i], levels[i*len(levels)/len(*p)])
	}
}

// blackEnds counts the black lines at each end.
func (p profile) blackEnds() (first, last int) {
	black := min(p[0], p[len(p)-1], palestBar) + barNoise
	for first < len(p) && p[first] <= black {
		first++
	}
	for last < len(p) && p[len(p)-1-last] <= black {
		last++
	}
	return first, last
}

func (p profile) mayHaveBars() bool {
	return float64(min(p.blackEnds())) >= thinnestBar*float64(len(p))
}

// bar is the share that each of two bars takes, or 0. Night, a sky or a bonnet may be as black, but they
// are not as thick at one end as at the other, with an edge that is straight and sharp.
func (p profile) bar() float64 {
	first, last := p.blackEnds()
	thick := max(first, last)
	share := float64(thick) / float64(len(p))
	if !p.mayHaveBars() || share > thickestBar || thick-min(first, last) > edgeWidth {
		return 0
	}
	level := func(line int) float32 { return p[min(max(line, 0), len(p)-1)] }
	isSharp := func(black, inwards int) bool { // and not the foot of a slope
		near, far := level(black+inwards*(edgeWidth+1)), level(black+2*inwards*(edgeWidth+1))
		return near-level(black) >= max(leastStep, 2*(far-near))
	}
	if !isSharp(thick-1, 1) && !isSharp(len(p)-thick, -1) {
		return 0
	}
	return share
}

// A barFinder looks for black bars, in frames as they are stored.
type barFinder struct{ columns, rows profile }

func (f *barFinder) add(frame gocv.Mat) {
	gray := gocv.NewMat()
	defer gray.Close()
	gocv.CvtColor(frame, &gray, gocv.ColorBGRToGray)
	f.columns.add(gray, 0)
	f.rows.add(gray, 1)
}

// lookAhead adds frames from all through a source, for as long as it may have bars. So most sources cost
// nothing. Damage only ends the search, since the run will report it.
func (f *barFinder) lookAhead(src source, info Info, busy func()) {
	const (
		looks         = 12
		assumedLength = 10 // seconds
		worthSeeking  = 3  // seconds
	)
	apart := cmp.Or(float64(info.Frames)/info.FPS, assumedLength) / (looks + 1)
	for look := 1; look <= looks && (f.columns.mayHaveBars() || f.rows.mayHaveBars()); look++ {
		s, seeks := src.(seeker)
		if seeks = seeks && apart > worthSeeking; seeks {
			s.seek(float64(look) * apart)
		}
		frame, err := src.step()
		for ; err == nil && !seeks && frame.Offset < float64(look)*apart; frame, err = src.step() {
			busy()
		}
		if err != nil {
			return
		}
		pixels, err := src.fetch(0, 0)()
		if err != nil {
			return
		}
		f.add(pixels)
		pixels.Close()
		busy()
	}
}

func (f *barFinder) bars(turn orientation) Bars {
	if turn.transpose {
		return Bars{Side: f.rows.bar(), Top: f.columns.bar()}
	}
	return Bars{Side: f.columns.bar(), Top: f.rows.bar()}
}
