package event

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/vmihailenco/msgpack/v5"

	"roadstream/internal/support/jetstore"
)

// ErrMissed says that the broker discarded events before the subscriber came to them. It is the one
// error after which a subscription goes on. Subscription.OnMissed gives the count.
var ErrMissed = errors.New("the broker no longer keeps events past this subscriber's cursor, so it may have missed some")

// Missed is the count behind an ErrMissed.
type Missed struct {
	Events uint64
	// AtMost says that the filter may have wanted fewer of them, or none, and that nothing is left to tell by.
	AtMost bool
}

func (m Missed) String() string {
	if m.AtMost {
		return fmt.Sprintf("may have missed up to %d events, which the broker discarded before it was known whether the filter wanted them", m.Events)
	}
	return fmt.Sprintf("missed %d events, which the broker discarded before they were read", m.Events)
}

// lastRead is the newest event read of a source that the filter names.
type lastRead struct {
	Run   string
	Seq   uint64
	Ended bool
}

// missedBefore counts the events that are missing before e by its own number, or by its position on a
// vehicle. A message that is no event has a nil e.
func (s *subscriber) missedBefore(message *jetstore.Message, e *Event) uint64 {
	if s.filter.subjects() == nil {
		return s.cursor.Origins.Uncopied(message)
	}
	if e == nil || !slices.Contains(s.filter.Sources, e.Source) {
		return 0
	}
	last, known := s.cursor.Sources[e.Source]
	s.cursor.Sources[e.Source] = lastRead{e.Run, e.Seq, e.EndsRun()}
	if last.Run != e.Run {
		last.Seq = 0
	}
	if !known || len(s.filter.Types) > 0 || e.Seq <= last.Seq {
		return 0
	}
	return e.Seq - last.Seq - 1
}

// missedAmong says how many of some evicted positions the filter may have wanted. The event after them is next, or nil.
func (s *subscriber) missedAmong(ctx context.Context, evicted uint64, next *Event) (Missed, error) {
	all := Missed{Events: evicted, AtMost: s.filter.subjects() != nil || s.filter.hasLabels()}
	if evicted == 0 {
		return all, nil
	}
	s.cursor.Origins = nil
	if len(s.filter.Sources) == 0 {
		return all, nil
	}
	var skipped uint64
	for _, source := range s.filter.Sources {
		count, known, err := s.skippedOf(ctx, source, next)
		if err != nil {
			return Missed{}, err
		}
		if !known {
			clear(s.cursor.Sources) // or their numbers would count the same events again
			return all, nil
		}
		skipped += count
	}
	if len(s.filter.Types) == 0 {
		return Missed{}, nil // each source's next event will give the exact count
	}
	return Missed{Events: min(skipped, evicted), AtMost: true}, nil
}

// skippedOf counts a source's events between the last that was read and the next that is kept. That is
// not known if a whole run could lie between them.
func (s *subscriber) skippedOf(ctx context.Context, source string, next *Event) (count uint64, known bool, err error) {
	last, known := s.cursor.Sources[source]
	if !known {
		return 0, false, nil
	}
	if last.Ended {
		var first msgpack.RawMessage
		_, err := s.cursor.store.Get(ctx, jetstore.Setups, source, &first)
		latest := eventOrNil(first)
		return 0, latest != nil && latest.Run == last.Run, err
	}
	if next == nil || next.Source != source {
		message, err := s.stream.GetMsg(ctx, s.cursor.Next, jetstream.WithGetMsgSubject(subjectPrefix+Token(source)+".>"))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return 0, false, nil
		}
		if err != nil {
			return 0, false, err
		}
		next = eventOrNil(message.Data)
	}
	if next == nil || next.Run != last.Run || next.Seq <= last.Seq {
		return 0, false, nil
	}
	return next.Seq - last.Seq - 1, true, nil
}

// eventOrNil passes over a stranger's message, which must not stop every subscriber.
func eventOrNil(data []byte) *Event {
	e, err := Unmarshal(data)
	if err != nil {
		return nil
	}
	return e
}
