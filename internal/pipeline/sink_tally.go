package pipeline

import (
	"fmt"
	"log/slog"

	"roadstream/internal/pipeline/bus"
)

var missedTotal = counter("sink_missed_total", "Messages that the broker no longer had when an output came to them.", "output")

// tally counts what an output lacks in two ways, which see many of the same losses.
type tally struct {
	Evicted uint64 // positions of the stream; only a sink that reads all of it can count those
	Skipped uint64 // numbers within runs, which also show what never reached this broker
	Unsure  bool   // the output was found changed, and may still have some of them
}

func (t tally) total() uint64 { return max(t.Evicted, t.Skipped) }

// tallying is what the modes share whose events cannot be made again. They write what comes, and count what did not.
type tallying struct {
	*copier
	announced uint64 // how much of the tally is in the log and the metric
}

// countSkipped counts the messages of a run between its watermark and the one just taken.
func (t *tallying) countSkipped(taken step, wantedFromItsStart bool) {
	last, known := t.cursor.LastSeq[taken.run]
	if (known || wantedFromItsStart) && taken.seq > last+1 && !t.cursor.Ended[taken.run] {
		t.cursor.Missed.Skipped += taken.seq - last - 1
		t.announceMissed()
	}
}

// rewound has the output find out for itself what it already has.
func (t *tallying) rewound() error {
	_, err := t.target.Output().Resume(nil)
	return bus.Fatal(err)
}

// announceMissed brings the log and the metric up to the tally.
func (t *tallying) announceMissed() {
	if total := t.cursor.Missed.total(); total > t.announced {
		missedTotal.WithLabelValues(t.label).Add(float64(total - t.announced))
		slog.Error(t.missed().Error())
		t.announced = total
	}
}

// missed returns nil if the output lacks nothing.
func (t *tallying) missed() error {
	total, lacks := t.cursor.Missed.total(), "lacks"
	if total == 0 {
		return nil
	}
	if t.cursor.Missed.Unsure {
		lacks = "was not as it had been left, and may lack up to"
	}
	return &FailedError{fmt.Sprintf("%s %s %d %s, which the broker did not keep for long enough", t.label, lacks, total, t.unit())}
}
