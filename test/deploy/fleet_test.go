package deploy_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"roadstream/event"
	"roadstream/test/rig"
)

func startBroker(t *testing.T, config, listen, state string, environment ...string) (*rig.Process, string) {
	t.Helper()
	command := rig.Command("broker", "--config", filepath.Join(rig.Root(), "examples", "fleet", config), "--listen", listen, "--state", state)
	command.Env = append(command.Env, environment...)
	broker := rig.StartCommand(t, command)
	return broker, broker.Says(`broker is ready url=(\S+)`)
}

type vehicle struct {
	name, url string
	link      *link
	events    []*event.Event // as written on board
}

func startVehicle(t *testing.T, name, hub string) *vehicle {
	v := &vehicle{name: name, link: newLink(t, hub)}
	_, v.url = startBroker(t, "vehicle.conf", "127.0.0.1:0", t.TempDir(), "VEHICLE="+name, "HUB=nats-leaf://vehicle:wheels@"+v.link.address)
	return v
}

func (v *vehicle) drive(t *testing.T, arguments ...string) {
	t.Helper()
	run := rig.Run(t, append([]string{"run", "--nats", v.url, "--rig", v.name, "--out", "-"}, arguments...)...)
	v.events = append(v.events, rig.Parse(t, run.Stdout.String())...)
}

func (v *vehicle) owns(e *event.Event) bool { return strings.HasPrefix(e.Source, v.name+"-") }

func connect(t *testing.T, url string) *nats.Conn {
	t.Helper()
	conn, err := nats.Connect(url, nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond))
	rig.Must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// Most of this test's minute is spent idle, in NATS's own back-off after the hub restarts.
func TestAHubCatchesUpWithItsVehiclesAndGetsNoVideo(t *testing.T) {
	t.Parallel()
	clients, leaves, state := freeAddress(t), freeAddress(t), t.TempDir()
	startHub := func() *rig.Process {
		hub, _ := startBroker(t, "hub.conf", clients, state, "LEAF_LISTEN="+leaves, "VEHICLE_PASSWORD=wheels", "OFFICE_PASSWORD=desks")
		return hub
	}
	hub, office := startHub(), "nats://office:desks@"+clients
	van1, van2 := startVehicle(t, "van1", leaves), startVehicle(t, "van2", leaves)
	out := filepath.Join(t.TempDir(), "fleet.jsonl")
	rig.Start(t, "sink", "--nats", office, "--gather", "van1", "--out", out)
	curious := connect(t, office)
	var overheard rig.Text
	for _, subject := range []string{">", "*.>", "road.clips.>", "road.preview.*", "road.events.>", "$KV.>", "_INBOX.>"} {
		_, err := curious.Subscribe(subject, func(m *nats.Msg) {
			// A wildcard also overhears the events that the hub delivers to its own sinks.
			delivery := strings.HasPrefix(m.Subject, "road.events.") && subject != "road.events.>"
			if strings.HasPrefix(m.Subject, "road.") && strings.Contains(m.Subject, "van") && !delivery {
				fmt.Fprintln(&overheard, m.Subject)
			}
		})
		rig.Must(t, err, curious.Flush())
	}

	dump := rig.Dump(t, 200, 3, "rear")
	van1.drive(t, "--detections", dump)
	rig.AwaitEnd(t, out, 1) // so the link is up while the video passes through the rig
	rig.Start(t, "sink", "--nats", office, "--gather", "van1,van2")
	rig.Must(t, connect(t, van1.url).Publish("road.preview.van1-front", []byte("a picture")))
	van1.drive(t, rig.Video(t, "front.mp4", 14), "--model", rig.Model(t), "--size", rig.Tiny, "--threshold", rig.Threshold)
	rig.AwaitEnd(t, out, 2)
	if reply, err := curious.Request("$JS.van1.API.STREAM.INFO.ROAD_CLIPS", nil, 300*time.Millisecond); err == nil {
		t.Errorf("the hub can reach a vehicle's clips: %s", reply.Data)
	}

	van1.link.setDown(true)
	van1.drive(t, "--detections", dump)
	van2.drive(t, "--detections", dump)
	if early := rig.Where(rig.AwaitEnd(t, out, 3), van1.owns); len(early) == len(van1.events) {
		t.Fatal("the link was not cut")
	}
	hub.Kill()
	van2.drive(t, "--detections", dump)
	van1.link.setDown(false)
	startHub()

	written := rig.AwaitEnd(t, out, 5)
	follower := rig.Start(t, "events", "--nats", office)
	rig.Await(t, "events to print them all", func() bool { return strings.Count(follower.Stdout.String(), "\n") >= len(written) })
	for _, v := range []*vehicle{van1, van2} {
		rig.Same(t, rig.Where(written, v.owns), v.events)
		rig.Same(t, rig.Where(rig.Parse(t, follower.Stdout.String()), v.owns), v.events)
		v.sentOnlyEvents(t)
	}
	if subjects := overheard.String(); subjects != "" {
		t.Errorf("a subscriber on the hub heard %.300s", subjects)
	}
}

// leafMessage matches the line that begins each message on a leaf node's connection.
var leafMessage = regexp.MustCompile(`(?m)^[LRH]MSG (\S+) `)

// sentOnlyEvents reads the link's own bytes. Events travel on $JS.S, and $JSC.R answers the hub's request for them.
func (v *vehicle) sentOnlyEvents(t *testing.T) {
	t.Helper()
	sent := v.link.sent()
	messages := leafMessage.FindAllStringSubmatch(sent, -1)
	if len(messages) < len(v.events) {
		t.Fatalf("only %d messages were seen on the link of %s, which sent %d events", len(messages), v.name, len(v.events))
	}
	for _, message := range messages {
		if subject := message[1]; !strings.HasPrefix(subject, "$JS.S.") && !strings.HasPrefix(subject, "$JSC.R.") {
			t.Fatalf("%s sent a message on %s", v.name, subject)
		}
	}
	if strings.Contains(sent, "\xff\xd8\xff\xe0") || strings.Contains(sent, "\xff\xd8\xff\xdb") {
		t.Errorf("%s sent a JPEG", v.name)
	}
}
