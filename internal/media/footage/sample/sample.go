// Package sample tells whether two files are copies of one recording, though either may be cut short or have a hole.
package sample

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"os"
	"strings"
)

const (
	blockBytes = 256
	blockMarks = 3 // characters for each block
	noBlock    = "..."
	// leastShared blocks take in more than a container's boilerplate.
	leastShared = 3
)

// Of describes a file by small blocks at offsets that double. Where a bad copy has been cut short or has a hole,
// it lacks some of them, but the rest are those of a good copy. It is empty for what is not a readable file.
// Users' events hold it, so it must not change.
func Of(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	var sample strings.Builder
	block := make([]byte, blockBytes)
	for offset := int64(0); ; offset = max(2*offset, 2*blockBytes) {
		if _, err := file.ReadAt(block, offset); err != nil {
			return sample.String()
		}
		if bytes.Count(block, []byte{0}) == blockBytes {
			sample.WriteString(noBlock)
			continue
		}
		sum := sha256.Sum256(block)
		sample.WriteString(base64.RawURLEncoding.EncodeToString(sum[:])[:blockMarks])
	}
}

// SameRecording reports whether two samples agree wherever both have something.
func SameRecording(a, b string) bool {
	shared := 0
	for ; min(len(a), len(b)) >= blockMarks; a, b = a[blockMarks:], b[blockMarks:] {
		switch ours, theirs := a[:blockMarks], b[:blockMarks]; {
		case ours == noBlock || theirs == noBlock:
		case ours != theirs:
			return false
		default:
			shared++
		}
	}
	return shared >= leastShared
}
