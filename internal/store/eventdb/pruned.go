package eventdb

// Pruned returns the runs that have lost their frames away from incidents, each with the time at which it did,
// in Unix microseconds.
func (r Reader) Pruned() (map[string]int, error) {
	found, err := r.counts(`SELECT 'version', user_version FROM pragma_user_version`)
	if err != nil || found["version"] < 3 {
		return nil, err
	}
	return r.counts(`SELECT run, pruned FROM runs WHERE pruned IS NOT NULL`)
}
