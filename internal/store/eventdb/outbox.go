package eventdb

// owedRuns leaves out what a killed import has left of its files, and of the runs that a server has had whole, which
// have the highest seq.
const owedRuns = `SELECT run FROM outbox WHERE target GLOB '*://*' AND seq < 0x7fffffffffffffff`

// IsOwed reports whether a webhook or a broker is still owed some of a run.
func (d *DB) IsOwed(run string) (bool, error) {
	runs, err := d.names(owedRuns+` AND run = ?`, run)
	return len(runs) > 0, err
}

// Outbox returns what each output is owed: some runs, each after a seq. An output may be listed with none.
func Outbox(path string) (map[string]map[string]uint64, error) {
	r, err := OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if kept, err := r.keepsSummaries(); !kept {
		return nil, err
	}
	outbox, target, run, seq := map[string]map[string]uint64{}, "", "", uint64(0)
	return outbox, r.scan(`SELECT target, run, seq FROM outbox`, nil, []any{&target, &run, &seq}, func() bool {
		if outbox[target] == nil {
			outbox[target] = map[string]uint64{}
		}
		if run != "" {
			outbox[target][run] = seq
		}
		return true
	})
}

// SaveOutbox replaces the outbox, durably.
func (d *DB) SaveOutbox(outbox map[string]map[string]uint64) error {
	if _, err := d.exec(`DELETE FROM outbox`); err != nil {
		return err
	}
	const rows = `INSERT INTO outbox SELECT ?1, '', 0 UNION ALL SELECT ?1, key, value FROM json_each(?2)`
	for target, runs := range outbox {
		if _, err := d.exec(rows, target, inJSON(runs)); err != nil {
			return err
		}
	}
	return d.Sync()
}
