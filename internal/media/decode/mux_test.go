//go:build cgo

package decode

import (
	"bytes"
	"math"
	"path/filepath"
	"slices"
	"testing"
)

// The package evidence tests more, but not on each version of FFmpeg.
func TestCopiedPacketsPlayBeforeTheirFileIsClosed(t *testing.T) {
	o := small(ffmpeg(t, "a.ts", pattern("rate=10:duration=2")+"-pix_fmt yuv420p -c:v libx264 -bf 2 -g 10"), 0)
	o.Packets = true
	_, seen := whole(t, o)
	var packets []Packet
	for _, frame := range seen {
		packets = append(packets, frame.Packets...)
	}
	path := filepath.Join(t.TempDir(), "copy.mkv")
	muxer, err := NewMuxer(path, "a title", packets[0])
	if err != nil {
		t.Fatal(err)
	}
	defer muxer.Close()
	if err := muxer.Write(packets); err != nil {
		t.Fatal(err)
	}
	copied, _ := drain(open(t, small(path, 0)))
	if !slices.EqualFunc(copied, seen, func(a, b Frame) bool {
		return math.Abs(a.Offset-b.Offset) < rounding && bytes.Equal(a.Image, b.Image)
	}) {
		t.Errorf("the copy's %d frames are not the source's %d", len(copied), len(seen))
	}
}
