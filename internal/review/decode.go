package review

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"roadstream/event"
	"roadstream/internal/support/pack"
)

// Boxes are nine tenths of a file, and the index needs none of them. So each format can be skimmed,
// which leaves a frame event without its objects.

var errDamaged = errors.New("an event is damaged")

func checked(e *event.Event, err error) (*event.Event, error) {
	if err != nil || e.V < 1 || e.Type == "" || e.Source == "" || e.Run == "" || e.Seq == 0 ||
		e.Object == nil && e.Type != event.Status && (isChange(e) || isLandmark(e)) {
		return nil, errDamaged
	}
	return e, nil
}

func decodeJSON(text []byte) (*event.Event, error) {
	var e event.Event
	return checked(&e, json.Unmarshal(text, &e))
}

// lateKeys end the keys seq, setup, position, time and offset. One that follows the objects shows that
// a line is not as we write it, or is torn and runs into the next. A search that begins with a quote would be slow.
var lateKeys = [][]byte{[]byte(`q":`), []byte(`up":`), []byte(`position":`), []byte(`me":`), []byte(`ffset":`)}

// skimJSON relies on the order in which we write keys. It decodes a line in any other form whole.
func skimJSON(line []byte) (*event.Event, error) {
	head, rest, hasObjects := bytes.Cut(line, []byte(`,"objects":[`))
	if hasObjects && bytes.HasSuffix(bytes.TrimSpace(rest), []byte("}")) && !slices.ContainsFunc(lateKeys, func(key []byte) bool { return bytes.Contains(rest, key) }) {
		if e, err := decodeJSON(append(slices.Clip(head), '}')); err == nil && e.Type == event.Frame {
			return e, nil
		}
	}
	return decodeJSON(line)
}

func decodeMessage(message []byte) (*event.Event, error) { return checked(event.Unmarshal(message)) }

func skimMessage(message []byte) (*event.Event, error) {
	var skimmed struct {
		Objects     unwanted `msgpack:"objects"`
		event.Event `msgpack:",inline"`
	}
	return checked(&skimmed.Event, pack.Unmarshal(message, &skimmed))
}

type unwanted struct{}

func (*unwanted) DecodeMsgpack(decoder *msgpack.Decoder) error { return decoder.Skip() }
