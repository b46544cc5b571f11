package event

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"roadstream/internal/support/pack"
)

// Unmarshal decodes one message. It ignores keys that it does not know.
func Unmarshal(message []byte) (*Event, error) {
	var e Event
	return e.checked(pack.Unmarshal(message, &e))
}

func (e *Event) checked(decoding error) (*Event, error) {
	switch {
	case decoding != nil:
		return nil, fmt.Errorf("not an event: %w", decoding)
	case e.V < 1 || e.Type == "" || e.Source == "" || e.Run == "" || e.Seq == 0:
		return nil, errors.New("not an event: it lacks one of v, type, source, run and seq")
	case e.Object == nil && slices.Contains([]Type{Start, Update, End, Violation, Cleared}, e.Type):
		return nil, fmt.Errorf("not an event: %q without an object", e.Type)
	case e.Calibration == nil && e.Type == Camera:
		return nil, fmt.Errorf("not an event: %q without a camera", e.Type)
	case e.Spell == nil && (e.Type == Blind || e.Type == BlindCleared):
		return nil, fmt.Errorf("not an event: %q without a spell", e.Type)
	}
	return e, nil
}

// Marshal encodes e as a msgpack map with the keys of its JSON form. Equal events give equal bytes.
func Marshal(e *Event) ([]byte, error) {
	packed := packedEvent{Event: *e}
	if len(e.Flawed) > 0 {
		packed.Flawed = new(sorted[string](e.Flawed))
	}
	if e.Objects != nil {
		packed.Objects = new(make([]packedObject, len(e.Objects)))
		for i, o := range e.Objects {
			(*packed.Objects)[i] = packedObject{o.Scores, o}
		}
	}
	if e.Object != nil {
		packed.Object = &packedObject{e.Object.Scores, *e.Object}
	}
	if e.Setup != nil {
		packed.Setup = &packedSetup{Setup: *e.Setup}
		if e.Setup.Watch != nil {
			packed.Setup.Watch = &e.Setup.Watch
		}
		if e.Setup.Settings != nil {
			packed.Setup.Settings = new(sorted[string](e.Setup.Settings))
		}
	}
	return pack.Marshal(&packed)
}

// These shadow what the msgpack library would get wrong: it cannot tell an empty list from a missing one,
// and it writes a map in random order.
type (
	packedEvent struct {
		Objects *[]packedObject `msgpack:"objects,omitempty"`
		Object  *packedObject   `msgpack:"object,omitempty"`
		Setup   *packedSetup    `msgpack:"setup,omitempty"`
		Flawed  *sorted[string] `msgpack:"flawed,omitempty"`
		Event   `msgpack:",inline"`
	}
	packedSetup struct {
		Watch    *[]WatchRule    `msgpack:"watch,omitempty"`
		Settings *sorted[string] `msgpack:"settings,omitempty"`
		Setup    `msgpack:",inline"`
	}
	packedObject struct {
		Scores sorted[float64] `msgpack:"scores"`
		Object `msgpack:",inline"`
	}
	sorted[V any] map[string]V
)

func (s sorted[V]) EncodeMsgpack(encoder *msgpack.Encoder) error {
	err := encoder.EncodeMapLen(len(s))
	for _, key := range slices.Sorted(maps.Keys(s)) {
		err = errors.Join(err, encoder.EncodeString(key), encoder.Encode(s[key]))
	}
	return err
}
