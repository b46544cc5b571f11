package pack

import (
	"encoding/binary"
	"math"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// These give the library's bytes without its reflection, for the values that come by the million.

// AppendList begins a list of so many items.
func AppendList(to []byte, items int) []byte {
	return appendSize(to, items, msgpcode.FixedArrayLow, msgpcode.Array16)
}

// AppendMap begins a map of so many keys.
func AppendMap(to []byte, keys int) []byte {
	return appendSize(to, keys, msgpcode.FixedMapLow, msgpcode.Map16)
}

func appendSize(to []byte, size int, fixed, twoBytes byte) []byte {
	switch {
	case size < 16:
		return append(to, fixed|byte(size))
	case size <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(to, twoBytes), uint16(size))
	}
	return binary.BigEndian.AppendUint32(append(to, twoBytes+1), uint32(size))
}

// AppendText appends a string.
func AppendText(to []byte, text string) []byte {
	switch size := len(text); {
	case size < 32:
		to = append(to, msgpcode.FixedStrLow|byte(size))
	case size < 256:
		to = append(to, msgpcode.Str8, byte(size))
	default:
		to = appendSize(to, size, 0, msgpcode.Str16)
	}
	return append(to, text...)
}

// AppendTexts appends a list of strings, or nil.
func AppendTexts(to []byte, texts []string) []byte {
	if texts == nil {
		return append(to, msgpcode.Nil)
	}
	to = AppendList(to, len(texts))
	for _, text := range texts {
		to = AppendText(to, text)
	}
	return to
}

// AppendFloat appends a double.
func AppendFloat(to []byte, x float64) []byte {
	return binary.BigEndian.AppendUint64(append(to, msgpcode.Double), math.Float64bits(x))
}

// AppendInt appends a whole number.
func AppendInt(to []byte, n int) []byte {
	switch {
	case n < 0 || n > math.MaxUint32:
		return binary.BigEndian.AppendUint64(append(to, msgpcode.Int64), uint64(n))
	case n < 128:
		return append(to, byte(n))
	case n < 256:
		return append(to, msgpcode.Uint8, byte(n))
	}
	return appendSize(to, n, 0, msgpcode.Uint16)
}
