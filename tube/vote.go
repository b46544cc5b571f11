package tube

import (
	"math"

	"roadstream/internal/logic/labelset"
	"roadstream/rules"
)

const (
	voteMemory  = 0.3  // seconds in which a vote fades to about a third
	minLead     = 0.25 // by which the votes must prefer a new set: five to three
	agentChange = 0.55 // a tube ends when other agents lead its own by this many seconds
	kinWeight   = 0.3  // of a box whose agent is easily mistaken for the tube's, in that lead
	maxVoteTime = 0.14 // the most seconds that one box counts for, so that it cannot decide alone after a gap
)

// labelVote smooths a tube's labels over time. It publishes only a whole set that some box had, because
// a separate majority for each label could break a requirement.
type labelVote struct {
	published      labelset.Mask
	votes          [rules.NumLabels]uint16 // the share of recent boxes with each label, out of fullVote
	otherAgentLead float64                 // by how many seconds other agents lead the tube's own
}

const fullVote = math.MaxUint16

func newLabelVote(first labelset.Mask) labelVote {
	v := labelVote{published: first}
	for label := range first.All() {
		v.votes[label] = fullVote
	}
	return v
}

// count takes the vote of a labelled box that came dt seconds after the last.
func (v *labelVote) count(set labelset.Mask, dt float64) {
	dt = min(dt, maxVoteTime)
	if set.Agent() != v.published.Agent() {
		if set&kinOf(v.published) != 0 {
			dt *= kinWeight
		}
		v.otherAgentLead += dt
		return
	}
	v.otherAgentLead = max(v.otherAgentLead-dt, 0)
	weight := uint32(fullVote * dt / (dt + voteMemory))
	for label, vote := range v.votes {
		v.votes[label] = uint16(uint32(vote) * (fullVote - weight) / fullVote)
	}
	for label := range set.All() {
		v.votes[label] += uint16(weight)
	}
}

// propose publishes set if the votes clearly prefer it on the labels where it differs from the
// published set. It ignores background, and a set with another agent.
func (v *labelVote) propose(set labelset.Mask) {
	if set.Agent() != v.published.Agent() {
		return
	}
	differing, lead := set^v.published, 0.0
	for label := range differing.All() {
		if on := 2*float64(v.votes[label])/fullVote - 1; set.Has(label) {
			lead += on
		} else {
			lead -= on
		}
	}
	if lead > minLead*float64(differing.Len()) {
		v.published = set
	}
}

func (v *labelVote) agentChanged() bool { return v.otherAgentLead > agentChange }
