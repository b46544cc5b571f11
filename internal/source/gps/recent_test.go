package gps

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/estimate"
)

// hardBraking drives at 25 m/s, and slows by 15 m/s. It returns how long after that began the built-in rule held, or
// NaN. Each fix comes up to 0.4 s late, and one in twenty is lost. A tunnel of so many seconds begins with the slowing.
func hardBraking(seed uint64, hertz, deceleration, tunnel float64) float64 {
	random := rand.New(rand.NewPCG(seed, 0))
	onset := 10 + random.Float64()
	speed := func(at float64) float64 { return 25 - min(max(at-onset, 0)*deceleration, 15) }
	booted := time.Unix(0, 0) // the machine's clock is decades out
	var fixes recent
	var came float64
	for at := 0.0; at < 30; at += 1 / hertz {
		f := newFix(51.5, -0.1)
		f.time = began.Add(duration(at))
		f.Speed = speed(at) + 0.05*random.NormFloat64()
		f.void = at > onset && at < onset+tunnel
		came = max(came, at+0.4*random.Float64())
		if int(at*hertz+0.5+float64(seed))%20 != 0 {
			fixes.add(f, booted.Add(duration(came)))
		}
	}
	var estimator estimate.Estimator
	held := 0.0
	for at := 0.0; at < 29; at += 1.0 / 12 {
		position := fixes.at(booted.Add(duration(at)))
		seen := 1.5 * speed(at) // through a lens that has not been measured
		view := &wire.View{Share: 1.0 / 6, Speed: wire.Measured(seen, 0.1+0.15*seen)}
		estimator.Step(&wire.Frame{At: wire.Moment{Offset: at, Position: position}, View: view}, wire.Camera{})
		if ego := estimator.Ego(nil); ego == nil || ego.Acceleration >= -4 {
			held = at
		} else if at-held > 0.3+1.0/12 {
			return at - onset
		}
	}
	return math.NaN()
}

func TestLiveFixesRaiseHardBrakingOnlyWhenItIsReal(t *testing.T) {
	for _, hertz := range []float64{1, 10} {
		var latest float64
		for seed := range uint64(100) {
			if after := hardBraking(seed, hertz, 3.3, 0); !math.IsNaN(after) {
				t.Errorf("%g Hz, seed %d: 3.3 m/s² was hard braking after %.1f s", hertz, seed, after)
			}
			if after := hardBraking(seed, hertz, 2, 10); !math.IsNaN(after) {
				t.Errorf("%g Hz, seed %d: leaving a tunnel was hard braking after %.1f s", hertz, seed, after)
			}
			after := hardBraking(seed, hertz, 6, 0)
			if latest = max(latest, after); !(after > 0 && after < 5) {
				t.Errorf("%g Hz, seed %d: 6 m/s² was hard braking after %.1f s", hertz, seed, after)
			}
		}
		t.Logf("%g Hz: 6 m/s² is raised within %.1f s", hertz, latest)
	}
}

func TestLiveFixesWithoutMotionAreGivenIt(t *testing.T) {
	var fixes recent
	for second := range 2 * keptFixes {
		f := newFix(51.5, -0.1)
		f.Lon += float64(second) * 10 / metresPerDegree / math.Cos(51.5*radians)
		f.time = began.Add(duration(float64(second)))
		if !fixes.add(f, f.time) || fixes.add(f, f.time) {
			t.Fatal("a fix must be news once")
		}
	}
	last := fixes.latest()
	at := fixes.at(last.came.Add(time.Second / 2))
	if metres, _ := course(last.Position, *at); at.Speed != 10 || at.Heading != 90 || math.Abs(metres-5) > 0.1 {
		t.Errorf("got %+v, %.1f m on", at, metres)
	}
	if at := fixes.at(last.came.Add(staleAfter)); at != nil || len(fixes) != keptFixes {
		t.Errorf("a stale fix gives %v, and %d are kept", at, len(fixes))
	}
}
