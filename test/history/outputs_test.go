package history

import (
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/internal/store/eventfile"
	"roadstream/sink"
	"roadstream/test/rig"
)

// outputs are a history's targets, and all that has been sent to those that are not files.
type outputs struct {
	t               *testing.T
	folder          string
	files           []string
	rotates, prints bool
	appends         bool
	webhook         string
	slow            bool // the webhook is
	posted, printed rig.Text
}

func newOutputs(t *testing.T, random *rand.Rand, small, appends bool) *outputs {
	o := &outputs{t: t, folder: t.TempDir(), appends: appends, rotates: random.IntN(3) == 0 && !appends, prints: small && random.IntN(3) == 0}
	files := []string{"e.jsonl", "e.msgpack", "e.sqlite", "each/{source}.jsonl", "{source}/e.msgpack", "{source}.sqlite"}
	if !o.rotates && !appends {
		files = append(files, "e.txt", "{source}.txt")
	}
	random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	o.files = files[:3] // of which one, at least, can rotate
	if !small {
		o.files, o.rotates = []string{"e.msgpack"}, false
	}
	if o.slow = random.IntN(2) == 0; o.slow {
		o.webhook = o.serveWebhook(small)
	}
	return o
}

func (o *outputs) serveWebhook(small bool) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			_, _ = o.posted.Write(append(body, '\n'))
		}
		if small { // with many events, a request for each is slow enough
			time.Sleep(4 * time.Millisecond)
		}
	}))
	o.t.Cleanup(server.Close)
	return server.URL
}

func (o *outputs) flags() (flags []string) {
	for _, file := range o.files {
		flags = append(flags, "--out", file)
	}
	if o.webhook != "" {
		flags = append(flags, "--out", o.webhook)
	}
	if o.prints {
		flags = append(flags, "--out", "-")
	}
	if o.rotates {
		flags = append(flags, "--rotate-size", "40kB")
	}
	if o.appends {
		flags = append(flags, "--append")
	}
	return flags
}

// notePrinted leaves out a line that a kill tore.
func (o *outputs) notePrinted(text string) {
	if o.prints {
		_, _ = o.printed.Write([]byte(text[:strings.LastIndexByte(text, '\n')+1]))
	}
}

// partsOf returns a file's segments, or else the file.
func (o *outputs) partsOf(path string) []string {
	if !o.rotates || !sink.Rotates(path) {
		return []string{path}
	}
	extension := filepath.Ext(path)
	segments, _ := filepath.Glob(strings.TrimSuffix(path, extension) + ".[0-9]*" + extension)
	return segments
}

// compare goes source by source, since the order of two sources' events is not promised.
func (o *outputs) compare(want *reference) {
	runs := map[string]string{} // by source
	for _, target := range o.files {
		var paths []string
		for _, name := range slices.Sorted(maps.Keys(want.events)) {
			paths = append(paths, sink.PathFor(filepath.Join(o.folder, target), name))
		}
		paths = slices.Compact(paths)
		o.t.Log("comparing", target)
		if !sink.IsEventsFile(target) {
			o.sameDump(paths, want)
			continue
		}
		got := o.read(paths)
		if o.appends {
			got = o.ofTheseInputs(got, want)
		}
		o.sameEvents(got, want)
		for name, events := range got {
			for _, e := range events {
				if run, seen := runs[name]; seen && run != e.Run {
					o.t.Fatalf("the files hold both run %s and run %s of %s", run, e.Run, name)
				}
				runs[name] = e.Run
			}
		}
	}
	if o.webhook != "" {
		o.t.Log("comparing the webhook")
		o.sameEvents(onceEach(rig.Parse(o.t, o.posted.String()), runs), want)
	}
	if o.prints {
		o.t.Log("comparing standard output")
		o.sameEvents(onceEach(rig.Parse(o.t, o.printed.String()), runs), want)
	}
}

func (o *outputs) read(paths []string) map[string][]*event.Event {
	var events []*event.Event
	for _, path := range paths {
		for _, part := range o.partsOf(path) {
			for e, err := range eventfile.Read(part) {
				rig.Must(o.t, err)
				events = append(events, e)
			}
		}
	}
	return bySource(events)
}

// ofTheseInputs leaves out the runs of earlier imports, which need only be sound.
func (o *outputs) ofTheseInputs(got map[string][]*event.Event, want *reference) map[string][]*event.Event {
	all := slices.Concat(slices.Collect(maps.Values(got))...)
	rig.Sound(o.t, all)
	inputs := map[string]string{} // by run
	for _, e := range all {
		if e.Setup != nil {
			inputs[e.Run] = e.Setup.Input
		}
	}
	return bySource(rig.Where(all, func(e *event.Event) bool {
		return want.events[e.Source] != nil && inputs[e.Run] == want.events[e.Source][0].Setup.Input
	}))
}

func (o *outputs) sameEvents(got map[string][]*event.Event, want *reference) {
	if len(got) != len(want.events) {
		o.t.Fatalf("it has the sources %q, want %q", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want.events)))
	}
	for name, events := range want.events {
		if first := got[name]; len(first) > 0 && first[0].Setup != nil && o.appends {
			first[0].Setup.Appended = false // as in the undisturbed run
		}
		if first := got[name]; len(first) > 0 && first[0].Setup != nil {
			for i := range min(len(first[0].Setup.Files), len(events[0].Setup.Files)) { // the undisturbed run has a folder of its own
				first[0].Setup.Files[i].Path = events[0].Setup.Files[i].Path
			}
		}
		rig.Same(o.t, got[name], events)
	}
}

func (o *outputs) sameDump(paths []string, want *reference) {
	var dump strings.Builder
	for _, path := range paths {
		dump.WriteString(rig.Content(path))
	}
	got := linesBySource(dump.String())
	if !maps.EqualFunc(got, want.lines, slices.Equal) {
		for name := range got {
			o.t.Logf("%s has %d lines, want %d", name, len(got[name]), len(want.lines[name]))
		}
		o.t.Fatal("the dump differs")
	}
}

// onceEach does what a receiver must: it drops repeats, and the runs that others have replaced.
func onceEach(sent []*event.Event, runs map[string]string) map[string][]*event.Event {
	last := map[string]uint64{}
	return bySource(rig.Where(sent, func(e *event.Event) bool {
		if e.Run != runs[e.Source] || e.Seq <= last[e.Run] {
			return false
		}
		last[e.Run] = e.Seq
		return true
	}))
}

func bySource(events []*event.Event) map[string][]*event.Event {
	grouped := map[string][]*event.Event{}
	for _, e := range events {
		grouped[e.Source] = append(grouped[e.Source], e)
	}
	return grouped
}

func linesBySource(dump string) map[string][]string {
	grouped := map[string][]string{}
	for line := range strings.Lines(dump) {
		name, _, _ := strings.Cut(line, ",")
		grouped[name] = append(grouped[name], line)
	}
	return grouped
}
