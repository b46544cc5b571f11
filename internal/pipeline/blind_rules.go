package pipeline

import (
	"fmt"
	"slices"

	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/words"
	"roadstream/internal/watch"
)

// CheckRules refuses watch rules of which none could flag anything in any source, since the run would look like an
// all-clear. Its sources say what they know of themselves by a method Stamp.
func (p Pipeline) CheckRules() error {
	var lacking []string
	for _, source := range p.Sources {
		var clip wire.Clip
		if known, can := source.(interface{ Stamp(*wire.Clip) }); can {
			known.Stamp(&clip)
		}
		detector := p.stamped(&clip).Detector
		lacks, sees := p.Watch.Needs(source.Name(), watch.Scored{Labels: detector.Labels, Ego: detector.Ego, Distances: detector.Distances})
		if sees {
			return nil
		}
		lacking = append(lacking, lacks...)
	}
	if len(lacking) == 0 { // no rule is for these sources, which has its own warning
		return nil
	}
	return fmt.Errorf("no watch rule can flag anything, since the run would not score %s",
		words.List(slices.Compact(slices.Sorted(slices.Values(lacking))), "or"))
}
