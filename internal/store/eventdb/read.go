package eventdb

import (
	"database/sql"
	"fmt"
	"iter"
	"math"
	"strings"

	codes "modernc.org/sqlite/lib"

	"roadstream/event"
)

// A Reader reads a database of any version, and never changes it.
type Reader struct{ pool *sql.DB }

// Row is one row of the events table. Its Event is nil if it is damaged.
type Row struct {
	ID     int64
	Seq    uint64
	Event  *event.Event
	damage error
}

// OpenReader opens a database for reading.
func OpenReader(path string) (Reader, error) {
	pool, found, err := connect(path, "ro")
	if hasCode(err, codes.SQLITE_READONLY_ROLLBACK) { // a writer died with a journal, which must first be rolled back
		pool, found, err = connect(path, "rw")
	}
	if mayBeFull(err) { // the index of a write-ahead log can then be kept in memory
		pool, found, err = connect(path, "ro&readonly_shm=1")
	}
	if found >= 3 {
		_, _ = pool.Exec(quickEvents) // the answers are the same without it
	}
	return Reader{pool}, err
}

// Close closes the database.
func (r Reader) Close() error { return r.pool.Close() }

// scan calls more after it has read each row of a query into some variables, until that returns false.
func (r Reader) scan(query string, arguments, into []any, more func() bool) error {
	rows, err := r.pool.Query(query, arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil || !more() {
			return err
		}
	}
	return rows.Err()
}

// each decodes a column of the events that meet a condition.
func (r Reader) each(column, condition string, arguments []any, more func(Row) bool) error {
	var row Row
	record := event.Record{Format: event.JSON}
	query := "SELECT id, seq, " + column + " FROM events WHERE " + condition
	return r.scan(query, arguments, []any{&row.ID, &row.Seq, &record.Bytes}, func() bool {
		row.Event, row.damage = record.Decode()
		return more(row)
	})
}

// collect has ended its query when it returns, as a reader holds up a writer that is starting.
func (r Reader) collect(column, condition string, arguments ...any) (rows []Row, err error) {
	err = r.each(column, condition, arguments, func(row Row) bool { rows = append(rows, row); return true })
	return rows, err
}

// counts runs a query for a name and a number.
func (r Reader) counts(query string, arguments ...any) (map[string]int, error) {
	counts, name, count := map[string]int{}, "", 0
	return counts, r.scan(query, arguments, []any{&name, &count}, func() bool { counts[name] = count; return true })
}

// Runs lists the runs in the order that they were added.
func (r Reader) Runs() ([]string, error) { return r.names(`SELECT run FROM runs ORDER BY rowid`) }

// Agents counts a run's tubes by their agent.
func (r Reader) Agents(run string) (map[string]int, error) {
	return r.counts(`SELECT agent, count(*) FROM tubes WHERE run = ? GROUP BY agent`, run)
}

// withoutObjects is an event's JSON, less the bulk of a frame's.
const withoutObjects = `iif(type = 'frame' AND json_valid(json), json_remove(json, '$.objects'), json)`

// KeyEvents returns, in order, a run's first and last events, and those of [KeyTypes]. A frame lacks its objects.
func (r Reader) KeyEvents(run string) ([]Row, error) {
	return r.collect(withoutObjects, `id IN (
		SELECT id FROM events WHERE run = ?1 AND type IN (SELECT value FROM json_each(?2))
		UNION ALL SELECT (SELECT id FROM events WHERE run = ?1 ORDER BY seq LIMIT 1)
		UNION ALL SELECT (SELECT id FROM events WHERE run = ?1 ORDER BY seq DESC LIMIT 1)
	) ORDER BY seq`, run, inJSON(KeyTypes()))
}

// Sample returns, in order, about one frame in every stride events of a run, and its last frame. They lack their objects.
func (r Reader) Sample(run string, stride int) ([]Row, error) {
	// A plus keeps a column's index out of the plan.
	return r.collect(withoutObjects, `id IN (
		SELECT (SELECT id FROM events WHERE run = ?1 AND +type = 'frame' ORDER BY seq DESC LIMIT 1)
		UNION ALL SELECT (SELECT id FROM events WHERE run = ?1 AND seq >= mark.seq AND seq < mark.seq + ?2
			AND +type = 'frame' ORDER BY seq LIMIT 1) FROM events AS mark WHERE run = ?1 AND (seq - 1) % ?2 = 0
	) ORDER BY seq`, run, stride)
}

// Changes returns the next few thousand of a run's start, update and end events after a seq.
func (r Reader) Changes(run string, after uint64) ([]Row, error) {
	const changes = `run = ? AND seq > ? AND +type IN ('start', 'update', 'end') ORDER BY seq LIMIT 4000`
	return r.collect("json", changes, run, after)
}

// Frames returns the frame events with offsets from from up to to, looking only between two seqs.
func (r Reader) Frames(run string, first, last uint64, from, to float64) ([]Row, error) {
	const frames = `run = ? AND seq BETWEEN ? AND ? AND +type = 'frame' AND seconds >= ? AND seconds < ? ORDER BY seq`
	return r.collect("json", frames, run, first, min(last, math.MaxInt64), from, to)
}

// Event returns one event, or nil if it is absent or damaged.
func (r Reader) Event(run string, seq uint64) (e *event.Event, err error) {
	err = r.each("json", "run = ? AND seq = ?", []any{run, seq}, func(row Row) bool { e = row.Event; return false })
	return e, err
}

// Query picks events without reading the others. The zero value is all of them.
type Query struct {
	Types    []event.Type
	Run      string
	Runs     []string // nil for all
	Last     bool     // each of Runs also gives its last event, whatever that is
	From, To float64  // offsets, inclusive; they count only if To is over 0
}

// Read yields a database's events in the order that they were added. It passes over damage, and names it in an error
// at the end.
func Read(path string) iter.Seq2[*event.Event, error] { return Select(path, Query{}) }

// Select is Read for some of the events. With a Run, it stops at damage.
func Select(path string, q Query) iter.Seq2[*event.Event, error] {
	condition, arguments := "true", []any{}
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
	if q.Runs != nil {
		condition, arguments = condition+" AND run IN (SELECT value FROM json_each(?))", append(arguments, inJSON(q.Runs))
	}
	if q.Run != "" && q.Runs == nil {
		return selectWhere(path, condition, arguments...)
	}
	plain := clause{condition, arguments}
	if q.Runs != nil { // the ids come from an index, so that only they are sorted
		chosen := "SELECT id FROM events WHERE " + condition
		if q.Last {
			chosen += " UNION ALL SELECT (SELECT id FROM events WHERE run = value ORDER BY seq DESC LIMIT 1) FROM json_each(?)"
			arguments = append(arguments, inJSON(q.Runs))
		}
		condition = "id IN (" + chosen + ")"
	}
	return selectAround(path, clause{condition, arguments}, plain)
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
		r, err := OpenReader(path)
		if err == nil {
			defer r.Close()
			err = r.each("json", condition+" ORDER BY id", arguments, func(row Row) bool {
				if row.damage != nil {
					row.damage = fmt.Errorf("row %d: %w", row.ID, row.damage)
				}
				return yield(row.Event, row.damage) && row.damage == nil
			})
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// Has reports whether a database can be read, and holds an event. A run that has ended holds every later seq too,
// as other watch rules may have left it shorter.
func Has(path, run string, seq uint64) bool {
	found, _ := countsIn(path, `SELECT run, 1 FROM events WHERE run = ?1 AND seq = ?2
		UNION ALL SELECT run, 1 FROM runs WHERE run = ?1 AND state IN ('finished', 'failed')
			AND (SELECT max(seq) FROM events WHERE run = ?1) < ?2
			AND (SELECT type FROM events WHERE run = ?1 ORDER BY seq DESC LIMIT 1) = 'status'`, run, seq)
	return len(found) > 0
}

// HasLiveRun reports whether a live run began in a database.
func HasLiveRun(path string) bool {
	found, _ := countsIn(path, "SELECT run, 1 FROM runs WHERE setup ->> 'live' LIMIT 1")
	return len(found) > 0
}

func countsIn(path, query string, arguments ...any) (map[string]int, error) {
	r, err := OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.counts(query, arguments...)
}
