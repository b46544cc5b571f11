package eventdb

// Absent counts, for each run, the events that the database lacks before the last that it has.
func Absent(path string) (map[string]uint64, error) {
	pool, _, err := connect(path, "ro")
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	rows, err := pool.Query("SELECT run, max(seq) - count(*) FROM events GROUP BY run")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	absent := map[string]uint64{}
	for rows.Next() {
		var run string
		var count int64
		if err := rows.Scan(&run, &count); err != nil {
			return nil, err
		}
		absent[run] = uint64(max(count, 0))
	}
	return absent, rows.Err()
}
