//go:build cgo

package decode

// FFmpeg passes over some bytes without a word. These functions look at them in the file itself, so they
// find nothing behind HTTP, where the file is nil.

import (
	"bytes"
	"encoding/binary"
	"os"
)

// zeros is longer than a transport stream's packet, each of which begins with a byte that is not zero.
var zeros = make([]byte, 256)

// hasZeros reports whether there is a stretch of zeros between two positions.
func hasZeros(file *os.File, from, to int64) bool {
	const step = 64 << 10
	for ; from < to; from += step {
		block := make([]byte, min(to-from, int64(step+len(zeros))))
		n, err := file.ReadAt(block, from)
		if found := bytes.Contains(block[:n], zeros); found || err != nil {
			return found
		}
	}
	return false
}

// unreadBytes counts what may have been footage after a position in a fragmented MP4: media data, and bytes
// that are in no box. The index (mfra) closes a recording, so whatever follows that is padding.
func unreadBytes(file *os.File, after int64) (unread int64) {
	info, err := file.Stat()
	if err != nil {
		return 0
	}
	for at := int64(0); at < info.Size(); {
		kind, size, valid := boxAt(file, at, info.Size()-at)
		switch {
		case !valid:
			return unread + info.Size() - max(at, after)
		case at >= after && kind == "mfra":
			return unread
		case at >= after && kind == "mdat":
			unread += size
		}
		at += size
	}
	return unread
}

// boxAt reads the header of an MP4 box, which must fit in the room that is left.
func boxAt(file *os.File, at, room int64) (kind string, size int64, valid bool) {
	var header [16]byte
	_, _ = file.ReadAt(header[:], at) // what cannot be read stays zero, which is no box
	switch size = int64(binary.BigEndian.Uint32(header[:])); size {
	case 0:
		size = room
	case 1:
		size = int64(binary.BigEndian.Uint64(header[8:]))
	}
	named := !bytes.ContainsFunc(header[4:8], func(r rune) bool { return r < ' ' || r > '~' })
	return string(header[4:8]), size, named && 8 <= size && size <= room
}
