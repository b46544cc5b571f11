package sink

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"roadstream/internal/store/eventdb"
	"roadstream/internal/support/output"
)

// FileForVerdicts returns the first target that is one lasting file of events, or "".
func FileForVerdicts(targets []string, rotation Rotation) string {
	for _, target := range targets {
		rotates := Rotates(target) && (rotation.Size != 0 || rotation.Every != 0)
		if IsFile(target) && IsEventsFile(target) && !rotates && !strings.Contains(target, sourceField) {
			return target
		}
	}
	return ""
}

// CheckNothingJudged refuses to replace the events of a database that has verdicts.
func CheckNothingJudged(targets, sources []string) error {
	for _, target := range targets {
		for _, path := range paths(target, sources) {
			if !IsDatabase(path) || len(output.Head(path)) == 0 {
				continue
			}
			log, err := eventdb.VerdictsOf(path).Read(nil) // a damaged file is set aside, not erased
			if err == nil && slices.ContainsFunc(log.Rows, log.Stands) {
				return fmt.Errorf("%s holds verdicts, and this run would erase the drives that they are about; "+
					"add --append, with --redo to look at footage again, or give another --out", path)
			}
		}
	}
	return nil
}

// setAside also carries the verdicts into a new file at once, since no import can make them again.
func (d *databases) setAside(path string, damage error) error {
	if err := d.pool.setAside(path, damage); err != nil {
		return err
	}
	rows, err := eventdb.SalvageVerdicts(d.aside)
	if err != nil {
		slog.Warn("the damage may hide verdicts; any that it does are only in the file that was kept",
			"kept", d.aside, "readable", len(rows), "error", err)
	}
	if len(rows) == 0 {
		return nil
	}
	db, err := eventdb.Open(path)
	if err == nil {
		err = db.Close()
	}
	if err == nil {
		err = eventdb.VerdictsOf(path).Add(rows...)
	}
	if err != nil {
		return fmt.Errorf("cannot carry the verdicts over from %s, which still has them: %w", d.aside, err)
	}
	return nil
}
