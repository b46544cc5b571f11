// Package page_test opens the page, and rendered video, in headless Chromium. The tests run in
// parallel, as most of their time goes on waiting for video to play or for a camera to stall.
package page_test

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"roadstream/test/rig"
)

const address = `serving the (?:live )?page.* url="(\S+)"`

func TestMain(m *testing.M) { rig.Main(m) }

// probe runs before the page. It notes faults, and what is drawn over a drive's video.
//
//go:embed probe.js
var probe string

type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, url string) tab {
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.WSURLReadTimeout(rig.Patience), chromedp.Flag("disable-component-update", true), chromedp.Flag("allow-file-access-from-files", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	page := tab{t, ctx}
	page.do(chromedp.EmulateViewport(1366, 768))
	_, err := chromedp.Call(ctx, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: probe})
	rig.Must(t, err)
	page.do(chromedp.Navigate(url))
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	rig.Must(p.t, chromedp.Do(p.ctx, steps...))
}

func ask[T any](p tab, expression string) T {
	p.t.Helper()
	answer, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
	rig.Must(p.t, err)
	return answer
}

func (p tab) await(condition string) {
	p.t.Helper()
	rig.Await(p.t, condition, func() bool { return ask[bool](p, "Boolean("+condition+")") })
}

func (p tab) text(selector string) string {
	p.t.Helper()
	return ask[string](p, fmt.Sprintf(`$$(%q).filter(e => e.checkVisibility()).map(e => e.innerText).join("\n")`, selector))
}

func (p tab) shows(selector, text string) {
	p.t.Helper()
	rig.Await(p.t, selector+" to show "+text, func() bool { return strings.Contains(p.text(selector), text) })
}

// in returns the same tab, for a subtest.
func (p tab) in(t *testing.T) tab { return tab{t, p.ctx} }

func (p tab) run(script string) {
	p.t.Helper()
	ask[bool](p, script+"; true")
}

// point scrolls to an element, and returns a place in it, given as shares of its width and height.
func (p tab) point(selector string, across, down float64) (x, y float64) {
	p.t.Helper()
	p.await(fmt.Sprintf("$(%q)?.checkVisibility()", selector))
	p.run(fmt.Sprintf(`$(%q).scrollIntoView({block: "nearest"})`, selector))
	r := ask[[4]float64](p, fmt.Sprintf("(r => [r.x, r.y, r.width, r.height])($(%q).getBoundingClientRect())", selector))
	return r[0] + across*r[2], r[1] + down*r[3]
}

func (p tab) press(selector string) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.point(selector, 0.5, 0.5)))
}

// swipe draws a finger across an element. With one share, it is a tap.
func (p tab) swipe(selector string, shares ...float64) {
	p.t.Helper()
	touch := func(kind input.DispatchTouchEventType, points ...*input.TouchPoint) {
		_, err := chromedp.Call(p.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...)})
		rig.Must(p.t, err)
	}
	var path []*input.TouchPoint
	for _, share := range shares {
		x, y := p.point(selector, share, 0.5)
		path = append(path, &input.TouchPoint{X: x, Y: y})
	}
	touch("touchStart", path[0])
	for _, point := range path[1:] {
		touch("touchMove", point)
	}
	if len(path) > 1 { // or Chromium sees a fling, and takes the next tap only to stop it
		time.Sleep(200 * time.Millisecond)
		touch("touchMove", path[len(path)-1])
	}
	touch("touchEnd")
}

// keptToItself fails the test if the page has thrown an error, or has asked another site for anything.
func (p tab) keptToItself() {
	p.t.Helper()
	if faults := ask[[]string](p, `[...faults, ...performance.getEntriesByType("resource").map(r => r.name).filter(n => !n.startsWith(location.origin))]`); len(faults) > 0 {
		p.t.Errorf("the page had faults, or asked other sites: %q", faults)
	}
}
