package tube

import (
	"iter"
	"math/bits"

	"roadstream/event"
	"roadstream/rules"
)

// mask is a set of ROAD's labels. Those beyond them, which a user's rules may mention, have no
// score and are never published.
type mask uint64

const allLabels mask = 1<<rules.NumLabels - 1

var agents, actions, locations = groupMask(rules.Agent), groupMask(rules.Action), groupMask(rules.Location)

func groupMask(group rules.Group) (m mask) {
	for label := range rules.NumLabels {
		if rules.GroupOf(label) == group {
			m |= 1 << label
		}
	}
	return m
}

func maskOf(set *rules.Set) (m mask) {
	for label := range set.All() {
		if label < rules.NumLabels {
			m |= 1 << label
		}
	}
	return m
}

func (m mask) has(label int) bool { return m>>label&1 != 0 }
func (m mask) len() int           { return bits.OnesCount64(uint64(m)) }
func (m mask) agent() int         { return bits.TrailingZeros64(uint64(m & agents)) }
func (m mask) hasOneAgent() bool  { return (m & agents).len() == 1 }

func (m mask) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := m; rest != 0 && yield(bits.TrailingZeros64(uint64(rest))); {
			rest &= rest - 1
		}
	}
}

func (m mask) names() []string {
	names := make([]string, 0, m.len())
	for label := range m.all() {
		names = append(names, rules.Name(label))
	}
	return names
}

func (m mask) labels() event.Labels {
	return event.Labels{Agent: rules.Name(m.agent()), Actions: (m & actions).names(), Locations: (m & locations).names()}
}
