package eventdb

import (
	"math"
	"slices"

	"roadstream/event"
)

// Summary is what a list of drives needs of one run. It is kept as events are added.
type Summary struct {
	Began   int64   // Unix microseconds at offset 0, or 0 without a clock
	Span    float64 // seconds from then to the end of its events, or of its footage if that is later
	Seconds float64 // its greatest offset
	Ended   bool
	Odometer
	Gaps               int // its gap and offline events
	BlindSeconds       float64
	Incidents, Serious int
}

// summaryStride gives a fix every second or two, which is enough for a distance.
const summaryStride = 24

// KeyTypes lists the events that are few, and say how a run went: all but its frames and the changes of its tubes.
func KeyTypes() []event.Type {
	return append(event.IncidentTypes(), event.Status, event.Camera, event.Blind, event.BlindCleared)
}

// isSummarised picks the same events as the query in summarise.
func isSummarised(e *event.Event) bool {
	return e.Seq < summaryStride || e.Seq%summaryStride == 0 || slices.Contains(KeyTypes(), e.Type)
}

func (s *Summary) add(e *event.Event) {
	s.Seconds, s.Ended = max(s.Seconds, e.Offset), s.Ended || e.EndsRun()
	s.widen(e)
	if p := e.Position; p != nil {
		s.Pass(p.Lat, p.Lon, e.EndsRun())
	}
	switch {
	case e.State == event.Gap || e.State == event.Offline:
		s.Gaps++
	case e.Type == event.BlindCleared && e.Spell != nil:
		s.BlindSeconds += e.Spell.Seconds()
	case e.BlindSeconds > 0:
		s.BlindSeconds = e.BlindSeconds
	case e.Type.Raises():
		s.Incidents++
		if e.Severity.AtLeast(event.High) {
			s.Serious++
		}
	}
}

// widen makes the time from Began to the end of Span hold an event, even if a camera's clock was set meanwhile.
func (s *Summary) widen(e *event.Event) {
	s.Span = max(s.Span, e.Offset)
	if e.Setup != nil { // a run that fails leaves the rest of its footage unseen, and a query of that time must say so
		for _, file := range e.Setup.Files {
			s.Span = max(s.Span, file.Offset+file.Duration)
		}
	}
	if e.Time == 0 {
		return
	}
	if began := e.Time - int64(math.Round(e.Offset*1e6)); s.Began == 0 {
		s.Began = began
	} else if began < s.Began {
		s.Began, s.Span = began, s.Span+float64(s.Began-began)/1e6
	}
	s.Span = max(s.Span, float64(e.Time-s.Began)/1e6)
}

// Summary returns a run's. Before version 3, it is worked out from the run's events.
func (r Reader) Summary(run string) (Summary, error) {
	if kept, err := r.keepsSummaries(); err != nil {
		return Summary{}, err
	} else if kept {
		return r.storedSummary(run)
	}
	return r.summarise(run)
}

func (r Reader) keepsSummaries() (kept bool, err error) {
	err = r.pool.QueryRow(`SELECT user_version >= 3 FROM pragma_user_version`).Scan(&kept)
	return kept, err
}

func (r Reader) storedSummary(run string) (s Summary, err error) {
	const query = `SELECT coalesce(began, 0), span, seconds, ended, metres, lat IS NOT NULL, coalesce(lat, 0),
		coalesce(lon, 0), gaps, blind_seconds, incidents, serious FROM run_summaries WHERE run = ?`
	err = r.scan(query, []any{run}, []any{
		&s.Began, &s.Span, &s.Seconds, &s.Ended, &s.Metres, &s.Located, &s.Lat, &s.Lon,
		&s.Gaps, &s.BlindSeconds, &s.Incidents, &s.Serious,
	}, func() bool { return false })
	return s, err
}

func (r Reader) summarise(run string) (s Summary, err error) {
	const summarised = `id IN (SELECT id FROM events WHERE run = ?1 AND (seq < ?2 OR seq % ?2 = 0)
		UNION ALL SELECT id FROM events WHERE run = ?1 AND type IN (SELECT value FROM json_each(?3))) ORDER BY seq`
	err = r.each(withoutObjects, summarised, []any{run, summaryStride, inJSON(KeyTypes())}, func(row Row) bool {
		if row.Event != nil { // Check finds the damage
			s.add(row.Event)
		}
		return true
	})
	return s, err
}

// addToSummary reads the summary back, since another process may have stored it.
func (d *DB) addToSummary(e *event.Event) error {
	if !isSummarised(e) {
		_, err := d.exec(`INSERT OR IGNORE INTO run_summaries (run) VALUES (?)`, e.Run)
		return err
	}
	s, err := d.storedSummary(e.Run)
	if err != nil {
		d.rollBack()
		return err
	}
	s.add(e)
	return d.storeSummary(e.Run, s)
}

func (d *DB) storeSummary(run string, s Summary) error {
	var lat, lon any
	if s.Located {
		lat, lon = s.Lat, s.Lon
	}
	_, err := d.exec(`REPLACE INTO run_summaries
		(run, began, span, seconds, ended, metres, lat, lon, gaps, blind_seconds, incidents, serious)
		VALUES (?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		run, s.Began, s.Span, s.Seconds, s.Ended, s.Metres, lat, lon, s.Gaps, s.BlindSeconds, s.Incidents, s.Serious)
	return err
}

func (d *DB) rebuildSummaries() error {
	runs, err := d.Runs()
	for i := 0; i < len(runs) && err == nil; i++ {
		var s Summary
		if s, err = d.summarise(runs[i]); err == nil {
			err = d.storeSummary(runs[i], s)
		}
	}
	return err
}
