package pipeline

import (
	"crypto/sha256"
	"fmt"
	"math"
)

// selection is the runs that a pipeline's outputs are to get, and any that succeed a live one.
type selection struct {
	runs   []selectedRun
	wanted map[string]string // source to the one run wanted, or to "" for any
}

type selectedRun struct {
	runRecord // as it was at first, since a live run may be succeeded
	source    string
	orphan    bool
}

func selectRuns(runs []*Run) *selection {
	s := &selection{wanted: map[string]string{}}
	for _, run := range runs {
		s.runs = append(s.runs, selectedRun{run.record, run.name, run.source == nil})
		s.wanted[run.name] = run.record.Run
		if run.record.Live {
			s.wanted[run.name] = ""
		}
	}
	return s
}

func (s *selection) has(source, run string) bool {
	wanted, known := s.wanted[source]
	return known && (wanted == "" || wanted == run)
}

// narrow makes a copier read only what may be of these runs.
func (s *selection) narrow(c *copier) {
	c.first = math.MaxUint64
	for _, run := range s.runs {
		c.sources, c.first = append(c.sources, run.source), min(c.first, max(run.from(c.stream), 1))
		if !run.Live {
			c.ahead = maxBacklogMessages
		}
	}
}

// rename gives a copier a separate cursor for each set of runs. The names must not change, since stored cursors
// are found by them.
func (s *selection) rename(c *copier, withLive bool, suffix string) {
	ids := sha256.New()
	for _, run := range s.runs {
		if withLive || !run.Live {
			fmt.Fprintln(ids, run.source, s.wanted[run.source])
		}
	}
	fmt.Fprint(ids, suffix)
	if c.name != "" {
		c.name += fmt.Sprintf(" %.8x", ids.Sum(nil))
	}
}
