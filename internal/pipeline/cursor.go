package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/jetstore"
)

// cursor is how far a sink has come in its stream and in its output, and what it has missed on the
// way. The broker keeps it under the sink's name.
type cursor struct {
	From    uint64            // the position that the sink began at, or 0 if that is unknown
	Next    uint64            // the position of the first message not yet written; 0 is the oldest kept
	Stored  time.Time         // of the message before it
	LastSeq map[string]uint64 // of each unfinished run
	Ended   string            // Sink.ended, with spaces between, since a stored map has a limit
	Owed    string            `msgpack:",omitempty"` // in an import, the runs that the output is to get, likewise
	Missed  tally
	Origins jetstore.Origins // on a hub, how far it has come in each vehicle's own stream
	Output  []byte           `msgpack:"Bookmark"` // the output's own cursor
}

func keyOf(name string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(name))) }

func (s *Sink) key() string { return keyOf(s.name) }

// load reads the stored cursor. Without one, the sink is at its beginning.
func (s *Sink) load(ctx context.Context) error {
	s.cursor = cursor{}
	if s.name != "" {
		err := s.bus.Retry(ctx, "read the sink's cursor", func(ctx context.Context) (err error) {
			if err := s.supersede(ctx); err != nil {
				return err
			}
			s.revision, err = s.bus.Get(ctx, bus.Cursors, s.key(), &s.cursor)
			return err
		})
		if err != nil {
			return err
		}
	}
	if s.cursor.LastSeq == nil {
		s.cursor = cursor{Next: s.first, LastSeq: map[string]uint64{}}
	}
	s.cursor.From = cmp.Or(s.cursor.From, s.first)
	s.ended = map[string]bool{}
	for run := range strings.FieldsSeq(s.cursor.Ended) {
		s.ended[run] = true
	}
	if s.archive != nil {
		s.loadImport()
	}
	s.openAccount()
	return nil
}

// latestKey is where the broker notes which replay's cursor describes a file.
func (s *Sink) latestKey() string { return keyOf("latest " + s.target.Name) }

// supersede drops the cursor of the replay that last wrote to the sink's files. It could still match
// them after this replay has written more, and would then vouch for videos that are not its own.
func (s *Sink) supersede(ctx context.Context) error {
	if !s.replay || !s.target.IsFile() {
		return nil
	}
	var latest string
	if _, err := s.bus.Get(ctx, bus.Cursors, s.latestKey(), &latest); err != nil || latest == s.key() {
		return err
	}
	if latest != "" {
		if err := s.drop(ctx, latest); err != nil {
			return err
		}
	}
	_, err := s.bus.Put(ctx, bus.Cursors, s.latestKey(), s.key())
	return err
}

func (s *Sink) drop(ctx context.Context, key string) error {
	revision, err := s.bus.Get(ctx, bus.Cursors, key, new(any))
	if err != nil {
		return err
	}
	return s.bus.Delete(ctx, bus.Cursors, key, revision)
}

// resume has the output check itself against the cursor, and goes back if it has lost something.
func (s *Sink) resume(ctx context.Context) error {
	began := s.cursor.Output != nil
	intact, err := s.target.Output().Resume(s.cursor.Output)
	if err != nil {
		return err
	}
	if err := s.bus.Retry(ctx, "check the sink's cursor", s.rewindIfRewritten); err != nil {
		return err
	}
	if began && !intact {
		s.cursor.Next, s.cursor.Stored = s.cursor.From, time.Time{}
		s.doubtOutput()
	}
	s.unsaved = true // so that a crash in the first write finds a cursor
	return nil
}

// rewindIfRewritten keeps the sink from waiting at a position that now means something else.
func (s *Sink) rewindIfRewritten(ctx context.Context) error {
	if s.stream == bus.Raw {
		if err := s.bus.Make(ctx, bus.Raw); err != nil {
			return err
		}
	}
	if s.cursor.Stored.IsZero() {
		return nil
	}
	rewritten, err := s.bus.Rewritten(ctx, s.stream, s.cursor.Next-1, s.cursor.Stored)
	if !rewritten {
		return err
	}
	slog.Warn("the broker has lost messages that this sink had read; reading what it has from the start", "output", s.label)
	s.cursor.From, s.cursor.Next, s.cursor.Stored = 1, 1, time.Time{}
	if s.runs == nil {
		s.cursor.From, s.cursor.Next = 0, 0
	}
	if s.replay { // its account knows what the output has
		return nil
	}
	_, err = s.target.Output().Resume(nil)
	return bus.Fatal(err)
}

// commit moves the stored cursor only after the output is durable.
func (s *Sink) commit(ctx context.Context) (err error) {
	if !s.unsaved {
		return nil
	}
	s.cursor.Output, err = s.target.Output().Commit()
	if err != nil {
		return outputFailed(err)
	}
	if s.name != "" {
		s.cursor.Ended = strings.Join(slices.Collect(maps.Keys(s.ended)), " ")
		s.revision, err = s.bus.Put(ctx, bus.Cursors, s.key(), s.cursor)
		if err != nil {
			return err
		}
	}
	s.saved, s.unsaved = time.Now(), false
	return nil
}

// Forget removes the stored cursor.
func (s *Sink) Forget(ctx context.Context) error {
	return s.bus.Retry(ctx, "forget the sink's cursor", func(ctx context.Context) error {
		if err := s.bus.Delete(ctx, bus.Cursors, s.key(), s.revision); err != nil || !s.replay {
			return err
		}
		return s.drop(ctx, s.latestKey())
	})
}
