package page_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"

	"roadstream/event"
	server "roadstream/internal/review/page"
	"roadstream/test/rig"
)

func TestWatchingACamera(t *testing.T) {
	t.Parallel()
	live, err := server.Serve(t.Context(), ":0", "")
	rig.Must(t, err)
	t.Cleanup(func() { _ = live.Close() })
	gate, walker, sent := newDrive("gate", "In our lane"), pedestrian(1, 0.5), 0
	gate.setup.Live = true
	send := func() {
		for ; sent < len(gate.events); sent++ {
			gate.events[sent].Time = noon.UnixMicro()
			rig.Must(t, live.WriteEvent(t.Context(), gate.events[sent]))
		}
	}
	page := openTab(t, "about:blank")
	page.livesInIndia()
	page.do(chromedp.Navigate(live.URL() + "#live"))
	counts := func(page tab, unseen int) {
		page.t.Helper()
		page.await(fmt.Sprintf(`document.title.startsWith("(%d) ")`, unseen))
	}

	t.Run("a camera that returns does not show its old picture", func(t *testing.T) {
		page := page.in(t)
		gate.see(1, walker)
		gate.end(1, event.Offline, "unplugged")
		send()
		page.shows(".card .seen", "#1 pedestrian")
		page.shows(".card .figures", "Gaps\n1")
		page.await(`/5:30:00\sPM GMT\+5:30/.test($(".feed li")?.innerText)`)
		gate.end(1, event.Online, "")
		send()
		page.shows(".card .overlay", "It is back")
		page.await(`drawn.at(-1).boxes.length === 0 && $(".card .figures").innerText.includes("Lag\n–")`)
	})

	t.Run("a notice outlasts the feed, a reload and a change of view", func(t *testing.T) {
		page := page.in(t)
		gate.violate(2, "In our lane", walker)
		send()
		page.shows("#raised", "In our lane")
		counts(page, 1)
		page.do(chromedp.Navigate("about:blank"))
		gate.add(3, event.Event{Type: event.Alert, Rule: "<b>Crash</b>", Severity: event.Critical})
		gate.violate(3, "In our lane", walker)
		for range 1001 {
			gate.tell(3, event.Update, walker)
		}
		send()
		page.do(chromedp.Navigate(live.URL() + "#review"))
		counts(page, 3)
		page.shows("#raised li:first-child", "<b>Crash</b>")
		page.shows("#raised li:last-child", "×2")

		page.press("#raised li:last-child button")
		counts(page, 1)
		page.do(chromedp.Reload())
		page.await(`$$("#raised li").length === 1`)
		counts(page, 1)
	})

	t.Run("it outlasts the server, and a crashed run's figures are unknown", func(t *testing.T) {
		page := page.in(t)
		at, err := url.Parse(live.URL())
		rig.Must(t, err, live.Close())
		live, err = server.Serve(page.ctx, at.Host, "")
		rig.Must(t, err)
		gate.violate(4, "In our lane", walker)
		send()
		counts(page, 2)
		page.run(fmt.Sprintf(`location.hash = "drive=%s"`, gate.events[0].Run))
		page.shows("#drive-page .figures", "Agents\nUnknown\nIncidents\nAt least 1")
		page.shows("#raised", "In our lane")
	})

	t.Run("many leave room for the page, and a tab leaves the header in sight", func(t *testing.T) {
		page := page.in(t)
		for i := range 300 {
			gate.violate(5, fmt.Sprint("Rule ", i%30), walker)
		}
		send()
		counts(page, 302)
		page.do(chromedp.EmulateViewport(390, 700))
		page.await(`innerWidth === 390 && document.documentElement.scrollWidth <= 390 && $("#raised").offsetHeight < 700 / 4`)
		page.press("#raised .all button")
		page.await(`$("#raised").hidden && !document.title.startsWith("(")`)

		page.run(`location.hash = "review"; document.body.style.minHeight = "300vh"`)
		page.press("nav [href='#live']")
		page.shows(".card .name", "gate")
		if scrolled := ask[float64](page, "scrollY"); scrolled != 0 {
			t.Errorf("the Live tab scrolls the page by %v", scrolled)
		}
		page.keptToItself()
	})
}
