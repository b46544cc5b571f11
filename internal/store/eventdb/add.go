package eventdb

import (
	"encoding/json"

	"roadstream/event"
	"roadstream/internal/watch/incident"
)

const insertEvent = `INSERT OR IGNORE INTO event_rows (id, run, seq, source, type, frame, seconds, time, tube, packed)
	VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?)`

func eventColumns(id any, run string, e *event.Event, content any) []any {
	var tube any
	if e.Object != nil {
		tube = e.Object.Tube
	}
	return []any{id, run, e.Seq, e.Source, e.Type, e.Frame, e.Offset, e.Time, tube, content}
}

// Add stores an event, unless the database has it already.
func (d *DB) Add(e *event.Event) error {
	whole, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if added, err := d.exec(insertEvent, eventColumns(nil, e.Run, e, pack(e, string(whole)))...); added == 0 {
		return err
	}
	return d.derive(e)
}

var derivedTables = []string{
	"incident_rows", "item_rows", "intervals", "tubes", "run_summaries", "run_coverage", "run_files", "runs",
}

// derive keeps derivedTables in step with an event. It stops at the first failure.
func (d *DB) derive(e *event.Event) (err error) {
	then := func(statement string, arguments ...any) {
		if err == nil {
			_, err = d.exec(statement, arguments...)
		}
	}
	begun, err := d.exec(`INSERT OR IGNORE INTO runs (run, source, stored) VALUES (?, ?, unixepoch() * 1000000)`, e.Run, e.Source)
	if err == nil && (begun > 0 || e.Setup != nil || e.Type == event.Status || e.Type.Raises()) {
		err = d.addToCoverage(e)
	}
	if e.Setup != nil {
		then(`UPDATE runs SET setup = ?, pruned = nullif(?, 0) WHERE run = ?`, inJSON(e.Setup), e.Setup.Pruned, e.Run)
	}
	if err == nil {
		err = d.addToSummary(e)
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
			then(`UPDATE `+table+` SET last_frame = ?, last_seconds = ?
				WHERE run = ? AND tube IN (SELECT value FROM json_each(?)) AND ended = 0`,
				e.Frame, e.Offset, e.Run, inJSON(seen))
		}
	case event.Start, event.Update:
		const span = "first_frame, last_frame, first_seconds, last_seconds"
		then(`INSERT OR IGNORE INTO tubes (run, tube, source, agent, `+span+`)
			VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6, ?6)`, e.Run, o.Tube, e.Source, o.Agent, e.Frame, e.Offset)
		for i, labels := range [][]string{o.Actions, o.Locations} {
			kind, labels := []string{"action", "location"}[i], inJSON(append([]string{}, labels...))
			then(`UPDATE intervals SET ended = 1 WHERE run = ? AND tube = ? AND ended = 0 AND kind = ?
				AND label NOT IN (SELECT value FROM json_each(?))`, e.Run, o.Tube, kind, labels)
			then(`INSERT INTO intervals (run, tube, kind, label, `+span+`)
				SELECT ?1, ?2, ?3, value, ?5, ?5, ?6, ?6 FROM json_each(?4) WHERE value NOT IN
				(SELECT label FROM intervals WHERE run = ?1 AND tube = ?2 AND ended = 0 AND kind = ?3)`,
				e.Run, o.Tube, kind, labels, e.Frame, e.Offset)
		}
	case event.End:
		for _, table := range []string{"tubes", "intervals"} {
			then(`UPDATE `+table+` SET ended = 1 WHERE run = ? AND tube = ?`, e.Run, o.Tube)
		}
	case event.Violation, event.Cleared, event.Alert, event.AlertCleared:
		if err == nil {
			err = d.addToIncidents(e)
		}
	}
	return err
}

// addToIncidents reads the open incidents of the tube, or of the car, back, since another process may have stored them.
func (d *DB) addToIncidents(e *event.Event) error {
	open, err := d.collect("json", `run = ?1 AND seq IN (SELECT seq FROM incident_rows INDEXED BY open_incident_rows
		WHERE run = ?1 AND tube IS nullif(?2, 0) AND ended = 0) ORDER BY seq`, e.Run, incident.ObjectOf(e).Tube)
	if err != nil {
		d.rollBack()
		return err
	}
	var collector incident.Collector
	for _, row := range open {
		if row.Event != nil {
			collector.Add(row.Event)
		}
	}
	i := collector.Add(e)
	if i == nil || !i.Raised.Type.Raises() { // a row needs its first event, which a filter may have dropped
		return nil
	}
	var lat, lon any
	if i.Position != nil {
		lat, lon = i.Position.Lat, i.Position.Lon
	}
	_, err = d.exec(`REPLACE INTO incident_rows
		(run, seq, source, rule, tube, agent, first_seconds, last_seconds, time, lat, lon, distance, ttc, ended,
		severity, approximate)
		VALUES (?, ?, ?, ?, nullif(?, 0), nullif(?, ''), ?, ?, nullif(?, 0), ?, ?, nullif(?, 0), nullif(?, 0), ?, ?, ?)`,
		i.Run, i.Raised.Seq, i.Source, i.Rule, i.Tube, i.Agent, i.Start, i.End, i.Time,
		lat, lon, i.Distance, i.TTC, !i.Open, i.Severity, i.Approximate)
	if err != nil {
		return err
	}
	return d.regroup(i)
}

func inJSON(partOfEvent any) string {
	text, _ := json.Marshal(partOfEvent) // the whole has been encoded already
	return string(text)
}
