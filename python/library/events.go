package main

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"strings"

	"roadstream/event"
	"roadstream/internal/formats/interchange"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/store/filter"
)

// A stream is events that Python takes as it needs them.
type stream struct {
	next  func() (*event.Event, error, bool)
	rows  func(*event.Event) [][]any
	end   context.CancelFunc
	stop  func()
	ahead int   // the most rows to read before they are asked for
	err   error // which follows the rows last given
}

func newStream(ahead int, rows func(*event.Event) [][]any, events func(context.Context) iter.Seq2[*event.Event, error]) int64 {
	ctx, end := context.WithCancel(context.Background())
	s := &stream{rows: rows, end: end, ahead: ahead}
	s.next, s.stop = iter.Pull2(events(ctx))
	return keep(s)
}

// close ends the context first, so that a durable subscriber gets the event in hand again.
func (s *stream) close() {
	s.end()
	s.stop()
}

type table struct {
	Columns []string `json:"columns"`
	Rows    [][]any  `json:"rows"` // none at the end
}

var columns = strings.Split(strings.TrimSpace(interchange.CSVHeader), ",")

func nextRows(ctx context.Context, arguments struct{ Stream held[*stream] }) (table, error) {
	s, t := arguments.Stream.value, table{Columns: columns}
	defer context.AfterFunc(ctx, s.end)()
	for s.err == nil && len(t.Rows) <= s.ahead {
		e, err, more := s.next()
		if s.err = err; !more || err != nil {
			break
		}
		t.Rows = append(t.Rows, s.rows(e)...)
	}
	if len(t.Rows) > 0 {
		return t, nil
	}
	return t, s.err
}

func filterOf(conditions []string) (event.Filter, error) {
	wanted, err := filter.Only(conditions)
	if err != nil {
		err = errors.New(strings.TrimPrefix(err.Error(), "--only "))
	}
	return wanted, err
}

func read(_ context.Context, arguments struct {
	Only  []string
	Path  string
	Whole bool // each row is one cell, which has the event
},
) (int64, error) {
	wanted, err := filterOf(arguments.Only)
	if err != nil {
		return 0, err
	}
	rows := interchange.Rows
	if arguments.Whole {
		rows = func(e *event.Event) [][]any { return [][]any{{e}} }
	}
	return newStream(4096, rows, func(ctx context.Context) iter.Seq2[*event.Event, error] {
		return filtered(&filter.Caveats{Filter: wanted}, (eventfile.Reader{BeforeRead: ctx.Err}).Salvage(arguments.Path))
	}), nil
}

func subscribe(_ context.Context, arguments struct {
	Only      []string
	Broker    bus.Options
	FromStart bool `json:"from_start"`
	Durable   string
},
) (int64, error) {
	wanted, err := filterOf(arguments.Only)
	if err != nil {
		return 0, err
	}
	caveats := &filter.Caveats{Filter: wanted}
	subscription := event.Subscription{
		FromStart: arguments.FromStart, Durable: arguments.Durable,
		OnMissed: func(missed event.Missed) { slog.Warn(missed.String()) },
	}
	return newStream(0, interchange.Rows, func(ctx context.Context) iter.Seq2[*event.Event, error] {
		return func(yield func(*event.Event, error) bool) {
			b, err := bus.Connect(ctx, arguments.Broker)
			if err != nil {
				yield(nil, err)
				return
			}
			defer b.Close()
			filtered(caveats, b.Follow(ctx, caveats, subscription))(yield)
		}
	}), nil
}

// filtered applies a filter, and warns of what it cannot have found.
func filtered(caveats *filter.Caveats, events iter.Seq2[*event.Event, error]) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		for e, err := range events {
			if err != nil {
				caveats.Close()
				yield(nil, err)
				return
			}
			caveats.Note(e)
			if e = caveats.Filter.Apply(e); e != nil && !yield(e, nil) {
				return
			}
		}
		caveats.Close()
	}
}
