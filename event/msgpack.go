package event

import (
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"

	"roadstream/internal/support/pack"
)

// Unmarshal decodes one message. It ignores keys that it does not know.
func Unmarshal(message []byte) (*Event, error) {
	var e Event
	rest, objects := takeObjects(message)
	err := pack.Unmarshal(rest, &e)
	if objects != nil {
		e.Objects = objects
	}
	if err != nil {
		return nil, fmt.Errorf("not an event: %w", err)
	}
	if err := e.check(); err != nil {
		return nil, err
	}
	return &e, nil
}

func (e *Event) check() error {
	if e.V < 1 || e.Type == "" || e.Source == "" || e.Run == "" || e.Seq == 0 {
		return errors.New("not an event: it lacks one of v, type, source, run and seq")
	}
	if e.Object == nil && (e.Type == Start || e.Type == Update || e.Type == End || e.Type == Violation || e.Type == Cleared) {
		return fmt.Errorf("not an event: %q without an object", e.Type)
	}
	return nil
}

// Marshal encodes e as a msgpack map with the keys of its JSON form. Equal events give equal bytes.
func Marshal(e *Event) ([]byte, error) {
	packed := packedEvent{Event: *e}
	if e.Objects != nil {
		packed.Objects = pack.AppendList(make([]byte, 0, 8+320*len(e.Objects)), len(e.Objects))
		for i := range e.Objects {
			packed.Objects = appendObject(packed.Objects, &e.Objects[i])
		}
	}
	if e.Object != nil {
		packed.Object = appendObject(nil, e.Object)
	}
	if e.Setup != nil {
		packed.Setup = &packedSetup{Setup: *e.Setup}
		if e.Setup.Watch != nil {
			packed.Setup.Watch = &e.Setup.Watch
		}
	}
	return pack.Marshal(&packed)
}

// packedEvent shadows the objects, and the list that the msgpack library could not tell from a missing one when it is empty.
type packedEvent struct {
	Objects msgpack.RawMessage `msgpack:"objects,omitempty"`
	Object  msgpack.RawMessage `msgpack:"object,omitempty"`
	Setup   *packedSetup       `msgpack:"setup,omitempty"`
	Event   `msgpack:",inline"`
}

type packedSetup struct {
	Watch *[]WatchRule `msgpack:"watch,omitempty"`
	Setup `msgpack:",inline"`
}
