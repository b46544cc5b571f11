package tube

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"roadstream/internal/logic/labelset"
)

// A snapshot is this byte, the fields in the order of the code methods below, and a CRC-32.
// Version 1 lacks some fields, and spells out a text each time. No release wrote version 2.
const snapshotVersion = 4

var errDamaged = errors.New("tube: the snapshot is damaged")

// MarshalBinary returns the linker's whole state: one restored from it gives the same events.
func (l *Linker) MarshalBinary() ([]byte, error) {
	c := codec{version: snapshotVersion, numbers: map[string]int{}, data: append(make([]byte, 0, 64+384*len(l.tubes)), snapshotVersion)}
	l.code(&c)
	return binary.LittleEndian.AppendUint32(c.data, crc32.ChecksumIEEE(c.data)), nil
}

// UnmarshalBinary restores the state that MarshalBinary returned, MinDuration and MaxAbsence included.
// After an error the linker is unchanged.
func (l *Linker) UnmarshalBinary(data []byte) error {
	end := len(data) - crc32.Size
	if end < 1 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return errDamaged
	}
	if data[0] < 1 || data[0] == 2 || data[0] > snapshotVersion {
		return fmt.Errorf("tube: the snapshot has version %d, and this program reads 1, and 3 to %d", data[0], snapshotVersion)
	}
	var restored Linker
	c := codec{version: data[0], reading: true, data: data[1:end]}
	restored.code(&c)
	if c.failed || len(c.data) > 0 {
		return errDamaged
	}
	*l = restored
	return nil
}

func (l *Linker) code(c *codec) {
	integer(c, &l.now.frame)
	c.fixed(&l.now.offset)
	integer(c, &l.now.time)
	integer(c, &l.lastID)
	c.finite(&l.camera.shake[0], &l.camera.shake[1])
	if c.version > 1 {
		integer(c, &l.MinDuration)
		integer(c, &l.MaxAbsence)
		c.fixed(&l.underWay)
	}
	previousID := 0
	list(c, &l.tubes, func(t **tube) {
		if c.reading {
			*t = new(tube)
		}
		(*t).code(c)
		c.require((*t).id == 0 || previousID < (*t).id && (*t).id <= l.lastID)
		previousID = (*t).rank()
	})
}

func (t *tube) code(c *codec) {
	integer(c, &t.id)
	integer(c, &t.firstFrame)
	integer(c, &t.boxes)
	c.finite(&t.unseen, &t.unsupported, &t.labels.otherAgentLead)
	for i := range t.motion {
		a := &t.motion[i]
		c.finite(&a.value, &a.rate, &a.valueVar, &a.covar, &a.rateVar)
	}
	integer(c, &t.labels.published)
	c.require(t.labels.published&^labelset.All == 0 && t.labels.published.HasOneAgent())
	for i := range t.labels.votes {
		integer(c, &t.labels.votes[i])
	}
	t.last.code(c)
	if c.version > 1 {
		c.finite(&t.seen, &t.pace)
	}
}

func (a *latestBox) code(c *codec) {
	for i := range a.box {
		c.float32(&a.box[i])
	}
	c.float32(&a.score)
	integer(c, &a.flipped)
	integer(c, &a.scored)
	c.require((a.flipped|a.scored)&^labelset.All == 0)
	for label := range (a.scored & labelset.All).All() {
		c.float32(&a.scores[label])
	}
	list(c, &a.broke, c.sharedString)
	if c.version > 1 {
		c.float32(&a.distance)
		c.float32(&a.ttc)
	}
	if c.version > 3 {
		c.float32(&a.miss)
	}
}

// codec either writes the values that it is given or reads into them, so that one list of fields
// serves both directions.
type codec struct {
	version         byte
	reading, failed bool
	data            []byte // written so far, or left to read

	texts   []string       // read so far
	numbers map[string]int // of the texts written so far, from 1
}

func (c *codec) require(ok bool) { c.failed = c.failed || !ok }

func integer[T ~int | ~int64 | ~uint16 | ~uint64](c *codec, v *T) {
	if !c.reading {
		c.data = binary.AppendUvarint(c.data, uint64(*v))
		return
	}
	read, n := binary.Uvarint(c.data)
	c.require(n > 0)
	*v, c.data = T(read), c.data[max(n, 0):]
}

// fixed codes a pointer to a bool or a float.
func (c *codec) fixed(v any) {
	if !c.reading {
		c.data, _ = binary.Append(c.data, binary.LittleEndian, v) // it takes these types
		return
	}
	n, err := binary.Decode(c.data, binary.LittleEndian, v)
	c.require(err == nil)
	c.data = c.data[n:]
}

func (c *codec) finite(values ...*float64) {
	for _, v := range values {
		c.fixed(v)
		c.require(isFinite(*v))
	}
}

func (c *codec) float32(v *float32) {
	c.fixed(v)
	c.require(isFinite(float64(*v)))
}

func (c *codec) string(s *string) {
	n := len(*s)
	integer(c, &n)
	if !c.reading {
		c.data = append(c.data, *s...)
	} else if c.require(n >= 0 && n <= len(c.data)); !c.failed {
		*s, c.data = string(c.data[:n]), c.data[n:]
	}
}

// sharedString is the number of an earlier text, or else 0 and a new text.
func (c *codec) sharedString(s *string) {
	if c.version == 1 {
		c.string(s)
		return
	}
	number := c.numbers[*s]
	integer(c, &number)
	switch {
	case number == 0 && c.reading:
		c.string(s)
		c.texts = append(c.texts, *s)
	case number == 0:
		c.string(s)
		c.numbers[*s] = len(c.numbers) + 1
	case c.reading:
		if c.require(number > 0 && number <= len(c.texts)); !c.failed {
			*s = c.texts[number-1]
		}
	}
}

// list grows only as its items are read, so a wrong length costs no memory.
func list[T any](c *codec, items *[]T, code func(*T)) {
	n := len(*items)
	integer(c, &n)
	c.require(n >= 0)
	for i := range n {
		if c.reading {
			if c.failed {
				return
			}
			*items = append(*items, *new(T))
		}
		code(&(*items)[i])
	}
}
