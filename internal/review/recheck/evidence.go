package recheck

import (
	"cmp"
	"slices"

	"roadstream/event"
	"roadstream/internal/watch"
	"roadstream/rules"
)

// evidence is what a run's events show of what it scored, since its setup lists only the labels.
type evidence struct {
	setup *event.Setup
	// measured says that it has a camera event. One without is of a detector that measures nothing, or of an earlier release.
	measured                        bool
	distances, ego, located, locked bool
}

func (v *evidence) note(e *event.Event) {
	v.setup = cmp.Or(v.setup, e.Setup)
	v.measured = v.measured || e.Type == event.Camera
	v.distances = v.distances || slices.ContainsFunc(e.Objects, func(o event.Object) bool { return o.Distance > 0 })
	v.ego, v.located, v.locked = v.ego || e.Ego != nil, v.located || e.Position != nil, v.locked || e.Locked
}

func (v *evidence) scored() watch.Scored {
	setup := cmp.Or(v.setup, &event.Setup{})
	scored := watch.Scored{Labels: setup.Labels, Distances: v.measured || v.distances}
	if v.setup == nil { // so none is known to be unscored
		for label := range rules.NumLabels {
			scored.Labels = append(scored.Labels, rules.Name(label))
		}
	}
	switch {
	case v.ego && slices.Contains(setup.Labels, "Ovtak"): // which only a network that was trained on ROAD scores
		scored.Ego = rules.EgoActions()
	case v.ego:
		scored.Ego = rules.EgoActions()[:4] // tube does not look for a change of lane, or for overtaking
	}
	if !v.measured {
		scored.Unmeasured = []string{"miss", "acceleration", "jolt"}
		if !v.locked && len(setup.Files) > 0 {
			scored.Unmeasured = append(scored.Unmeasured, "locked")
		}
	}
	return scored
}
