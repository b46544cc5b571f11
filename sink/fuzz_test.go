package sink

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadstream/event"
)

func FuzzLedger(f *testing.F) {
	f.Add([]byte(`{"id":"a","oldest":1,"segment":2,"began":"2026-05-01T08:00:00Z","has":{"r":7}}`))
	path := filepath.Join(f.TempDir(), "events.jsonl")
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(ledgerPath(path), content, 0o600); err != nil {
			t.Fatal(err)
		}
		l, err := readLedger(path)
		if err != nil {
			return
		}
		if err := l.save(path); err != nil {
			t.Fatalf("%s was accepted, but cannot be saved: %v", content, err)
		}
		if again, err := readLedger(path); err != nil || again.ID != l.ID || again.Segment != l.Segment || !maps.Equal(again.Has, l.Has) {
			t.Errorf("%+v came back as %+v: %v", l, again, err)
		}
	})
}

func FuzzMQTTAddress(f *testing.F) {
	f.Add("u:p@host:1/a/{source}/{type}")
	f.Add("[::1]/%2B")
	f.Fuzz(func(t *testing.T, rest string) {
		if output, err := Open("mqtt://"+rest, Options{}); err == nil { // which does not connect
			if topic := output.(*mqtt).topicOf(&event.Event{Source: rest + "x", Type: event.End}); strings.ContainsAny(topic, "+#\x00") || topic[0] == '$' {
				t.Errorf("the topic is %q", topic)
			}
		}
	})
}

func FuzzSecret(f *testing.F) {
	f.Add("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw\r\n")
	f.Fuzz(func(t *testing.T, secret string) {
		if signer, err := ReadSigner(strings.NewReader(secret)); (signer == nil) == (err == nil) {
			t.Errorf("got %v and %v", signer, err)
		}
	})
}
