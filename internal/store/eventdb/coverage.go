package eventdb

import (
	"cmp"
	"regexp"

	"roadstream/event"
)

// Coverage says whose a run is, and how much of it was looked at.
type Coverage struct {
	Vehicle   string
	Ahead     bool     // or else it is another camera, whose time and distance the front one has too
	Watched   bool     // by a rule that can flag something
	Unseen    float64  // seconds in gaps, and offline
	offlineAt *float64 // nil while it is online
}

// unnamedVehicle has the drives of every card that was given no name.
const unnamedVehicle = "unnamed"

var (
	cardDrive   = regexp.MustCompile(`^(?:(.*)-)?\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d(?:-.*)?-[0-9a-f]{6}$`)
	otherCamera = regexp.MustCompile(`(?:^|[-_])(?:rear|back|interior|inside|cabin|wide|(?:left|right)(?:_[a-z]+)?)(?:-[0-9a-f]{6})?$`)
)

// VehicleOf is the run's --rig, or else what comes before the date in a card's drive, or else the source.
func VehicleOf(source string, setup *event.Setup) string {
	if setup != nil && setup.Settings["rig"] != "" {
		return setup.Settings["rig"]
	}
	if parts := cardDrive.FindStringSubmatch(source); parts != nil {
		return cmp.Or(parts[1], unnamedVehicle)
	}
	return source
}

// Add takes a run's next event. It needs only the first, and the statuses.
func (c *Coverage) Add(e *event.Event) {
	if c.Vehicle == "" || e.Setup != nil {
		c.Vehicle, c.Ahead = VehicleOf(e.Source, e.Setup), !otherCamera.MatchString(e.Source)
	}
	if e.Setup != nil {
		for _, rule := range e.Setup.Watch {
			c.Watched = c.Watched || !rule.Blind
		}
	}
	if e.Type != event.Status {
		return
	}
	if e.State == event.Gap { // which gives its start only as a frame's number
		c.Unseen += e.Offset * float64(e.Frame-cmp.Or(e.FirstFrame, e.Frame)+1) / float64(max(e.Frame-1, 1))
		return
	}
	if c.offlineAt != nil {
		c.Unseen, c.offlineAt = c.Unseen+max(e.Offset-*c.offlineAt, 0), nil
	}
	if e.State == event.Offline {
		c.offlineAt = new(e.Offset)
	}
}

// CoveredRun is all that the fleet's figures need of a run.
type CoveredRun struct {
	Run string
	Coverage
	Began                         int64
	Seconds, Metres, BlindSeconds float64
	Located                       bool
}

// Coverage lists every run.
func (r Reader) Coverage() (runs []CoveredRun, err error) {
	var c CoveredRun
	err = r.scan(`SELECT run, vehicle, ahead, watched, unseen_seconds, coalesce(began, 0), seconds, metres, blind_seconds,
		lat IS NOT NULL FROM run_coverage JOIN run_summaries USING (run)`, nil, []any{
		&c.Run, &c.Vehicle, &c.Ahead, &c.Watched, &c.Unseen, &c.Began, &c.Seconds, &c.Metres, &c.BlindSeconds, &c.Located,
	}, func() bool { runs = append(runs, c); return true })
	return runs, err
}

// RunsOfVehicle lists a vehicle's runs in the order of [Reader.NewestRuns].
func (r Reader) RunsOfVehicle(vehicle string) ([]string, error) {
	return r.names(`SELECT run FROM run_coverage CROSS JOIN run_summaries USING (run) CROSS JOIN runs USING (run)
		WHERE vehicle = ? ORDER BY began DESC, runs.rowid DESC`, vehicle)
}

func (r Reader) storedCoverage(run string) (c Coverage, found bool, err error) {
	err = r.scan(`SELECT vehicle, ahead, watched, unseen_seconds, offline_at FROM run_coverage WHERE run = ?`, []any{run},
		[]any{&c.Vehicle, &c.Ahead, &c.Watched, &c.Unseen, &c.offlineAt}, func() bool { found = true; return false })
	return c, found, err
}

// addToCoverage reads the coverage back, since another process may have stored it.
func (d *DB) addToCoverage(e *event.Event) error {
	c, found, err := d.storedCoverage(e.Run)
	if err != nil {
		d.rollBack()
		return err
	}
	c.Add(e)
	_, err = d.exec(`REPLACE INTO run_coverage VALUES (?, ?, ?, ?, ?, ?)`,
		e.Run, c.Vehicle, c.Ahead, c.Watched, c.Unseen, c.offlineAt)
	if err == nil && (!found || e.Setup != nil) {
		err = d.storeFiles(e)
	}
	return err
}

func (d *DB) rebuildCoverage() error {
	rows, err := d.collect(withoutObjects, `id IN (SELECT id FROM events WHERE type = 'status'
		UNION SELECT (SELECT id FROM events WHERE run = runs.run ORDER BY seq LIMIT 1) FROM runs) ORDER BY id`)
	for _, row := range rows {
		if err == nil && row.Event != nil { // Check finds the damage
			err = d.addToCoverage(row.Event)
		}
	}
	return err
}
