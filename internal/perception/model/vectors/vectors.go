// Package vectors holds what the authors' PyTorch models detect with seeded weights, in a seeded clip.
package vectors

import (
	"compress/gzip"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/seeded"
)

// A float32 network must come this near.
const (
	ScoreTolerance = 1e-4
	PixelTolerance = 0.02
)

//go:embed data
var data embed.FS

// EachBackbone names a vector of each, with both families among them.
var EachBackbone = []string{"road-c2d", "road-i3d", "road-rcn", "road-rclstm", "roadr-rcgru", "road-slowfast"}

// Vector is one network's answers. Fill its Tensors with its Seed to get that network.
type Vector struct {
	Tensors       []seeded.Tensor `json:"-"`
	Seed          uint64
	Width, Height int
	ByteSum       int `json:"clip_byte_sum"`
	Frames        []struct {
		Candidates, Kept int
		Ego              []float32
		Top              []struct {
			Anchor      int64
			Box, Scores []float32
			LastScore   float32 `json:"last_score"`
		}
	}
}

// Load reads a vector by name.
func Load(name string) (v Vector, err error) {
	table, err := read(name + ".tensors.tsv")
	if err != nil {
		return v, err
	}
	for line := range strings.Lines(string(table)) {
		var tensor seeded.Tensor
		var shape string
		if _, err := fmt.Sscan(line, &tensor.Name, &shape, &tensor.Low, &tensor.High); err != nil {
			return v, err
		}
		for text := range strings.SplitSeq(shape, "x") {
			side, _ := strconv.Atoi(text) // a wrong shape is refused with the network
			tensor.Shape = append(tensor.Shape, side)
		}
		v.Tensors = append(v.Tensors, tensor)
	}
	expected, err := read(name + ".expected.json")
	if err != nil {
		return v, err
	}
	return v, json.Unmarshal(expected, &v)
}

func read(name string) ([]byte, error) {
	file, err := data.Open("data/" + name + ".gz")
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzipped)
}

// Clip is the network's input.
func (v Vector) Clip() []picture.RGB { return seeded.Clip(v.Width, v.Height, v.Seed) }

// Error is how far a clip's detections are from the vector's, at worst. Each of its best boxes is
// paired with the nearest that was found, since a lower precision may change their order.
func (v Vector) Error(found []wire.Detections) (score, pixels float64) {
	sides := []float32{float32(v.Width), float32(v.Height)}
	for frame, want := range v.Frames {
		score = max(score, farthest(want.Ego, found[frame].Ego))
		for _, top := range want.Top {
			itsScore, itsPixels := math.Inf(1), math.Inf(1)
			for _, box := range found[frame].Boxes {
				var away float64
				for i, corner := range box.Corners {
					away = max(away, math.Abs(float64(corner*sides[i%2]-min(max(top.Box[i], 0), sides[i%2]))))
				}
				// Clipping makes some boxes the same, so the scores count too.
				differs := farthest(top.Scores, slices.Concat([]float32{box.Agentness}, box.Scores))
				if !(away+100*differs >= itsPixels+100*itsScore) {
					itsScore, itsPixels = differs, away
				}
			}
			score, pixels = max(score, itsScore), max(pixels, itsPixels)
		}
	}
	return score, pixels
}

func farthest(want, got []float32) (distance float64) {
	if len(got) != len(want) {
		return math.Inf(1)
	}
	for i := range want {
		distance = max(distance, math.Abs(float64(got[i]-want[i])))
	}
	return distance
}
