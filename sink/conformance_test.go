package sink_test

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/sink"
	"roadstream/test/rig"
)

// backEnd is a target under test.
type backEnd struct {
	target string
	read   func() []*event.Event
	// crash writes a last record and closes the output, and leaves what a kill in the midst of that would.
	crash func(output sink.Output, writeLast func())
}

func fileBackEnd(t *testing.T, name string) backEnd {
	path := filepath.Join(t.TempDir(), name)
	return backEnd{path, func() []*event.Event { return rig.Events(t, path) }, func(output sink.Output, writeLast func()) {
		writeLast()
		rig.Must(t, output.Close(), os.Truncate(path, int64(len(rig.Content(path))-7)))
	}}
}

func databaseBackEnd(t *testing.T) backEnd {
	path := filepath.Join(t.TempDir(), "what? #1 100%.sqlite")
	read := func() (events []*event.Event) {
		for e, err := range eventdb.Read(path) {
			rig.Must(t, err)
			events = append(events, e)
		}
		return events
	}
	return backEnd{path, read, func(output sink.Output, writeLast func()) {
		before := rig.Content(path + "-wal")
		writeLast()
		main, log, same := rig.Content(path), rig.Content(path+"-wal"), 0
		for same < len(before) && before[same] == log[same] { // the log is written over, not only added to
			same++
		}
		rig.Must(t, output.Close(), os.WriteFile(path, []byte(main), 0o600), os.WriteFile(path+"-wal", []byte(log[:same+5000]), 0o600))
		if err := os.Remove(path + "-shm"); !errors.Is(err, fs.ErrNotExist) {
			rig.Must(t, err)
		}
	}}
}

// webhookBackEnd honours the idempotency key, as a receiver must.
func webhookBackEnd(t *testing.T) backEnd {
	var mutex sync.Mutex
	var keys, bodies []string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		body, _ := io.ReadAll(r.Body)
		if key := r.Header.Get("Idempotency-Key"); !slices.Contains(keys, key) {
			keys, bodies = append(keys, key), append(bodies, string(body))
		}
	}))
	t.Cleanup(server.Close)
	read := func() (events []*event.Event) {
		mutex.Lock()
		defer mutex.Unlock()
		for _, body := range bodies {
			events = append(events, rig.Parse(t, body)...)
		}
		return events
	}
	return backEnd{server.URL, read, func(output sink.Output, writeLast func()) {
		writeLast()
		mutex.Lock()
		defer mutex.Unlock()
		keys, bodies = keys[:len(keys)-1], bodies[:len(bodies)-1]
		rig.Must(t, output.Close())
	}}
}

func TestConformance(t *testing.T) {
	for name, b := range map[string]backEnd{
		"jsonl": fileBackEnd(t, "e.jsonl"), "msgpack": fileBackEnd(t, "e.msgpack"), "sqlite": databaseBackEnd(t), "webhook": webhookBackEnd(t),
	} {
		t.Run(name, func(t *testing.T) {
			holds := func(when string, count int) {
				t.Helper()
				events := b.read()
				for i, e := range events {
					if e.Seq != uint64(i+1) {
						t.Fatalf("%s, event %d has seq %d", when, i+1, e.Seq)
					}
				}
				if len(events) != count {
					t.Fatalf("%s, there are %d events, want %d", when, len(events), count)
				}
			}
			output, _ := open(t, b.target, false, nil)
			rig.Must(t, write(t, output, "s", 1, 4))
			cursor, err := output.Commit()
			rig.Must(t, err, write(t, output, "s", 5, 6), output.Flush())
			holds("once flushed", 6)

			b.crash(output, func() { rig.Must(t, write(t, output, "s", 7, 7), output.Flush()) })
			holds("after a crash", 6)

			output, intact := open(t, b.target, false, cursor)
			if rig.Must(t, write(t, output, "s", 5, 9), output.Close()); !intact {
				t.Error("the cursor does not hold")
			}
			holds("after resuming", 9)

			output, _ = open(t, b.target, false, nil)
			rig.Must(t, write(t, output, "s", 1, 12), output.Close())
			holds("after a replay without the cursor", 12)
		})
	}
}
