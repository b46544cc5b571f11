package guard

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/support/pack"
	"roadstream/test/rig"
)

// malformed returns messages that no stage makes.
func malformed(t *testing.T) [][]byte {
	t.Helper()
	noise := make([]byte, 3000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	messages := [][]byte{
		nil, noise, []byte(`{"v":1}`), {0xc0}, {0xc1}, {0x80},
		[]byte("\xdf\xff\xff\xff\xff"), []byte("\x81\xa6Frames\xdd\x7f\xff\xff\xff"), []byte("\x81\xa5Tubes\xc6\xff\xff\xff\xff"),
		[]byte("\x81\xa8Deadline\xc9\x7f\xff\xff\xff\xff"), bytes.Repeat([]byte{0x91}, 100_000),
	}
	long := strings.Repeat(".", 5000)
	frames := []wire.Frame{{At: wire.Moment{Number: 1}}}
	for _, value := range []any{
		long, -1, math.NaN(),
		wire.Clip{Source: long, Run: "r", Frames: frames},
		wire.Clip{Source: "other", Run: "r", Number: math.MaxInt, Frames: []wire.Frame{{At: wire.Moment{Number: -1, Offset: 1e308}}}},
		wire.Clip{Source: "other", Run: "r", Frames: make([]wire.Frame, 1000)},
		wire.Clip{Source: "other", Run: "r", Closes: true},
		event.Event{V: 1, Type: event.Frame, Source: "other", Run: "r", Seq: 1, Offset: math.NaN()},
		event.Event{V: 1, Type: event.Start, Source: "other", Run: "r", Seq: math.MaxUint64},
		map[string]any{"Run": "r", "Started": true, "Progress": map[string]any{"Run": "r", "Next": -5}, "Tubes": noise},
	} {
		message, err := pack.Marshal(value)
		rig.Must(t, err)
		messages = append(messages, message, message[:len(message)/2])
	}
	return messages
}

func tableSubject(table, key string) string {
	return "$KV.road_" + table + "." + base64.RawURLEncoding.EncodeToString([]byte(key))
}

func TestMalformedMessagesChangeNothing(t *testing.T) {
	flags := []string{"--size", rig.Small, rig.Video(t, "v.mp4", 40)}
	model, folder := rig.Model(t), t.TempDir()
	rig.Run(t, append([]string{"run", "--model", model, "--threshold", rig.Threshold, "--out", folder + "/want.jsonl"}, flags...)...)

	broker, url := rig.Broker(t)
	processes := []*rig.Process{broker}
	for _, arguments := range [][]string{
		{"detect", "--model", model}, {"correct", "--threshold", rig.Threshold}, {"tube"},
		{"sink", "--out", folder + "/got.jsonl", "--out", folder + "/raw.txt"},
	} {
		p := rig.Start(t, append(arguments, "--nats", url)...)
		p.Says("is ready")
		processes = append(processes, p)
	}
	subjects := []string{"road.signals.started", "road.signals.workers.detect", "road.signals.workers.correct"}
	for _, source := range []string{"v", "other"} {
		subjects = append(subjects, "road.clips."+source, "road.detections."+source, "road.labelled."+source,
			"road.events."+source+".frame", "road.raw."+source, fmt.Sprintf("road.signals.progress.%.8x", sha256.Sum256([]byte(source))))
	}
	conn := connect(t, url).Conn()
	send := func(message []byte, subjects ...string) {
		for _, subject := range subjects {
			rig.Must(t, conn.Publish(subject, message))
		}
		rig.Must(t, conn.FlushTimeout(rig.Patience))
	}
	messages := malformed(t)
	// Overwriting a run's own state would destroy it, so that is spoilt only before the run begins.
	for _, table := range []string{"runs", "checkpoints", "setups", "cursors"} {
		send(messages[1], tableSubject(table, "v"), "$KV.road_"+table+".not=base64")
		for i, message := range messages {
			send(message, tableSubject(table, fmt.Sprint("other", i)))
		}
	}
	send(messages[1], tableSubject("leases", "ingest v"), tableSubject("leases", "tube v"))

	ingest := rig.Start(t, append([]string{"ingest", "--nats", url}, flags...)...)
	rig.Await(t, "the first event", func() bool { return rig.Content(folder+"/got.jsonl") != "" })
	for _, message := range messages {
		send(message, subjects...)
	}
	ingest.Exits(0)
	rig.Same(t, rig.AwaitEnd(t, folder+"/got.jsonl", 1), rig.Events(t, folder+"/want.jsonl"))

	// This run queues behind all of them, so every one has been dealt with when it ends.
	rig.Run(t, append([]string{"ingest", "--nats", url}, flags...)...)
	rig.Sound(t, rig.AwaitEnd(t, folder+"/got.jsonl", 2))
	for i, p := range processes {
		if p.Exited() {
			t.Errorf("process %d has died", i)
		}
	}
	for _, p := range processes[1:] {
		p.Says("malformed")
	}
}
