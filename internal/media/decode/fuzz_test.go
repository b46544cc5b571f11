//go:build cgo

package decode

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

func FuzzFrameNames(f *testing.F) {
	f.Add("0.jpg|1.jpg|5.PNG|a 1 (2).jpg")
	f.Add("1418381798076682.png|9223372036854775807.png")
	f.Fuzz(func(t *testing.T, names string) {
		dir := fstest.MapFS{}
		for name := range strings.SplitSeq(names, "|") {
			if fs.ValidPath(name) && name != "." {
				dir[name] = &fstest.MapFile{}
			}
		}
		entries, _ := dir.ReadDir(".")
		files, err := mainSeries(entries)
		if err != nil || numberFrames(files) != nil {
			return
		}
		source, next := folder{fps: 12, files: files, stride: usualStride(files)}, 1
		for frame, err := source.step(); err == nil; frame, err = source.step() {
			if hole := frame.Missing; frame.Number < next || hole != nil && (hole.First != next || hole.Last != frame.Number-1) {
				t.Fatalf("frame %d and hole %+v follow frame %d", frame.Number, hole, next-1)
			}
			next = frame.Number + 1
		}
	})
}
