package output

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"regexp"
	"slices"

	"roadstream/internal/support/textfile"
)

// Head returns enough of a file's beginning to tell what it is, or nothing if it cannot be read.
func Head(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe would block
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return head
}

// IsDatabase reports whether a file begins as SQLite's do.
func IsDatabase(head []byte) bool { return bytes.HasPrefix(head, []byte("SQLite format 3\x00")) }

// PackedEventMark is in each msgpack event once.
const PackedEventMark = "\xa1v\x01\xa4type"

var jsonEvent = regexp.MustCompile(`"v":\s*1,\s*"type":\s*"|"run":\s*"\w+",\s*"seq":\s*\d`)

// HasEvents reports whether there is an event anywhere in some bytes, as JSON or msgpack. So it also
// knows a file that is damaged, or that another tool has laid out.
func HasEvents(head []byte) bool {
	return bytes.Contains(head, []byte(PackedEventMark)) || jsonEvent.Match(head)
}

// MayHideEvents says why a file may hold events that [HasEvents] does not see, or returns "".
func MayHideEvents(head []byte) (why string) {
	begins := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	if slices.ContainsFunc(compressedMarks, begins) || bzip2Mark.Match(head) {
		return "is compressed, so it may hold events"
	}
	if text, _ := io.ReadAll(textfile.AsUTF8(bufio.NewReader(bytes.NewReader(head)))); jsonEvent.Match(text) && !HasEvents(head) {
		return "holds events in UTF-16"
	}
	return ""
}

// compressedMarks begin the files of gzip, zstd, xz, lz4, zip and 7-Zip.
var compressedMarks = []string{"\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd7zXZ", "\x04\x22\x4d\x18", "PK\x03\x04", "7z\xbc\xaf"}

var bzip2Mark = regexp.MustCompile(`^BZh\d1AY&SY`)
