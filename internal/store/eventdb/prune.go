package eventdb

import (
	"cmp"
	"math"
	"slices"
	"time"

	"roadstream/event"
	"roadstream/internal/store/verdict"
	"roadstream/internal/watch/incident"
)

// PruneMargin is the seconds of frames that are kept before and after each incident and each verdict. A clip shows fewer.
const PruneMargin = 5

// Why a run of old footage is not pruned.
const (
	StoredRecently = "it was imported, or its database was upgraded, more recently"
	Timeless       = "its footage has no time"
	Unfinished     = "it has not ended"
	Owed           = "a webhook or an MQTT broker is still owed some of its events"
	Headless       = "its first event is missing"
)

// A Pruning is what pruning would do to one run.
type Pruning struct {
	Run, Source  string
	Began        int64  // Unix microseconds, or 0
	Spared       string // why it is left alone; if so, the counts are 0
	Frames, Drop int
	Bytes        uint64 // that it would give back, roughly

	verdicts *verdict.Log // as they were then, so that Prune need read only the new ones
}

// PlanPruning lists the runs whose footage ended before a time, or has no time, and which have frames to lose.
// A camera's clock may have been reset, so a run must also have been stored before then, unless the clock is trusted.
func (r Reader) PlanPruning(before time.Time, trustClock bool) (plan []Pruning, err error) {
	current, err := r.keepsSummaries()
	query := "SELECT run, source, false, false FROM runs ORDER BY rowid"
	if current {
		query = `SELECT run, source, coalesce(stored <= ?, false), run IN (` + owedRuns + `)
			FROM runs WHERE pruned IS NULL ORDER BY rowid`
	}
	type candidate struct {
		Pruning
		storedBefore, owed bool
	}
	var c candidate
	var candidates []candidate
	if err == nil {
		err = r.scan(query, []any{before.UnixMicro()}, []any{&c.Run, &c.Source, &c.storedBefore, &c.owed},
			func() bool { candidates = append(candidates, c); return true })
	}
	if err != nil {
		return nil, err
	}
	verdicts, err := r.verdicts(nil)
	if err != nil {
		return nil, err
	}
	for _, c := range candidates {
		c.verdicts = verdicts
		summary, err := r.Summary(c.Run)
		first, unread := r.Event(c.Run, 1)
		switch c.Began = summary.Began; {
		case err != nil || unread != nil:
			return nil, cmp.Or(err, unread)
		case c.Began != 0 && c.Began+int64(summary.Span*1e6) > before.UnixMicro():
			continue
		case !c.storedBefore && !trustClock:
			c.Spared = StoredRecently
		case !c.storedBefore && c.Began == 0:
			c.Spared = Timeless
		case !summary.Ended:
			c.Spared = Unfinished
		case c.owed:
			c.Spared = Owed
		case first == nil || first.Setup == nil:
			c.Spared = Headless
		default:
			if _, err := r.needlessFrames(&c.Pruning); err != nil {
				return nil, err
			}
		}
		if c.Drop > 0 || c.Spared != "" {
			plan = append(plan, c.Pruning)
		}
	}
	return plan, nil
}

// needlessFrames counts a run's frames, and returns the ids of those away from incidents and verdicts. A run with GPS
// also keeps one in each second, for its route.
func (r Reader) needlessFrames(p *Pruning) (ids []int64, err error) {
	kept, err := r.keptStretches(p)
	summary, unread := r.Summary(p.Run)
	packed, unknown := r.keepsSummaries()
	if err := cmp.Or(err, unread, unknown); err != nil {
		return nil, err
	}
	size := "octet_length(json) FROM events"
	if packed {
		size = "octet_length(packed) FROM event_rows"
	}
	const rowOverhead = 130 // its other columns, and its entries in the indexes
	var (
		id      int64
		offset  float64
		bytes   uint64
		seconds = math.Inf(-1)
	)
	p.Frames, p.Bytes = 0, 0
	query := "SELECT id, seconds, " + size + " WHERE type = 'frame' AND run = ? AND +seq > 1 ORDER BY seconds"
	err = r.scan(query, []any{p.Run}, []any{&id, &offset, &bytes}, func() bool {
		for len(kept) > 0 && kept[0].end+PruneMargin < offset {
			kept = kept[1:]
		}
		near := len(kept) > 0 && kept[0].start-PruneMargin <= offset
		if onRoute := summary.Located && math.Floor(offset) > seconds; !near && !onRoute {
			ids, p.Bytes = append(ids, id), p.Bytes+bytes+rowOverhead
		}
		p.Frames, seconds = p.Frames+1, math.Floor(offset)
		return true
	})
	p.Drop = len(ids)
	return ids, err
}

type stretch struct{ start, end float64 }

// keptStretches returns a run's incidents, and what was judged of its footage, in the order of their starts.
func (r Reader) keptStretches(p *Pruning) (kept []stretch, err error) {
	const condition = "run = ? AND type IN (SELECT value FROM json_each(?)) ORDER BY +seq"
	rows, err := r.collect("json", condition, p.Run, inJSON(event.IncidentTypes()))
	var collector incident.Collector
	for _, row := range rows {
		if row.damage != nil {
			return nil, row.damage
		}
		collector.Add(row.Event)
	}
	for _, i := range collector.All() {
		kept = append(kept, stretch{i.Start, i.End})
	}
	first, unread := r.Event(p.Run, 1)
	verdicts, unjudged := r.verdicts(p.verdicts)
	if err := cmp.Or(err, unread, unjudged); err != nil {
		return nil, err
	}
	if first != nil {
		for _, mark := range verdicts.Marks(verdict.FilesOf(p.Source, p.Run, first.Setup)) {
			if !mark.Row.IsBlank() {
				kept = append(kept, stretch{mark.Start, mark.End})
			}
		}
	}
	slices.SortFunc(kept, func(a, b stretch) int { return cmp.Compare(a.start, b.start) })
	return kept, nil
}

// Prune drops the needless frames of a run of the plan, and says so in its setup: both, or neither.
func (d *DB) Prune(p Pruning) error {
	ids, err := d.needlessFrames(&p)
	if err != nil || len(ids) == 0 {
		return err
	}
	// The log takes the run's pages, and those that move from the end of the file into their place.
	return d.withRoom(2*p.Bytes, func() (err error) {
		then := func(statement string, arguments ...any) {
			if err == nil {
				_, err = d.exec(statement, arguments...)
			}
		}
		now := time.Now().UnixMicro()
		then(countErasure)
		then(`DELETE FROM event_rows WHERE id IN (SELECT value FROM json_each(?))`, inJSON(ids))
		then(`UPDATE event_rows SET packed = json_set(json, '$.setup.pruned', ?) WHERE run = ? AND seq = 1`, now, p.Run)
		then(`UPDATE runs SET pruned = ?1, setup = json_set(setup, '$.pruned', ?1) WHERE run = ?2`, now, p.Run)
		if err != nil {
			return err
		}
		return d.Sync()
	})
}
