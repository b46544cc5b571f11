package page_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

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
	page.shows("#done", "This covers 102 drives")
	page.run(fmt.Sprintf(`location.hash = new URLSearchParams({drive: %q})`, oldest))
	page.shows("#drive-page .name", "van0")
	page.run(`location.hash = "drives"`)
	page.await(`$$(".drive-row").length === 100`)
	page.press("#drives-view .more")
	page.await(`$$(".drive-row").length === 102 && $("#drives-view .more").hidden`)
	page.press(".drive-row:last-child")
	page.shows("#drive-page .name", "van")
	page.run("history.back()")
	page.await(`$(".drive-row")?.checkVisibility() && scrollY > 5000`)
	page.do(chromedp.Reload())
	page.await(`$$(".drive-row").length === 102 && scrollY > 5000`)
	page.keptToItself()
}
