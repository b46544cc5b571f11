package bench

import (
	"cmp"
	"slices"

	"roadstream/ingest"
)

// Capacity is how many cameras at 12 frames/s a machine can carry without shedding.
type Capacity struct {
	Cameras   float64 `json:"cameras"`
	LimitedBy string  `json:"limited_by"` // the key of a stage in the report
}

// capacity takes the lowest of three bounds: the cores, which all the stages share, and the own
// pace of detect and of the stages after it. Ingest has no pace of its own, as each camera gets a process.
func (r Report) capacity() Capacity {
	type share struct {
		stage string
		Speed
	}
	shares := []share{{"detect", r.Detect.Speed}, {"events", r.Events}}
	slowest := slices.MinFunc(shares, func(a, b share) int { return cmp.Compare(a.FramesPerSecond, b.FramesPerSecond) })
	if r.Ingest != nil {
		shares = append(shares, share{"ingest", r.Ingest.Speed})
	}
	var cost float64
	for _, s := range shares {
		cost += s.CPUPerFrame
	}
	if together := float64(r.Machine.Cores) / cost; together < slowest.FramesPerSecond {
		dearest := slices.MaxFunc(shares, func(a, b share) int { return cmp.Compare(a.CPUPerFrame, b.CPUPerFrame) })
		return Capacity{together / ingest.DefaultFPS, dearest.stage}
	}
	return Capacity{slowest.FramesPerSecond / ingest.DefaultFPS, slowest.stage}
}
