// Package page_test opens the live page, and rendered video, in headless Chromium.
package page_test

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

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
	page.do(chromedp.EmulateViewport(1366, 768), chromedp.Navigate(url))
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
	return ask[string](p, "[...document.querySelectorAll('"+selector+"')].map(e => e.innerText).join('\\n')")
}

func (p tab) shows(selector, text string) {
	p.t.Helper()
	rig.Await(p.t, selector+" to show "+text, func() bool { return strings.Contains(p.text(selector), text) })
}
