package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"roadstream/event"
	"roadstream/internal/media/evidence"
)

// lastEventsTimeout is how long a run that has ended waits to hear of its last incidents.
const lastEventsTimeout = 2 * time.Second

// A recordable Source can keep its video around incidents. Record comes before Clips, and returns nil if it keeps none.
type recordable interface {
	Record(run string) *evidence.Recorder
}

// recordIncidents tells the source's recorder of the run's incidents. It has them from the broker, so tube may be anywhere.
func (r *Run) recordIncidents(ctx context.Context) (stop func()) {
	run := r.record.Run
	var recorder *evidence.Recorder
	if source, can := r.source.(recordable); can {
		recorder = source.Record(run)
	}
	if recorder == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		filter := event.Filter{Sources: []string{r.name}, Types: append(event.IncidentTypes(), event.Status)}
		for seen := uint64(0); ctx.Err() == nil; {
			// From the start, since the run's first events may come before the subscription stands.
			for e, err := range r.bus.Subscribe(ctx, event.Subscription{Filter: filter, FromStart: true}) {
				switch {
				case err != nil && !errors.Is(err, event.ErrMissed):
					slog.Warn("cannot hear of incidents, for their clips; trying again", "source", r.name, "error", err)
				case err != nil || e.Run != run || e.Seq <= seen:
				case e.EndsRun():
					return
				default:
					seen = e.Seq
					recorder.See(e)
				}
			}
			select {
			case <-ctx.Done():
			case <-time.After(5 * time.Second):
			}
		}
	}()
	return func() {
		select {
		case <-done:
		case <-time.After(lastEventsTimeout):
		}
		cancel()
		<-done
		recorder.Close()
	}
}
