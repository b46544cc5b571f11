package power_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"roadstream/test/rig"
)

func TestPowerCuts(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	cutRigs(t, 1, 6, 3, 2)
}

// It makes 200 cuts.
func TestSoakPowerCuts(t *testing.T) {
	rig.Soak(t)
	for round := range 10 {
		t.Run(fmt.Sprint(round), func(t *testing.T) { cutRigs(t, uint64(time.Now().UnixNano()), 9, 9, 2) })
	}
}

func cutRigs(t *testing.T, seed uint64, embedded, apart, fleet int) {
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		cutVehicle(newVehicle(t, seed), embedded)
	})
	t.Run("broker", func(t *testing.T) {
		t.Parallel()
		v := newVehicle(t, seed+1)
		v.startBroker = func() (*rig.Process, string) { return startBroker(t, v.disk, "127.0.0.1:0", nil) }
		cutVehicle(v, apart)
	})
	t.Run("fleet", func(t *testing.T) {
		t.Parallel()
		cutFleet(t, seed+2, fleet)
	})
}

func cutVehicle(v *vehicle, cuts int) {
	for moment := range cuts {
		v.drive(moment)
	}
	v.finish()
}

func startBroker(t *testing.T, on *disk, listen string, environment []string, flags ...string) (*rig.Process, string) {
	t.Helper()
	command := rig.Command(append([]string{"broker", "--listen", listen, "--state", on.path("state")}, flags...)...)
	command.Env = append(command.Env, environment...)
	broker := rig.StartCommand(t, command)
	return broker, broker.Says(`broker is ready url=(\S+)`)
}

// cutFleet follows the manual's recipe. It cuts the vehicle, and last the hub, while the hub is copying.
// Most of its time goes in NATS's pauses before it copies again.
func cutFleet(t *testing.T, seed uint64, cuts int) {
	recipe := func(name string) string { return filepath.Join(rig.Root(), "examples", "fleet", name) }
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err, listener.Close())
	leaves, hub := listener.Addr().String(), newDisk(t, "32M")
	var office []*rig.Process
	bootHub := func() {
		secrets := []string{"LEAF_LISTEN=" + leaves, "VEHICLE_PASSWORD=wheels", "OFFICE_PASSWORD=desks"}
		broker, url := startBroker(t, hub, "127.0.0.1:0", secrets, "--config", recipe("hub.conf"))
		url = "nats://office:desks@" + url[len("nats://"):]
		office = []*rig.Process{broker, rig.Start(t, "sink", "--nats", url, "--gather", "van1", "--out", hub.path("fleet.jsonl"))}
	}
	v := newVehicle(t, seed)
	v.startBroker = func() (*rig.Process, string) {
		link := []string{"VEHICLE=van1", "HUB=nats-leaf://vehicle:wheels@" + leaves}
		return startBroker(t, v.disk, "127.0.0.1:0", link, "--config", recipe("vehicle.conf"))
	}
	copied := func() int { return len(rig.Content(hub.path("fleet.jsonl"))) }

	boot := func() {
		v.boot()
		rig.Await(t, "the hub to copy more", func() bool { return copied() > len(v.kept)+1<<16 })
	}
	bootHub()
	for range cuts - 1 {
		boot()
		v.cutWithin(time.Second)
	}
	boot()
	hub.cut(v.random, office...)
	events := v.stop()
	bootHub()
	rig.Await(t, "the hub to catch up", func() bool { return copied() >= len(v.kept) })
	office[1].Signal(syscall.SIGINT)
	office[1].Exits(0)
	rig.Same(t, rig.Events(t, hub.path("fleet.jsonl")), events)
}

// This is what a cut left of a first run in release 5422360, which did not sync the streams' descriptions.
func TestARigBootsWithStateThatCannotBeRead(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	v := newVehicle(t, 1)
	v.drive(1)
	descriptions, _ := filepath.Glob(v.path("*state/jetstream/*/streams/*/meta.inf"))
	for _, path := range descriptions {
		rig.Must(t, os.Truncate(path, 0))
	}
	v.finish()
	v.run.Says("state is damaged")
}

func TestCtrlCNamesAFailingWebhookAndKeepsWhatItIsOwed(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	v := newVehicle(t, 1)
	v.linkDown.Store(true)
	v.boot()
	v.await("an alert that is refused", func() bool { return v.refused.Load() > 0 })
	v.run.Signal(syscall.SIGINT)
	v.run.Exits(1)
	v.run.Says(`events are still owed to http://127.0.0.1:\d+; they are kept`)
	v.keptAllSoFar()
	v.command[len(v.command)-3] += "/?token=new" // which what is owed must follow
	v.finish()
}
