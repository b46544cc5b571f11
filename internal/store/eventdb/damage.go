package eventdb

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"roadstream/event"
	"roadstream/internal/support/output"
)

// These keep the check at each start to some seconds, however large the database. Tests lower them.
var (
	maxChecked  uint64 = 256 << 20 // bytes, up to which all is checked
	checkShare         = 2_000_000 // events of a larger database, which are about 30 hours of driving
	checkNewest        = 1000      // events, whose JSON is checked too
)

var errDamaged = errors.New("the database is damaged")

// Check is [Reader.Check] for a database that is not open.
func Check(path string) error {
	r, err := OpenReader(path)
	if err != nil {
		return err
	}
	defer r.Close()
	return r.Check()
}

// Check reads a database for damage. Of a large one it reads the newest events, the runs and their statuses, and the
// share of the rest whose turn it is.
func (r Reader) Check() error {
	size, err := r.Size()
	if err == nil {
		err = r.holds(`NOT EXISTS (
			SELECT 1 FROM (SELECT json FROM events ORDER BY id DESC LIMIT ?) WHERE NOT json_valid(json))`, checkNewest)
	}
	switch {
	case err != nil:
		return err
	case size <= maxChecked:
		return r.holds(`(SELECT * FROM pragma_quick_check LIMIT 1) = 'ok'`)
	}
	return r.checkShare()
}

func (r Reader) holds(condition string, arguments ...any) error {
	var sound bool
	if err := r.pool.QueryRow("SELECT "+condition, arguments...).Scan(&sound); err != nil || sound {
		return err
	}
	return errDamaged
}

func (r Reader) checkShare() error {
	current, err := r.keepsSummaries()
	tables, from := []string{"runs"}, 0
	if current {
		tables = append(tables, "run_summaries", "incident_rows", "item_rows", "run_coverage", "run_files", "outbox")
		err = r.pool.QueryRow("SELECT coalesce(max(next_id), 0) FROM check_turn").Scan(&from)
	}
	for i := 0; i < len(tables) && err == nil; i++ {
		err = r.holds(`(SELECT * FROM pragma_quick_check(?) LIMIT 1) = 'ok'`, tables[i])
	}
	if err == nil { // from these, an import knows what is held
		err = r.holds(`NOT EXISTS (SELECT 1 FROM events WHERE type = 'status' AND NOT json_valid(json))`)
	}
	if err != nil {
		return err
	}
	inShare, err := r.counts(`SELECT run, count(*) FROM (SELECT run FROM events WHERE id >= ? ORDER BY id LIMIT ?)
		GROUP BY run`, from, checkShare)
	// Counting reads a run's part of each index and derived table, and fails on a damaged page whatever the count.
	for run, events := range inShare {
		if err == nil {
			err = r.holds(`(SELECT count(seq) FROM events WHERE run = ?1) >= ?2
				AND (SELECT count(*) FROM events WHERE run = ?1 AND type IN (SELECT value FROM json_each(?3))) >= 0
				AND (SELECT count(agent) FROM tubes WHERE run = ?1) + (SELECT count(label) FROM intervals WHERE run = ?1) >= 0`,
				run, events, inJSON(append(KeyTypes(), event.Frame, event.Start, event.Update, event.End)))
		}
	}
	return err
}

// PassCheckTurn makes the next Check of a large database read the next share. After the last comes the first.
func (d *DB) PassCheckTurn() error {
	size, err := d.Size()
	if err != nil || size <= maxChecked {
		return err
	}
	_, err = d.exec(`UPDATE check_turn SET next_id =
		coalesce((SELECT id FROM event_rows WHERE id >= next_id ORDER BY id LIMIT 1 OFFSET ?), 0)`, checkShare)
	return cmp.Or(err, d.Flush())
}

// IsDamage reports whether an error shows damage to a database that roadstream wrote. The database must be closed.
func IsDamage(path string, err error) bool {
	if !IsCorrupt(err) {
		return false
	}
	const idAt = 68 // where SQLite's header has the application's id
	head := output.Head(path)
	if len(head) >= idAt+4 && string(head[idAt:idAt+4]) == "ROAD" {
		return true
	}
	return bytes.HasPrefix(head, make([]byte, 16)) && output.HasEvents(head)
}

// IsCorrupt reports whether an error blames what a database holds.
func IsCorrupt(err error) bool {
	var failure *sqlite.Error
	if !errors.As(err, &failure) {
		return errors.Is(err, errDamaged)
	}
	primary := failure.Code() & 0xff
	return primary == codes.SQLITE_CORRUPT || primary == codes.SQLITE_NOTADB
}

func hasCode(err error, among ...int) bool {
	var failure *sqlite.Error
	return errors.As(err, &failure) && slices.Contains(among, failure.Code())
}
