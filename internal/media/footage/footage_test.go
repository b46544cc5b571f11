//go:build cgo

package footage_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/footage"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) {
	decode.RunChild()
	os.Exit(m.Run())
}

const fps = 20

func record(t *testing.T, path string, seconds int, options string) {
	t.Helper()
	rig.FFmpeg(t, slices.Concat([]string{"-f", "lavfi", "-i", fmt.Sprintf("testsrc2=size=96x64:rate=%d:duration=%d", fps, seconds),
		"-pix_fmt", "yuv420p", "-g", "30"}, strings.Fields(options), []string{path})...)
}

func fileOf(t *testing.T, path string) event.File {
	t.Helper()
	id, err := footage.ID(path)
	rig.Must(t, err)
	return event.File{Path: path, FirstFrame: 1, ID: id}
}

func frames(t *testing.T, from, to float64, files ...event.File) (all []decode.Frame) {
	t.Helper()
	setup := &event.Setup{Width: 96, Height: 64, FPS: fps, Files: files}
	for frame, err := range new(footage.Finder).Frames(t.Context(), setup, footage.Span{From: from, To: to, MaxSide: 96, Quality: 90}) {
		rig.Must(t, err)
		all = append(all, frame)
	}
	return all
}

func sameMoment(a, b decode.Frame) bool {
	return math.Abs(a.Offset-b.Offset) < 1e-3 && bytes.Equal(a.Image, b.Image)
}

func TestSeekingGivesTheFramesThatDecodingDoes(t *testing.T) {
	for name, options := range map[string]string{
		"b-frames.mp4":  "",
		"open-gop.mp4":  "-x264-params open-gop=1:b-adapt=0",
		"varying.mp4":   `-vf select=lt(t\,2)+not(mod(n\,3)) -vsync vfr`,
		"late.ts":       "-output_ts_offset 900",
		"b-frames.avi":  "-c:v mpeg4 -bf 2",
		"b-frames.mkv":  "",
		"fragments.mp4": "-movflags frag_keyframe+empty_moov",
		"raw.hevc":      "-preset ultrafast -x265-params bframes=0:log-level=none",
		"b-frames.h264": "",
		"frames":        "-pix_fmt rgb24",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), name)
			if name == "frames" {
				rig.Must(t, os.Mkdir(path, 0o777))
				record(t, path+"/%05d.png", 8, options)
			} else {
				record(t, path, 8, options)
			}
			file := fileOf(t, path)
			whole := frames(t, 0, math.Inf(1), file)
			for _, from := range []float64{5.95} {
				want := slices.DeleteFunc(slices.Clone(whole), func(f decode.Frame) bool { return f.Offset < from-1e-3 })
				if got := frames(t, from, 9, file); len(want) == 0 || !slices.EqualFunc(got, want, sameMoment) {
					t.Errorf("from %v s there are %d frames, which are not the %d of the whole", from, len(got), len(want))
				}
			}
		})
	}
}

func TestFramesRunOnAcrossOverlapsAndHoles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "v.mp4")
	record(t, path, 2, "")
	first := fileOf(t, path)
	overlapping, late := first, first
	overlapping.FirstFrame, overlapping.Offset, overlapping.Skip = 41, 2, 1
	late.FirstFrame, late.Offset = 81, 4
	whole := frames(t, 0, 2, first)

	got := frames(t, 1.5, 4.5, first, overlapping, late)
	want := slices.Concat(whole[30:], whole[20:], whole[:11])
	for i := range want {
		want[i].Offset = 1.5 + float64(i)/fps + float64(i/30)
	}
	if !slices.EqualFunc(got, want, sameMoment) {
		t.Errorf("got %d frames, which are not the %d wanted", len(got), len(want))
	}
}

func TestTheFolderIsSearchedAgain(t *testing.T) {
	file := fileOf(t, rig.File(t, "a.mp4", "the footage"))
	finder, at := &footage.Finder{Folder: t.TempDir()}, filepath.Join(t.TempDir(), "a.mp4")
	rig.Must(t, os.Rename(file.Path, at))
	if _, err := finder.Find(file); !errors.Is(err, footage.ErrMissing) {
		t.Errorf("before it is in the folder: %v", err)
	}
	for _, card := range []string{"first", "second"} {
		moved := filepath.Join(finder.Folder, card, "a.mp4")
		rig.Must(t, os.Mkdir(filepath.Dir(moved), 0o777), os.Rename(at, moved))
		at = moved
		rig.Await(t, "it to be found in "+card, func() bool { found, _ := finder.Find(file); return found == moved })
	}
}

func TestMovedFootageIsFoundByNameAndID(t *testing.T) {
	file, folder := fileOf(t, rig.File(t, "A.MP4", "the footage")), t.TempDir()
	namesake, moved := filepath.Join(folder, "A.MP4"), filepath.Join(folder, "z", "a.mp4")
	rig.Must(t, os.Mkdir(filepath.Dir(moved), 0o777), os.Rename(file.Path, moved), os.WriteFile(namesake, []byte("another one"), 0o666))
	if found, err := (&footage.Finder{Folder: folder}).Find(file); found != moved {
		t.Errorf("found %q, %v", found, err)
	}
	if _, err := new(footage.Finder).Find(file); !errors.Is(err, footage.ErrMissing) {
		t.Errorf("without a folder: %v", err)
	}
	rig.Must(t, os.Remove(moved))
	if _, err := (&footage.Finder{Folder: folder}).Find(file); !errors.Is(err, footage.ErrChanged) {
		t.Errorf("with only a namesake: %v", err)
	}
}

func TestAPlaylistShowsNoOtherFile(t *testing.T) {
	list := rig.File(t, "list.mp4", "ffconcat version 1.0\nfile other.mp4\n")
	record(t, filepath.Join(filepath.Dir(list), "other.mp4"), 1, "")
	_, err := new(footage.Finder).Still(t.Context(), &event.Setup{Files: []event.File{fileOf(t, list)}}, 0, 96, 85)
	if err == nil || !strings.Contains(err.Error(), "playlist") {
		t.Errorf("got %v", err)
	}
}
