package pack

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Measure returns the size of the first value in data. If data stops inside that value, the error
// is io.EOF or io.ErrUnexpectedEOF.
//
// The msgpack library allocates whatever length a list declares and recurses without limit, so
// it decodes nothing that has not passed this walk.
func Measure(data []byte) (int, error) {
	w := walk{rest: bytes.NewReader(data)}
	w.Decoder = msgpack.NewDecoder(w.rest)
	err := w.value(maxDepth)
	return len(data) - w.rest.Len(), err
}

type walk struct {
	*msgpack.Decoder
	rest   *bytes.Reader
	values int
}

func (w *walk) value(depth int) error {
	switch code, err := w.PeekCode(); {
	case err != nil:
		return err
	case msgpcode.IsString(code), msgpcode.IsBin(code):
		return w.skipBytes(w.DecodeBytesLen())
	case msgpcode.IsExt(code):
		_, size, err := w.DecodeExtHeader()
		return w.skipBytes(size, err)
	case code == msgpcode.Float, code == msgpcode.Double:
		x, err := w.DecodeFloat64()
		if math.IsNaN(x) || math.IsInf(x, 0) { // JSON cannot hold it, so it would stop a sink for good
			return errors.New("a number is not finite")
		}
		return err
	case BeginsMap(code):
		return w.items(w.DecodeMapLen, 2, depth)
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		return w.items(w.DecodeArrayLen, 1, depth)
	}
	return w.Skip()
}

func (w *walk) skipBytes(size int, err error) error {
	if err == nil && size > w.rest.Len() {
		return io.ErrUnexpectedEOF
	}
	_, _ = w.rest.Seek(int64(size), io.SeekCurrent)
	return err
}

func (w *walk) items(length func() (int, error), valuesEach, depth int) error {
	items, err := length()
	switch w.values += items * valuesEach; {
	case items > MaxItems:
		return fmt.Errorf("a list or map has %d items; the limit is %d", items, MaxItems)
	case w.values > maxValues:
		return fmt.Errorf("a message has more than %d values", maxValues)
	case depth == 0:
		return fmt.Errorf("lists and maps are nested more than %d deep", maxDepth)
	}
	for left := items * valuesEach; left > 0 && err == nil; left-- {
		err = w.value(depth - 1)
	}
	return err
}
