package page_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"roadstream/event"
	"roadstream/test/rig"
)

const (
	markupName = `<img src=x onerror="window.ran=1">`
	markupNote = "</p><script>window.ran=1</script>\n{{.Policy}} & \"more\""
)

// toHandOver has two overlapping incidents on film, and a drive whose footage has gone.
func toHandOver(t *testing.T) (events, folder string) {
	const morning = 1782898200_000000 // 2026-07-01 09:30 UTC
	folder = t.TempDir()
	d, walker := newDrive("front", "In our lane", markupName), pedestrian(1, 0.7)
	d.gps, d.setup.Settings = true, map[string]string{"rig": markupName}
	d.film(t, folder, 1, 12, "-preset", "ultrafast", "-metadata", "title=private title")
	for frame := 1; frame <= 12; frame++ {
		if frame == 3 {
			d.violate(frame, "In our lane", walker)
			d.violate(frame, markupName, walker)
			d.events[len(d.events)-2].Severity = event.High
		}
		d.see(frame, walker)
	}
	d.clear(12, 3, "In our lane", walker)
	d.clear(12, 3, markupName, walker)
	for _, e := range d.end(12, event.Finished, "").events {
		e.Time = morning + int64(e.Offset*1e6)
	}
	lost := newDrive("lost", "In our lane")
	lost.setup.Files = []event.File{{Path: filepath.Join(folder, "gone.mp4"), ID: "0", FirstFrame: 1, Duration: 1}}
	lost.violate(1, "In our lane", walker)
	return save(t, d, lost.end(1, event.Finished, "")), folder
}

// callRoute posts a body to a route of the page at an address, or gets the route if there is none.
func callRoute(t *testing.T, address, route string, body any) (status int, header http.Header, answer string) {
	t.Helper()
	method, content := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		content, _ = json.Marshal(body)
	}
	request, err := http.NewRequestWithContext(t.Context(), method, strings.Replace(address, "/?", "/"+route+"?", 1), bytes.NewReader(content))
	rig.Must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	rig.Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	rig.Must(t, err)
	return response.StatusCode, response.Header, string(text)
}

func TestAHandoverStandsAlone(t *testing.T) {
	t.Parallel()
	events, folder := toHandOver(t)
	address := review(t, events)
	var inbox struct{ Items []struct{ ID string } }
	_, _, answer := callRoute(t, address, "inbox", nil)
	rig.Must(t, json.Unmarshal([]byte(answer), &inbox))
	ids := []string{inbox.Items[0].ID, inbox.Items[1].ID}
	callRoute(t, address, "verdict", map[string]any{"item": ids[0], "verdict": "real", "note": markupNote})

	for want, body := range map[string]map[string]any{
		"at most 100 items": {"items": slices.Repeat(ids, 51)},
		"no item is chosen": {},
		"no such item":      {"items": []string{"absent@1"}},
		"zone must be":      {"items": ids, "zone": "Nowhere"},
		`field "blurred"`:   {"items": ids, "blurred": true},
	} {
		if status, _, answer := callRoute(t, address, "handover", body); status/100 != 4 || !strings.Contains(answer, want) {
			t.Errorf("got %d %.200q, want %q", status, answer, want)
		}
	}
	_, header, served := callRoute(t, address, "handover", map[string]any{"items": ids, "blur": true, "zone": "Europe/London"})
	if !strings.HasPrefix(header.Get("Content-Disposition"), "attachment") || header.Get("Items-Lacking-Footage") != "1" {
		t.Errorf("the download's header is %v", header)
	}

	path := filepath.Join(t.TempDir(), "handover.html")
	command := rig.Start(t, "incidents", events, "--handover", path, "--blur", "--timezone", "Europe/London")
	command.Exits(1)
	command.Says("1 of its 2 items lack")
	_, written, _ := strings.Cut(rig.Content(path), "</header>") // which has the time of writing
	if _, fromPage, _ := strings.Cut(served, "</header>"); written == "" || written != fromPage {
		t.Error("the command and the page give different files")
	}
	if _, token, _ := strings.Cut(address, "token="); strings.Contains(served, folder) || strings.Contains(served, token) {
		t.Error("the file has a path or the token")
	}

	rig.Must(t, os.RemoveAll(folder))
	page := openTab(t, "file://"+path)
	for selector, texts := range map[string][]string{
		"#blurred": {"It misses others"},
		"#item-1": {
			"In our lane", "High", "Vehicle\n" + markupName, "Also flagged\n" + markupName, "Judged real", markupNote,
			"Wed 1 Jul 2026, 10:30:00 BST (UTC+01:00)", "0.00000, 20.00001", "about 8 m (estimate)", "about 1.5 s (estimate)",
		},
		"#item-2": {"The footage was missing", "Not judged", "Not recorded"},
	} {
		for _, text := range texts {
			if got := page.text(selector); !strings.Contains(got, text) {
				t.Errorf("%s lacks %q:\n%s", selector, text, got)
			}
		}
	}
	page.await(`$("video").src.startsWith("blob:") && $("figure img").naturalWidth === 320`)
	page.run(`$("video").play()`)
	page.await(`$("video").ended && $("video").videoWidth === 320`)
	if ask[bool](page, `atob($("source").src.split(",")[1]).includes("private title")`) {
		t.Error("the clip has the footage's metadata")
	}
	page.do(chromedp.EmulateViewport(360, 740))
	if got := ask[string](page, `[window.ran, faults, document.documentElement.scrollWidth > innerWidth].join()`); got != ",,false" {
		t.Errorf("markup ran, there were faults, or the page is too wide: %s", got)
	}

	var asked atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Store(true) }))
	defer server.Close()
	page.run(fmt.Sprintf(`new Image().src = %q; fetch(%[1]q).catch(() => {})`, server.URL))
	if page.await(`faults.length === 2`); asked.Load() {
		t.Error("the file could reach the network")
	}
}
