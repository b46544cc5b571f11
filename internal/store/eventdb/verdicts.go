package eventdb

import (
	"cmp"
	_ "embed" // for the schema
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	codes "modernc.org/sqlite/lib"

	"roadstream/internal/store/verdict"
	"roadstream/internal/support/output"
)

//go:embed verdicts.sql
var verdictSchema string

// ErrStale says that another verdict was added first.
var ErrStale = errors.New("another verdict was saved meanwhile")

// VerdictFile is the database that holds the verdicts on a file of events.
type VerdictFile struct {
	Path   string
	beside bool // it holds nothing else, and the first verdict makes it
}

// VerdictsOf returns a database itself, or else a small one beside the file.
func VerdictsOf(events string) VerdictFile {
	if IsNamed(events) {
		return VerdictFile{Path: events}
	}
	return VerdictFile{output.WithSuffix(output.Resolve(events), ".verdicts"), true}
}

// Read returns every verdict. If it is given an earlier answer, it reads only what is new, and returns that answer if
// nothing is.
func (f VerdictFile) Read(known *verdict.Log) (*verdict.Log, error) {
	if _, err := os.Stat(f.Path); errors.Is(err, fs.ErrNotExist) {
		return verdict.NewLog(nil), nil
	}
	r, err := OpenReader(f.Path)
	if errors.Is(err, errNoTables) { // a run is just making it
		return verdict.NewLog(nil), nil
	} else if err == nil {
		defer r.Close()
		known, err = r.verdicts(known)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the verdicts in %s: %w", f.Path, err)
	}
	return known, nil
}

func (r Reader) verdicts(known *verdict.Log) (*verdict.Log, error) {
	if known == nil {
		known = verdict.NewLog(nil)
	}
	rows, err := r.verdictRows("id >= ? ORDER BY id", known.Revision())
	switch last := len(known.Rows) - 1; {
	case err != nil:
		return nil, err
	case last < 0 && len(rows) == 0:
		return known, nil
	case last < 0:
		return verdict.NewLog(rows), nil
	case len(rows) == 0 || rows[0].Judged != known.Rows[last].Judged: // another file has taken its place
		return r.verdicts(nil)
	case len(rows) == 1:
		return known, nil
	}
	return verdict.NewLog(slices.Concat(known.Rows, rows[1:])), nil
}

func (r Reader) hasTable(name string) (bool, error) {
	found, err := r.names(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name = ?`, name)
	return len(found) > 0, err
}

// verdictRows returns, with an error, the rows that it could read.
func (r Reader) verdictRows(condition string, arguments ...any) (rows []*verdict.Row, err error) {
	if has, err := r.hasTable("verdict_rows"); !has {
		return nil, err
	}
	var (
		v                                  verdict.Row
		replaces, footage, rules, position []byte
		damage                             error
	)
	err = r.scan(`SELECT id, judged, verdict, note, replaces, footage, item, run, source, vehicle, severity, rules,
		first_seconds, last_seconds, coalesce(time, 0), position FROM verdict_rows WHERE `+condition, arguments, []any{
		&v.ID, &v.Judged, &v.Verdict, &v.Note, &replaces, &footage, &v.Item, &v.Run, &v.Source, &v.Vehicle, &v.Severity,
		&rules, &v.Start, &v.End, &v.Time, &position,
	}, func() bool {
		row := v
		damage = cmp.Or(damage, json.Unmarshal(replaces, &row.Replaces), json.Unmarshal(footage, &row.Footage),
			json.Unmarshal(rules, &row.Rules), json.Unmarshal(position, &row.Position))
		rows = append(rows, &row)
		return true
	})
	return rows, cmp.Or(err, damage)
}

// CheckWritable says why no verdict could be added, as far as can be told without trying.
func (f VerdictFile) CheckWritable() error {
	const writable = 2 // access(2)'s W_OK
	if err := syscall.Access(f.Path, writable); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s cannot be written: %w", f.Path, err)
	}
	if err := syscall.Access(filepath.Dir(output.Resolve(f.Path)), writable); err != nil { // for the journal
		return fmt.Errorf("the folder of %s cannot be written: %w", f.Path, err)
	}
	return nil
}

// Add stores rows, and returns once they are on the disk. It fails with [ErrStale] unless they are later than all others.
func (f VerdictFile) Add(rows ...*verdict.Row) error {
	if err := f.CheckWritable(); err != nil {
		return err
	}
	defer askForTurn(f.Path)()
	mode := "rw"
	if f.beside {
		mode = "rwc"
	}
	pool, _, err := connectWithin(f.Path, mode, turnPatience)
	if err == nil {
		defer pool.Close()
		err = newDB(pool, f.Path).addVerdicts(rows)
	}
	switch {
	case err == nil:
		return nil
	case hasCode(err, codes.SQLITE_BUSY):
		return fmt.Errorf("another program has kept %s locked for %s; try again when it has finished", f.Path, turnPatience)
	case mayBeFull(err):
		return fmt.Errorf("the disk that holds %s may be full: %w", f.Path, err)
	}
	return fmt.Errorf("writing %s: %w", f.Path, err)
}

func (d *DB) addVerdicts(rows []*verdict.Row) error {
	if _, err := d.pool.Exec("PRAGMA synchronous = EXTRA; BEGIN IMMEDIATE"); err != nil {
		return err
	}
	d.inProgress = true
	if _, err := d.exec(fmt.Sprintf("PRAGMA application_id = %d; %s", applicationID, verdictSchema)); err != nil {
		return err
	}
	for _, v := range rows {
		added, err := d.exec(`INSERT INTO verdict_rows SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?
			WHERE NOT EXISTS (SELECT 1 FROM verdict_rows WHERE id >= ?1)`,
			v.ID, v.Judged, v.Verdict, v.Note, inJSON(append([]int64{}, v.Replaces...)), inJSON(v.Footage), v.Item, v.Run,
			v.Source, v.Vehicle, v.Severity, inJSON(v.Rules), v.Start, v.End, v.Time, inJSON(v.Position))
		if added == 0 {
			d.rollBack()
			return cmp.Or(err, ErrStale)
		}
	}
	return d.Flush()
}

// SalvageVerdicts returns those of a damaged database, from both sides of any damage among them, which the error names.
func SalvageVerdicts(path string) ([]*verdict.Row, error) {
	r, err := OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	rows, damage := r.verdictRows("true ORDER BY id")
	if damage != nil {
		newest, _ := r.verdictRows("id > ? ORDER BY id DESC", verdict.NewLog(rows).Revision())
		slices.Reverse(newest)
		rows = append(rows, newest...)
	}
	return rows, damage
}
