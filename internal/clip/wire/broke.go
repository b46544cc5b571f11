package wire

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"roadstream/internal/support/pack"
)

// A frame's event spells out what each box broke, and must fit in one message. These limits have
// room for MaxBoxes boxes that each break every ROAD-R requirement.
const (
	maxBrokePerFrame     = 256_000
	maxBrokeTextPerFrame = 6_400_000
)

var errBroke = errors.New("its broken requirements are malformed")

// FitBroke returns as many of a box's broken requirements as it has room for, in a frame of so many boxes.
func FitBroke(broke []string, boxes int) []string {
	broke = broke[:min(len(broke), pack.MaxItems, maxBrokePerFrame/boxes)]
	room := maxBrokeTextPerFrame / boxes
	for i, text := range broke {
		room -= len(text) + 2 // msgpack's header
		if room < 0 {
			return broke[:i]
		}
	}
	return broke
}

// brokeWriter spells out each requirement once in a frame. A list is a run of varints: the number of
// an earlier text, from 1, or else 0, a length and a new text.
type brokeWriter map[string]uint64

func (numbers brokeWriter) encode(e *msgpack.Encoder, broke []string) error {
	packed := make([]byte, 0, 64)
	for _, text := range broke {
		number := numbers[text]
		packed = binary.AppendUvarint(packed, number)
		if number == 0 {
			numbers[text] = uint64(len(numbers) + 1)
			packed = append(binary.AppendUvarint(packed, uint64(len(text))), text...)
		}
	}
	return e.EncodeBytes(packed)
}

type brokeReader struct {
	boxes int
	texts []string
}

func (r *brokeReader) decode(d *msgpack.Decoder) (broke []string, err error) {
	packed, err := d.DecodeBytes()
	broke = slices.Grow(broke, min(len(packed), 8))
	for len(packed) > 0 && len(broke) < pack.MaxItems {
		number, size := binary.Uvarint(packed)
		if size <= 0 || number > uint64(len(r.texts)) {
			return nil, errBroke
		}
		packed = packed[size:]
		if number == 0 {
			length, size := binary.Uvarint(packed)
			if size <= 0 || length > uint64(len(packed)-size) {
				return nil, errBroke
			}
			r.texts = append(r.texts, string(packed[size:][:length]))
			packed, number = packed[size:][length:], uint64(len(r.texts))
		}
		broke = append(broke, r.texts[number-1])
	}
	if len(packed) > 0 || len(FitBroke(broke, r.boxes)) < len(broke) {
		return nil, errBroke
	}
	return broke, err
}
