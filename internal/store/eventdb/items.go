package eventdb

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/store/verdict"
	"roadstream/internal/watch/incident"
)

// Item is what the inbox sorts and filters an [incident.Item] by.
type Item struct {
	Run        string
	Start, End float64
	Time       int64
	Severity   event.Severity
	Vehicle    string
	Rules      map[string]event.Severity // shared, so never changed
}

// ItemOf sums up an item.
func ItemOf(run, vehicle string, item *incident.Item) Item {
	return Item{run, item.Start, item.End, item.Time, item.Severity, vehicle, item.Rules()}
}

var severities = event.Severities()

func (i Item) rank() int { return max(slices.Index(severities, i.Severity), 0) }

// Compare puts the most severe first, and then the newest.
func (i Item) Compare(other Item) int {
	return cmp.Or(other.rank()-i.rank(), cmp.Compare(other.Time, i.Time),
		strings.Compare(i.Run, other.Run), cmp.Compare(i.Start, other.Start))
}

// KeepsItems reports whether the database has the tables that Items, ItemsOf, Files and Coverage read.
func (r Reader) KeepsItems() (bool, error) { return r.hasTable("item_rows") }

// Items visits every item in the order of [Item.Compare], until more returns false. That must not use the Reader.
func (r Reader) Items(more func(Item) bool) error {
	return r.items(`true ORDER BY severity DESC, time DESC, run, first_seconds`, nil, more)
}

// ItemsOf visits the items of some runs.
func (r Reader) ItemsOf(runs []string, more func(Item) bool) error {
	return r.items(`run IN (SELECT value FROM json_each(?))`, []any{inJSON(runs)}, more)
}

func (r Reader) items(condition string, arguments []any, more func(Item) bool) error {
	var (
		item    Item
		rank    int
		rules   string
		decoded = map[string]map[string]event.Severity{} // as most items have the same few
		damage  error
	)
	query := `SELECT run, first_seconds, last_seconds, time, severity, vehicle, rules FROM item_rows WHERE ` + condition
	into := []any{&item.Run, &item.Start, &item.End, &item.Time, &rank, &item.Vehicle, &rules}
	err := r.scan(query, arguments, into, func() bool {
		if item.Rules = decoded[rules]; item.Rules == nil {
			damage = json.Unmarshal([]byte(rules), &item.Rules)
			decoded[rules] = item.Rules
		}
		item.Severity = severities[min(max(rank, 0), len(severities)-1)]
		return damage == nil && more(item)
	})
	return cmp.Or(err, damage)
}

// regroup makes the items anew round an incident that has begun or ended.
func (d *DB) regroup(changed *incident.Incident) error {
	from, to := min(changed.Start, changed.Raised.Offset), max(changed.End, changed.Raised.Offset)
	const near = 2 * incident.ItemGap // to take in one more does no harm
	// Items do not overlap, so of those that begin earlier, only the last can reach this far.
	const reached = `run = ?1 AND last_seconds >= ?2 AND first_seconds BETWEEN
		coalesce((SELECT max(first_seconds) FROM item_rows WHERE run = ?1 AND first_seconds <= ?2), ?2) AND ?3`
	err := d.items(reached, []any{changed.Run, from - near, to + near},
		func(old Item) bool { from, to = min(from, old.Start), max(to, old.End); return true })
	coverage, _, unread := d.storedCoverage(changed.Run)
	var i incident.Incident
	var incidents []*incident.Incident
	if err = cmp.Or(err, unread); err == nil {
		err = d.scan(`SELECT rule, severity, first_seconds, last_seconds, coalesce(time, 0) FROM incident_rows
			WHERE run = ? AND first_seconds BETWEEN ? AND ? ORDER BY first_seconds, seq`, []any{changed.Run, from, to},
			[]any{&i.Rule, &i.Severity, &i.Start, &i.End, &i.Time},
			func() bool { incidents = append(incidents, new(i)); return true })
	}
	if err != nil {
		d.rollBack()
		return err
	}
	_, err = d.exec(`DELETE FROM item_rows WHERE run = ? AND first_seconds BETWEEN ? AND ?`, changed.Run, from, to)
	for _, group := range incident.Items(incidents) {
		if item := ItemOf(changed.Run, coverage.Vehicle, group); err == nil {
			_, err = d.exec(`INSERT INTO item_rows VALUES (?, ?, ?, ?, ?, ?, ?)`,
				item.Run, item.Start, item.End, item.Time, item.rank(), item.Vehicle, inJSON(item.Rules))
		}
	}
	return err
}

// Files returns, by run, the files that have one of some [verdict.KeysOf].
func (r Reader) Files(keys []string) (map[string][]event.File, error) {
	var (
		files  = map[string][]event.File{}
		run    string
		text   []byte
		damage error
	)
	err := r.scan(`SELECT run, file FROM run_files WHERE rowid IN (
		SELECT f.rowid FROM json_each(?1) CROSS JOIN run_files AS f ON content = value UNION
		SELECT f.rowid FROM json_each(?1) CROSS JOIN run_files AS f ON name = value)`, []any{inJSON(keys)}, []any{&run, &text},
		func() bool {
			var file event.File
			damage = json.Unmarshal(text, &file)
			files[run] = append(files[run], file)
			return damage == nil
		})
	return files, cmp.Or(err, damage)
}

// storeFiles takes a run's first event.
func (d *DB) storeFiles(e *event.Event) error {
	_, err := d.exec(`DELETE FROM run_files WHERE run = ?`, e.Run)
	for _, file := range verdict.FilesOf(e.Source, e.Run, e.Setup) {
		if content, name := verdict.KeysOf(file); err == nil {
			_, err = d.exec(`INSERT INTO run_files VALUES (?, ?, ?, ?)`, e.Run, content, name, inJSON(file))
		}
	}
	return err
}

// Edition changes whenever the events do, but not with a verdict.
func (r Reader) Edition() (edition string, err error) {
	erasures := "0"
	if kept, err := r.KeepsItems(); err != nil {
		return "", err
	} else if kept {
		erasures = "(SELECT max(count) FROM erasures)"
	}
	err = r.pool.QueryRow(`SELECT concat_ws(' ', user_version, ` + erasures + `,
		(SELECT id || ' ' || run FROM events ORDER BY id DESC LIMIT 1)) FROM pragma_user_version`).Scan(&edition)
	return edition, err
}

const countErasure = `UPDATE erasures SET count = count + 1`
