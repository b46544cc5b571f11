package main

import (
	"errors"
	"time"

	"roadstream/internal/pipeline/bus"
)

// storageFlags change the broker's streams when they are given, and otherwise leave them alone.
type storageFlags struct {
	Replicas  replicas `placeholder:"N" help:"On a cluster, keep this many copies of every stream; 3 outlives the loss of a node."`
	KeepBytes byteSize `least:"8MB" placeholder:"SIZE" help:"Drop the oldest events beyond this size. At first, 1GiB."`
	KeepFor   keepFor  `placeholder:"DURATION" help:"Drop the events that are older than this. At first, 168h."`
}

func (f storageFlags) storage() bus.Storage {
	return bus.Storage{Replicas: int(f.Replicas), KeepBytes: int64(f.KeepBytes), KeepFor: time.Duration(f.KeepFor)}
}

type replicas int

func (r replicas) Validate() error {
	if r < 0 || r > 5 {
		return errors.New("NATS keeps 1 to 5 copies")
	}
	return nil
}

type keepFor time.Duration

func (k *keepFor) UnmarshalText(text []byte) error {
	age, err := time.ParseDuration(string(text))
	if err != nil || age < time.Second {
		return errors.New("give a duration such as 30m or 168h, and no less than 1s")
	}
	*k = keepFor(age)
	return nil
}
