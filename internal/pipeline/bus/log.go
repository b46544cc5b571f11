package bus

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Log appends one source's numbered messages to a stream, each exactly once.
//
// It learns from the stream itself what is already there, and each message names the one that it
// must follow. So nothing rests on the broker's two-minute memory of message ids, and a writer that
// has been replaced cannot append. After any error, open the log again.
type Log struct {
	bus      *Bus
	subjects string
	position uint64 // of the source's last message
	run      string
	number   uint64
	crowded  time.Time // when another source last broke a chain
}

const (
	longestChain = 64
	crowdedFor   = 5 * time.Second
	wrongLastID  = 10070 // the server's JSStreamWrongLastMsgIDErrF
)

// OpenLog finds the end of a source's messages.
func (b *Bus) OpenLog(ctx context.Context, s Stream, source string) (*Log, error) {
	log := &Log{bus: b, subjects: s.Subject(source)}
	last, err := b.Last(ctx, s.name, log.subjects)
	if err != nil {
		return nil, err
	}
	if last != nil {
		run, digits, _ := strings.Cut(last.Header.Get(jetstream.MsgIDHeader), "/")
		log.position, log.run = last.Sequence, run
		log.number, _ = strconv.ParseUint(digits, 10, 64) // a stranger's message leaves it at 0
	}
	return log, nil
}

// Has reports whether the log has come as far as a run's message.
func (l *Log) Has(run string, number uint64) bool { return run == l.run && number <= l.number }

// EndsBefore reports whether the log's last message is an earlier one of the run.
func (l *Log) EndsBefore(run string, number uint64) bool { return run == l.run && l.number < number }

// Position returns that of the source's last message in the stream.
func (l *Log) Position() uint64 { return l.position }

// Entry is a run's message.
type Entry struct {
	Subject, Run string
	Number       uint64
	Message      []byte
}

func (e Entry) id() string { return e.Run + "/" + strconv.FormatUint(e.Number, 10) }

// Append stores messages in order, but for those that the log has come past already.
func (l *Log) Append(ctx context.Context, entries ...Entry) error {
	for len(entries) > 0 && l.Has(entries[0].Run, entries[0].Number) {
		entries = entries[1:]
	}
	// In a cluster, a message that is refused may leave its id behind, and its next try would pass for a duplicate.
	if len(entries) > 1 && time.Since(l.crowded) > crowdedFor && !l.bus.clustered() {
		stored, err := l.appendChain(ctx, entries[:min(len(entries), longestChain)])
		if err != nil {
			return err
		}
		entries = entries[stored:]
	}
	for _, e := range entries {
		ack, err := l.bus.js.Publish(ctx, e.Subject, e.Message, jetstream.WithMsgID(e.id()), l.atItsEnd())
		if err != nil {
			return err
		}
		l.note(e, ack)
	}
	return nil
}

func (l *Log) atItsEnd() jetstream.PublishOpt {
	return jetstream.WithExpectLastSequenceForSubject(l.position, l.subjects)
}

func (l *Log) note(e Entry, ack *jetstream.PubAck) {
	if !ack.Duplicate { // the broker may remember the id of a message that it has evicted
		l.position = ack.Sequence
	}
	l.run, l.number = e.Run, e.Number
}

// appendChain does not wait between messages. Each must directly follow the one before in the whole stream.
// So if another source's comes between, the broker refuses all the rest, and it returns how many were stored.
func (l *Log) appendChain(ctx context.Context, entries []Entry) (stored int, err error) {
	answers, follows := make([]jetstream.PubAckFuture, len(entries)), l.atItsEnd()
	for i, e := range entries {
		answers[i], err = l.bus.js.PublishAsync(e.Subject, e.Message, jetstream.WithMsgID(e.id()), follows, jetstream.WithRetryAttempts(0))
		if err != nil {
			return 0, err
		}
		follows = jetstream.WithExpectLastMsgID(e.id())
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for i, answer := range answers {
		select {
		case ack := <-answer.Ok():
			if stored == i {
				l.note(entries[i], ack)
				stored++
			}
		case err := <-answer.Err():
			if refusal, is := errors.AsType[*jetstream.APIError](err); !is || refusal.ErrorCode != wrongLastID {
				return stored, err
			}
			l.crowded = time.Now()
		case <-ctx.Done():
			return stored, ctx.Err()
		}
	}
	return stored, nil
}
