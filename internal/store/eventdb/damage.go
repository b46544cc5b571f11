package eventdb

import (
	"bytes"
	"errors"
	"os"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"roadstream/internal/support/output"
)

// maxChecked is the size up to which reading a whole database at every start is quick enough.
const maxChecked = 256 << 20

var errDamaged = errors.New("the database fails its check")

// Check is [Reader.Check] for a database that is not open.
func Check(path string) error {
	r, err := OpenReader(path)
	if err != nil {
		return err
	}
	defer r.Close()
	return r.Check(path)
}

// Check reads a database for damage, or only its newest events if it is large.
func (r Reader) Check(path string) error {
	query := `SELECT NOT EXISTS (
		SELECT 1 FROM (SELECT json FROM events ORDER BY id DESC LIMIT 1000) WHERE NOT json_valid(json))`
	if info, err := os.Stat(path); err == nil && info.Size() <= maxChecked {
		query += ` AND (SELECT * FROM pragma_quick_check LIMIT 1) = 'ok'`
	}
	var sound bool
	if err := r.pool.QueryRow(query).Scan(&sound); err != nil || sound {
		return err
	}
	return errDamaged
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
