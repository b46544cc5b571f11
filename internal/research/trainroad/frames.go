//go:build cgo

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gocv.io/x/gocv"

	"roadstream/internal/clip/geom"
	"roadstream/internal/formats/road"
	"roadstream/internal/media/cvimage"
	"roadstream/internal/media/picture"
)

// frame is a picture that has a mask.
type frame struct {
	picture picture.RGB
	ground  ground
}

// readFrames returns those of a video's annotated frames that have masks.
func readFrames(video *road.Video) (frames []frame, err error) {
	folder := filepath.Join(*dataset, "masks", video.Name)
	files, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	capture, err := gocv.VideoCaptureFile(filepath.Join(*dataset, "videos", video.Name+".mp4"))
	if err != nil {
		return nil, err
	}
	defer capture.Close()
	image := gocv.NewMat()
	defer image.Close()
	read := 0
	for _, file := range files {
		path := filepath.Join(folder, file.Name())
		number, err := strconv.Atoi(strings.TrimSuffix(file.Name(), ".png"))
		if err != nil || number <= read {
			return nil, fmt.Errorf("%s is not named after a frame, as 00001.png is", path)
		}
		capture.Grab(number - read - 1)
		if !capture.Read(&image) {
			return nil, fmt.Errorf("%s has no frame %d", video.Name, number)
		}
		read = number
		at := slices.IndexFunc(video.Frames, func(f road.Frame) bool { return f.Number == number })
		if at < 0 {
			continue
		}
		encoded, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		mask, err := cvimage.Decode(encoded)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		gocv.CvtColor(image, &image, gocv.ColorBGRToRGB)
		frames = append(frames, frame{picture.RGB{Width: image.Cols(), Height: image.Rows(), Pix: image.ToBytes()}, newGround(mask, video.Frames[at].Boxes)})
	}
	return frames, nil
}

// ground is a mask with the people taken out.
type ground struct {
	width, height int
	road          []float32 // for each pixel, from 0 to 1
	weight        []float32 // how much it counts in the loss
}

// The classes of a mask.
const (
	roadClass = iota + 1
	kerbClass
	markingClass
)

// Kerbs and the ground at people's feet are few pixels, and decide who is on the road.
const kerbWeight, footWeight = 3, 10

func newGround(mask picture.RGB, people []road.Box) ground {
	size := mask.Width * mask.Height
	g := ground{mask.Width, mask.Height, make([]float32, size), slices.Repeat([]float32{1}, size)}
	for i := range size {
		switch mask.Pix[3*i] {
		case roadClass, markingClass:
			g.road[i] = 1
		case kerbClass:
			g.weight[i] = kerbWeight
		}
	}
	hidden := make([]bool, size)
	for _, person := range people {
		box := geom.Box[float64](person.Corners).Scaled(float64(g.width), float64(g.height))
		margin := 1 + 0.08*box.Height() // masks leave a gap around a person
		for y := max(int(box.Top()), 0); y < min(int(box.Bottom()+margin)+1, g.height); y++ {
			for x := max(int(box.Left()-margin), 0); x < min(int(box.Right()+margin)+1, g.width); x++ {
				hidden[y*g.width+x] = true
				if float64(y) > box.Bottom()-2*margin {
					g.weight[y*g.width+x] = footWeight
				}
			}
		}
	}
	for at := 0; at < size; at += g.width {
		fillIn(g.road[at:][:g.width], hidden[at:][:g.width])
	}
	return g
}

// fillIn makes each hidden stretch of a row run from what is on its left to what is on its right.
func fillIn(row []float32, hidden []bool) {
	for start := 0; start < len(row); start++ {
		end := start
		for end < len(row) && hidden[end] {
			end++
		}
		left, right := row[max(start-1, 0)], row[min(end, len(row)-1)]
		if start == 0 {
			left = right
		} else if end == len(row) {
			right = left
		}
		for x := start; x < end; x++ {
			row[x] = left + (right-left)*float32(x-start+1)/float32(end-start+1)
		}
		start = end
	}
}
