package scene

import "roadstream/internal/logic/labelset"

// Kind is what is usual for one kind of agent.
type Kind struct {
	// Its size in metres. The Height is 0 where it varies too much to give a distance.
	Height, Width, Length float64
	HeightSpread          float64 // the standard deviation of its height's logarithm
	Overhang              float64 // the metres from its bumper to the wheels and sides that its box shows
	// Its speed when it moves, in metres a second, and the standard deviation of that.
	Speed, speedSpread float64
	OnFoot, Motor      bool
}

func vehicle(height, spread, width, length float64) Kind {
	return Kind{
		Height: height, HeightSpread: spread, Width: width, Length: length, Overhang: min(length/7, 0.6),
		Speed: 8, speedSpread: 4, Motor: true,
	}
}

var kinds = map[int]Kind{
	labelset.MustIndex("Ped"):    {Height: 1.7, HeightSpread: 0.08, Width: 0.6, Speed: 1.35, speedSpread: 0.35, OnFoot: true},
	labelset.MustIndex("Cyc"):    {Height: 1.75, HeightSpread: 0.1, Width: 0.7, Length: 1.7, Speed: 4.5, speedSpread: 1.8},
	labelset.MustIndex("Mobike"): vehicle(1.5, 0.15, 0.8, 1.9),
	labelset.MustIndex("Car"):    vehicle(1.6, 0.12, 1.8, 4.3),
	labelset.MustIndex("MedVeh"): vehicle(2.2, 0.3, 2, 5.5),
	labelset.MustIndex("EmVeh"):  vehicle(2.2, 0.3, 2, 5.5),
	labelset.MustIndex("LarVeh"): vehicle(3.5, 0.15, 2.5, 10),
	labelset.MustIndex("Bus"):    vehicle(3.2, 0.15, 2.5, 11),
}

// FourWheeled is true of a car or anything larger.
func (k Kind) FourWheeled() bool { return k.Width > 1 }

// KindOf returns what is usual for an agent's label.
func KindOf(agent int) Kind { return kinds[agent] }

const (
	// heightError is how far an agent's assumed height errs, as a share of it.
	heightError = 0.12
	// UsualCameraHeight is a windscreen's, in metres.
	UsualCameraHeight = 1.35
)
