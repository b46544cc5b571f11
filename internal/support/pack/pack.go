// Package pack reads and writes msgpack, and is safe on bytes from anyone.
package pack

import (
	"bytes"
	"errors"
	"io"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

const (
	// MaxBytes is the size of the largest message: 8 MB, however a broker's configuration spells it.
	MaxBytes = 8_000_000
	// MaxItems is the length of the longest list or map in a message.
	MaxItems = 1024
	maxDepth = 16
	// A value of one byte takes sixteen or more once it is decoded, so their number is bounded too.
	maxValues = 1 << 20
)

// Marshal encodes v. Fields without a msgpack tag go by their json tag.
func Marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := msgpack.NewEncoder(&out)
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
	decoder := msgpack.NewDecoder(bytes.NewReader(data))
	decoder.SetCustomStructTag("json")
	return decoder.Decode(v)
}

// BeginsMap reports whether a msgpack map can begin with this byte. No text in UTF-8 that starts
// with ASCII or a byte-order mark does.
func BeginsMap(code byte) bool {
	return msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32
}

// Split is a bufio.SplitFunc for messages laid end to end. A torn last one is io.ErrUnexpectedEOF.
func Split(data []byte, atEOF bool) (advance int, message []byte, err error) {
	size, err := Measure(data)
	switch {
	case err == nil:
		return size, data[:size], nil
	case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return 0, nil, err
	case atEOF && len(data) > 0:
		return 0, nil, io.ErrUnexpectedEOF
	}
	return 0, nil, nil
}
