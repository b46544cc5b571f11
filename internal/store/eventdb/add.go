package eventdb

import (
	"database/sql"
	"encoding/json"

	"roadstream/event"
)

// Add stores an event, unless the database has it already.
func (d *DB) Add(e *event.Event) error {
	whole, err := json.Marshal(e)
	if err != nil {
		return err
	}
	var tube any
	if e.Object != nil {
		tube = e.Object.Tube
	}
	added, err := d.exec(`INSERT OR IGNORE INTO events (run, seq, source, type, frame, seconds, time, tube, json) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		e.Run, e.Seq, e.Source, e.Type, e.Frame, e.Offset, sql.NullInt64{Int64: e.Time, Valid: e.Time != 0}, tube, string(whole))
	if added == 0 {
		return err
	}
	return d.follow(e)
}

// follow keeps the other tables in step with an event. It stops at the first failure.
func (d *DB) follow(e *event.Event) (err error) {
	then := func(statement string, arguments ...any) {
		if err == nil {
			_, err = d.exec(statement, arguments...)
		}
	}
	then(`INSERT OR IGNORE INTO runs (run, source) VALUES (?, ?)`, e.Run, e.Source)
	if e.Setup != nil {
		then(`UPDATE runs SET setup = ? WHERE run = ?`, inJSON(e.Setup), e.Run)
	}
	switch o := e.Object; e.Type {
	case event.Status:
		if e.State != event.Gap {
			then(`UPDATE runs SET state = ?, detail = nullif(?, '') WHERE run = ?`, e.State, e.Detail, e.Run)
		}
	case event.Frame:
		var seen []int
		for _, object := range e.Objects {
			seen = append(seen, object.Tube)
		}
		for _, table := range []string{"tubes", "intervals"} {
			then(`UPDATE `+table+` SET last_frame = ?, last_seconds = ? WHERE run = ? AND tube IN (SELECT value FROM json_each(?)) AND ended = 0`,
				e.Frame, e.Offset, e.Run, inJSON(seen))
		}
	case event.Start, event.Update:
		then(`INSERT OR IGNORE INTO tubes (run, tube, source, agent, first_frame, last_frame, first_seconds, last_seconds)
			VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6, ?6)`, e.Run, o.Tube, e.Source, o.Agent, e.Frame, e.Offset)
		for i, labels := range [][]string{o.Actions, o.Locations} {
			kind, labels := []string{"action", "location"}[i], inJSON(append([]string{}, labels...))
			then(`UPDATE intervals SET ended = 1 WHERE run = ? AND tube = ? AND ended = 0 AND kind = ? AND label NOT IN (SELECT value FROM json_each(?))`,
				e.Run, o.Tube, kind, labels)
			then(`INSERT INTO intervals (run, tube, kind, label, first_frame, last_frame, first_seconds, last_seconds)
				SELECT ?1, ?2, ?3, value, ?5, ?5, ?6, ?6 FROM json_each(?4)
				WHERE value NOT IN (SELECT label FROM intervals WHERE run = ?1 AND tube = ?2 AND ended = 0 AND kind = ?3)`,
				e.Run, o.Tube, kind, labels, e.Frame, e.Offset)
		}
	case event.End:
		for _, table := range []string{"tubes", "intervals"} {
			then(`UPDATE `+table+` SET ended = 1 WHERE run = ? AND tube = ?`, e.Run, o.Tube)
		}
	}
	return err
}

func inJSON(partOfEvent any) string {
	text, _ := json.Marshal(partOfEvent) // the whole has been encoded already
	return string(text)
}
