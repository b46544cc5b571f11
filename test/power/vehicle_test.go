// Package power_test cuts the power of a rig, whose disk is an image on a loop device.
package power_test

import (
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// vehicle has a camera, two files and a webhook. Each of its boots follows the cut that ended the one before.
type vehicle struct {
	*disk
	t       *testing.T
	random  *rand.Rand
	command []string
	// startBroker is nil where run has its own.
	startBroker func() (*rig.Process, string)

	run       *rig.Process
	processes []*rig.Process
	kept      string // what the last cut left in the file of lines

	linkDown atomic.Bool
	refused  atomic.Int64
	alerts   rig.Text
}

func newVehicle(t *testing.T, seed uint64) *vehicle {
	t.Log("the seed is", seed)
	// The disk must hold two whole boots, as a fleet's hub can take half a minute to start copying.
	v := &vehicle{disk: newDisk(t, "64M"), t: t, random: rand.New(rand.NewPCG(seed, 0))}
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil || v.linkDown.Load() {
			v.refused.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		_, _ = v.alerts.Write(append(body, '\n'))
	}))
	t.Cleanup(hook.Close)
	v.command = []string{
		"run", "--live", "front=" + rig.Video(t, "front.mp4", 360), "--fps", "12", "--max-lag", "1m",
		"--model", rig.Model(t), "--size", rig.Tiny, "--threshold", rig.Threshold,
		"--watch", rig.File(t, "rules.txt", "rule Present\n  when x >= 0\n"),
		"--out", v.path("e.jsonl"), "--out", v.path("e.sqlite"), "--out", hook.URL, "--only", "incidents",
	}
	return v
}

func (v *vehicle) boot() {
	command := v.command
	v.processes = nil
	if v.startBroker != nil {
		broker, url := v.startBroker()
		command, v.processes = append(slices.Clone(command), "--nats", url), []*rig.Process{broker}
	}
	v.run = rig.Start(v.t, command...)
	v.processes = append(v.processes, v.run)
}

func (v *vehicle) await(what string, holds func() bool) {
	v.t.Helper()
	rig.Await(v.t, what, func() bool {
		exited := v.run.Exited()
		held := holds()
		if !held && exited {
			v.t.Fatal("the rig stopped before", what)
		}
		return held
	})
}

// awaitIncident returns once the file has an incident of a run that began after the last cut.
func (v *vehicle) awaitIncident() {
	v.t.Helper()
	v.await("an incident of a new run", func() bool {
		_, run, _ := strings.Cut(strings.TrimPrefix(rig.Content(v.path("e.jsonl")), v.kept), `"setup"`)
		return strings.Contains(run, `"type":"violation"`)
	})
}

func (v *vehicle) cutWithin(span time.Duration) {
	v.t.Helper()
	time.Sleep(time.Duration(v.random.Int64N(int64(span))))
	v.cut(v.random, v.processes...)
	v.keptAllSoFar()
}

func (v *vehicle) keptAllSoFar() {
	v.t.Helper()
	now := rig.Content(v.path("e.jsonl"))
	if !strings.HasPrefix(now, v.kept) {
		v.t.Fatal("the file has lost events that an earlier cut had left in it")
	}
	v.kept = now[:strings.LastIndexByte(now, '\n')+1]
}

// drive boots, and has its power cut at one of three kinds of moment.
func (v *vehicle) drive(moment int) {
	v.linkDown.Store(moment%3 == 2)
	refused := v.refused.Load()
	v.boot()
	switch moment % 3 {
	case 0: // in the first seconds, from when the broker touches its state
		began := time.Now().Add(-10 * time.Millisecond)
		v.await("the first write", func() bool { return v.touchedSince(began) })
		v.cutWithin(time.Second >> v.random.IntN(6))
	case 1:
		v.awaitIncident()
		v.cutWithin(time.Second)
	case 2:
		v.awaitIncident()
		v.await("an alert that is refused", func() bool { return v.refused.Load() > refused })
		v.cutWithin(time.Second)
	}
}

func (v *vehicle) touchedSince(moment time.Time) bool {
	paths, _ := filepath.Glob(v.path("*state/jetstream/*/streams/*/msgs/*"))
	return slices.ContainsFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.ModTime().After(moment)
	})
}

func (v *vehicle) finish() {
	v.linkDown.Store(false)
	v.boot()
	v.stop()
}

// stop ends a boot in good order. It returns the events, which every output must agree on.
func (v *vehicle) stop() []*event.Event {
	v.awaitIncident()
	v.run.Signal(syscall.SIGINT)
	v.run.Exits(0)
	v.keptAllSoFar()

	events := rig.Events(v.t, v.path("e.jsonl"))
	rig.Sound(v.t, events)
	rig.Same(v.t, rig.Parse(v.t, rig.Run(v.t, "events", v.path("e.sqlite")).Stdout.String()), events)
	type id struct {
		run string
		seq uint64
	}
	sent := map[id]*event.Event{}
	for _, e := range rig.Parse(v.t, v.alerts.String()) {
		if first, again := sent[id{e.Run, e.Seq}]; again && !reflect.DeepEqual(first, e) {
			v.t.Fatalf("the webhook got two different events as seq %d of %s", e.Seq, e.Run)
		}
		sent[id{e.Run, e.Seq}] = e
	}
	incidents := rig.Where(events, func(e *event.Event) bool { return e.Type.OfIncident() })
	for _, e := range incidents {
		if !reflect.DeepEqual(sent[id{e.Run, e.Seq}], e) {
			v.t.Fatalf("the webhook did not get seq %d of %s as the file has it", e.Seq, e.Run)
		}
	}
	if len(sent) != len(incidents) {
		v.t.Fatalf("the webhook got %d events, and the file has %d of them", len(sent), len(incidents))
	}
	v.t.Logf("%d events in %d runs, with %d for the webhook", len(events), len(rig.Where(events, (*event.Event).EndsRun)), len(sent))
	return events
}
