package tube

import (
	"math"

	"roadstream/rules"
)

const (
	voteMemory  = 0.3  // seconds in which a vote fades to about a third
	minLead     = 0.25 // by which the votes must prefer a new set: five to three
	agentChange = 0.55 // seconds of dissent that end a tube
	maxVoteTime = 0.14 // seconds that one box speaks for, so that none decides alone after a gap
)

// ballot steadies a tube's labels. It only ever publishes a whole set that a box brought: a majority
// on each label alone could break a requirement.
type ballot struct {
	published mask
	votes     [rules.NumLabels]uint16 // the share of recent boxes with each label, out of fullVote
	dissent   float64                 // by how many seconds other agents lead the tube's own
}

const fullVote = math.MaxUint16

func newBallot(first mask) ballot {
	b := ballot{published: first}
	for label := range first.all() {
		b.votes[label] = fullVote
	}
	return b
}

// count takes the vote of a labelled box that came dt seconds after the last.
func (b *ballot) count(set mask, dt float64) {
	dt = min(dt, maxVoteTime)
	if set.agent() != b.published.agent() {
		b.dissent += dt
		return
	}
	b.dissent = max(b.dissent-dt, 0)
	weight := uint32(fullVote * dt / (dt + voteMemory))
	for label, vote := range b.votes {
		b.votes[label] = uint16(uint32(vote) * (fullVote - weight) / fullVote)
	}
	for label := range set.all() {
		b.votes[label] += uint16(weight)
	}
}

// elect publishes set if the votes clearly side with it on the labels in dispute. Background and
// other agents' sets do not stand.
func (b *ballot) elect(set mask) {
	if set.agent() != b.published.agent() {
		return
	}
	disputed, lead := set^b.published, 0.0
	for label := range disputed.all() {
		if on := 2*float64(b.votes[label])/fullVote - 1; set.has(label) {
			lead += on
		} else {
			lead -= on
		}
	}
	if lead > minLead*float64(disputed.len()) {
		b.published = set
	}
}

func (b *ballot) agentChanged() bool { return b.dissent > agentChange }
