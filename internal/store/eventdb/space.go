package eventdb

import (
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/dustin/go-humanize"
	codes "modernc.org/sqlite/lib"

	"roadstream/internal/support/output"
)

// Size returns the bytes that the database takes, once its log has been written into it.
func (r Reader) Size() (bytes uint64, err error) {
	err = r.pool.QueryRow("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").Scan(&bytes)
	return bytes, err
}

// withRoom does work that needs free space beside the database. If it lacks that, the error says how much.
func (d *DB) withRoom(bytes uint64, work func() error) error {
	needs := fmt.Sprintf("it needs about %s of free space", humanize.Bytes(bytes))
	if free, known := output.FreeBytes(filepath.Dir(d.path)); known && uint64(free) < bytes {
		return fmt.Errorf("%s, and the disk has %s", needs, humanize.Bytes(uint64(free)))
	}
	err := work()
	if mayBeFull(err) {
		return fmt.Errorf("%s: %w", needs, err)
	}
	return err
}

// mayBeFull also takes other failures to write, as which SQLite reports a quota.
func mayBeFull(err error) bool {
	return hasCode(err, codes.SQLITE_FULL, codes.SQLITE_IOERR_WRITE, codes.SQLITE_IOERR_SHMOPEN, codes.SQLITE_IOERR_SHMSIZE)
}

// shrink gives back the space that migration has freed, and makes the file shrink by itself from then on.
// The database is whole without this, so if it fails or is killed, it is left for the next writer.
func (d *DB) shrink() {
	var mode int
	if err := d.pool.QueryRow("PRAGMA auto_vacuum").Scan(&mode); err != nil || mode == 1 { // FULL
		return
	}
	before, _ := d.Size()
	if before > largeFile {
		slog.Info("giving back the database's unused space", "file", d.path)
	}
	const script = `PRAGMA wal_checkpoint(TRUNCATE); PRAGMA auto_vacuum = FULL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`
	if _, err := d.pool.Exec(script); err != nil {
		slog.Warn("the database's unused space cannot be given back yet; that needs free space beside it, and in TMPDIR",
			"file", d.path, "about", humanize.Bytes(before/3), "error", err)
	}
}
