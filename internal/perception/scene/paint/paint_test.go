package paint_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"roadstream/internal/media/picture"
	"roadstream/internal/perception/scene/paint"
)

const (
	width, height    = 896, 504
	horizon, heading = 240.0, 460.0
	key              = 4
)

type colour [3]float64

var asphalt, white, yellow = colour{95, 95, 100}, colour{210, 210, 210}, colour{190, 160, 60}

// marking is paint on the ground, in metres to the right of the car's path and along it.
type marking struct {
	colour colour
	covers func(across, along float64) bool
}

func solid(at float64, c colour) marking {
	return marking{c, func(across, _ float64) bool { return math.Abs(across-at) < 0.06 }}
}

func dashed(at float64) marking {
	return marking{white, func(across, along float64) bool { return math.Abs(across-at) < 0.06 && math.Mod(along, 12) < 3 }}
}

func zebra(from float64) marking {
	return marking{white, func(across, along float64) bool {
		return along > from && along < from+4 && math.Mod(across+100.2, 1) < 0.45
	}}
}

func arrow(at, from float64) marking {
	return marking{white, func(across, along float64) bool {
		shaft := along > from && along < from+3 && math.Abs(across-at) < 0.08
		return shaft || along >= from+3 && math.Abs(across-at) < 0.3*(from+4.5-along)
	}}
}

// road is filmed at 10 frames/s through a pinhole.
type road struct {
	focal, camera    float64 // in pixels, and its height in metres
	curvature, speed float64 // rightwards in 1/m, and in m/s
	climb            float64 // the ground rises by this times the square of the distance
	night            bool
	markings         []marking
}

func street(markings ...marking) road {
	return road{focal: 550, camera: 1.4, speed: 12, markings: markings}
}

// place is the picture's point for one on the ground.
func (r road) place(across, ahead float64) (x, y float64) {
	return heading + r.focal*(across+r.curvature*ahead*ahead/2)/ahead, horizon + r.focal*(r.camera/ahead-r.climb*ahead)
}

func (r road) colourAt(x, y, driven float64) (c colour, lit float64) {
	down := (y - horizon) / r.focal
	ahead := 2 * r.camera / (down + math.Sqrt(down*down+4*r.climb*r.camera))
	if ahead > 200 {
		return colour{150, 170, 200}, 1
	}
	across := (x-heading)*ahead/r.focal - r.curvature*ahead*ahead/2
	c, lit = asphalt, 1
	if r.night {
		lit = 0.6 / (1 + ahead*ahead/300 + across*across/9)
	}
	for _, m := range r.markings {
		if m.covers(across, ahead+driven) {
			c = m.colour
		}
	}
	return c, lit
}

// film draws the even pictures of a clip, each of which also stands for the next.
func (r road) film() (pictures []picture.RGB) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := 0.0; i < 8; i += 2 {
		p := picture.RGB{Width: width, Height: height, Pix: make([]byte, 3*width*height)}
		for at := width * height / 3; at < width*height; at++ {
			grain := 6 * random.Float64()
			for _, within := range []float64{0.25, 0.75} {
				c, lit := r.colourAt(float64(at%width)+within, float64(at/width)+within-0.5, r.speed*i/10)
				for channel := range c {
					p.Pix[3*at+channel] += byte((c[channel]*lit + grain) / 2)
				}
			}
		}
		pictures = append(pictures, p, p)
	}
	return pictures
}

var none = math.NaN()

// check wants the lines at these metres across, to within a quarter of a metre, from 6 m to so far ahead.
func (r road) check(t *testing.T, lane paint.Lane, left, right, far float64) {
	t.Helper()
	for ahead := 6.0; ahead <= far; ahead += 2 {
		wantLeft, row := r.place(left, ahead)
		wantRight, _ := r.place(right, ahead)
		gotLeft, gotRight := lane.At(row)
		for _, c := range [][2]float64{{gotLeft, wantLeft}, {gotRight, wantRight}} {
			if math.IsNaN(c[0]) != math.IsNaN(c[1]) || math.Abs(c[0]-c[1]) > 0.25*r.focal/ahead {
				t.Fatalf("%.0f m ahead the lines are at %.0f and %.0f, want %.0f and %.0f",
					ahead, gotLeft, gotRight, wantLeft, wantRight)
			}
		}
	}
}

func TestDrawnRoads(t *testing.T) {
	centre, edge := solid(-1.6, yellow), solid(1.9, white)
	lines := []marking{centre, edge}
	twoLanes := []marking{solid(-5.1, white), dashed(-1.6), edge}
	double := []marking{solid(-1.5, yellow), solid(-1.72, yellow), edge}
	for name, c := range map[string]struct {
		road
		left, right float64
	}{
		"straight":          {street(lines...), -1.6, 1.9},
		"left bend":         {road{focal: 550, camera: 1.4, curvature: -1.0 / 80, markings: lines}, -1.6, 1.9},
		"right bend":        {road{focal: 550, camera: 1.4, curvature: 1.0 / 80, markings: lines}, -1.6, 1.9},
		"narrow lens":       {road{focal: 1300, camera: 1.3, curvature: 1.0 / 120, markings: double}, -1.6, 1.9},
		"night":             {road{focal: 550, camera: 1.4, night: true, markings: lines}, -1.6, 1.9},
		"dashed":            {street(dashed(-1.6), dashed(1.9)), -1.6, 1.9},
		"dashed and solid":  {street(twoLanes...), -1.6, 1.9},
		"lorry":             {road{focal: 550, camera: 2.4, speed: 12, markings: twoLanes}, -1.6, 1.9},
		"arrow in the lane": {street(centre, edge, arrow(0.7, 11)), -1.6, 1.9},
		"left only":         {street(centre), -1.6, none},
		"right only":        {street(edge), none, 1.9},
		"next lane's only":  {street(solid(-5.1, white)), none, none},
		"bare":              {street(), none, none},
		"arrow":             {street(arrow(0.7, 11)), none, none},
		"zebra":             {street(zebra(11)), none, none},
		"stopped at zebra":  {road{focal: 550, camera: 1.4, markings: []marking{zebra(3)}}, none, none},
	} {
		pictures := c.film()
		for _, off := range []float64{-0.05, 0, 0.05} {
			t.Run(fmt.Sprintf("%s, guesses off by %v", name, off), func(t *testing.T) {
				lane := paint.Find(pictures, key, paint.View{Horizon: horizon + off*height, Heading: heading + off*width/2})
				c.check(t, lane, c.left, c.right, 30)
			})
		}
	}
}

func TestLinesAreFollowedUpAHillAboveTheHorizon(t *testing.T) {
	r := street(solid(-1.6, yellow), solid(1.9, white))
	r.focal, r.climb = 1000, 0.0015
	r.check(t, paint.Find(r.film(), key, paint.View{Horizon: horizon, Heading: heading}), -1.6, 1.9, 40)
}

func TestLinesEndSoonAfterTheRoadDoes(t *testing.T) {
	r := street(solid(-1.6, yellow), solid(1.9, white))
	_, hidden := r.place(0, 12)
	lane := paint.Find(r.film(), key, paint.View{Horizon: horizon, Heading: heading,
		IsRoad: func(_, y float64) bool { return y > hidden }})
	r.check(t, lane, -1.6, 1.9, 12)
	_, far := r.place(0, 24)
	for _, row := range []float64{far, horizon, 0} {
		if left, right := lane.At(row); !math.IsNaN(left) || !math.IsNaN(right) {
			t.Errorf("row %.0f has lines at %.0f and %.0f", row, left, right)
		}
	}
}

func TestOnePictureIsEnoughAndTheAnswerRepeats(t *testing.T) {
	r, view := street(solid(-1.6, yellow), solid(1.9, white)), paint.View{Horizon: horizon, Heading: heading}
	pictures := r.film()[:1]
	lane := paint.Find(pictures, 0, view)
	r.check(t, lane, -1.6, 1.9, 30)
	if again := paint.Find(pictures, 0, view); !reflect.DeepEqual(again, lane) {
		t.Errorf("found %v, and then %v", lane, again)
	}
}

func TestNoiseHasNoLinesWhateverItsSizeAndView(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, size := range [][2]int{{1, 1}, {7, 300}, {300, 7}, {64, 48}, {width, height}} {
		pictures := make([]picture.RGB, 8)
		for i := range pictures {
			pictures[i] = picture.RGB{Width: size[0], Height: size[1], Pix: make([]byte, 3*size[0]*size[1])}
			_, _ = random.Read(pictures[i].Pix)
		}
		for _, share := range []float64{-3, 0, 0.5, 1, 3, math.NaN(), math.Inf(1), math.Inf(-1)} {
			view := paint.View{Horizon: share * float64(size[1]), Heading: float64(size[0]) / 2}
			if lane := paint.Find(pictures, key, view); !reflect.DeepEqual(lane, paint.Lane{}) {
				t.Errorf("%v with the horizon at %v has %v", size, share, lane)
			}
		}
	}
}

func BenchmarkFind(b *testing.B) {
	pictures := street(solid(-5.1, white), dashed(-1.6), solid(1.9, white), arrow(0, 11)).film()
	for b.Loop() {
		paint.Find(pictures, key, paint.View{Horizon: horizon, Heading: heading})
	}
}
