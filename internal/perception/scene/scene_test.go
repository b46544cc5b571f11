//go:build cgo

package scene_test

import (
	"math"
	"slices"
	"testing"

	"roadstream/event"
	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/estimate"
	"roadstream/internal/perception/scene"
	"roadstream/rules"
)

// The test street is drawn by ray casting, so every speed and distance in it is known.
const (
	width, height = 480, 270
	focal         = width / 2 // a field of view of 90°
	eyeHeight     = 1.35
	kerb, wall    = 5.5, 11.0 // metres to either side
	key           = 3
)

type street struct {
	speed, yawRate float64 // in m/s and degrees/s
	camera         wire.Camera
	actors         []actor
}

// actor is a textured board that faces the camera. Its place is that at the key frame.
type actor struct {
	agent                string
	right, ahead         float64
	rightwards, forwards float64
	want                 []string
}

func (a actor) size() (w, h float64) {
	if a.agent == "Ped" {
		return 0.7, 1.7
	}
	return 1.8, 1.6
}

// noise is a smooth texture with detail at three scales.
func noise(x, y float64) (value float64) {
	corner := func(i, j float64) float64 {
		hash := uint32(int(i)*374761393 + int(j)*668265263)
		return float64((hash^hash>>13)*1274126177>>24) / 255
	}
	for range 3 {
		i, j := math.Floor(x), math.Floor(y)
		u, v := x-i, y-j
		value += ((corner(i, j)*(1-u)+corner(i+1, j)*u)*(1-v) + (corner(i, j+1)*(1-u)+corner(i+1, j+1)*u)*v) / 3
		x, y = 2.1*x, 2.1*y
	}
	return value
}

func (s street) pose(t float64) (right, ahead, yaw float64) {
	yaw = s.yawRate * math.Pi / 180 * t
	return s.speed * t * yaw / 2, s.speed * t, yaw
}

func (s street) box(a actor, t float64) geom.Box[float64] {
	right, ahead, yaw := s.pose(t)
	x, z := a.right+a.rightwards*t-right, a.ahead+a.forwards*t-ahead
	x, z = x*math.Cos(yaw)-z*math.Sin(yaw), z*math.Cos(yaw)+x*math.Sin(yaw)
	w, h := a.size()
	return geom.FromCentre(width/2+focal*x/z, height/2+focal*(eyeHeight-h/2)/z, focal*w/z, focal*h/z)
}

func (s street) draw(t float64) picture.RGB {
	right, ahead, yaw := s.pose(t)
	sin, cos := math.Sincos(yaw)
	var boxes []geom.Box[float64]
	for _, a := range s.actors {
		boxes = append(boxes, s.box(a, t))
	}
	p := picture.RGB{Width: width, Height: height}
	for i := range width * height {
		u, v := float64(i%width), float64(i/width)
		x, y := (u-width/2)/focal, (v-height/2)/focal
		dx, dz := x*cos+sin, cos-x*sin
		reach := min((math.Copysign(wall, dx)-right)/dx, 60)
		shade := noise(0.3*(ahead+reach*dz+right+reach*dx), 0.3*y*reach)
		if ground := eyeHeight / y; y > 0 && ground < reach {
			shade = noise(0.8*(right+ground*dx), 0.4*(ahead+ground*dz))
		}
		for _, b := range boxes {
			if u >= b[0] && u <= b[2] && v >= b[1] && v <= b[3] {
				shade = 1.5*noise(4*(u-b[0])/b.Height(), 4*(v-b[1])/b.Height()) - 0.25
			}
		}
		grey := byte(255 * min(max(shade, 0), 1))
		p.Pix = append(p.Pix, grey, grey, grey)
	}
	return p
}

type straightRoad struct{}

func (straightRoad) At(x, y float64) float64 {
	if math.Abs(x-0.5)*width*eyeHeight < kerb*(y-0.5)*height {
		return 0.98
	}
	return 0.02
}

func (r straightRoad) Under(box geom.Box[float64]) float64 { return r.At((box[0]+box[2])/2, box[3]) }

func (s street) observe() ([]wire.Frame, []*event.Ego) {
	clip := &wire.Clip{Frames: make([]wire.Frame, 6), Images: make([][]byte, wire.ClipLength), Camera: s.camera}
	var pictures []picture.RGB
	for _, offset := range clip.Offsets() {
		pictures = append(pictures, s.draw(offset-key/12.0))
	}
	for _, a := range s.actors {
		box := wire.Box{Agentness: 1, Scores: slices.Repeat([]float32{float32(math.NaN())}, rules.NumLabels)}
		box.Scores[labelset.MustIndex(a.agent)] = 1
		for i, edge := range s.box(a, 0).Scaled(1.0/width, 1.0/height) {
			box.Corners[i] = float32(edge)
		}
		clip.Frames[key].Seen.Boxes = append(clip.Frames[key].Seen.Boxes, box)
	}
	seen := scene.Observe(clip, pictures, straightRoad{})
	seen.Carry(clip.Frames, key, []int{0, 1, 2, 3, 4, 5})
	seen.Report(clip.Frames)
	var estimator estimate.Estimator
	var egos []*event.Ego
	for i, offset := range clip.Offsets()[:len(clip.Frames)] {
		frame := &clip.Frames[i]
		frame.At.Offset = offset
		estimator.Step(frame, s.camera)
		egos = append(egos, estimator.Ego(nil))
		for k := range frame.Seen.Boxes {
			estimator.Revise(k+1, &frame.Seen.Boxes[k], estimate.Labels(s.camera, true))
		}
	}
	return clip.Frames, egos
}

func TestAStreetWithKnownMotion(t *testing.T) {
	for name, c := range map[string]struct {
		street
		ego string
	}{
		"driving": {street{speed: 6, camera: wire.Camera{FOV: 90}, actors: []actor{
			{"Car", 0, 12, 0, 6, []string{"MovAway", "VehLane"}},
			{"Car", -3.5, 16, 0, -7, []string{"MovTow", "IncomLane"}},
			{"Car", 4.5, 11, 0, 0, []string{"Stop"}},
		}}, "AV-Mov"},
		"waiting": {street{actors: []actor{
			{"Ped", -0.3, 8, 1.4, 0, []string{"XingFmLft", "VehLane"}},
			{"Ped", 3.5, 8, -1.4, 0, []string{"XingFmRht", "OutgoLane"}},
			{"Ped", -6.5, 15, 1.4, 0, []string{"LftPav"}}, // walking across, but nobody on a pavement is crossing
			{"Ped", 7.5, 10, 0, 0, []string{"Stop", "RhtPav"}},
		}}, "AV-Stop"},
		"waiting where traffic keeps left": {street{camera: wire.Camera{Traffic: wire.Left}, actors: []actor{
			{"Ped", 3.5, 8, -1.4, 0, []string{"XingFmRht", "IncomLane"}},
		}}, "AV-Stop"},
		"turning right past a parked car": {street{speed: 4, yawRate: 18, actors: []actor{{"Car", -3, 11, 0, 0, []string{"Stop"}}}}, "AV-TurRht"},
		"turning left":                    {street{speed: 4, yawRate: -18}, "AV-TurLft"},
		"a fixed camera": {street{camera: wire.Camera{Mount: wire.Fixed}, actors: []actor{
			{"Ped", 0, 8, 1.4, 0, nil}, {"Ped", 3, 8, 0, 0, []string{"Stop"}},
		}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			frames, egos := c.observe()
			for i, frame := range frames {
				ego := ""
				if egos[i] != nil {
					ego = egos[i].Action
				}
				if ego != c.ego || len(frame.Seen.Boxes) != len(c.actors) {
					t.Fatalf("frame %d has %d boxes, and the car's action is %q", i, len(frame.Seen.Boxes), ego)
				}
				for k, a := range c.actors {
					c.check(t, a, float64(i-key)/12, frame.Seen.Boxes[k])
				}
			}
		})
	}
}

func (s street) check(t *testing.T, a actor, seconds float64, box wire.Box) {
	t.Helper()
	var labels []string
	for label := range (labelset.All &^ labelset.Agents).All() {
		if box.Scores[label] > 0.5 {
			labels = append(labels, rules.Name(label))
		}
	}
	if !slices.Equal(labels, a.want) {
		t.Errorf("%v at %.2f s: got %v", a, seconds, labels)
	}
	if overlap := geom.Float64(box.Corners).Scaled(width, height).IoU(s.box(a, seconds)); overlap < 0.8 {
		t.Errorf("%v at %.2f s: the carried box has IoU %.2f", a, seconds, overlap)
	}
	from, to := s.box(a, -key/12.0), s.box(a, (7-key)/12.0)
	if pace := (to[0] + to[2] - from[0] - from[2]) / 2 / width / (7.0 / 12); math.Abs(float64(box.Pace)-pace) > 0.02 {
		t.Errorf("%v at %.2f s: the pace is %.3f, not %.3f", a, seconds, box.Pace, pace)
	}
	if remaining := (5-key)/12.0 - seconds; math.Abs(float64(box.Remaining)-remaining) > 1e-6 {
		t.Errorf("%v at %.2f s: %.3f s remain, not %.3f", a, seconds, box.Remaining, remaining)
	}
	closing := s.speed - a.forwards
	distance := a.ahead - closing*seconds - scene.KindOf(box.Agent()).Overhang
	if math.Abs(float64(box.Distance)/distance-1) > 0.1 {
		t.Errorf("%v at %.2f s: the distance is %.1f, not %.1f", a, seconds, box.Distance, distance)
	}
	if closing == 0 && box.TTC != 0 || closing > 0 && math.Abs(float64(box.TTC)*closing/distance-1) > 0.3 {
		t.Errorf("%v at %.2f s: the time to contact is %.1f, not %.1f", a, seconds, box.TTC, distance/closing)
	}
}
