package release_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/test/rig"
)

const lastDriveFrames = 360

var (
	eventFiles = []string{"events.jsonl", "events.msgpack", "events.sqlite"}
	dumpImport = []string{
		"run", "--detections", "detections.txt", "--watch", "watch.txt", "--append",
		"--out", here + "fleet.sqlite", "--out", "http://alerts.test/", "--only", "incidents",
	}
	cardImport = []string{
		"run", here + "card", "--timezone", "UTC", "--size", rig.Small, "--threshold", "0.99",
		"--append", "--out", here + "fleet.sqlite",
	}
)

// webhook answers for any host, as a proxy, since a cursor holds its URL and a test's port changes.
func (s site) webhook(answer http.HandlerFunc) {
	server := httptest.NewServer(answer)
	s.Cleanup(server.Close)
	*s.env = []string{"HTTP_PROXY=" + server.URL, "http_proxy=" + server.URL, "NO_PROXY=", "no_proxy="}
}

func TestEventsOpenInEachFormat(t *testing.T) {
	eachRelease(t, "events.zip", func(s site) {
		for _, name := range eventFiles {
			// JSON is compared as it stands, so that a key which we no longer read is missed.
			s.keepsKeys(s.output("events", name), rig.Content(s.path("events.jsonl")))
			s.keepsKeys(s.output("incidents", name, "--json"), rig.Content(s.path("incidents.jsonl")))
		}
	})
}

// keepsKeys compares JSON lines. A later release may add keys, but may not drop or change one.
func (s site) keepsKeys(got, want string) {
	s.Helper()
	gotLines, wantLines := slices.Collect(strings.Lines(got)), slices.Collect(strings.Lines(want))
	if len(gotLines) != len(wantLines) || len(wantLines) == 0 {
		s.Fatalf("got %d lines, want %d", len(gotLines), len(wantLines))
	}
	for i := range wantLines {
		var got, want any
		rig.Must(s, json.Unmarshal([]byte(gotLines[i]), &got), json.Unmarshal([]byte(wantLines[i]), &want))
		if !contains(got, want) {
			s.Fatalf("line %d differs:\n got %swant %s", i+1, gotLines[i], wantLines[i])
		}
	}
}

func contains(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, is := got.(map[string]any)
		for key := range want {
			is = is && contains(object[key], want[key])
		}
		return is
	case []any:
		list, is := got.([]any)
		return is && slices.EqualFunc(list, want, contains)
	}
	return got == want
}

func TestAnImportAddsToEachFormat(t *testing.T) {
	eachRelease(t, "events.zip", func(s site) {
		before, dump := s.events("events.jsonl"), walk(s.T, "new", 30)
		for _, name := range eventFiles {
			added := s.output("run", "--detections", dump, "--append", "--out", name, "--out", "-")
			rig.Same(s, s.stored(name), slices.Concat(before, rig.Parse(s, added)))
		}
	})
}

func TestAPausedImportResumesAndDeliversWhatItOwes(t *testing.T) {
	eachRelease(t, "import.zip", func(s site) {
		var delivered rig.Text
		s.webhook(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = delivered.Write([]byte(strings.TrimSpace(string(body)) + "\n"))
		})
		before := s.stored("fleet.sqlite")
		s.output(dumpImport...)
		after, want := s.stored("fleet.sqlite"), s.events("undisturbed.jsonl")
		for _, e := range want {
			if e.Setup != nil {
				e.Setup.Appended = true
			}
			if !slices.ContainsFunc(before, func(held *event.Event) bool { return held.Source == e.Source }) {
				asOfToday(e)
			}
		}
		rig.Same(s, after, want)
		if paused := len(before) - 1; after[paused].Run != before[paused].Run {
			s.Errorf("run %s was started again as %s", before[paused].Run, after[paused].Run)
		}
		rig.Same(s, rig.Parse(s, delivered.String()), rig.Where(want, func(e *event.Event) bool { return e.Rule != "" }))
	})
}

func TestWhatAPausedImportOwesFollowsAChangedToken(t *testing.T) {
	eachRelease(t, "import.zip", func(s site) {
		var delivered rig.Text
		s.webhook(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&delivered, r.Body) })
		leftOut := s.start(dumpImport[:len(dumpImport)-4])
		leftOut.Says("still owed")
		leftOut.Exits(0)
		s.output(append(slices.Clone(dumpImport[:len(dumpImport)-3]), "http://alerts.test/?token=new", "--only", "incidents")...)
		owed := func(e *event.Event) bool { return e.Rule != "" && e.Source != "c" } // which began without the webhook
		rig.Same(s, rig.Where(rig.Parse(s, delivered.String()), owed), rig.Where(s.stored("fleet.sqlite"), owed))
	})
}

// asOfToday makes a release's event that of a run which begins today.
func asOfToday(e *event.Event) {
	if e.Setup != nil {
		e.Setup.Settings = map[string]string{}
	}
	if e.Rule != "" {
		e.Severity = event.Low
	}
	for i := 0; e.Setup != nil && i < len(e.Setup.Watch); i++ {
		e.Setup.Watch[i].Severity = event.Low
	}
}

// The pictures may be decoded a little differently by now, so the boxes are not compared.
func TestAPausedCardIsFinished(t *testing.T) {
	eachRelease(t, "card.zip", func(s site) {
		isWhole := func(e *event.Event) bool { return strings.HasPrefix(e.Source, "2026-03-01_09") }
		isDamaged := func(e *event.Event) bool { return strings.HasPrefix(e.Source, "2026-03-01_10") && e.EndsRun() }
		isPaused := func(e *event.Event) bool { return strings.HasPrefix(e.Source, "2026-03-01_11") }
		before := s.stored("fleet.sqlite")
		s.start(cardImport, "--model", rig.Model(s)).Exits(0)
		after := s.stored("fleet.sqlite")
		rig.Sound(s, after)
		if frames := rig.OfType(rig.Where(after, isPaused), event.Frame); len(frames) != lastDriveFrames {
			s.Errorf("the paused drive has %d frames, want %d", len(frames), lastDriveFrames)
		}
		rig.Same(s, rig.Where(after, isWhole), rig.Where(before, isWhole))
		// That release could not tell damage from an error of the disk, so the drive gets one more try.
		if ends := rig.Where(after, isDamaged); len(ends) != 1 || ends[0].Run == rig.Where(before, isDamaged)[0].Run {
			s.Errorf("the damaged drive has the ends %+v", ends)
		}
		s.start(cardImport, "--model", rig.Model(s)).Says("nothing new")
	})
}
