package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/pack"
)

// A sink's account says whether its output is whole. A replay's sink takes nothing but the next
// message of the next run, and stops at any other, since a replay can be made again. Any other sink
// writes what comes, and counts what did not.

var missedTotal = counter("sink_missed_total", "Messages that the broker no longer had when an output came to them.", "output")

// tally counts what an output lacks in two ways, which see many of the same losses.
type tally struct {
	Evicted uint64 // positions of the stream; only a sink that reads all of it can count those
	Skipped uint64 // numbers within runs, which also show what never reached this broker
	Unsure  bool   // the output was found changed, and may still have some of them
}

func (t tally) total() uint64 { return max(t.Evicted, t.Skipped) }

// incompleteError says that a source must be replayed from its beginning.
type incompleteError struct{ source, why string }

func (e *incompleteError) Error() string {
	return fmt.Sprintf("the replay of %s is incomplete: %s", e.source, e.why)
}

// step is a message's place in its run.
type step struct {
	source, run string
	seq         uint64 // from 1
	ends        bool
}

func (s *Sink) openAccount() {
	s.due = 0
	begun := slices.IndexFunc(s.runs, func(run wantedRun) bool { return s.cursor.LastSeq[run.id] > 0 })
	for i, run := range s.runs {
		if s.replay && s.archive == nil && i < begun { // a cursor without Ended says so only by its order
			s.ended[run.id] = true
		}
		if run.live && !run.orphan && !s.ended[run.id] {
			s.cursor.LastSeq[run.id] += 0 // so that a later process knows that it was wanted from seq 1
		}
	}
	s.announceMissed()
}

// dueRun returns the first of a replay's runs that the output does not have to its end.
func (s *Sink) dueRun() (run wantedRun, found bool) {
	for ; s.due < len(s.runs); s.due++ {
		if !s.ended[s.runs[s.due].id] {
			return s.runs[s.due], true
		}
	}
	return run, false
}

// admit reports whether the output is to be given a message.
func (s *Sink) admit(next step) (bool, error) {
	if wanted, known := s.wanted[next.source]; wanted != "" && wanted != next.run || !known && s.replay {
		return false, nil
	}
	if !s.replay {
		return true, nil
	}
	last := s.cursor.LastSeq[next.run]
	if s.ended[next.run] || next.seq <= last {
		return false, nil
	}
	if due, _ := s.dueRun(); due.id != next.run || next.seq != last+1 {
		return false, bus.Fatal(s.lacks(due))
	}
	return true, nil
}

func (s *Sink) lacks(run wantedRun) error {
	return &incompleteError{run.source, fmt.Sprintf("%s lacks its %s from number %d on, and the broker does not have them in order",
		s.label, s.unit(), s.cursor.LastSeq[run.id]+1)}
}

// note records a message that the output has taken.
func (s *Sink) note(taken step) {
	last, known := s.cursor.LastSeq[taken.run]
	fromItsStart := known || s.wanted[taken.source] == taken.run || s.runs == nil && s.cursor.From == 1
	if fromItsStart && taken.seq > last+1 && !s.ended[taken.run] {
		s.cursor.Missed.Skipped += taken.seq - last - 1
		s.announceMissed()
	}
	if !known && len(s.cursor.LastSeq) >= pack.MaxItems {
		clear(s.cursor.LastSeq) // of runs that never ended
	}
	s.cursor.LastSeq[taken.run] = max(last, taken.seq)
	if taken.ends {
		delete(s.cursor.LastSeq, taken.run)
		if s.runs != nil {
			s.ended[taken.run] = true
		}
	}
}

// passOver moves the cursor of a sink that reads the whole stream past what was evicted.
func (s *Sink) passOver(evicted uint64) {
	if s.runs != nil || evicted == 0 {
		return
	}
	s.cursor.Missed.Evicted += evicted
	s.cursor.Origins = nil // or the vehicles' positions would count them again
	s.standAt(s.cursor.Next + evicted)
	s.announceMissed()
}

// noteUncopied counts what a vehicle evicted before its hub had copied it.
func (s *Sink) noteUncopied(message *bus.Message) {
	if s.runs != nil {
		return
	}
	if uncopied := s.cursor.Origins.Uncopied(message); uncopied > 0 {
		s.cursor.Missed.Evicted += uncopied
		s.announceMissed()
	}
}

// standAt moves the cursor to a position with no message before it.
func (s *Sink) standAt(position uint64) {
	s.cursor.Next, s.unsaved = position, true
	if position > 1 {
		s.cursor.Stored = time.Now() // a message that is found there later is from another stream
	}
}

// doubtOutput is for an output that is no longer as it was left, and so is given everything again.
func (s *Sink) doubtOutput() {
	s.cursor.Missed.Unsure = true
	if s.runs == nil {
		clear(s.cursor.LastSeq)
	}
	for run := range s.cursor.LastSeq {
		s.cursor.LastSeq[run] = 0
	}
	clear(s.ended)
	s.openAccount()
}

// closeAccount looks for runs whose end never came, once they have all ended and the sink has caught up.
func (s *Sink) closeAccount(ctx context.Context) error {
	if s.replay {
		if due, found := s.dueRun(); found {
			return s.lacks(due)
		}
		return nil
	}
	for _, run := range s.runs {
		last, known := s.cursor.LastSeq[run.id]
		if s.ended[run.id] || run.orphan && !known {
			continue
		}
		var saved snapshot
		err := s.bus.Retry(ctx, "read the snapshot of "+run.source, func(ctx context.Context) error {
			_, err := s.bus.Get(ctx, bus.Snapshots, run.source, &saved)
			return err
		})
		if err != nil {
			return err
		}
		made := saved.Seq
		if s.stream == bus.Raw {
			made = uint64(saved.Progress.Next)
		}
		if saved.Progress.Run == run.id && made > last {
			s.cursor.Missed.Skipped += made - last
		}
	}
	s.announceMissed()
	return s.missed()
}

// announceMissed brings the log and the metric up to the tally.
func (s *Sink) announceMissed() {
	if s.isViewer() {
		return
	}
	total := max(s.cursor.Missed.total(), s.announced)
	missedTotal.WithLabelValues(s.label).Add(float64(total - s.announced))
	if total > s.announced {
		slog.Error(s.missed().Error())
	}
	s.announced = total
}

// missed returns nil if the output lacks nothing. A viewer keeps nothing, so it cannot.
func (s *Sink) missed() error {
	total, lacks := s.cursor.Missed.total(), "lacks"
	if total == 0 || s.isViewer() {
		return nil
	}
	if s.cursor.Missed.Unsure {
		lacks = "was not as it had been left, and may lack up to"
	}
	return &FailedError{fmt.Sprintf("%s %s %d %s, which the broker did not keep for long enough", s.label, lacks, total, s.unit())}
}

func (s *Sink) unit() string {
	if s.stream == bus.Raw {
		return "clips"
	}
	return "events"
}
