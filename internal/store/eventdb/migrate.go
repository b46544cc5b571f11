package eventdb

import (
	"embed"
	"fmt"
	"log/slog"
	"strings"

	"github.com/dustin/go-humanize"
)

// To change the schema, add the next schema-N.sql and raise version. A released file never changes, and
// a Reader must go on working on every version, since it cannot migrate.
const version = 3

//go:embed schema-*.sql
var schemas embed.FS

// schema is the script that brings the version before v to v.
func schema(v int) string {
	script, _ := schemas.ReadFile(fmt.Sprintf("schema-%d.sql", v)) // it is embedded
	return string(script)
}

// largeFile is the size from which an upgrade takes long enough to be announced.
const largeFile = 50 << 20

// migrate takes one transaction, so that a failure or a crash leaves the old version whole.
func (d *DB) migrate(from int) error {
	if from == 0 {
		return d.upgrade(from)
	}
	size, err := d.Size()
	if size > largeFile {
		slog.Info("upgrading the database, which is safe to interrupt", "file", d.path, "size", humanize.Bytes(size))
	}
	if err == nil {
		err = d.withRoom(size+size/10, func() error { return d.upgrade(from) }) // the log takes every page
	}
	if err != nil {
		return fmt.Errorf("it cannot be brought from version %d to %d, and is left as it was: %w", from, version, err)
	}
	return nil
}

func (d *DB) upgrade(from int) error {
	if err := d.startLog(); err != nil {
		return err
	}
	// With this, a user's foreign keys follow the table of events to its new name. A transaction would ignore it.
	_, err := d.pool.Exec("PRAGMA foreign_keys = ON")
	defer d.pool.Exec("PRAGMA foreign_keys = OFF") //nolint:errcheck // it only sets a flag
	if err == nil {
		_, err = d.exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, version))
	}
	for v := from + 1; v <= version && err == nil; v++ {
		if v == 3 {
			err = d.dropViews("incidents", "positions")
		}
		if err == nil {
			_, err = d.exec(schema(v))
		}
		if v == 3 && err == nil {
			err = d.packEvents()
		}
	}
	if err == nil {
		err = d.rebuildCoverage() // these come last, as today's code writes only today's tables
	}
	if err == nil {
		err = d.rebuildIncidents()
	}
	if err == nil {
		err = d.rebuildSummaries()
	}
	if err == nil {
		err = d.Flush()
	}
	if err != nil {
		d.rollBack()
	}
	return err
}

// dropViews drops views of version 2, unless a user has taken the name or given it a trigger.
func (d *DB) dropViews(names ...string) (err error) {
	const definitions = `SELECT coalesce(group_concat(sql), '') FROM sqlite_schema WHERE tbl_name = ?`
	for i := 0; i < len(names) && err == nil; i++ {
		var found string
		err = d.pool.QueryRow(definitions, names[i]).Scan(&found)
		if view, isView := strings.CutPrefix(found, "CREATE VIEW "); isView && strings.Contains(schema(2), view+";") {
			_, err = d.exec("DROP VIEW " + names[i])
		}
	}
	return err
}

func (d *DB) rebuildIncidents() error {
	rows, err := d.collect("json", `type IN ('violation', 'cleared', 'alert', 'alert_cleared') ORDER BY id`)
	if err == nil {
		_, err = d.exec("DELETE FROM incident_rows")
	}
	for _, row := range rows {
		if err == nil && row.Event != nil { // Check finds the damage
			err = d.addToIncidents(row.Event)
		}
	}
	return err
}
