package eventdb

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strings"

	"roadstream/event"
)

// Query picks events without reading the others. The zero value is all of them.
type Query struct {
	Types    []event.Type
	Run      string
	From, To float64 // offsets, inclusive; they count only if To is over 0
}

// Read yields a database's events in the order that they were added, and stops after an error.
func Read(path string) iter.Seq2[*event.Event, error] { return Select(path, Query{}) }

// Select is Read for some of the events. It never changes the database, whatever its version.
func Select(path string, query Query) iter.Seq2[*event.Event, error] {
	condition, arguments := query.where()
	return selectWhere(path, condition, arguments...)
}

// Outline is Read for the status events, and the last event of each run.
func Outline(path string) iter.Seq2[*event.Event, error] {
	return selectWhere(path, `id IN (SELECT id FROM events WHERE type = 'status'
		UNION SELECT (SELECT id FROM events WHERE run = runs.run ORDER BY seq DESC LIMIT 1) FROM runs)`)
}

// Setups visits the first event of each run, as far as the database can be read.
func Setups(path string, visit func(*event.Event)) {
	for e, err := range selectWhere(path, "(run, seq) IN (SELECT run, 1 FROM runs)") {
		if err == nil && e.Setup != nil {
			visit(e)
		}
	}
}

func selectWhere(path, condition string, arguments ...any) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		if err := read(path, condition, arguments, yield); err != nil {
			yield(nil, err)
		}
	}
}

func (q Query) where() (condition string, arguments []any) {
	condition = "true"
	if len(q.Types) > 0 {
		condition += " AND type IN (?" + strings.Repeat(", ?", len(q.Types)-1) + ")"
		for _, kind := range q.Types {
			arguments = append(arguments, kind)
		}
	}
	if q.Run != "" {
		condition, arguments = condition+" AND run = ?", append(arguments, q.Run)
	}
	if q.To > 0 {
		condition, arguments = condition+" AND seconds BETWEEN ? AND ?", append(arguments, q.From, q.To)
	}
	return condition, arguments
}

func read(path, condition string, arguments []any, yield func(*event.Event, error) bool) error {
	pool, _, err := connect(path, "ro")
	if err != nil {
		return err
	}
	defer pool.Close()
	rows, err := pool.Query("SELECT id, json FROM events WHERE "+condition+" ORDER BY id", arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id string
		var line []byte
		if err := rows.Scan(&id, &line); err != nil {
			return err
		}
		for e, err := range event.Read(bytes.NewReader(line)) {
			if err != nil {
				return fmt.Errorf("row %s: %w", id, errors.Unwrap(err))
			}
			if !yield(e, nil) {
				return nil
			}
		}
	}
	return rows.Err()
}
