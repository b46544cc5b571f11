// Package guard tests what protects a rig: credentials, TLS, retention, and its answers to
// malformed messages and a full disk.
package guard

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"roadstream/event"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const secret = "open-sesame"

// replay runs a dump to its end, and returns the events.
func replay(t *testing.T, dump string, flags ...string) []*event.Event {
	t.Helper()
	out := filepath.Join(t.TempDir(), "events.jsonl")
	discreet(t, rig.Run(t, append([]string{"run", "--detections", dump, "--out", out}, flags...)...))
	events := rig.Events(t, out)
	rig.Sound(t, events)
	return events
}

// fails waits for exit status 1 and one line that has the given words.
func fails(t *testing.T, words string, arguments ...string) {
	t.Helper()
	p := rig.Start(t, arguments...)
	p.Exits(1)
	discreet(t, p)
	if _, said, _ := strings.Cut(p.Stderr.String(), "roadstream: "); strings.Count(said, "\n") != 1 || !strings.Contains(said, words) {
		t.Errorf("%v said %q, want one line with %q", arguments, p.Stderr.String(), words)
	}
}

func discreet(t *testing.T, p *rig.Process) {
	t.Helper()
	if said := p.Stderr.String() + p.Stdout.String(); strings.Contains(said, "sesame") {
		t.Errorf("the secret is in %q", said)
	}
}

func connect(t *testing.T, url string) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(url)
	rig.Must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(rig.Patience))
	rig.Must(t, err)
	return js
}

func streamInfo(t *testing.T, js jetstream.JetStream, name string) *jetstream.StreamInfo {
	t.Helper()
	stream, err := js.Stream(t.Context(), name)
	rig.Must(t, err)
	return stream.CachedInfo()
}
