package page_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/test/rig"
)

// walker has two incidents. Its first half ends just after the first.
func walker() (d *drive, half int) {
	d = newDrive("walker", "In our lane")
	d.tell(1, event.Start, pedestrian(1, barAt(1)))
	for frame := 1; frame <= 48; frame++ {
		person := pedestrian(1, barAt(frame))
		switch d.see(frame, person); frame % 24 {
		case 6:
			d.violate(frame, "In our lane", person)
		case 12:
			d.clear(frame, frame-6, "In our lane", person)
		}
		if frame == 24 {
			half = len(d.events)
		}
	}
	d.tell(48, event.End, pedestrian(1, barAt(48)))
	return d.end(48, event.Finished, ""), half
}

func TestAFileIsReviewedAsItGrows(t *testing.T) {
	t.Parallel()
	d, half := walker()
	page := openTab(t, "about:blank")
	showsHalf := func(page tab, path string) {
		page.t.Helper()
		page.do(chromedp.Navigate(review(page.t, path) + "#drives"))
		page.shows(".drive-row .figures", "Incidents\n1")
	}
	showsAll := func(page tab) {
		page.t.Helper()
		page.shows(".drive-row .figures", "Incidents\n2")
		if notice := page.text("#notice"); notice != "" {
			page.t.Errorf("the whole file has the notice %q", notice)
		}
		page.openDrive("walker", 3)
		page.await(`Math.abs(drawn.at(-1)?.boxes[0] - 0.45) < 0.005`) // frame 37
		page.press("#events-tab")
		page.shows("#events-panel .tally", "8 events")
		page.keptToItself()
	}

	t.Run("a database that is being written", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "e.sqlite")
		db, err := eventdb.Open(path)
		rig.Must(t, err)
		add := func(events []*event.Event) {
			for _, e := range events {
				rig.Must(t, db.Add(e))
			}
			rig.Must(t, db.Flush())
		}
		add(d.events[:half])
		showsHalf(page.in(t), path)
		add(d.events[half:])
		showsAll(page.in(t))
		rig.Must(t, db.Close())
	})

	t.Run("JSON lines that end inside an event", func(t *testing.T) {
		whole := rig.Content(save(t, d))
		cut := len(strings.Join(strings.SplitAfter(whole, "\n")[:half], "")) + 20
		path := rig.File(t, "e.jsonl", whole[:cut])
		showsHalf(page.in(t), path)
		page.in(t).shows("#notice", "still being written")
		rig.Must(t, os.WriteFile(path, []byte(whole), 0o666))
		showsAll(page.in(t))
	})
}
