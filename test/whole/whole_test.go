// Package whole_test holds the real binary to its word that exit status 0 means whole outputs.
package whole_test

import (
	"encoding/base64"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/vmihailenco/msgpack/v5"

	"roadstream/event"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // these tests mostly wait; the command line can still override it
	rig.Main(m)
}

// undisturbedRuns has a function for each dump's content, which gives its events, since several tests share one.
var undisturbedRuns sync.Map

func undisturbed(t *testing.T, dump string) []*event.Event {
	once, _ := undisturbedRuns.LoadOrStore(rig.Content(dump), sync.OnceValue(func() []byte {
		printed, _ := rig.Command("run", "--detections", dump, "--out", "-").Output() // a failure leaves them unsound
		return printed
	}))
	events := rig.Parse(t, string(once.(func() []byte)()))
	rig.Sound(t, events)
	return events
}

// gate is a webhook that takes nothing from a source until it is opened, and so holds a replay there.
type gate struct {
	url     string
	reached chan struct{}
	open    func()
}

func newGate(t *testing.T, source string) gate {
	reached, opened := make(chan struct{}), make(chan struct{})
	reach := sync.OnceFunc(func() { close(reached) })
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"source":"`+source+`"`) {
			reach()
			<-opened
		}
	}))
	g := gate{server.URL, reached, sync.OnceFunc(func() { close(opened) })}
	t.Cleanup(server.Close)
	t.Cleanup(g.open)
	return g
}

// killedDuringB replays two videos, and kills the run once the first has been written.
func killedDuringB(t *testing.T, flags ...string) (arguments []string, out string, want []*event.Event) {
	return killedDuring(t, rig.Dump(t, 120, 3, "a", "b"), flags...)
}

func killedDuring(t *testing.T, dump string, flags ...string) (arguments []string, out string, want []*event.Event) {
	hook := newGate(t, "b")
	out = filepath.Join(t.TempDir(), "e.jsonl")
	arguments = append([]string{"run", "--detections", dump, "--out", out, "--out", hook.url}, flags...)
	run := rig.Start(t, arguments...)
	<-hook.reached
	rig.AwaitEnd(t, out, 1)
	run.Kill()
	hook.open()
	return arguments, out, undisturbed(t, dump)
}

func TestAReplayMakesAgainWhatExpiredWhileItWasDown(t *testing.T) {
	t.Parallel()
	arguments, out, want := killedDuringB(t, "--keep-for", "1s")
	rig.Must(t, os.Remove(out))
	time.Sleep(1500 * time.Millisecond)
	rig.Run(t, arguments...)
	rig.Same(t, rig.Events(t, out), want)
}

func halve(t *testing.T, path string) {
	info, err := os.Stat(path)
	rig.Must(t, err)
	rig.Must(t, os.Truncate(path, info.Size()/2))
}

func TestAReplaySurvivesCutTailsOfItsStateAndOutput(t *testing.T) {
	t.Parallel()
	arguments, out, want := killedDuringB(t)
	blocks, _ := filepath.Glob(out + ".roadstream-state/jetstream/*/streams/ROAD_EVENTS/msgs/*.blk")
	if len(blocks) == 0 {
		t.Fatal("the broker has no blocks of events")
	}
	halve(t, blocks[len(blocks)-1])
	halve(t, out)
	rig.Run(t, arguments...)
	rig.Same(t, rig.Events(t, out), want)
}

func TestAReplayWaitsForAnOutputSlowerThanRetention(t *testing.T) {
	t.Parallel()
	dump := rig.Dump(t, 300, 10, "a", "b", "c")
	command := rig.Command("run", "--detections", dump, "--keep-for", "1s", "--out", "-")
	pipe, err := command.StdoutPipe()
	rig.Must(t, err, command.Start())
	time.Sleep(4 * time.Second)
	lines, err := io.ReadAll(pipe)
	rig.Must(t, err, command.Wait())
	rig.Same(t, rig.Parse(t, string(lines)), undisturbed(t, dump))
}

func jetStream(t *testing.T, url string) jetstream.JetStream {
	conn, err := nats.Connect(url)
	rig.Must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	rig.Must(t, err)
	return js
}

func get(t *testing.T, url string) (status int, body string) {
	response, err := http.Get(url)
	rig.Must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	rig.Must(t, err)
	return response.StatusCode, string(content)
}

func TestASinkCountsAWholeRunThatItMissed(t *testing.T) {
	t.Parallel()
	_, url := rig.Broker(t)
	out := filepath.Join(t.TempDir(), "e.jsonl")
	arguments := []string{"sink", "--nats", url, "--out", out, "--metrics", "127.0.0.1:0"}
	sink := rig.Start(t, arguments...)
	rig.Run(t, "run", "--nats", url, "--detections", rig.Dump(t, 20, 2, "a"))
	rig.AwaitEnd(t, out, 1)
	sink.Signal(syscall.SIGTERM)
	sink.Exits(0)

	missed := len(rig.Parse(t, rig.Run(t, "run", "--nats", url, "--detections", rig.Dump(t, 30, 2, "b"), "--out", "-").Stdout.String()))
	stream, err := jetStream(t, url).Stream(t.Context(), "ROAD_EVENTS")
	rig.Must(t, err)
	rig.Must(t, stream.Purge(t.Context()))

	for range 2 { // it still knows after a restart
		sink = rig.Start(t, arguments...)
		sink.Says(fmt.Sprintf("lacks %d events", missed))
		_, metrics := get(t, sink.Says(`serving metrics url=(\S+)`))
		if want := fmt.Sprintf("roadstream_sink_missed_total{output=%q} %d\n", out, missed); !strings.Contains(metrics, want) {
			t.Errorf("the metrics lack %s", want)
		}
		sink.Signal(syscall.SIGTERM)
		sink.Exits(1)
	}
}

func TestASinkIsUnreadyUntilItsOutputWorksAgain(t *testing.T) {
	t.Parallel()
	_, url := rig.Broker(t)
	folder, dump := t.TempDir(), rig.Dump(t, 20, 2, "a")
	sink := rig.Start(t, "sink", "--nats", url, "--out", folder+"/{source}/e.jsonl", "--metrics", "127.0.0.1:0")
	readyz := sink.Says(`serving metrics url=(\S+)/metrics`) + "/readyz"
	becomes := func(want int) {
		rig.Await(t, fmt.Sprint("status ", want), func() bool { status, _ := get(t, readyz); return status == want })
	}
	becomes(http.StatusOK)
	rig.Must(t, os.WriteFile(folder+"/a", nil, 0o600)) // where its folder should go
	rig.Run(t, "run", "--nats", url, "--detections", dump)
	becomes(http.StatusServiceUnavailable)
	rig.Must(t, os.Remove(folder+"/a"))
	rig.Same(t, rig.AwaitEnd(t, folder+"/a/e.jsonl", 1), undisturbed(t, dump))
	becomes(http.StatusOK)
}

func TestAReplayWithADamagedSnapshotStartsAfresh(t *testing.T) {
	t.Parallel()
	_, url := rig.Broker(t)
	dump, hook, out := rig.Dump(t, 1200, 8, "a"), newGate(t, "a"), filepath.Join(t.TempDir(), "e.jsonl")
	arguments := []string{"run", "--nats", url, "--detections", dump, "--out", out}
	run := rig.Start(t, append(arguments, "--out", hook.url)...)
	js, subject := jetStream(t, url), "$KV.road_checkpoints."+base64.RawURLEncoding.EncodeToString([]byte("a"))
	<-hook.reached
	snapshots, err := js.Stream(t.Context(), "KV_road_checkpoints")
	rig.Must(t, err)
	var stored *jetstream.RawStreamMsg
	rig.Await(t, "a snapshot", func() bool {
		stored, err = snapshots.GetLastMsgForSubject(t.Context(), subject)
		return err == nil
	})
	run.Kill()

	var snapshot map[string]any
	rig.Must(t, msgpack.Unmarshal(stored.Data, &snapshot))
	snapshot["Tubes"] = []byte("damaged")
	damaged, err := msgpack.Marshal(snapshot)
	rig.Must(t, err)
	_, err = js.Publish(t.Context(), subject, damaged)
	rig.Must(t, err)

	rig.Run(t, arguments...).Says("a snapshot is damaged")
	rig.Same(t, rig.Events(t, out), undisturbed(t, dump))
}
