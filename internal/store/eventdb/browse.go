package eventdb

import (
	"context"
	"database/sql"
	"math"

	"roadstream/event"
)

// A Browser reads parts of a database of any version, and never changes it. Each query is short,
// because a reader holds up a writer that is starting.
type Browser struct{ pool *sql.DB }

// Record is one row of the events table.
type Record struct {
	ID   int64
	Seq  uint64
	JSON []byte
}

// Browse opens a database for reading.
func Browse(path string) (*Browser, error) {
	pool, _, err := connect(path, "ro")
	if err != nil {
		return nil, err
	}
	return &Browser{pool}, nil
}

// Close closes the database.
func (b *Browser) Close() error { return b.pool.Close() }

// Runs lists the runs in the order that they were added.
func (b *Browser) Runs(ctx context.Context) (runs []string, err error) {
	err = b.each(ctx, `SELECT run FROM runs ORDER BY rowid`, nil, func(rows *sql.Rows) error {
		runs = append(runs, "")
		return rows.Scan(&runs[len(runs)-1])
	})
	return runs, err
}

// Agents counts a run's tubes by their agent.
func (b *Browser) Agents(ctx context.Context, run string) (map[string]int, error) {
	agents := map[string]int{}
	return agents, b.each(ctx, `SELECT agent, count(*) FROM tubes WHERE run = ? GROUP BY agent`, []any{run}, func(rows *sql.Rows) error {
		var agent string
		var tubes int
		err := rows.Scan(&agent, &tubes)
		agents[agent] = tubes
		return err
	})
}

// Outline returns, in order, a run's first and last events, its statuses and incidents, its last
// frame, and about one frame in every stride events.
func (b *Browser) Outline(ctx context.Context, run string, stride int) ([]Record, error) {
	// A plus keeps a column's index out of the plan.
	return b.records(ctx, `id IN (
		SELECT id FROM events WHERE run = ?1 AND type IN ('status', 'violation', 'cleared')
		UNION ALL SELECT (SELECT id FROM events WHERE run = ?1 ORDER BY seq LIMIT 1)
		UNION ALL SELECT (SELECT id FROM events WHERE run = ?1 ORDER BY seq DESC LIMIT 1)
		UNION ALL SELECT (SELECT id FROM events WHERE run = ?1 AND +type = 'frame' ORDER BY seq DESC LIMIT 1)
		UNION ALL SELECT (SELECT id FROM events WHERE run = ?1 AND seq >= mark.seq AND seq < mark.seq + ?2 AND +type = 'frame' ORDER BY seq LIMIT 1)
			FROM events AS mark WHERE run = ?1 AND seq % ?2 = 1
	) ORDER BY seq`, run, stride)
}

// Changes returns the next few thousand of a run's start, update and end events after a seq.
func (b *Browser) Changes(ctx context.Context, run string, after uint64) ([]Record, error) {
	return b.records(ctx, `run = ? AND seq > ? AND +type IN (?, ?, ?) ORDER BY seq LIMIT 4000`, run, after, event.Start, event.Update, event.End)
}

// Frames returns the frame events with offsets from from up to to, looking only between two seqs.
func (b *Browser) Frames(ctx context.Context, run string, first, last uint64, from, to float64) ([]Record, error) {
	return b.records(ctx, `run = ? AND seq BETWEEN ? AND ? AND +type = 'frame' AND seconds >= ? AND seconds < ? ORDER BY seq`,
		run, first, min(last, math.MaxInt64), from, to)
}

// Event returns the JSON of the row with an id.
func (b *Browser) Event(ctx context.Context, id int64) (text []byte, err error) {
	err = b.pool.QueryRowContext(ctx, `SELECT json FROM events WHERE id = ?`, id).Scan(&text)
	return text, err
}

func (b *Browser) records(ctx context.Context, condition string, arguments ...any) (records []Record, err error) {
	err = b.each(ctx, `SELECT id, seq, json FROM events WHERE `+condition, arguments, func(rows *sql.Rows) error {
		var r Record
		err := rows.Scan(&r.ID, &r.Seq, &r.JSON)
		records = append(records, r)
		return err
	})
	return records, err
}

func (b *Browser) each(ctx context.Context, query string, arguments []any, scan func(*sql.Rows) error) error {
	rows, err := b.pool.QueryContext(ctx, query, arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
