//go:build cgo

package decode

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gocv.io/x/gocv"

	"roadstream/internal/media/cvimage"
)

const (
	roadFPS = 12
	// From here on, a number in a name is a time of capture and not a count.
	firstTimestamp = 1_000_000_000
)

// frameName splits an image's name around its last number.
var frameName = regexp.MustCompile(`(?i)^(.*?)(\d+)(\D*)\.(?:jpe?g|png)$`)

// A folder is a source made of numbered images.
type folder struct {
	dir     string
	fps     float64
	files   []frameFile
	next    int
	stride  int  // from one frame's number to the next, as a rule
	assumed bool // nothing gives fps
}

type frameFile struct {
	name   string
	number int
}

func openFolder(o Options) (source, error) {
	entries, err := os.ReadDir(o.Input)
	if err != nil {
		return nil, withoutPath(err)
	}
	files, err := mainSeries(entries)
	if err != nil {
		return nil, err
	}
	if err := numberFrames(files); err != nil {
		return nil, err
	}
	return &folder{
		dir: o.Input, fps: cmp.Or(o.SourceFPS, o.FPS, roadFPS), assumed: o.SourceFPS == 0, files: files, stride: usualStride(files),
	}, nil
}

// usualStride is more than 1 where only every nth frame was kept, which leaves no hole.
func usualStride(files []frameFile) int {
	strides := []int{}
	for i, f := range files[1:] {
		strides = append(strides, f.number-files[i].number)
	}
	if len(strides) == 0 {
		return 1
	}
	slices.Sort(strides)
	return strides[(len(strides)-1)/2]
}

// mainSeries picks the largest set of images whose names differ only in their
// number. That leaves out strays such as "thumb2.png" and "00007 (1).jpg".
func mainSeries(entries []os.DirEntry) ([]frameFile, error) {
	byPattern := map[string][]frameFile{}
	for _, e := range entries {
		parts := frameName.FindStringSubmatch(e.Name())
		if parts == nil || e.IsDir() || strings.HasPrefix(e.Name(), ".") {
			continue
		}
		number, err := strconv.Atoi(parts[2])
		if err != nil {
			return nil, fmt.Errorf("the number in %s is too large", e.Name())
		}
		pattern := parts[1] + "/" + parts[3]
		byPattern[pattern] = append(byPattern[pattern], frameFile{e.Name(), number})
	}
	series := slices.SortedFunc(maps.Values(byPattern), func(a, b []frameFile) int {
		return cmp.Or(len(b)-len(a), cmp.Compare(a[0].name, b[0].name))
	})
	switch {
	case len(series) == 0:
		return nil, errors.New("the folder has no numbered JPEG or PNG frames, such as 00001.jpg")
	case len(series) > 1 && 2*len(series[1]) > len(series[0]):
		return nil, fmt.Errorf("%s and %s belong to different series of frames: give each series its own folder",
			series[0][0].name, series[1][0].name)
	}
	return series[0], nil
}

// numberFrames sorts files, and makes their numbers frame numbers. They keep
// their own, holes included, so that an event leads back to its file.
func numberFrames(files []frameFile) error {
	slices.SortStableFunc(files, func(a, b frameFile) int { return cmp.Compare(a.number, b.number) })
	for i, f := range files[1:] {
		if f.number == files[i].number {
			return fmt.Errorf("%s and %s have the same number", files[i].name, f.name)
		}
	}
	fromZero, timestamps := files[0].number == 0, files[len(files)-1].number >= firstTimestamp
	for i := range files {
		if timestamps {
			files[i].number = i + 1
		} else if fromZero {
			files[i].number++
		}
	}
	return nil
}

func (f *folder) describe() (Info, orientation) {
	return Info{FPS: f.fps, AssumedFPS: f.assumed, Frames: f.files[len(f.files)-1].number}, orientation{}
}

func (f *folder) step() (Frame, error) {
	if f.next == len(f.files) {
		return Frame{}, io.EOF
	}
	number := f.files[f.next].number
	frame := Frame{Number: number, Offset: micros(float64(number-1) / f.fps)}
	if f.next > 0 {
		before := f.files[f.next-1].number
		if lost := (number-before)/f.stride - 1; lost > 0 {
			frame.Missing = &Hole{
				First: before + 1, Last: number - 1, LastOffset: micros(float64(number-2) / f.fps), Frames: lost, Damaged: true,
			}
		}
	}
	f.next++
	return frame, nil
}

func (f *folder) fetch(int, int) func() (gocv.Mat, error) {
	name := f.files[f.next-1].name
	return func() (gocv.Mat, error) {
		image, err := os.ReadFile(filepath.Join(f.dir, name))
		if err != nil {
			return gocv.Mat{}, fmt.Errorf("%s: %w", name, withoutPath(err))
		}
		m, err := cvimage.DecodeMat(image)
		if err != nil {
			// Not wrapped: an image's EOF must not pass for the folder's.
			return gocv.Mat{}, errors.New(name + ": " + err.Error())
		}
		return m, nil
	}
}
