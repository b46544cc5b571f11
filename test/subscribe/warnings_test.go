package subscribe_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"roadstream/event"
	"roadstream/rules"
	"roadstream/test/rig"
)

// carDump scores every label in the video "full", and only Car in "bare".
func carDump(t *testing.T) string {
	var dump strings.Builder
	for _, video := range []string{"full", "bare"} {
		for frame := 1; frame <= 3; frame++ {
			fmt.Fprintf(&dump, "%s,%05d.jpg,100,100,200,200,0.9", video, frame)
			for label := range rules.NumLabels {
				switch {
				case rules.Name(label) == "Car":
					dump.WriteString(",0.9")
				case video == "full":
					dump.WriteString(",0.1")
				default:
					dump.WriteString(",")
				}
			}
			dump.WriteString(",\n")
		}
	}
	return rig.File(t, "cars.txt", dump.String())
}

func TestALabelThatWasNotScoredIsNoAllClear(t *testing.T) {
	_, url := rig.Broker(t)
	file := filepath.Join(t.TempDir(), "e.jsonl")
	rule := rig.File(t, "watch.txt", "rule near\nagent Ped\nwhen y > 0.5\n")
	run := rig.Run(t, "run", "--detections", carDump(t), "--nats", url, "--out", file, "--watch", rule)
	run.Says(`does not score Ped.*near.*bare`)

	for _, from := range [][]string{{file}, {"--nats", url}, {"--nats", url, "--new"}} {
		p := rig.Start(t, append([]string{"events", "--location", "own lane", "--source", "bare", "--source", "full", "--source", "typo"}, from...)...)
		p.Says(`did not score VehLane \(own lane\).*bare`)
		p.Says(`no event has this source.*typo`)
	}
	if said := rig.Run(t, "events", file, "--location", "own lane", "--source", "full").Stderr.String(); said != "" {
		t.Errorf("a whole run that scored the label gave %s", said)
	}
}

func TestAnAnswerOverAPartOfARunSaysSo(t *testing.T) {
	file := rig.File(t, "e.jsonl", `{"v":1,"type":"status","source":"a","run":"r","seq":1,"state":"online"}
{"v":1,"type":"status","source":"a","run":"r","seq":2,"state":"gap","lost":8}
{"v":1,"type":"status","source":"a","run":"r","seq":6,"state":"failed","detail":"cut short"}
{"v":1,"type":"status","source":"b","run":"s","seq":1,"state":"online"}
`)
	p := rig.Run(t, "events", file, "--type", "violation,blind,blind_cleared")
	for _, warning := range []string{`gaps.*frames=8`, `not here.*events=3`, `failed.*cut short`, `no end.*source=b`} {
		p.Says(warning)
	}
}

func TestEventsThatMissedSomeFails(t *testing.T) {
	_, url := rig.Broker(t)
	conn, err := nats.Connect(url)
	rig.Must(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	rig.Must(t, err)
	publish := func(seq uint64) {
		e := &event.Event{V: 1, Type: event.Frame, Source: "a", Run: "r", Seq: seq}
		data, err := event.Marshal(e)
		rig.Must(t, err)
		_, err = js.Publish(t.Context(), e.Subject(), data)
		rig.Must(t, err)
	}
	followTo := func(seq uint64) *rig.Process {
		p := rig.Start(t, "events", "--nats", url, "--durable", "d")
		rig.Await(t, "the last event", func() bool { return strings.Contains(p.Stdout.String(), fmt.Sprintf(`"seq":%d`, seq)) })
		p.Signal(syscall.SIGINT)
		return p
	}
	publish(1)
	followTo(1).Exits(0)
	for seq := range uint64(5) {
		publish(seq + 2)
	}
	stream, err := js.Stream(t.Context(), "ROAD_EVENTS")
	rig.Must(t, err)
	rig.Must(t, stream.Purge(t.Context(), jetstream.WithPurgeKeep(1)))
	late := followTo(6)
	late.Exits(1)
	late.Says("in all, missed 4 events")
}

func TestDamagedLinesAreSkippedAndNamed(t *testing.T) {
	line := func(seq int) string {
		return fmt.Sprintf(`{"v":1,"type":"status","source":"a","run":"r","seq":%d,"state":"online"}`+"\n", seq)
	}
	zeros := strings.Repeat("\x00", 1<<20)
	file := rig.File(t, "e.jsonl", "hello\n"+line(2)+line(3)[:20]+zeros+line(4)[30:]+line(5)+line(6)[:7]+"\n"+line(7)+"{}\n"+line(9)+line(10)[:40])
	p := rig.Start(t, "events", file)
	p.Exits(1)
	var seqs []uint64
	for _, e := range rig.Parse(t, p.Stdout.String()) {
		seqs = append(seqs, e.Seq)
	}
	if !slices.Equal(seqs, []uint64{2, 5, 7, 9}) {
		t.Errorf("it printed the events %v", seqs)
	}
	p.Says(`(?s)line 1: .*line 3: .*line 5: .*line 7: .*line 9: .*no end.*e.jsonl: skipped 5 damaged lines`)
}

func TestAFileWithoutEventsSaysSo(t *testing.T) {
	for _, flags := range [][]string{nil, {"--source", "a"}} {
		rig.Run(t, append([]string{"events", rig.File(t, "e.jsonl", "")}, flags...)...).Says(`the file has no events.*e.jsonl`)
	}
	p := rig.Start(t, "events", rig.File(t, "table.jsonl", strings.Repeat("a,b\n", 500)))
	p.Exits(1)
	if said := p.Stderr.String(); strings.Count(said, "\n") != 1 || !strings.Contains(said, "line 1: not an event") {
		t.Errorf("of a table, it says %s", said)
	}
}
