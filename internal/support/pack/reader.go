package pack

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

var errOtherKind = errors.New("a value is of another kind")

// Reader takes values out of a message without the library's reflection, for those that come by the million.
// After its first error, it gives only zeros.
type Reader struct {
	Data   []byte
	At     int
	Err    error
	values int
}

func (r *Reader) fail(err error) {
	if r.Err == nil {
		r.Err = err
	}
}

// take returns nil on an error.
func (r *Reader) take(size int) []byte {
	if size > len(r.Data)-r.At {
		r.fail(io.ErrUnexpectedEOF)
	}
	if r.Err != nil {
		return nil
	}
	r.At += size
	return r.Data[r.At-size : r.At]
}

func (r *Reader) unsigned(size int) (n uint64) {
	for _, b := range r.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

type kind uint8

const (
	scalar kind = iota
	whole
	float
	text
	list
	table
)

// header reads up to a value's content. It returns the number of items in that, or of bytes, or a whole number itself.
func (r *Reader) header() (kind, int) {
	switch code := byte(r.unsigned(1)); {
	case code <= msgpcode.PosFixedNumHigh:
		return whole, int(code)
	case code <= msgpcode.FixedMapHigh:
		return table, int(code & 15)
	case code <= msgpcode.FixedArrayHigh:
		return list, int(code & 15)
	case code <= msgpcode.FixedStrHigh:
		return text, int(code & 31)
	case code == msgpcode.Float, code == msgpcode.Double:
		return float, 4 << (code - msgpcode.Float)
	case code >= msgpcode.NegFixedNumLow, code == msgpcode.Nil, code == msgpcode.False, code == msgpcode.True:
		return scalar, 0
	case code == msgpcode.Nil+1:
		r.fail(errors.New("a value has no known type"))
		return scalar, 0
	case code <= msgpcode.Bin32:
		return scalar, int(r.unsigned(1 << (code - msgpcode.Bin8)))
	case code <= msgpcode.Ext32:
		return scalar, 1 + int(r.unsigned(1<<(code-msgpcode.Ext8)))
	case code <= msgpcode.Uint64:
		return whole, int(r.unsigned(1 << (code - msgpcode.Uint8)))
	case code <= msgpcode.Int64:
		return scalar, 1 << (code - msgpcode.Int8)
	case code <= msgpcode.FixExt16:
		return scalar, 1 + 1<<(code-msgpcode.FixExt1)
	case code <= msgpcode.Str32:
		return text, int(r.unsigned(1 << (code - msgpcode.Str8)))
	case code <= msgpcode.Array32:
		return list, int(r.unsigned(2 << (code - msgpcode.Array16)))
	default:
		return table, int(r.unsigned(2 << (code - msgpcode.Map16)))
	}
}

func (r *Reader) expect(wanted kind) int {
	found, size := r.header()
	switch {
	case found != wanted:
		r.fail(errOtherKind)
	case found >= list:
		r.count(found, size)
	}
	if r.Err != nil {
		return 0
	}
	return size
}

// count returns the number of values in a list or a map.
func (r *Reader) count(of kind, items int) int {
	values := items
	if of == table {
		values *= 2
	}
	switch r.values += values; {
	case items > MaxItems:
		r.fail(fmt.Errorf("a list or map has %d items; the limit is %d", items, MaxItems))
	case r.values > maxValues:
		r.fail(fmt.Errorf("a message has more than %d values", maxValues))
	}
	return values
}

// List and Map return how many items follow.
func (r *Reader) List() int { return r.expect(list) }
func (r *Reader) Map() int  { return r.expect(table) }

// Whole reads a number that is not negative.
func (r *Reader) Whole() int { return r.expect(whole) }

// Text returns a part of Data.
func (r *Reader) Text() []byte { return r.take(r.expect(text)) }

// Float reads a finite number.
func (r *Reader) Float() float64 { return r.finite(r.expect(float)) }

func (r *Reader) finite(size int) (x float64) {
	switch bits := r.take(size); len(bits) {
	case 4:
		x = float64(math.Float32frombits(binary.BigEndian.Uint32(bits)))
	case 8:
		x = math.Float64frombits(binary.BigEndian.Uint64(bits))
	}
	if math.IsNaN(x) || math.IsInf(x, 0) { // JSON cannot hold it, so it would stop a sink for good
		r.fail(errors.New("a number is not finite"))
	}
	return x
}

// Skip passes over a value, and checks it against the limits.
func (r *Reader) Skip() { r.skip(maxDepth) }

func (r *Reader) skip(depth int) {
	switch found, size := r.header(); found {
	case whole:
	case float:
		r.finite(size)
	case scalar, text:
		r.take(size)
	default:
		values := r.count(found, size)
		if depth == 0 {
			r.fail(fmt.Errorf("lists and maps are nested more than %d deep", maxDepth))
		}
		for ; values > 0 && r.Err == nil; values-- {
			r.skip(depth - 1)
		}
	}
}
