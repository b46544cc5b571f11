package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Storage says how the broker keeps the streams. What is zero is left as it is, since an operator
// may have tuned it.
type Storage struct {
	Replicas  int           // of every stream and table; their durable consumers follow suit
	KeepBytes int64         // of each log
	KeepFor   time.Duration // of each log
}

const (
	defaultKeepBytes = 1 << 30
	defaultKeepFor   = 7 * 24 * time.Hour

	errCodeNoMemory     = 10028
	errCodeNoStorage    = 10047
	errCodeNotClustered = 10074
)

// applyTo returns the configuration with what s sets, and whether that differs.
func (s Storage) applyTo(old jetstream.StreamConfig) (config jetstream.StreamConfig, changed bool) {
	config = old
	config.Replicas = cmp.Or(s.Replicas, old.Replicas)
	if old.Name == Events.name || old.Name == Raw.name {
		config.MaxBytes, config.MaxAge = cmp.Or(s.KeepBytes, old.MaxBytes), cmp.Or(s.KeepFor, old.MaxAge)
		if config.MaxAge > 0 { // the broker refuses to remember ids for longer than messages
			config.Duplicates = min(config.Duplicates, config.MaxAge)
		}
	}
	return config, config.Replicas != old.Replicas || config.MaxBytes != old.MaxBytes || config.MaxAge != old.MaxAge
}

// makeStreams makes those that are missing.
func (b *Bus) makeStreams(ctx context.Context) error {
	for _, config := range b.configs() {
		if err := b.makeStream(ctx, config); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bus) configs() []jetstream.StreamConfig {
	return []jetstream.StreamConfig{
		b.config(Clips), b.config(Detections), b.config(Labelled), b.config(Events),
		Runs.Config(), Snapshots.Config(), Setups.Config(), Cursors.Config(), leases.Config(),
	}
}

func (b *Bus) makeStream(ctx context.Context, config jetstream.StreamConfig) error {
	config, _ = b.opts.Storage.applyTo(config)
	_, err := b.js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = b.js.CreateStream(ctx, config)
	}
	if refusal, is := errors.AsType[*jetstream.APIError](err); is && refusal.ErrorCode == errCodeNoMemory {
		config.Storage = jetstream.FileStorage
		_, err = b.js.CreateStream(ctx, config)
	}
	return explain(config, err)
}

// Make makes a log that exists only on demand. It is kept as the events are.
func (b *Bus) Make(ctx context.Context, s Stream) error {
	events, err := b.js.Stream(ctx, Events.name)
	if err != nil {
		return err
	}
	config, like := b.config(s), events.CachedInfo().Config
	config.Replicas, config.MaxBytes, config.MaxAge = like.Replicas, like.MaxBytes, like.MaxAge
	return b.makeStream(ctx, config)
}

// updateStreams is done once, at the start, so that the process started last has the last word.
func (b *Bus) updateStreams(ctx context.Context) error {
	for _, wanted := range append(b.configs(), b.config(Raw)) {
		stream, err := b.js.Stream(ctx, wanted.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) && wanted.Name == Raw.name {
			continue
		}
		if err != nil {
			return err
		}
		if config, changed := b.opts.Storage.applyTo(stream.CachedInfo().Config); changed {
			if _, err := b.js.UpdateStream(ctx, config); err != nil {
				return explain(config, err)
			}
		}
	}
	return nil
}

func explain(config jetstream.StreamConfig, err error) error {
	var refusal *jetstream.APIError
	switch {
	case err == nil:
		return nil
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled):
		return fmt.Errorf("the broker has no JetStream; start nats-server with -js: %w", err)
	case errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return Fatal(errors.New("this user's account has no JetStream; enable it there, or connect as another user"))
	case errors.As(err, &refusal) && refusal.ErrorCode == errCodeNoStorage:
		return Fatal(fmt.Errorf("the broker cannot set aside %d MiB for %s; lower --keep-bytes, or raise its max_file_store",
			config.MaxBytes>>20, config.Name))
	case errors.As(err, &refusal) && refusal.ErrorCode == errCodeNotClustered:
		return Fatal(fmt.Errorf("--replicas %d needs a cluster, and this broker is alone", config.Replicas))
	}
	return fmt.Errorf("stream %s: %w", config.Name, err)
}
