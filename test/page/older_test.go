package page_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/test/rig"
)

func TestOlderDrivesAreReachedByAddressAndByButton(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "e.sqlite")
	db, err := eventdb.Open(path)
	rig.Must(t, err)
	var oldest string
	for number := range 102 {
		d := newDrive(fmt.Sprint("van", number), "In our lane")
		d.see(1)
		for _, e := range d.end(1, event.Finished, "").events {
			rig.Must(t, db.Add(e))
		}
		if number == 0 {
			oldest = d.events[0].Run
		}
	}
	rig.Must(t, db.Close())
	page := openTab(t, review(t, path))
	page.shows("#incidents .count", "0 in the newest 100 drives")
	page.run(fmt.Sprintf(`location.hash = new URLSearchParams({drive: %q})`, oldest))
	page.shows("#drive-page .name", "van0")
	page.run(`location.hash = "review"`)
	page.await(`$$(".drive-row").length === 100`)
	page.press("#drives .more")
	page.await(`$$(".drive-row").length === 102 && $("#drives .more").hidden`)
	page.keptToItself()
}
