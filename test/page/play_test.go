package page_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"roadstream/event"
	"roadstream/test/rig"
)

// filmedDrive has three files of two seconds: two of H.264, and one that no browser plays. Every other
// frame is sampled, and has a box on the bar.
func filmedDrive(t *testing.T, folder string) *drive {
	d := newDrive("front", "In our lane")
	d.gps = true
	d.film(t, folder, 1, 24, "-c:v", "libx264", "-preset", "veryfast")
	d.film(t, folder, 25, 24, "-c:v", "libx264", "-preset", "veryfast")
	d.film(t, folder, 49, 24, "-c:v", "mpeg4", "-q:v", "2")
	for frame := 1; frame <= 71; frame += 2 {
		walker := pedestrian(1, barAt(frame), "Xing")
		switch frame {
		case 1:
			d.tell(frame, event.Start, walker)
		case 19:
			d.violate(frame, "In our lane", walker)
		case 33:
			d.clear(frame, 19, "In our lane", walker)
		}
		d.see(frame, walker)
	}
	d.tell(71, event.End, pedestrian(1, barAt(71), "Xing"))
	return d.end(71, event.Finished, "")
}

// restsOn waits until the video is paused on a frame, and its box is on the bar.
func (p tab) restsOn(frame int) {
	p.t.Helper()
	p.await(fmt.Sprintf(`$(".stage video")?.paused && [drawn.at(-1)?.bar ?? -1, drawn.at(-1)?.boxes[0]].every(x => Math.abs(x - %v) < 0.005)`, barAt(frame)))
}

func TestADrivePlays(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	events := save(t, filmedDrive(t, folder))
	url := review(t, events)
	page := openTab(t, url)

	t.Run("an incident plays across joins and codecs, with its box in step", func(t *testing.T) {
		page := page.in(t)
		page.shows("#item .findings", "In our lane: #1 pedestrian · 8 m · 1.5 s to contact")
		page.await(`$("#queue img").naturalWidth === 320`)
		page.press("nav [href='#drives']")
		page.shows(".drive-row .figures", "Length\n0:06\nDistance\n58 m\nAgents\n1\nIncidents\n1")
		page.press("nav [href='#review']")
		page.press("#item .whole")
		page.shows(".offset", "0:05.8 / 0:05.8")
		page.restsOn(71)

		type shot struct {
			Boxes  []float64
			Bar    *float64
			Source string
		}
		played := map[string]bool{}
		for _, s := range ask[[]shot](page, "drawn") {
			if s.Bar == nil || len(s.Boxes) == 0 {
				continue
			}
			if played[s.Source] = true; math.Abs(s.Boxes[0]-*s.Bar) > 0.005 {
				t.Errorf("in %s, the bar was at %.3f and its box at %.3f", s.Source, *s.Bar, s.Boxes[0])
			}
		}
		if len(played) != 3 {
			t.Errorf("of the 3 files, these played: %v", played)
		}
		page.await(`performance.getEntriesByType("resource").some(r => r.name.includes("/video?") && r.responseStatus === 206)`)
	})

	t.Run("keys step and seek", func(t *testing.T) {
		page := page.in(t)
		page.do(chromedp.KeyEvent(kb.Home))
		page.restsOn(1)
		page.do(chromedp.KeyEvent(kb.ArrowRight + kb.ArrowRight))
		page.restsOn(25)
		page.shows(".alarm", "In our lane")
		page.do(chromedp.KeyEvent(","))
		page.restsOn(23)
		page.do(chromedp.KeyEvent("..."))
		page.restsOn(29)
		page.shows(".place", "36 km/h · 0.00000, 20.00021")
		// The car is two fifths of the way along the road.
		page.await(`(([car, road]) => Math.abs((car.x + car.width / 2 - road.x) / road.width - 0.4) < 0.03)([".car", ".road"].map(s => $(s).getBoundingClientRect()))`)
	})

	t.Run("the address names the moment, and Back returns to it", func(t *testing.T) {
		page := page.in(t)
		page.await(`location.hash.endsWith("&t=2.333&tube=1")`)
		page.do(chromedp.Reload())
		page.restsOn(29)
		page.press(".pins a")
		page.await(`$(".stage video")?.paused === false || $(".offset").innerText.startsWith("0:05.8")`)
		page.run("history.back()")
		page.restsOn(29)
		page.run("history.back()")
		page.shows("#queue h2", "1 to review")
		page.await(`!$("#drive-page")`)
		page.run("history.forward()")
		page.restsOn(29)
	})

	t.Run("a mouse and a finger scrub, and an event plays", func(t *testing.T) {
		page := page.in(t)
		shareOf := func(frame int) float64 { return (offsetOf(frame) + 0.01) / offsetOf(71) }
		from, y := page.point(".overview", 0.1, 0.5)
		to, _ := page.point(".overview", shareOf(57), 0.5)
		page.do(chromedp.MouseEvent(chromedp.MousePressed, from, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
			chromedp.MouseEvent(chromedp.MouseMoved, to, y, chromedp.ButtonLeft), chromedp.MouseEvent(chromedp.MouseReleased, to, y, chromedp.ButtonLeft))
		page.restsOn(57)

		page.do(chromedp.EmulateViewport(360, 700, chromedp.EmulateTouch))
		page.await(`innerWidth === 360 && document.documentElement.scrollWidth <= 360`)
		page.swipe(".overview", 0.9, 0.7, 0.5, shareOf(11))
		page.restsOn(11)
		page.swipe("[data-key='.']", 0.5)
		page.restsOn(13)

		page.swipe("#events-tab", 0.5)
		page.shows("#events-panel .tally", "6 events")
		page.swipe("#events-panel li:nth-child(5) a", 0.5)
		page.restsOn(71)
		page.do(chromedp.EmulateViewport(1366, 768))
		page.keptToItself()
	})

	t.Run("footage that has moved is asked for, and then found", func(t *testing.T) {
		page := page.in(t)
		moved := t.TempDir() + "/moved"
		rig.Must(t, os.Rename(folder, moved), os.Mkdir(folder, 0o700))
		page.do(chromedp.Navigate(review(t, events)))
		page.shows("#queue li", "No picture")
		page.shows("#item .overlay", "--footage")
		page.press("#item .whole")
		page.shows("#drive-page .overlay", "--footage")
		page.shows(".offset", "0:05.8 / 0:05.8") // the boxes play on without it

		page.do(chromedp.Navigate(review(t, events, "--footage", moved) + ask[string](page, `location.hash.replace(/t=[\d.]+/, "t=3")`)))
		page.restsOn(37)
	})

	t.Run("a file that the browser fails on is converted", func(t *testing.T) {
		page := page.in(t)
		d := newDrive("hevc")
		d.film(t, t.TempDir(), 1, 12, "-c:v", "libx265", "-preset", "ultrafast", "-tag:v", "hvc1")
		for frame := 1; frame <= 12; frame++ {
			d.see(frame, pedestrian(1, barAt(frame)))
		}
		page.do(chromedp.Navigate(review(t, save(t, d.end(12, event.Finished, ""))) + "#drives"))
		page.run(`HTMLMediaElement.prototype.canPlayType = () => "maybe"`)
		page.press(".drive-row")
		page.restsOn(12)
		asked := ask[string](page, `performance.getEntriesByType("resource").map(r => r.name).join()`)
		if !strings.Contains(asked, "hevc") || !strings.Contains(asked, "convert=1") {
			t.Errorf("the page did not try the file and then ask for it converted: %s", asked)
		}
	})
}

func TestARunIsReviewedAsItIsServed(t *testing.T) {
	t.Parallel()
	run := rig.Start(t, "run", rig.Video(t, "short.mp4", 24), "--model", rig.Model(t), "--size", rig.Small, "--threshold", "0.999", "--threads", "1", "--serve", ":0")
	page := openTab(t, run.Says(address)+"#drives")
	page.press(".drive-row")
	page.shows("#notice", "The run has ended")
	page.shows(".offset", "/ 0:01.9")
	page.do(chromedp.KeyEvent(kb.Home))
	page.await(`$(".stage video")?.currentTime < 0.1 || $(".play").ariaLabel === "Pause"`)
	page.run(`$(".play").ariaLabel === "Play" && $(".play").click()`)
	page.await(`$(".stage video")?.currentTime > 1.9 && $(".stage canvas").dataset.frame === "24"`)
	page.shows("#incidents-panel", "No rules were watched")
	page.keptToItself()
}
