package eventdb

import (
	"fmt"
	"log/slog"
	"strings"
	"time"

	"roadstream/event"
)

// packEvents is the part of version 3 that no fixed script can do. The table events becomes event_rows, where it is
// packed, and a view takes its name. The user's own columns, indexes and triggers stay with the table, and their
// views now read the view.
func (d *DB) packEvents() (err error) {
	then := func(script string) {
		if err == nil && script != "" {
			_, err = d.exec(script)
		}
	}
	text := func(query string) (found string) {
		if err == nil {
			err = d.pool.QueryRow(query).Scan(&found)
		}
		return found
	}
	columns := text(`SELECT group_concat(format('"%w"', name), ', ' ORDER BY cid) FROM pragma_table_xinfo('events')`)
	const stored = ` FROM pragma_table_info('events') WHERE name != 'json'`
	plain := text(`SELECT group_concat(format('"%w"', name), ', ' ORDER BY cid)` + stored)
	values := text(`SELECT group_concat(format('new."%w"', name), ', ' ORDER BY cid)` + stored)

	// These keep SQLite from rewriting the user's views, and from refusing one that is broken.
	then("PRAGMA legacy_alter_table = ON; PRAGMA writable_schema = ON; ALTER TABLE events RENAME TO event_rows")
	const dependents = `FROM sqlite_schema
		WHERE tbl_name = 'event_rows' AND (type = 'trigger' OR type = 'index' AND sql LIKE '%json%')`
	restore := text(`SELECT coalesce(group_concat(sql || char(10) || ';', '' ORDER BY rowid), '') ` + dependents)
	then(text(`SELECT coalesce(group_concat(format('DROP %s "%w";', type, name), ''), '') ` + dependents))
	then("ALTER TABLE event_rows RENAME COLUMN json TO packed")
	if err == nil {
		err = d.packRows()
	}
	then(unpackingColumns() + "PRAGMA legacy_alter_table = OFF; PRAGMA writable_schema = OFF")
	then(strings.NewReplacer("COLUMNS", columns, "PLAIN", plain, "NEW", values).Replace(eventsView) + restore)
	return err
}

// eventsView can be written to, as the table could. What a user writes is stored as plain JSON.
const eventsView = `
CREATE VIEW events AS SELECT COLUMNS FROM event_rows;
CREATE TRIGGER events_instead_of_insert INSTEAD OF INSERT ON events BEGIN
    INSERT INTO event_rows (PLAIN, packed) VALUES (NEW, new.json);
END;
CREATE TRIGGER events_instead_of_update INSTEAD OF UPDATE ON events BEGIN
    UPDATE event_rows SET (PLAIN, packed) = (NEW, new.json) WHERE id = old.id;
END;
CREATE TRIGGER events_instead_of_delete INSTEAD OF DELETE ON events BEGIN
    DELETE FROM event_rows WHERE id = old.id;
END;
`

func (d *DB) packRows() error {
	var last, id int64
	if err := d.pool.QueryRow("SELECT coalesce(max(id), 0) FROM event_rows").Scan(&last); err != nil {
		return err
	}
	for logged := time.Now(); id < last; { // a page at a time, since the one connection cannot write during a query
		var (
			e       event.Event
			whole   string
			updates [][]any
		)
		const page = "SELECT id, type, source, run, seq, frame, packed FROM event_rows WHERE id > ? ORDER BY id LIMIT 1000"
		err := d.scan(page, []any{id}, []any{&id, &e.Type, &e.Source, &e.Run, &e.Seq, &e.Frame, &whole}, func() bool {
			updates = append(updates, []any{pack(&e, whole), id})
			return true
		})
		for i := 0; i < len(updates) && err == nil; i++ {
			_, err = d.exec("UPDATE event_rows SET packed = ? WHERE id = ?", updates[i]...)
		}
		if err != nil || len(updates) == 0 {
			return err
		}
		if time.Since(logged) > 5*time.Second {
			slog.Info("upgrading the database", "file", d.path, "done", fmt.Sprintf("%d%%", 100*id/last))
			logged = time.Now()
		}
	}
	return nil
}
