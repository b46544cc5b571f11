package bus

import (
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

func (l *Log) ForgetCrowding() { l.crowded = time.Time{} }

func (b *Bus) JetStream() jetstream.JetStream { return b.js }
