package estimate_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/perception/estimate"
	"roadstream/rules"
	"roadstream/test/rig"
)

const (
	fps, clipFrames = 12.0, 6
	cameraHeight    = 1.35
	lowestRow       = 0.5625 // of a 16:9 picture that is 2 wide
)

// drive gives an estimator what scene would measure of a known street, with a detector's noise.
type drive struct {
	estimate.Estimator
	camera wire.Camera
	zoom   float64 // the true focal length over the assumed one
	gps    bool

	speed, yawRate, compass float64
	frame                   int
	random                  *rand.Rand
	noise                   [3]float64 // the frames of a clip share it
	calibration             event.Calibration
}

func newDrive(seed uint64, speed float64) *drive {
	return &drive{zoom: 1, speed: speed, random: rand.New(rand.NewPCG(seed, 0))}
}

func (d *drive) seconds() float64 { return float64(d.frame) / fps }

func (d *drive) step() {
	if d.frame%clipFrames == 0 {
		d.noise = [3]float64{d.random.NormFloat64(), d.random.NormFloat64(), d.random.NormFloat64()}
	}
	d.frame++
	d.compass += d.yawRate / fps * 180 / math.Pi
	seen := d.speed / d.zoom * (1 + 0.1*d.noise[0])
	frame := wire.Frame{At: wire.Moment{Number: d.frame, Offset: d.seconds()}, View: &wire.View{
		Share: 1.0 / clipFrames, Width: 2, Height: 2 * lowestRow, Followed: true,
		Heading: wire.Measured(0, 0.02), Horizon: wire.Measured(0, 0.01), YawRate: float32(d.yawRate * d.zoom), Parallax: float32(seen / 25),
		Speed: wire.Measured(seen, 0.1+0.15*seen), Advance: wire.Measured(seen/cameraHeight, 0.15*seen/cameraHeight),
	}}
	if d.gps {
		frame.At.Position = &event.Position{Speed: d.speed, Heading: math.Mod(d.compass+3600, 360)}
	}
	d.Step(&frame, d.camera)
	if news := d.Calibration(); news != nil {
		d.calibration = *news
	}
}

func (d *drive) wait(seconds float64) {
	for range int(seconds * fps) {
		d.step()
	}
}

// actor's place is that of its middle, and its velocity is its own.
type actor struct {
	agent                              string
	right, ahead, rightwards, forwards float64
	lines                              []float64 // how far right of the camera our lane's lines are, level with it
}

// sees moves an actor on by a frame, and returns its revised box.
func (d *drive) sees(tube int, a *actor) *wire.Box {
	a.right, a.ahead = a.right+a.rightwards/fps, a.ahead+(a.forwards-d.speed)/fps
	width, height := 1.8, 1.6
	if a.agent == "Ped" {
		width, height = 0.6, 1.7
	}
	scale, growth := d.zoom/a.ahead, (d.speed-a.forwards)/a.ahead
	size, foot := height*scale*(1+0.04*d.noise[1]), cameraHeight*scale
	growthError := (0.008 + 0.5/(448*size)) / 0.58
	box := &wire.Box{Agentness: 1, Scores: slices.Repeat([]float32{float32(math.NaN())}, rules.NumLabels), Sighting: &wire.Sighting{
		Box:   [4]float32{float32((a.right - width/2) * scale), float32(foot - size), float32((a.right + width/2) * scale), float32(min(foot, lowestRow))},
		Share: 1.0 / clipFrames, CutHeight: foot > lowestRow, OnRoad: 1,
		Growth: wire.Measured(growth+growthError*d.noise[2]/2, growthError), Sweep: wire.Measured((a.rightwards+growth*a.right)*scale, 0.3*scale),
	}}
	if a.lines != nil {
		box.Sighting.Left, box.Sighting.Right = wire.Measured((a.lines[0]-a.right)/height, 0.1), wire.Measured((a.lines[1]-a.right)/height, 0.1)
	}
	box.Scores[labelset.MustIndex(a.agent)] = 1
	d.Revise(tube, box, estimate.Labels(d.camera, true))
	return box
}

func has(box *wire.Box, label string) bool { return box.Scores[labelset.MustIndex(label)] > 0.5 }

func TestACarThatHoldsItsGapIsSteady(t *testing.T) {
	frames, closing := 0, 0
	for seed := range uint64(20) {
		d, lead, last := newDrive(seed, 22), &actor{agent: "Car", ahead: 40, forwards: 22}, float32(0)
		d.camera.FOV = 90
		for d.seconds() < 20 {
			d.step()
			box := d.sees(1, lead)
			if frames++; box.TTC > 0 && box.TTC < 10 {
				closing++
			}
			if d.seconds() > 1 && (math.Abs(float64(box.Distance/40-1)) > 0.15 || math.Abs(float64(box.Distance-last)) > 1.5) {
				t.Fatalf("seed %d, %.1f s: the distance went from %.1f to %.1f, and is truly 40", seed, d.seconds(), last, box.Distance)
			}
			last = box.Distance
		}
	}
	if closing > frames/50 {
		t.Errorf("%d of %d frames have a ttc under 10 s", closing, frames)
	}
}

func TestDistanceAndTimeGoOnWhenThePictureCutsTheBox(t *testing.T) {
	d, queue := newDrive(1, 1.5), &actor{agent: "Car", ahead: 9}
	d.camera.FOV = 90
	for d.step(); queue.ahead > 1.8; d.step() {
		const overhang = 0.6
		box, gap := d.sees(1, queue), queue.ahead-overhang
		if d.seconds() > 1 && (math.Abs(float64(box.Distance)/gap-1) > 0.15 || math.Abs(float64(box.TTC)*1.5/gap-1) > 0.25) {
			t.Fatalf("at %.1f m and %.1f s: got %.1f m and %.1f s", gap, gap/1.5, box.Distance, box.TTC)
		}
	}
}

func TestTheCourseNeedsNoLens(t *testing.T) {
	for _, zoom := range []float64{0.7, 1, 2} {
		for name, c := range map[string]struct {
			actor
			least, most float32
		}{
			"a walker on course to be hit": {actor{agent: "Ped", right: -3, ahead: 20, rightwards: 1.5}, 0, 0.3},
			"a walker who will have gone":  {actor{agent: "Ped", right: 0, ahead: 20, rightwards: 1.5}, 1.8, 3},
			"a walker at the kerb":         {actor{agent: "Ped", right: 2.5, ahead: 20}, 1.8, 2.6},
		} {
			d := newDrive(2, 10)
			d.zoom = zoom
			var box *wire.Box
			for d.seconds() < 1.25 {
				d.step()
				box = d.sees(1, &c.actor)
			}
			if box.Miss <= c.least || box.Miss > c.most || math.Abs(float64(box.TTC)-0.75) > 0.15 {
				t.Errorf("%s, at a zoom of %g: it misses by %.2f m in %.2f s", name, zoom, box.Miss, box.TTC)
			}
		}
	}
}

func TestTheLensIsFound(t *testing.T) {
	turn := func(d *drive, degrees float64) {
		d.wait(4)
		d.yawRate = degrees * math.Pi / 180 / 5
		d.wait(5)
		d.yawRate = 0
		d.wait(4)
	}
	turns := func(degrees ...float64) func(*drive) {
		return func(d *drive) {
			for _, angle := range degrees {
				turn(d, angle)
			}
		}
	}
	for name, c := range map[string]struct {
		gps   bool
		speed float64
		drive func(*drive)
		want  event.Basis
	}{
		"by GPS on a straight road": {true, 20, func(d *drive) { d.wait(10) }, event.Measured},
		"by GPS in one slow turn":   {true, 3, turns(-60), event.Measured},
		"by junctions":              {false, 5, turns(90, -45, -85, 92, -90), event.Measured},
		"not by bends":              {false, 5, turns(50, -70, 120, -35), event.Assumed},
		"not on a straight road":    {false, 20, func(d *drive) { d.wait(60) }, event.Assumed},
	} {
		d := newDrive(3, c.speed)
		d.gps, d.zoom = c.gps, math.Sqrt(3) // 60°
		c.drive(d)
		want := map[event.Basis]float64{event.Measured: 60, event.Assumed: 90}[c.want]
		if got := d.calibration; got.FOVBasis != c.want || math.Abs(got.FOV-want) > 8 || d.Approximate() != (c.want == event.Assumed) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWhatIsGivenIsKept(t *testing.T) {
	d := newDrive(4, 20)
	d.gps, d.zoom, d.camera = true, 2, wire.Camera{FOV: 90, Traffic: wire.Left}
	d.wait(10)
	if want := (event.Calibration{FOV: 90, FOVBasis: event.Given, Traffic: "left", TrafficBasis: event.Given}); d.calibration != want {
		t.Errorf("got %+v", d.calibration)
	}
}

func TestTheSideOfTrafficIsFound(t *testing.T) {
	for traffic, oncoming := range map[string]float64{"left": 3.5, "right": -3.5} {
		d := newDrive(5, 10)
		pass := func(tube int, a actor) {
			for a.ahead > 8 {
				d.step()
				d.sees(tube, &a)
			}
		}
		for tube := range 5 {
			pass(1+tube, actor{agent: "Car", right: -oncoming, ahead: 40})
		}
		if d.calibration.TrafficBasis != event.Assumed {
			t.Errorf("parked cars gave %+v", d.calibration)
		}
		for tube := range 4 {
			pass(10+tube, actor{agent: "Car", right: oncoming, ahead: 50, forwards: -12})
		}
		if got := d.calibration; got.Traffic != traffic || got.TrafficBasis != event.Measured {
			t.Errorf("traffic keeps %s: got %+v", traffic, got)
		}
		if d.step(); !has(d.sees(20, &actor{agent: "Ped", right: oncoming, ahead: 12}), "IncomLane") {
			t.Errorf("traffic keeps %s: a walker among the oncoming cars is not in their lane", traffic)
		}
	}
}

func TestOurLaneFollowsItsLines(t *testing.T) {
	for name, c := range map[string]struct {
		actor
		want string
	}{
		"oncoming, dead ahead on a bend": {actor{agent: "Car", ahead: 30, forwards: -15, lines: []float64{1.7, 5.2}}, "IncomLane"},
		"oncoming, far, with no lines":   {actor{agent: "Car", ahead: 40, forwards: -15}, "IncomLane"},
		"oncoming between our lines":     {actor{agent: "Car", ahead: 30, forwards: -15, lines: []float64{-1.7, 1.7}}, "VehLane"},
		"ahead of us round a bend":       {actor{agent: "Car", right: 3.5, ahead: 30, forwards: 15, lines: []float64{1.7, 5.2}}, "VehLane"},
	} {
		// The measurements are noisy enough that a few drives are left unsure.
		const drives = 100
		right := 0
		for seed := range uint64(drives) {
			d, a := newDrive(seed, 15), c.actor
			a.ahead += d.speed - a.forwards
			var box *wire.Box
			for d.seconds() < 1 {
				d.step()
				box = d.sees(1, &a)
			}
			if has(box, c.want) {
				right++
			}
		}
		if t.Logf("%s: %d", name, right); right < 0.9*drives {
			t.Errorf("%s: it is in %s in %d of %d drives", name, c.want, right, drives)
		}
	}
}

func TestOnlyGPSGivesAnAcceleration(t *testing.T) {
	for gps, want := range map[bool]float64{true: -6, false: 0} {
		d := newDrive(7, 20)
		d.gps = gps
		d.wait(3)
		for range int(2 * fps) {
			d.speed -= 6 / fps
			d.step()
		}
		if got := d.Ego(nil).Acceleration; math.Abs(got-want) > 1 {
			t.Errorf("GPS %v: the acceleration is %g, not %g", gps, got, want)
		}
	}
}

func TestADetectorsOwnScoresAreLeftAlone(t *testing.T) {
	d, car := newDrive(8, 10), &actor{agent: "Car", ahead: 20}
	d.step()
	box := d.sees(1, car)
	box.Scores = slices.Repeat([]float32{0.25}, rules.NumLabels)
	box.Scores[labelset.MustIndex("Car")] = 1
	before := slices.Clone(box.Scores)
	if d.Revise(1, box, estimate.Labels(d.camera, true)) || !slices.Equal(box.Scores, before) {
		t.Errorf("the scores became %v", box.Scores)
	}
}

func TestARestoredEstimatorCarriesOnTheSame(t *testing.T) {
	run := func(restore bool) (said []any) {
		d, actors := newDrive(9, 8), []actor{{agent: "Car", right: -3, ahead: 220, forwards: -9}, {agent: "Ped", right: 3, ahead: 105}}
		d.gps = true
		for d.seconds() < 12 { // which takes in a turn from due north
			if restore {
				saved, err := d.Save()
				d.Estimator = estimate.Estimator{}
				rig.Must(t, err, d.Restore(saved))
			}
			d.yawRate = 0.3 * math.Max(math.Sin(d.seconds()/2-1), 0)
			d.step()
			for i := range actors {
				box := d.sees(1+i, &actors[i])
				said = append(said, box.Distance, box.TTC, box.Miss, has(box, "VehLane"), *d.Ego(nil), d.calibration)
			}
		}
		return said
	}
	if !reflect.DeepEqual(run(true), run(false)) {
		t.Error("restoring changed the estimates")
	}
}

func TestADetectorsOwnEgoIsKeptOnAFixedCamera(t *testing.T) {
	d := newDrive(1, 0)
	d.camera.Mount = wire.Fixed
	d.step()
	if got := d.Ego([]float32{0.1, 0.75}); got == nil || *got != (event.Ego{Action: rules.EgoActions()[1], Score: 0.75}) {
		t.Errorf("got %+v", got)
	}
	if got := d.Ego(nil); got != nil {
		t.Errorf("without scores, got %+v", got)
	}
}
