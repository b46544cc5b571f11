// Package pack reads and writes msgpack, and is safe on bytes from anyone.
package pack

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

const (
	// MaxBytes is the size of the largest message.
	MaxBytes = 8 << 20
	// MaxItems is the length of the longest list or map in a message.
	MaxItems = 1024
	maxDepth = 16
)

// Marshal encodes v. Fields without a msgpack tag go by their json tag.
func Marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(&out)
	encoder.SetCustomStructTag("json")
	err := encoder.Encode(v)
	return out.Bytes(), err
}

// Unmarshal decodes the one value that data holds into v.
func Unmarshal(data []byte, v any) error {
	size, err := Measure(data)
	if err != nil {
		return err
	}
	if size != len(data) {
		return errors.New("bytes follow the end of the message")
	}
	decoder := msgpack.GetDecoder()
	defer msgpack.PutDecoder(decoder)
	decoder.Reset(bytes.NewReader(data))
	decoder.SetCustomStructTag("json")
	return decoder.Decode(v)
}

// Measure returns the size of the first value in data. If data stops inside that value, the error
// is io.EOF or io.ErrUnexpectedEOF.
//
// The msgpack library allocates whatever length a list declares and recurses without limit, so
// nothing reaches it that has not passed this walk.
func Measure(data []byte) (int, error) {
	reader := bytes.NewReader(data)
	decoder := msgpack.GetDecoder()
	defer msgpack.PutDecoder(decoder)
	decoder.Reset(reader)
	err := walk(decoder, reader, maxDepth)
	return len(data) - reader.Len(), err
}

func walk(decoder *msgpack.Decoder, reader *bytes.Reader, depth int) error {
	code, err := decoder.PeekCode()
	if err != nil {
		return err
	}
	var items, valuesPerItem int
	switch {
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		items, err = decoder.DecodeArrayLen()
		valuesPerItem = 1
	case BeginsMap(code):
		items, err = decoder.DecodeMapLen()
		valuesPerItem = 2
	case msgpcode.IsString(code), msgpcode.IsBin(code):
		size, err := decoder.DecodeBytesLen()
		return errors.Join(err, skip(reader, size))
	case msgpcode.IsExt(code):
		_, size, err := decoder.DecodeExtHeader()
		return errors.Join(err, skip(reader, size))
	default:
		return decoder.Skip()
	}
	switch {
	case err != nil:
		return err
	case items > MaxItems:
		return fmt.Errorf("a list or map has %d items; the limit is %d", items, MaxItems)
	case depth == 0:
		return fmt.Errorf("lists and maps are nested more than %d deep", maxDepth)
	}
	for range items * valuesPerItem {
		if err := walk(decoder, reader, depth-1); err != nil {
			return err
		}
	}
	return nil
}

func skip(reader *bytes.Reader, size int) error {
	if size > reader.Len() {
		return io.ErrUnexpectedEOF
	}
	_, err := reader.Seek(int64(size), io.SeekCurrent)
	return err
}
