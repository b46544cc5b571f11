package bus

import (
	"github.com/nats-io/nats.go"

	"roadstream/event"
	"roadstream/internal/pack"
)

const previewPrefix = "road.preview."

// Preview sends a value to whoever watches now. It is not stored, and may be lost.
func (b *Bus) Preview(source string, value any) {
	if data, err := pack.Marshal(value); err == nil {
		_ = b.conn.Publish(previewPrefix+event.Token(source), data)
	}
}

// WatchPreviews passes every source's previews to see, until stop is called.
func WatchPreviews[T any](b *Bus, see func(T)) (stop func(), err error) {
	subscription, err := b.conn.Subscribe(previewPrefix+"*", func(message *nats.Msg) {
		var value T
		if pack.Unmarshal(message.Data, &value) == nil {
			see(value)
		}
	})
	return func() { _ = subscription.Unsubscribe() }, err
}
