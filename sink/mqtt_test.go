package sink

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"roadstream/event"
	"roadstream/test/rig"
)

const (
	welcome = "\x20\x03\x00\x00\x00"
	taken   = "\x40\x02\x00\x01"
)

// publishTo sends one event to a broker that follows a script: for each connection, its answer to each packet.
func publishTo(t *testing.T, query string, script ...[]string) (clientIDs []string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for _, answers := range script {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			for _, answer := range answers {
				if packet, err := packets.ReadPacket(conn); err == nil && packet.Type == packets.CONNECT {
					clientIDs = append(clientIDs, packet.Content.(*packets.Connect).ClientID)
				}
				_, _ = conn.Write([]byte(answer))
			}
			conn.Close()
		}
	}()
	patience := Webhook{Timeout: rig.Patience, GiveUp: time.Minute}
	target, err := openMQTT("mqtt://"+listener.Addr().String()+query, Options{Webhook: patience})
	rig.Must(t, err)
	broker := target.Events.(*mqtt)
	err = broker.WriteEvent(t.Context(), &event.Event{V: 1, Type: event.Status, Source: "a", Run: "r", Seq: 1})
	err = errors.Join(err, broker.Close())
	rig.Must(t, listener.Close())
	<-done
	return clientIDs, err
}

func TestABrokersRefusalIsFinalAndHasItsCause(t *testing.T) {
	for _, c := range []struct {
		answers []string
		says    string
		ofEvent bool
	}{
		{[]string{"\x20\x02\x00\x01"}, "only MQTT 3.1.1", false},
		{[]string{"\x20\x02\x00\x00"}, "only MQTT 3.1.1", false},
		{[]string{"\x20\x08\x00\x85\x05\x1f\x00\x02no"}, `0x85 Client Identifier not valid: "no"`, false},
		{[]string{welcome, "\xe0\x07\x87\x05\x1f\x00\x02no"}, `disconnected with 0x87 Not authorized: "no"`, false},
		{[]string{welcome, "\xe0\x01\x95"}, "0x95 Packet too large", true},
		{[]string{welcome, "\x40\x09\x00\x01\x99\x05\x1f\x00\x02no"}, `0x99 Payload format invalid: "no"`, true},
	} {
		connections, err := publishTo(t, "", c.answers, []string{welcome, taken})
		_, stops := errors.AsType[refusal](err)
		if err == nil || len(connections) != 1 || !strings.Contains(err.Error(), c.says) || stops == c.ofEvent {
			t.Errorf("%q gives %v after %d connections, want %q", c.answers, err, len(connections), c.says)
		}
	}
}

func TestABrokerThatIsShuttingDownIsTriedAgainWithTheClientID(t *testing.T) {
	ids, err := publishTo(t, "/t?client_id=van-7", []string{welcome, "\xe0\x01\x8b"}, []string{welcome, ""}, []string{welcome, taken})
	if err != nil || strings.Join(ids, " ") != "van-7 van-7 van-7" {
		t.Errorf("got %v, with the client ids %q", err, ids)
	}
}
