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
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"

	"roadstream/event"
	"roadstream/internal/support/wait"
)

const (
	keepAliveSeconds   = 30
	defaultMQTTTimeout = 10 * time.Second
)

// mqtt publishes each event with QoS 1. It speaks MQTT 5, because under 3.1.1 a broker acknowledges
// even a message that its access rules make it drop. It keeps no session: the cursor does that work.
type mqtt struct {
	remote
	mqttAddress

	client    *paho.Client // nil while there is no connection
	conn      net.Conn
	lost      chan error // has why the connection ended
	maxPacket uint32     // 0 if the broker has no limit
}

func openMQTT(target string, options Options) (Target, error) {
	address, err := parseMQTT(target)
	if err != nil {
		return Target{}, err
	}
	options.Webhook.Timeout = cmp.Or(options.Webhook.Timeout, defaultMQTTTimeout)
	return Target{Events: &mqtt{remote: remote{Webhook: options.Webhook, kind: "broker", host: address.shown}, mqttAddress: address}}, nil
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
		why := fmt.Errorf("it takes packets of %d bytes, and this one needs %d", m.maxPacket, size)
		return messageRefusal(why, packets.DisconnectPacketTooLarge)
	}
	conn := m.conn
	defer context.AfterFunc(ctx, func() { conn.Close() })() // a write does not heed the context
	answer, err := m.client.Publish(ctx, message)
	switch {
	case answer != nil && answer.ReasonCode >= firstRefusalCode:
		said := cmp.Or(answer.Properties, &paho.PublishResponseProperties{}).ReasonString
		return messageRefusal(reason("answered", answer.ReasonCode, said), answer.ReasonCode)
	case errors.Is(err, paho.ErrInvalidArguments):
		return refusal{error: err, final: true}
	case err != nil:
		select { // the client says why only once it has shut down
		case err = <-m.lost:
		case <-ctx.Done():
		}
	}
	return err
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
	sniffer, lost := &versionSniffer{Conn: conn}, make(chan error, 1)
	lose := func(why error) {
		select {
		case lost <- why:
		default:
		}
	}
	client := paho.NewClient(paho.ClientConfig{
		Conn: packets.NewThreadSafeConn(sniffer), PacketTimeout: m.Timeout,
		OnClientError: lose, OnServerDisconnect: func(d *paho.Disconnect) { lose(disconnection(d)) },
	})
	id := cmp.Or(m.clientID, "roadstream"+rand.Text()[:13]) // every broker takes 23 letters
	password, hasPassword := m.user.Password()
	answer, err := client.Connect(ctx, &paho.Connect{
		ClientID: id, CleanStart: true, KeepAlive: keepAliveSeconds,
		Username: m.user.Username(), UsernameFlag: m.user != nil, Password: []byte(password), PasswordFlag: hasPassword,
	})
	switch {
	case sniffer.isOld.Load():
		_ = conn.Close() // the client may have done so
		return refusal{error: errOldBroker, final: true}
	case answer != nil && answer.ReasonCode >= firstRefusalCode:
		said := cmp.Or(answer.Properties, &paho.ConnackProperties{}).ReasonString
		return connectionRefusal(reason("answered", answer.ReasonCode, said), answer.ReasonCode)
	case err != nil:
		return err
	}
	m.client, m.conn, m.lost, m.maxPacket = client, conn, lost, 0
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
	return m.lacks()
}
