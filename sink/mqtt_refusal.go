package sink

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
)

const firstRefusalCode = 0x80

// passingCodes are the refusals that may end by themselves. A code means the same in every kind of packet.
var passingCodes = []byte{
	packets.ConnackUnspecifiedError, packets.ConnackServerUnavailable, packets.ConnackServerBusy,
	packets.ConnackQuotaExceeded, packets.ConnackConnectionRateExceeded,
	packets.DisconnectServerShuttingDown, packets.DisconnectKeepAliveTimeout, packets.DisconnectSessionTakenOver,
	packets.DisconnectMessageRateTooHigh, packets.DisconnectAdministrativeAction, packets.DisconnectMaximumConnectTime,
}

// messageCodes are those with which a DISCONNECT blames the last message, and not the client.
var messageCodes = []byte{packets.DisconnectPacketTooLarge, packets.DisconnectPayloadFormatInvalid}

// messageRefusal is a refusal of one message, after which the broker may take the next. Any other is of the connection.
// A message that is not authorised is kept, since the user can mend the broker's access rules.
func messageRefusal(why error, code byte) error {
	return refusal{error: why, final: !slices.Contains(passingCodes, code), ofEvent: code != packets.PubackNotAuthorized}
}

func connectionRefusal(why error, code byte) error {
	return refusal{error: why, final: !slices.Contains(passingCodes, code)}
}

// reason gives a code with its name, and any words of the broker's own.
func reason(did string, code byte, said string) error {
	name := (&packets.Connack{ReasonCode: code}).Reason()
	if name == "" {
		name = (&packets.Disconnect{ReasonCode: code}).Reason()
	}
	name, _, _ = strings.Cut(name, " - ")
	if said != "" {
		name += fmt.Sprintf(": %.200q", said)
	}
	return fmt.Errorf("it %s 0x%X %s", did, code, name)
}

func disconnection(d *paho.Disconnect) error {
	var said string
	if d.Properties != nil {
		said = d.Properties.ReasonString
	}
	why := reason("disconnected with", d.ReasonCode, said)
	switch {
	case d.ReasonCode < firstRefusalCode:
		return why
	case slices.Contains(messageCodes, d.ReasonCode):
		return messageRefusal(why, d.ReasonCode)
	}
	return connectionRefusal(why, d.ReasonCode)
}

// versionSniffer notices a CONNACK of MQTT 3.1.1, which the client cannot parse. It is shorter than any of MQTT 5.
type versionSniffer struct {
	net.Conn
	head  []byte
	isOld atomic.Bool
}

func (s *versionSniffer) Read(buffer []byte) (int, error) {
	const oldConnack = "\x20\x02" // its type and its length
	n, err := s.Conn.Read(buffer)
	if lacking := len(oldConnack) - len(s.head); lacking > 0 {
		s.head = append(s.head, buffer[:min(n, lacking)]...)
		s.isOld.Store(string(s.head) == oldConnack)
	}
	return n, err
}

var errOldBroker = errors.New("it speaks only MQTT 3.1.1 or earlier; turn on MQTT 5 in the broker")
