package page_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"roadstream/event"
	"roadstream/test/rig"
)

// noon is 17:30 in the zone that livesInIndia gives.
var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func (p tab) livesInIndia() {
	_, err := chromedp.Call(p.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kolkata"})
	rig.Must(p.t, err)
}

// busyDrive has three incidents that overlap, and one alone. Small people stand in front of the first one's pedestrian.
func busyDrive(t *testing.T, folder string) *drive {
	d := newDrive("busy", "A", "B", "C", "D")
	d.gps = true
	d.film(t, folder, 1, 6*fps, "-c:v", "libx264", "-preset", "ultrafast")
	people := []event.Object{pedestrian(1, 0.4, "Stop"), pedestrian(2, 0.39), pedestrian(3, 0.42), pedestrian(4, 0.8)}
	people[0].Scores, people[0].Flipped = map[string]float64{"Ped": 0.9, "Stop": 0.6}, []string{"Stop"}
	people[1].Box[1], people[2].Box[1] = 0.6, 0.55
	incidents := []struct {
		rule                string
		person, first, last int
	}{{"A", 0, 2, 8}, {"B", 0, 3, 5}, {"C", 1, 4, 6}, {"D", 3, 60, 62}}
	for frame := 1; frame <= 6*fps; frame++ {
		for _, it := range incidents {
			switch frame {
			case it.first:
				d.violate(frame, it.rule, people[it.person])
			case it.last:
				d.clear(frame, it.first, it.rule, people[it.person])
			}
		}
		if frame <= 2*fps {
			d.see(frame, people...)
		} else {
			d.see(frame, people[3])
		}
	}
	for _, e := range d.end(6*fps, event.Finished, "").events {
		e.Time = noon.UnixMicro() + int64(e.Offset*1e6)
	}
	return d
}

func TestJudgingADrive(t *testing.T) {
	t.Parallel()
	folder, card := t.TempDir(), t.TempDir()
	d, away := busyDrive(t, folder), filepath.Join(t.TempDir(), "away")
	rig.Must(t, os.Rename(folder, away), os.Mkdir(folder, 0o700))
	events := save(t, d)
	server := rig.Start(t, "review", events, "--footage", card, "--serve", ":0")
	page := openTab(t, "about:blank")
	page.livesInIndia()
	goTo := func(page tab, moment string) {
		page.run(fmt.Sprintf("location.hash = %q", "drive="+d.events[0].Run+moment))
	}
	page.do(chromedp.Navigate(server.Says(address)))
	goTo(page, "&t=0.5&tube=1")

	t.Run("footage is found once it is in the folder", func(t *testing.T) {
		page := page.in(t)
		page.shows("#drive-page .overlay", "The footage is missing")
		rig.Must(t, os.Rename(away, filepath.Join(card, "copied")))
		page.await(fmt.Sprintf(`$("#drive-page .overlay").hidden && Math.abs(drawn.at(-1).bar - %v) < 0.005`, barAt(7)))
	})

	t.Run("times have their zone, and can be searched", func(t *testing.T) {
		page := page.in(t)
		page.await(`/5:30:00\sPM GMT\+5:30/.test($("#drive-page .when").innerText)`)
		page.press("#events-tab")
		page.do(chromedp.SendKeys("#events-panel .search", "17:30:04"))
		page.await(`$("#events-panel .tally").innerText === "1 event" && /5:30:04\sPM GMT\+5:30/.test($("#events-panel li").innerText)`)
		page.run(`$("#events-panel .search").value = "frame 4"`)
		page.do(chromedp.SendKeys("#events-panel .search", "0"))
		page.shows("#events-panel li", "1 agent in view")
	})

	t.Run("labels keep off the judged agent, and select their own", func(t *testing.T) {
		page := page.in(t)
		page.press("#seen-tab")
		if covering := ask[[]string](page, `(({clientWidth: w, clientHeight: h}) => drawn.at(-1).labels
			.filter(l => l.x < 0.45 * w && l.x + l.width > 0.4 * w && l.y > 0.4 * h && l.y - 10 < 0.7 * h).map(l => l.text))($(".stage canvas"))`); len(covering) > 0 {
			t.Errorf("these labels cover the chosen pedestrian: %q", covering)
		}
		for _, tube := range []string{"#2 ", "#3 ", "#4 ", "#1 "} {
			x, y := page.point(".stage canvas", 0, 0)
			label := ask[struct{ X, Y float64 }](page, fmt.Sprintf(`drawn.at(-1).labels.find(l => l.text.startsWith(%q))`, tube))
			page.run("drawn.length = 0")
			page.do(chromedp.MouseClickXY(x+label.X+5, y+label.Y-4))
			page.shows("#drive-page .inspector", tube)
			page.await("drawn.length > 0")
		}
	})

	t.Run("boxes hide, and the picture fills the screen", func(t *testing.T) {
		page := page.in(t)
		page.press("#drive-page .hide-boxes")
		page.await(`(d => d.bar > 0 && d.boxes.length + d.labels.length === 0)(drawn.at(-1))`)
		page.do(chromedp.KeyEvent("b"))
		page.await(`drawn.at(-1).boxes.length === 4`)
		page.press("#drive-page .full-screen")
		page.await(`document.fullscreenElement && (c => c.width >= innerWidth - 2 || c.height >= innerHeight - 2)($(".stage canvas"))`)
		page.do(chromedp.KeyEvent("v"))
		page.await(`!document.fullscreenElement`)
	})

	t.Run("the inspector has every flip, and no old scores", func(t *testing.T) {
		page := page.in(t)
		page.shows("#drive-page .inspector", "Removed\nstopped 0.60 (undone by the vote)")
		goTo(page, "&t=3&tube=1")
		page.await(`(text => text.includes("out of view") && !/0\.\d|stopped/.test(text))($("#drive-page .inspector").innerText)`)
	})

	t.Run("Next passes over no incident, and neither it nor Space repeats", func(t *testing.T) {
		page := page.in(t)
		goTo(page, "&t=0")
		page.shows(".offset", "0:00.0 /")
		entries := ask[int](page, "history.length")
		for _, tube := range []int{1, 1, 2} {
			page.run(`$(".offset").textContent = ""`)
			page.press("[data-key=n]")
			page.await(`/^0:0(0\.[89]|[1-5])/.test($(".offset").innerText)`) // past the end of all three
			page.await(fmt.Sprintf(`location.hash.endsWith("&tube=%d")`, tube))
		}
		page.do(chromedp.KeyEvent("n"))
		page.await(`location.hash.endsWith("&tube=4") && $("[data-key=n]").disabled`)
		if added := ask[int](page, "history.length") - entries; added != 0 {
			t.Errorf("skipping added %d entries to the history", added)
		}
		page.do(chromedp.KeyEvent(kb.Home))
		page.press("[data-key='.']")
		page.await(`$(".play").ariaLabel === "Play"`)
		page.run(`document.activeElement.onclick = () => faults.push("Space pressed the button")`)
		page.do(chromedp.KeyEvent(" "))
		page.await(`$(".play").ariaLabel === "Pause"`)
	})

	t.Run("every incident is reached by its pin", func(t *testing.T) {
		page := page.in(t)
		page.run(`addEventListener("click", ({target}) => window.opened = target.closest("a")?.textContent)`)
		for i, rule := range []string{"A", "B", "C"} {
			page.press(".pins > g")
			page.press(fmt.Sprintf(".choices a:nth-child(%d)", i+1))
			page.await(fmt.Sprintf(`opened?.startsWith("%s:") && $(".choices").hidden`, rule))
		}
		page.press(".pins > a")
		page.await(`location.hash.endsWith("&tube=4") && $$(".pins > *").length === 2 && $(".pins text").textContent === "3"`)
		page.keptToItself()
	})

	t.Run("a server that hangs or goes is missed, until it is back", func(t *testing.T) {
		page := page.in(t)
		goTo(page, "&t=0.5")
		server.Signal(syscall.SIGSTOP)
		page.run(`AbortSignal.timeout = () => undefined`)
		page.shows("#notice", "out of reach")
		server.Kill()
		goTo(page, "&t=1")
		page.run(`Object.defineProperty($(".stage video"), "error", {value: {code: MediaError.MEDIA_ERR_NETWORK}})`) // all of so short a file was buffered
		page.shows("#drive-page .overlay", "out of reach")
		at, err := url.Parse(server.Says(address))
		rig.Must(t, err)
		rig.Start(t, "review", events, "--footage", card, "--serve", at.Host)
		page.await(fmt.Sprintf(`$("#drive-page .overlay").hidden && Math.abs(drawn.at(-1).bar - %v) < 0.005`, barAt(13)))
		page.await(`!$("#notice").innerText.includes("out of reach")`)
	})
}
