package detr

import (
	"math"
	"slices"
	"testing"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/labelset"
	"roadstream/rules"
)

type box = geom.Box[float32]

// class is a COCO category id, which is also its place among the logits.
type class int

const person, bicycle, car, motorcycle, bus, truck, trafficLight, noObject class = 1, 2, 3, 4, 6, 8, 10, classes - 1

// guess is one query's answer. What its probabilities leave goes to no-object.
type guess struct {
	box           box
	probabilities map[class]float64
}

func sure(c class, b box) guess { return guess{b, map[class]float64{c: 0.999}} }

func see(guesses ...guess) []wire.Box {
	var logits, boxes []float32
	for _, g := range guesses {
		row, rest := slices.Repeat([]float32{-30}, classes), 1.0
		for c, chance := range g.probabilities {
			row[c], rest = float32(math.Log(chance)), rest-chance
		}
		row[noObject] = float32(math.Log(rest))
		logits = append(logits, row...)
		boxes = append(boxes, (g.box.Left()+g.box.Right())/2, (g.box.Top()+g.box.Bottom())/2, g.box.Width(), g.box.Height())
	}
	return toDetections(logits, boxes, 16.0/9).Boxes
}

// predicted names every label over one half, sorted.
func predicted(boxes []wire.Box) (names []string) {
	for _, b := range boxes {
		for label, score := range b.Scores {
			if score > 0.5 {
				names = append(names, rules.Name(label))
			}
		}
	}
	slices.Sort(names)
	return names
}

func boxOf(b wire.Box) box { return b.Corners }

var (
	wheels = box{0.40, 0.55, 0.54, 0.70}
	rider  = box{0.44, 0.40, 0.50, 0.66}
)

func TestScenes(t *testing.T) {
	pillion := box{0.41, 0.42, 0.46, 0.64}
	legs := box{0.44, 0.52, 0.50, 0.68}
	saloon := box{0.2, 0.4, 0.6, 0.8}
	for name, c := range map[string]struct {
		guesses []guess
		want    []string
	}{
		"cyclist":               {[]guess{sure(person, rider), sure(bicycle, wheels)}, []string{"Cyc"}},
		"parked bicycle":        {[]guess{sure(bicycle, wheels)}, nil},
		"parked motorbike":      {[]guess{sure(motorcycle, wheels)}, []string{"Mobike"}},
		"two on a motorbike":    {[]guess{sure(person, rider), sure(person, pillion), sure(motorcycle, wheels)}, []string{"Mobike"}},
		"one rider a bicycle":   {[]guess{sure(person, rider), sure(person, pillion), sure(bicycle, wheels)}, []string{"Cyc", "Ped"}},
		"beside a bicycle":      {[]guess{sure(person, box{0.52, 0.4, 0.58, 0.7}), sure(bicycle, wheels)}, []string{"Ped"}},
		"in front of a bicycle": {[]guess{sure(person, box{0.43, 0.4, 0.51, 0.8}), sure(bicycle, wheels)}, []string{"Ped"}},
		"a doubtful bicycle":    {[]guess{sure(person, rider), {wheels, map[class]float64{bicycle: 0.95}}}, []string{"Cyc"}},
		"legs like a bicycle":   {[]guess{sure(person, rider), {legs, map[class]float64{bicycle: 0.95}}}, []string{"Ped"}},
		"legs like a motorbike": {[]guess{sure(person, rider), {legs, map[class]float64{motorcycle: 0.95}}}, []string{"Ped"}},
		"a cyclist head on":     {[]guess{sure(person, rider), sure(bicycle, legs)}, []string{"Cyc"}},
		"driver":                {[]guess{sure(car, saloon), sure(person, box{0.4, 0.45, 0.45, 0.55})}, []string{"Car"}},
		"in front of a car":     {[]guess{sure(car, saloon), sure(person, box{0.4, 0.41, 0.46, 0.8})}, []string{"Car", "Ped"}},
		"beyond a car's bonnet": {[]guess{sure(car, saloon), sure(person, box{0.21, 0.41, 0.23, 0.53})}, []string{"Car", "Ped"}},
		"own bonnet":            {[]guess{sure(car, box{0, 0.85, 0.9, 1})}, nil},
		"own mirror":            {[]guess{sure(person, box{0.7, 0, 1, 0.6})}, nil},
		"someone very near":     {[]guess{sure(person, box{0.7, 0, 1, 0.9})}, []string{"Ped"}},
		"a car close ahead":     {[]guess{sure(car, box{0, 0.1, 1, 1})}, []string{"Car"}},
		"the view from a cab":   {[]guess{{box{0, 0, 1, 1}, map[class]float64{bus: 0.93}}}, nil},
		"one van seen twice":    {[]guess{sure(truck, saloon), {box{0.21, 0.4, 0.6, 0.79}, map[class]float64{car: 0.98}}}, []string{"MedVeh"}},
		"car or truck":          {[]guess{{saloon, map[class]float64{car: 0.45, truck: 0.4, bus: 0.14}}}, []string{"Car"}},
		"bus and light":         {[]guess{sure(bus, saloon), sure(trafficLight, box{0.7, 0.1, 0.72, 0.2})}, []string{"Bus", "TL"}},
		"a bench":               {[]guess{sure(15, saloon)}, nil},
		"outside the frame":     {[]guess{sure(car, box{1.1, 0.4, 1.2, 0.5})}, nil},
	} {
		if got := predicted(see(c.guesses...)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestCyclistCoversRiderAndBicycle(t *testing.T) {
	boxes := see(sure(person, rider), sure(bicycle, wheels))
	if len(boxes) != 1 || boxOf(boxes[0]).IoU(box{0.40, 0.40, 0.54, 0.70}) < 0.999 {
		t.Errorf("got %v", boxes)
	}
}

func TestOddsAreCutTenfold(t *testing.T) {
	for raw, want := range map[float64]float64{10.0 / 11: 0.5, 0.5: 1.0 / 11} {
		got := see(guess{rider, map[class]float64{person: raw}})[0]
		if math.Abs(float64(got.Agentness)-want) > 1e-5 || got.Scores[labelset.MustIndex("Ped")] != got.Agentness {
			t.Errorf("%v became %v, want %v", raw, got, want)
		}
	}
	if boxes := see(guess{rider, map[class]float64{person: 0.3}}); len(boxes) > 0 {
		t.Errorf("kept %v", boxes)
	}
}

func TestOnlySevenAgentsAreScored(t *testing.T) {
	var scored []int
	var names []string
	for label, score := range see(sure(person, rider))[0].Scores {
		if !math.IsNaN(float64(score)) {
			scored, names = append(scored, label), append(names, rules.Name(label))
		}
	}
	if !slices.Equal(names, []string{"Ped", "Car", "Cyc", "Mobike", "MedVeh", "Bus", "TL"}) || !slices.Equal(scored, coco.Labels()) {
		t.Errorf("scored %v, announced %v", names, coco.Labels())
	}
}

func TestLargeFramesAreDivided(t *testing.T) {
	for _, c := range [][4]int{{691, 389, 691, 389}, {1333, 2, 1333, 2}, {1920, 1080, 960, 540}, {1, 4001, 1, 1001}} {
		if width, height := new(Detector).Size(c[0], c[1]); width != c[2] || height != c[3] {
			t.Errorf("%v: got %d×%d", c, width, height)
		}
	}
}
