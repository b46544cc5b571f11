package page_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/test/rig"
)

const markup = "<b>Too close</b>"

// offender has an incident of one rule every four seconds, from noon on a day of March 2026.
func offender(name string, day int, rule string, severity event.Severity, incidents int) *drive {
	d := newDrive(name, rule)
	for tube := 1; tube <= incidents; tube++ {
		frame, walker := 1+(tube-1)*4*fps, pedestrian(tube, 0.5)
		d.violate(frame, rule, walker)
		d.see(frame, walker)
		d.clear(frame+fps, frame, rule, walker)
	}
	d.end(incidents*4*fps, event.Finished, "")
	for _, e := range d.events {
		e.Time = time.Date(2026, time.March, day, 12, 0, 0, 0, time.Local).UnixMicro() + int64(e.Offset*1e6)
		if e.Rule != "" {
			e.Severity = severity
		}
	}
	return d
}

func appendDrives(t *testing.T, path string, drives ...*drive) {
	db, err := eventdb.Open(path)
	rig.Must(t, err)
	for _, d := range drives {
		for _, e := range d.events {
			rig.Must(t, db.Add(e))
		}
	}
	rig.Must(t, db.Close())
}

type decision struct {
	Verdict  string `json:"verdict"`
	Note     string `json:"note"`
	Revision int    `json:"revision"`
}

// A colleague reads and writes verdicts beside the tab, as a second browser would.
type colleague struct{ page *url.URL }

func (c colleague) route(name string) string {
	return fmt.Sprintf("http://%s/%s?%s", c.page.Host, name, c.page.RawQuery)
}

func (c colleague) reads(t *testing.T, item string) decision {
	response, err := http.Get(c.route("inbox") + "&item=" + url.QueryEscape(item))
	rig.Must(t, err)
	var inbox struct{ Items []decision }
	rig.Must(t, json.NewDecoder(response.Body).Decode(&inbox), response.Body.Close())
	return inbox.Items[0]
}

func (c colleague) finds(t *testing.T, item, verdict, note string) {
	t.Helper()
	rig.Await(t, fmt.Sprintf("%s to be saved as %q, %q", item, verdict, note), func() bool {
		saved := c.reads(t, item)
		return saved.Verdict == verdict && saved.Note == note
	})
}

func (c colleague) writes(t *testing.T, item, verdict, note string) {
	body := fmt.Sprintf(`{"item": %q, "verdict": %q, "note": %q, "revision": %d}`, item, verdict, note, c.reads(t, item).Revision)
	response, err := http.Post(c.route("verdict"), "application/json", strings.NewReader(body))
	rig.Must(t, err)
	if rig.Must(t, response.Body.Close()); response.StatusCode != http.StatusOK {
		t.Fatalf("a verdict was answered with %s", response.Status)
	}
}

// types presses keys as a keyboard does. chromedp.KeyEvent sends a key's character even if the page took the key.
func (p tab) types(keys string) {
	p.t.Helper()
	for _, key := range keys {
		for _, kind := range []input.DispatchKeyEventType{"keyDown", "keyUp"} {
			_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: kind, Key: kb.Keys[key].Key, Text: kb.Keys[key].Text})
			rig.Must(p.t, err)
		}
	}
}

func (p tab) listed() []string {
	p.t.Helper()
	return ask[[]string](p, `$$("#queue li").map(row => row.dataset.item)`)
}

func (p tab) judging(item string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`$("#item")?.checkVisibility() && $("#item").dataset.item === %q`, item))
}

func (p tab) filter(name, value string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`(select => (select.value = %q) === select.value && select.dispatchEvent(new Event("change", {bubbles: true})))
		($("#review-view [name=%s]"))`, value, name))
}

// cutOff makes the tab's writes fail, until it is reloaded or window.cut is cleared.
func (p tab) cutOff() {
	p.t.Helper()
	p.run(`window.cut = true; window.reach ??= fetch; window.fetch = (to, how) => cut && how.method === "POST" ? Promise.reject() : reach(to, how)`)
}

func TestTheInbox(t *testing.T) {
	t.Parallel()
	path, unwatched := filepath.Join(t.TempDir(), "e.sqlite"), newDrive("unwatched")
	unwatched.see(1)
	appendDrives(t, path, offender("van1", 2, markup, event.Critical, 4), offender("van2", 3, "In our lane", event.Low, 70),
		unwatched.end(1, event.Finished, ""))
	printed, err := url.Parse(review(t, path))
	rig.Must(t, err)
	other, page := colleague{printed}, openTab(t, printed.String())
	page.shows("#queue h2", "74 to review")
	items := page.listed()

	t.Run("it opens on the most severe, and says its zone", func(t *testing.T) {
		page := page.in(t)
		page.judging(items[0])
		page.shows("#item h2", "CRITICAL"+markup)
		page.shows("#item .when", ask[string](page, `new Date(2026, 2, 2, 12, 0, 12).toLocaleTimeString(undefined, {timeStyle: "long"})`))
		page.await(`drawn.some(({boxes}) => boxes.length === 1)`)
	})

	t.Run("quick keys judge in order, a held key does not, and undo goes back", func(t *testing.T) {
		page := page.in(t)
		visited := ask[int](page, "history.length")
		page.types("rfu")
		page.run(`dispatchEvent(new KeyboardEvent("keydown", {key: "u", repeat: true}))`)
		page.judging(items[3])
		for i, verdict := range []string{"real", "false", "unsure", ""} {
			other.finds(t, items[i], verdict, "")
		}
		page.press("[data-key=z]")
		page.types(" ")
		page.judging(items[2])
		page.types("z")
		page.judging(items[1])
		other.finds(t, items[1], "", "")
		other.finds(t, items[2], "", "")
		page.shows("#queue h2", "73 to review")
		if now := ask[int](page, "history.length"); now != visited {
			t.Errorf("the keys added %d entries to the history", now-visited)
		}
	})

	t.Run("a note outlasts pressing on, a failed write and a reload", func(t *testing.T) {
		page := page.in(t)
		page.types("n<b>ruff</b>" + kb.Enter + "f")
		other.finds(t, items[1], "false", "<b>ruff</b>")
		page.cutOff()
		page.types("nwet" + kb.Escape + "r")
		page.shows("#unsaved", "Yours: Real, “wet”")
		page.shows("#queue .standing", "not saved")
		page.do(chromedp.Reload())
		other.finds(t, items[2], "real", "wet")
		page.judging(items[3])
	})

	t.Run("of two browsers' changes, neither is lost", func(t *testing.T) {
		page := page.in(t)
		page.cutOff()
		page.types("nmine" + kb.Enter + "r")
		page.shows("#unsaved", "out of reach")
		other.writes(t, items[3], "false", "theirs")
		page.run(`cut = false; $("#unsaved button").click()`)
		page.shows("#unsaved", "Another browser saved: False, “theirs”")
		page.shows("#unsaved", "Yours: Real, “mine”")
		page.press("#unsaved button")
		other.finds(t, items[3], "real", "theirs\nmine")
		page.await(`!$("#unsaved").checkVisibility()`)
	})

	t.Run("an import shows, and moves nothing", func(t *testing.T) {
		page := page.in(t)
		page.judging(items[4])
		first := page.listed()[0]
		appendDrives(t, path, offender("van3", 4, markup, event.Critical, 1))
		page.shows(".arrived", "Show 1 new")
		if now := page.listed()[0]; now != first {
			t.Errorf("the list began with %s, and now with %s", first, now)
		}
		page.press(".arrived")
		page.shows("#queue li:first-child", "van3")
		page.judging(items[4])
	})

	t.Run("filters and a far item outlast the drive, Back and a reload", func(t *testing.T) {
		page := page.in(t)
		page.filter("vehicle", "van2")
		page.shows("#queue h2", "70 to review")
		page.run(`$("#queue .scroll").scrollTop = 1e6`)
		page.press("#queue li:nth-child(65) a")
		far := page.listed()[64]
		page.types("o")
		page.shows("#drive-page .name", "van2")
		page.run("history.back()")
		page.judging(far)
		page.do(chromedp.Reload())
		page.judging(far)
		page.await(`$("#queue li:nth-child(65) [aria-current]") && $("#queue .scroll").scrollTop > 0 && $("#review-view [name=vehicle]").value === "van2"`)
		page.run(`location.hash = "review&day=2026-03-02&verdict=real&severity=high"`)
		page.shows("#queue h2", "3 real")
	})

	t.Run("ticked items become a file", func(t *testing.T) {
		page, folder := page.in(t), t.TempDir()
		_, err := chromedp.Call(page.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
		rig.Must(t, err)
		page.cutOff()
		page.types("xjxh")
		page.shows("#handover", "Hand over 2 items")
		page.shows("#handover", "Blurring misses")
		page.types(kb.Enter)
		page.shows("#handover", "No file was made. roadstream is out of reach.")
		page.run("cut = false")
		page.types(kb.Enter)
		page.shows("#handover", "It has no clip of 2 items")
		rig.Await(t, "a file with the note", func() bool {
			files, _ := filepath.Glob(filepath.Join(folder, "*.html"))
			return len(files) == 1 && strings.Contains(rig.Content(files[0]), "wet")
		})
		page.press("#handover .untick")
	})

	t.Run("the fleet leads to its items, and the end is no false all-clear", func(t *testing.T) {
		page := page.in(t)
		page.do(chromedp.EmulateViewport(390, 800))
		page.press("nav [href='#fleet']")
		page.shows("#rules tbody tr:last-child", "25%")
		page.shows("#vehicles", "1 drive not watched")
		page.await(`scrollY === 0 && document.documentElement.scrollWidth <= 390`)
		page.press("#rules tbody tr:last-child th a")
		page.shows("#queue h2", "1 to review")
		page.press("button[data-verdict=unsure]")
		page.shows("#done", "All done")
		page.shows("#done", "This is not an all-clear")
		page.await(`document.documentElement.scrollWidth <= 390 && !$("b")`)
		page.keptToItself()
	})
}
