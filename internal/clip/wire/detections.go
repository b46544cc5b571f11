package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/vmihailenco/msgpack/v5"

	"roadstream/internal/logic/labelset"
	"roadstream/rules"
)

// MaxBoxes is the most boxes that one frame may have.
const MaxBoxes = 1000

// Detections is what a detector saw in one frame.
type Detections struct {
	Boxes []Box
	Ego   []float32 // the vehicle's own seven actions, or nil where the model does not score them
}

// Box is one detection.
type Box struct {
	Corners   [4]float32 // x1, y1, x2, y2 as shares of the frame's width and height
	Agentness float32
	Scores    []float32 // the 41 labels in model order; NaN is an unscored label
	Sighting  *Sighting // nil if it was not measured
	Distance  float32   // metres ahead; 0 if unknown
	TTC       float32   // seconds to contact; 0 if unknown, or if the gap is not closing
	Miss      float32   // metres by which it is on course to miss the camera; 0 if unknown. It does not travel
	Pace      float32   // rightwards, in frame widths a second; 0 if unknown
	Remaining float32   // seconds for which it is carried on after this frame

	// What correct made of it. A box without labels is background.
	Labels, Flipped rules.Set
	Broke           []string
}

// Agent returns the agent label with the highest score.
func (b *Box) Agent() (agent int) {
	best := float32(-1)
	for label := range labelset.Agents.All() {
		if score := b.Scores[label]; score > best { // never so for an unscored one
			agent, best = label, score
		}
	}
	return agent
}

const (
	valuesPerBox = 4 // numbers, labels, flipped, broke; and then any sighting
	floatsPerBox = 5 + rules.NumLabels
	measures     = 4 // distance, time to contact, pace and time remaining, which follow if any is known
)

// EncodeMsgpack writes each box's numbers as one run of bytes, since boxes are nearly all that
// the later stages read.
func (f Detections) EncodeMsgpack(e *msgpack.Encoder) error {
	err := errors.Join(e.EncodeArrayLen(1+len(f.Boxes)), e.EncodeBytes(appendFloats(nil, f.Ego...)))
	numbers := make([]byte, 0, 4*(floatsPerBox+measures))
	broke := brokeWriter{}
	for i := range f.Boxes {
		box := &f.Boxes[i]
		numbers = appendFloats(numbers[:0], box.Corners[:]...)
		numbers = appendFloats(numbers, box.Agentness)
		numbers = appendFloats(numbers, box.Scores...)
		if box.Distance > 0 || box.Pace != 0 || box.Remaining > 0 {
			numbers = appendFloats(numbers, box.Distance, box.TTC, box.Pace, box.Remaining)
		}
		values := valuesPerBox
		if box.Sighting != nil {
			values++
		}
		err = errors.Join(err, e.EncodeArrayLen(values), e.EncodeBytes(numbers),
			e.EncodeUint(uint64(labelset.MaskOf(&box.Labels))), e.EncodeUint(uint64(labelset.MaskOf(&box.Flipped))), broke.encode(e, box.Broke))
		if box.Sighting != nil {
			err = errors.Join(err, e.Encode(box.Sighting))
		}
	}
	return err
}

// DecodeMsgpack reads what EncodeMsgpack wrote, and checks every number.
func (f *Detections) DecodeMsgpack(d *msgpack.Decoder) error {
	values, err := d.DecodeArrayLen()
	if err != nil || values < 1 || values > 1+MaxBoxes {
		return errors.Join(err, fmt.Errorf("a frame must have 0 to %d boxes", MaxBoxes))
	}
	ego, err := d.DecodeBytes()
	if err != nil {
		return err
	}
	f.Ego = unpackFloats(nil, ego)
	if f.Ego != nil && (len(f.Ego) != len(rules.EgoActions()) || !within(f.Ego, 0, 1)) {
		return errors.New("the vehicle's own actions are malformed")
	}
	f.Boxes = make([]Box, values-1)
	broke := &brokeReader{boxes: len(f.Boxes)}
	const most = floatsPerBox + measures
	packed, numbers := make([]byte, 4*most), make([]float32, most*len(f.Boxes))
	for i := range f.Boxes {
		if err := f.Boxes[i].decode(d, broke, packed, numbers[i*most:][:0:most]); err != nil {
			return fmt.Errorf("box %d: %w", i+1, err)
		}
	}
	return nil
}

// decode is given room for the numbers, as bytes and as floats. It keeps the floats.
func (b *Box) decode(d *msgpack.Decoder, broke *brokeReader, packed []byte, numbers []float32) error {
	values, err := d.DecodeArrayLen()
	if err != nil || values != valuesPerBox && values != valuesPerBox+1 {
		return errors.Join(err, errors.New("it is not a box"))
	}
	size, err := d.DecodeBytesLen()
	if err != nil || size != 4*floatsPerBox && size != len(packed) {
		return errors.Join(err, fmt.Errorf("it must have %d scores", rules.NumLabels))
	}
	if err := d.ReadFull(packed[:size]); err != nil {
		return err
	}
	numbers = unpackFloats(numbers, packed[:size])
	b.Corners, b.Agentness, b.Scores = [4]float32(numbers), numbers[4], numbers[5:floatsPerBox:floatsPerBox]
	if measured := numbers[floatsPerBox:]; len(measured) > 0 {
		b.Distance, b.TTC, b.Pace, b.Remaining = measured[0], measured[1], measured[2], measured[3]
	}
	if !finite(numbers[:4]...) || !finite(numbers[floatsPerBox:]...) || b.Distance < 0 || b.TTC < 0 ||
		!within(numbers[4:5], 0, 1) {
		return errOutOfRange
	}
	for _, score := range b.Scores {
		if score < 0 || score > 1 { // NaN passes: it is an unscored label
			return errOutOfRange
		}
	}
	if err := errors.Join(decodeSet(d, &b.Labels), decodeSet(d, &b.Flipped)); err != nil {
		return err
	}
	b.Broke, err = broke.decode(d)
	if err == nil && values > valuesPerBox {
		err = d.Decode(&b.Sighting)
	}
	if err == nil && !b.Sighting.plausible() {
		return errOutOfRange
	}
	return err
}

func within(numbers []float32, low, high float32) bool {
	for _, x := range numbers {
		if !(x >= low && x <= high) {
			return false
		}
	}
	return true
}

func appendFloats(dst []byte, numbers ...float32) []byte {
	for _, x := range numbers {
		dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(x))
	}
	return dst
}

func unpackFloats(numbers []float32, packed []byte) []float32 {
	for ; len(packed) >= 4; packed = packed[4:] {
		numbers = append(numbers, math.Float32frombits(binary.LittleEndian.Uint32(packed)))
	}
	return numbers
}

func decodeSet(d *msgpack.Decoder, set *rules.Set) error {
	mask, err := d.DecodeUint64()
	if mask>>rules.NumLabels != 0 {
		return errors.New("it has an unknown label")
	}
	*set = labelset.Mask(mask).Set()
	return err
}
