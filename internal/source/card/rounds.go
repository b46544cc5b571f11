package card

import (
	"slices"

	"roadstream/internal/support/wait"
)

// A question is a claim, without the pointers that differ from one draft to the next.
type question struct {
	file, original       string
	track, originalTrack int
	at                   float64
	twin                 bool
}

type answer struct {
	at    float64
	holds bool
}

// sortOutInRounds gives the result of sortOut, but decodes for several claims at once. Which claims are made
// depends on the answers to earlier ones. So it makes a draft in which each new claim holds, as most do, checks
// those, and repeats until a draft has guessed nothing.
func (c *Card) sortOutInRounds(segments []*Segment, atOnce int) {
	answers, compared := map[question]*answer{}, map[[2]string][2]bool{}
	for {
		var checks []func()
		draft := Card{Broken: slices.Clone(c.Broken), held: c.held}
		draft.check = func(claimed claim) (float64, bool) {
			file, original := claimed.file, claimed.original
			asked := question{file.Path, original.Path, file.Index, original.Index, claimed.at, claimed.twin}
			if answers[asked] == nil {
				guess := &answer{claimed.at, true}
				answers[asked], checks = guess, append(checks, func() { guess.at, guess.holds = c.check(claimed) })
			}
			return answers[asked].at, answers[asked].holds
		}
		draft.compareBytes = func(first, second string) (bool, bool) {
			adds, known := compared[[2]string{first, second}]
			if !known {
				adds[0], adds[1] = c.compareBytes(first, second)
				compared[[2]string{first, second}] = adds
			}
			return adds[0], adds[1]
		}
		copies := make([]*Segment, len(segments))
		for i, s := range segments {
			copies[i] = new(*s)
		}
		if draft.sortOut(copies); len(checks) == 0 {
			*c = draft
			return
		}
		wait.Each(len(checks), atOnce, func(i int) { checks[i]() })
	}
}
