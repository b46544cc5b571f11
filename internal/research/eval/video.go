package eval

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"math"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/formats/road"
	"roadstream/rules"
)

// Video is what a detector saw in a video, beside the truth.
type Video struct {
	Truth  *road.Video
	Frames []Frame // ascending; one without boxes may be left out
}

// Frame is the detections in one frame.
type Frame struct {
	Number int
	Boxes  []Box
}

// Box is one detection.
type Box struct {
	Corners   [4]float32 // x1, y1, x2, y2 in road.Width×road.Height pixels
	Agentness float32
	Scores    []float32 // NaN is an unscored label
}

// pixelBox is in the pixels of ROAD's frame.
type pixelBox = geom.Box[float64]

func inPixels(shares geom.Box[float64]) pixelBox { return shares.Scaled(road.Width, road.Height) }

// LookedAt is road.LookedAt for the video's detections.
func (v Video) LookedAt(fps float64) (frames iter.Seq[int], sampled bool) {
	found := make([]int, len(v.Frames))
	for i, f := range v.Frames {
		found[i] = f.Number
	}
	return road.LookedAt(found, fps)
}

func (v Video) boxesIn(frame int) []Box {
	i, found := slices.BinarySearchFunc(v.Frames, frame, func(f Frame, n int) int { return cmp.Compare(f.Number, n) })
	if !found {
		return nil
	}
	return v.Frames[i].Boxes
}

// Detections holds a dump's boxes by video and frame.
type Detections map[string]map[int][]Box

// Collect reads a dump, and calls progress now and then. Where a frame's lines come twice, the later group
// replaces the earlier.
func Collect(ctx context.Context, dump *road.Reader, progress func(lines int)) (Detections, error) {
	videos, lines := Detections{}, 0
	var previous road.Line
	for line, err := range dump.All {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if lines%100_000 == 0 {
			progress(lines)
		}
		if videos[line.Video] == nil {
			videos[line.Video] = map[int][]Box{}
		}
		frames := videos[line.Video]
		if line.Frame != previous.Frame || line.Video != previous.Video {
			frames[line.Frame] = nil
		}
		frames[line.Frame] = append(frames[line.Frame], Box{line.Box, line.Agentness, line.Scores})
		previous, lines = line, lines+1
	}
	return videos, nil
}

// Relabel puts the scores of ROAD's labels in the order of another vocabulary. Its other labels are unscored.
func (d Detections) Relabel(to *rules.Vocabulary) {
	for _, frames := range d {
		for _, boxes := range frames {
			for i, b := range boxes {
				boxes[i].Scores = make([]float32, to.Len())
				for label := range to.Len() {
					boxes[i].Scores[label] = float32(math.NaN())
					if from, known := rules.Index(to.Name(label)); known {
						boxes[i].Scores[label] = b.Scores[from]
					}
				}
			}
		}
	}
}

// WithTruth pairs each video of a split with its detections, and drops those of other videos.
func (d Detections) WithTruth(split []*road.Video) []Video {
	videos := make([]Video, len(split))
	for i, truth := range split {
		videos[i].Truth = truth
		for _, n := range slices.Sorted(maps.Keys(d[truth.Name])) {
			videos[i].Frames = append(videos[i].Frames, Frame{n, d[truth.Name][n]})
		}
	}
	return videos
}

// Coverage says how much of a split the detections reach.
type Coverage struct {
	Videos    int
	Boxes     int      // detections, in any frame
	TrueBoxes int      // in the annotated frames
	Annotated int      // frames
	Covered   int      // annotated frames with a detection
	Missing   []string // videos with no detection
}

// Cover counts the videos' frames and boxes.
func Cover(videos []Video) Coverage {
	c := Coverage{Videos: len(videos)}
	for _, v := range videos {
		before := c.Boxes
		for _, f := range v.Frames {
			c.Boxes += len(f.Boxes)
		}
		if c.Boxes == before {
			c.Missing = append(c.Missing, v.Truth.Name)
		}
		for _, f := range v.Truth.Frames {
			c.Annotated++
			c.TrueBoxes += len(f.Boxes)
			if len(v.boxesIn(f.Number)) > 0 {
				c.Covered++
			}
		}
	}
	return c
}
