package eventdb

import (
	"time"

	"roadstream/internal/support/output"
)

// SQLite keeps no queue of writers: one that waits only tries again now and then, and an import nearly always has the
// lock. So whoever has a verdict to add claims a name beside the database, and the import pauses while that is claimed.

// turnPatience is how long a verdict waits for the lock. Tests lower it.
var turnPatience = 20 * time.Second

// longestPause keeps a reviewer that has hung from stopping an import.
const longestPause = time.Second

func turnOf(path string) string { return output.WithSuffix(output.Resolve(path), ".turn") }

func askForTurn(path string) (done func()) {
	var claims output.Claims
	_ = claims.Add(turnOf(path)) // if another has asked, the import pauses for both
	return claims.Release
}

// giveTurn is for between two transactions.
func (d *DB) giveTurn() {
	for began := time.Now(); output.IsClaimed(turnOf(d.path)) && time.Since(began) < longestPause; {
		time.Sleep(5 * time.Millisecond)
	}
}
