package page_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"roadstream/event"
)

// openDrive opens a drive of the list, paused at an offset.
func (p tab) openDrive(name string, offset float64) {
	p.t.Helper()
	row := fmt.Sprintf(`$$(".drive-row").find(row => row.querySelector(".name").textContent === %q)`, name)
	p.await(`document.body?.dataset.view`)
	p.run(`location.hash = "drives"`)
	p.await(row + "?.checkVisibility()")
	p.run(fmt.Sprintf(`location.hash = %s.hash.replace("t=0&play", "t=%v")`, row, offset))
	p.shows("#drive-page .name", name)
}

// hourLong has a pedestrian every four seconds, of whom the first four break a rule.
func hourLong() *drive {
	d := newDrive("hour", "In our lane")
	for tube := 1; tube <= 900; tube++ {
		frame, walker := 1+(tube-1)*4*fps, pedestrian(tube, 0.5)
		d.tell(frame, event.Start, walker)
		if tube <= 4 {
			d.violate(frame, "In our lane", walker)
			d.clear(frame, frame, "In our lane", walker)
		}
		d.see(frame, walker)
		before := walker.Labels
		walker = pedestrian(tube, 0.5, "Wait2X")
		d.add(frame+fps, event.Event{Type: event.Update, Object: &walker, Previous: &before})
		d.see(frame+fps, walker)
		d.tell(frame+3*fps, event.End, walker)
		d.see(frame + 3*fps)
	}
	return d.end(3599*fps+1, event.Finished, "")
}

// crowded has 30 people close together, who then leave. The smallest breaks a rule, and its box is outvoted.
func crowded() *drive {
	d := newDrive("crowd", "In our lane")
	d.setup.Threshold = 0.3
	var crowd []event.Object
	for tube := 1; tube <= 30; tube++ {
		crowd = append(crowd, pedestrian(tube, 0.2+0.015*float64(tube), "Stop"))
	}
	last := &crowd[29]
	last.Box[3] = 0.5
	last.Scores, last.Flipped = map[string]float64{"Ped": 0.4, "Stop": 0.1, "MovAway": 0.25}, []string{"MovAway"}
	for _, person := range crowd {
		d.tell(1, event.Start, person)
	}
	d.violate(1, "In our lane", *last)
	d.see(1, crowd...)
	d.clear(2, 1, "In our lane", *last)
	for _, person := range crowd {
		d.tell(2, event.End, person)
	}
	d.see(2)
	return d.end(2, event.Finished, "")
}

func broken() *drive {
	d := newDrive("broken", "In our lane")
	d.see(1)
	d.add(36, event.Event{Type: event.Status, State: event.Gap, FirstFrame: 2, Lost: 35, Cause: event.Stale, Detail: "stale: detect came to these frames 7s past --max-lag"})
	d.see(37)
	return d.end(37, event.Failed, "the card was pulled out")
}

func TestSeverityAndOurOwnVehicle(t *testing.T) {
	t.Parallel()
	d, walker := newDrive("braking", "In our lane", "Hard braking"), pedestrian(1, 0.5)
	walker.Distance, walker.Approximate = 25, true
	d.add(1, event.Event{Type: event.Camera, Calibration: &event.Calibration{FOV: 90, FOVBasis: event.Assumed, Traffic: "left", TrafficBasis: event.Given}})
	d.violate(1, "In our lane", walker)
	d.see(1, walker)
	d.add(1+fps, event.Event{Type: event.Alert, Rule: "Hard braking", Severity: event.Critical})
	d.see(1 + fps)
	d.add(1+3*fps, event.Event{
		Type: event.AlertCleared, Rule: "Hard braking", Severity: event.Critical, FirstFrame: 1 + fps, Incident: &event.Incident{Start: 1, End: 2},
	})
	page := openTab(t, review(t, save(t, d.end(1+3*fps, event.Finished, ""))))
	page.shows("#item h2", "CRITICALHard braking")
	page.shows("#item .findings", "Hard braking: own vehicle")
	page.shows("#item .findings", "~25 m")
	page.openDrive("braking", 1)
	page.shows("#drive-page .camera", "Field of view 90° (assumed) · Traffic keeps left (given)")
	page.await(`$$(".overview .critical").length === 1 && $$(".lanes .critical .severity").length === 1`)
	page.run(`$$("#events-tab")[0].click()`)
	page.shows("#events-panel", "cleared “Hard braking”: own vehicle")
}

func TestSavedEvents(t *testing.T) {
	t.Parallel()
	unwatched := newDrive("unwatched")
	unwatched.see(1)
	page := openTab(t, review(t, save(t, hourLong(), crowded(), broken(), unwatched.end(1, event.Finished, ""))))

	t.Run("every event of a long drive can be reached", func(t *testing.T) {
		page := page.in(t)
		page.openDrive("hour", 3001)
		page.shows(".lanes", "waiting to cross")
		if bars := ask[int](page, `$$(".bar").length`); bars > 10 {
			t.Errorf("the timeline has %d bars, for a window with a few tubes", bars)
		}
		page.press("#events-tab")
		page.shows("#events-panel .tally", "2,710 events")
		for shown := 100; shown < 300; shown += 100 {
			page.await(fmt.Sprintf(`$$("#events-panel li").length === %d`, shown))
			page.press("#events-panel .more")
		}
		page.await(`$$("#events-panel li").length === 300`)

		for typed, want := range map[string]string{
			"red": "No event matches.", "breaks": "4 events", "frame 97": "3 events", "50:01": "1 event", "#751": "3 events",
		} {
			page.run(`$("#events-panel .tally").textContent = ""; $("#events-panel .search").value = ""`)
			page.do(chromedp.SendKeys("#events-panel .search", typed))
			page.await(fmt.Sprintf(`$("#events-panel .tally").innerText === %q`, want))
		}
		page.run(`$("#events-panel .search").value = ""`)
		page.do(chromedp.SendKeys("#events-panel .search", "#751"))
		page.shows("#events-panel", "#751 changed: pedestrian, waiting to cross (had no action or location)")
	})

	t.Run("in a crowd every box has a label", func(t *testing.T) {
		page := page.in(t)
		page.openDrive("crowd", 0)
		page.await(`drawn.at(-1).labels.length === 30 && drawn.at(-1).labels.some(({text}) => text === "#30 pedestrian, stopped")`)
		if covered := ask[[]string](page, `(all => all.filter(a => all.some(b => a !== b && a.x < b.x + b.width && b.x < a.x + a.width && Math.abs(a.y - b.y) < 12)))
			(drawn.at(-1).labels).map(a => a.text)`); len(covered) > 0 {
			t.Errorf("these labels cover each other: %q", covered)
		}
	})

	t.Run("the inspector explains the vote, and keeps the focus", func(t *testing.T) {
		page := page.in(t)
		page.press("#seen-tab")
		page.do(chromedp.Focus(".chip[data-tube='30']"), chromedp.KeyEvent(kb.Enter))
		// 0.4 is over this run's threshold, and under the others'.
		page.shows("#drive-page .inspector", "Model said\npedestrian 0.40\nAdded\nmoving away 0.25 (undone by the vote)\nThis box only\nmoving away 0.25\nTube only\nstopped 0.10\nThe vote")
		page.do(chromedp.KeyEvent("."))
		page.shows("#drive-page .inspector", "out of view")
		page.do(chromedp.KeyEvent(kb.Escape))
		page.await(`$("#drive-page .inspector").hidden && document.activeElement.dataset.tube === "30"`)

		page.do(chromedp.EmulateViewport(360, 700, chromedp.EmulateTouch))
		page.await(`$("#drive-page .chip").offsetHeight >= 44`)
		page.do(chromedp.EmulateViewport(1366, 768))
	})

	t.Run("what is missing is said", func(t *testing.T) {
		page := page.in(t)
		page.openDrive("broken", 1)
		page.shows(".gap-note", "35 frames not looked at: the detector could not keep up")
		page.shows("#drive-page .caveats", "The run failed at 0:03: the card was pulled out.")
		page.shows("#incidents-panel", "Part of this drive was not looked at.")
		page.shows(".route", "No GPS")
		page.await(`$(".overview .gap").offsetWidth > 0.9 * $(".overview").offsetWidth`)
		page.press("#events-tab")
		page.shows("#events-panel", "Gap: 35 frames")
		if said := page.text("#drive-page"); strings.Contains(said, "--max-lag") {
			t.Errorf("a gap is described by a flag:\n%s", said)
		}

		page.openDrive("unwatched", 0)
		page.shows("#incidents-panel", "No rules were watched")
		page.run(`location.hash = "drive=elsewhere&t=1"`)
		page.shows("#notice", "a drive that is not here")
		page.keptToItself()
	})
}
