package sink

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"

	"roadstream/event"
	"roadstream/internal/support/wait"
)

const (
	keepAliveSeconds   = 30
	defaultMQTTTimeout = 10 * time.Second
	firstRefusalCode   = 0x80
)

// passingCodes are the refusals that may end by themselves. A connection's and a message's have the same numbers.
var passingCodes = []byte{
	packets.ConnackUnspecifiedError, packets.ConnackServerUnavailable, packets.ConnackServerBusy,
	packets.ConnackQuotaExceeded, packets.ConnackConnectionRateExceeded,
}

// mqtt publishes each event with QoS 1. It speaks MQTT 5, because under 3.1.1 a broker acknowledges
// even a message that its access rules make it drop. It keeps no session: the cursor does that work.
type mqtt struct {
	remote
	mqttAddress

	client    *paho.Client // nil while there is no connection
	conn      net.Conn
	maxPacket uint32 // 0 if the broker has no limit
}

func openMQTT(target string, options Options) (Target, error) {
	address, err := parseMQTT(target)
	if err != nil {
		return Target{}, err
	}
	options.Webhook.Timeout = cmp.Or(options.Webhook.Timeout, defaultMQTTTimeout)
	return Target{Events: &mqtt{remote: remote{options.Webhook, "broker", address.shown}, mqttAddress: address}}, nil
}

func (m *mqtt) WriteEvent(ctx context.Context, e *event.Event) error {
	line, err := AppendJSON(nil, e)
	if err != nil {
		return err
	}
	message := &paho.Publish{
		QoS: 1, Topic: m.topicOf(e), Payload: bytes.TrimSuffix(line, []byte("\n")),
		Properties: &paho.PublishProperties{ContentType: "application/json"},
	}
	return m.deliver(ctx, e, func() error {
		err := m.publish(ctx, message)
		if err != nil {
			m.drop()
		}
		return err
	})
}

func (m *mqtt) publish(ctx context.Context, message *paho.Publish) error {
	ctx, cancel := context.WithTimeout(ctx, m.Timeout)
	defer cancel()
	if m.client == nil || wait.Over(m.client.Done()) {
		if err := m.connect(ctx); err != nil {
			return fmt.Errorf("connecting with MQTT 5: %w", err)
		}
	}
	const headers = 32 // at most
	if size := len(message.Payload) + len(message.Topic) + headers; m.maxPacket > 0 && size > int(m.maxPacket) {
		return refusal{error: fmt.Errorf("it takes packets of %d bytes, and this one needs %d", m.maxPacket, size), final: true}
	}
	conn := m.conn
	defer context.AfterFunc(ctx, func() { conn.Close() })() // a write does not heed the context
	answer, err := m.client.Publish(ctx, message)
	switch {
	case answer != nil && answer.ReasonCode >= firstRefusalCode:
		return refusalOf(answer.ReasonCode)
	case errors.Is(err, paho.ErrInvalidArguments):
		return refusal{error: err, final: true}
	}
	return err
}

func refusalOf(code byte) error {
	why, _, _ := strings.Cut((&packets.Connack{ReasonCode: code}).Reason(), " - ")
	return refusal{error: fmt.Errorf("it answered 0x%X %s", code, why), final: !slices.Contains(passingCodes, code)}
}

func (m *mqtt) connect(ctx context.Context) error {
	dial := new(net.Dialer).DialContext
	if m.tls != nil {
		dial = (&tls.Dialer{Config: m.tls}).DialContext
	}
	conn, err := dial(ctx, "tcp", m.server)
	if err != nil {
		return err
	}
	client := paho.NewClient(paho.ClientConfig{Conn: packets.NewThreadSafeConn(conn), PacketTimeout: m.Timeout})
	password, hasPassword := m.user.Password()
	answer, err := client.Connect(ctx, &paho.Connect{
		ClientID: "roadstream" + rand.Text()[:13], CleanStart: true, KeepAlive: keepAliveSeconds, // every broker takes 23 letters
		Username: m.user.Username(), UsernameFlag: m.user != nil, Password: []byte(password), PasswordFlag: hasPassword,
	})
	switch {
	case answer != nil && answer.ReasonCode >= firstRefusalCode:
		return refusalOf(answer.ReasonCode)
	case err != nil:
		return err
	}
	m.client, m.conn, m.maxPacket = client, conn, 0
	if answer.Properties != nil && answer.Properties.MaximumPacketSize != nil {
		m.maxPacket = *answer.Properties.MaximumPacketSize
	}
	return nil
}

// drop ends the connection. Every event so far has been acknowledged or has failed, so no error here matters.
func (m *mqtt) drop() {
	if m.client != nil {
		_ = m.conn.SetDeadline(time.Now().Add(time.Second))
		_ = m.client.Disconnect(&paho.Disconnect{})
		m.client = nil
	}
}

func (m *mqtt) Close() error {
	m.drop()
	return nil
}
