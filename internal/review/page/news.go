package page

import (
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/logic/words"
	"roadstream/internal/support/wait"
	"roadstream/rules"
)

// news is what a browser has not seen.
type news struct {
	Board        string       `json:"board"`
	Last         uint64       `json:"last"`
	State        string       `json:"state"` // starting, running, cut off, finished, stopped or saved
	Sources      []summary    `json:"sources"`
	Feed         []entry      `json:"feed"`
	Raised       []tally      `json:"raised"`
	Requirements requirements `json:"requirements"`
	Skipped      []string     `json:"skipped"`
}

func (b *board) newsAfter(board string, after uint64) news {
	if board != b.id {
		after = 0
	}
	n := b.snapshot(after)
	n.Requirements.explainAll(n.Feed)
	for i, s := range n.Sources {
		n.Requirements.explainAll(s.Shots)
		n.Sources[i].Gaps = b.library.Gaps(s.drive)
	}
	return n
}

func (b *board) snapshot(after uint64) news {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	n := news{Board: b.id, Last: b.last, State: "running", Sources: []summary{}, Feed: newer(b.feed, after), Requirements: requirements{}}
	n.Skipped, n.Raised = append([]string{}, b.skipped...), b.raisedAfter(after)
	switch {
	case wait.Over(b.stopped):
		n.State = "stopped"
	case b.library == nil:
		n.State = "saved"
	case b.finished:
		n.State = "finished"
	case b.connected == nil:
		n.State = "starting"
	case !b.connected():
		n.State = "cut off"
	}
	for _, s := range b.sources {
		if s.Run != "" {
			told := s.summarise(b.now())
			told.Shots = newer(s.Shots, after)
			n.Sources = append(n.Sources, told)
		}
	}
	return n
}

func newer(entries []entry, after uint64) []entry {
	first := len(entries)
	for first > 0 && entries[first-1].ID > after {
		first--
	}
	return append([]entry{}, entries[first:]...)
}

// requirements has the words for the requirements that some events broke.
type requirements map[string]string

func (r requirements) explainAll(entries []entry) {
	for _, entry := range entries {
		r.explain(entry.Event)
	}
}

func (r requirements) explain(e *event.Event) {
	explain := func(o *event.Object) {
		for _, clause := range o.Broke {
			if r[clause] != "" {
				continue
			}
			if parsed, err := rules.Parse(strings.NewReader(clause)); err == nil && parsed.Len() == 1 {
				r[clause] = words.Clause(parsed.Vocabulary(), parsed.Clauses()[0])
			}
		}
	}
	if e.Object != nil {
		explain(e.Object)
	}
	for i := range e.Objects {
		explain(&e.Objects[i])
	}
}

func (b *board) picture(id uint64) []byte {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, s := range b.sources {
		if i := slices.IndexFunc(s.Shots, func(shot entry) bool { return shot.ID == id }); i >= 0 {
			return s.Shots[i].picture
		}
	}
	return nil
}
