//go:build cgo

package main

import (
	"hash/crc32"
	"log"
	"math"
	"math/rand/v2"
	"path/filepath"

	"roadstream/internal/formats/road"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/roadway"
)

// Every example has the grid of a 16:9 picture.
var rows, columns = roadway.Grid(16.0 / 9 / (1 - roadway.Sky))

const cellsPerPatch = roadway.Cells * roadway.Cells

// example has each patch's features, and the truth and the weight of each of its cells.
type example struct{ features, road, weight []float32 }

// gather makes one example of each frame.
func gather(videos []*road.Video) (examples []example, err error) {
	backbone, err := openModel(nil)
	if err != nil {
		return nil, err
	}
	defer backbone.Close()
	for _, video := range videos {
		frames, err := readFrames(video)
		if err != nil {
			return nil, err
		}
		random := rand.New(rand.NewPCG(1, uint64(crc32.ChecksumIEEE([]byte(video.Name)))))
		views := make([]view, len(frames))
		for i := range views {
			views[i] = randomView(random)
		}
		features, err := featuresOf(backbone, video.Name, frames, views)
		if err != nil {
			return nil, err
		}
		size := rows * columns * roadway.Features
		for i, f := range frames {
			e := example{features: features[i*size:][:size]}
			e.road, e.weight = views[i].cells(f.ground)
			examples = append(examples, e)
		}
		log.Printf("%s: %d frames", video.Name, len(frames))
	}
	return examples, nil
}

func featuresOf(backbone *roadway.Model, video string, frames []frame, views []view) (all []float32, err error) {
	path := filepath.Join(*cache, video+".safetensors")
	size := len(frames) * rows * columns * roadway.Features
	if *cache != "" {
		if kept, err := checkpoint.Load(path); err == nil && len(kept["features"].Data) == size {
			return kept["features"].Data, nil
		}
	}
	all = make([]float32, 0, size)
	for i, f := range frames {
		features, err := backbone.Run(views[i].of(f.picture), rows, columns)
		if err != nil {
			return nil, err
		}
		all = append(all, features...)
	}
	if *cache == "" {
		return all, nil
	}
	return all, checkpoint.Weights{"features": {Shape: []int{size}, Data: all}}.Save(path)
}

// view is how another camera might have seen a frame. Places are shares of the frame.
type view struct {
	left, top, width, height float64
	mirrored                 bool
	gamma                    float64
}

func randomView(random *rand.Rand) view {
	width := min(0.5+0.65*random.Float64(), 1)
	height := min(width*(1-roadway.Sky)*(0.9+0.3*random.Float64()), 1-roadway.Sky)
	return view{
		left: (1 - width) * random.Float64(), top: 1 - height - min(1-roadway.Sky-height, 0.15)*random.Float64(),
		width: width, height: height, mirrored: random.IntN(2) == 0, gamma: math.Exp(random.Float64() - 0.4),
	}
}

// pixel is the index, in a frame of the given size, of a place in the view.
func (v view) pixel(x, y float64, width, height int) int {
	if v.mirrored {
		x = 1 - x
	}
	return int((v.top+y*v.height)*float64(height))*width + int((v.left+x*v.width)*float64(width))
}

func (v view) of(whole picture.RGB) picture.RGB {
	var tones [256]byte
	for i := range tones {
		tones[i] = byte(math.Round(255 * math.Pow(float64(i)/255, v.gamma)))
	}
	part := picture.RGB{Width: int(v.width * float64(whole.Width)), Height: int(v.height * float64(whole.Height))}
	part.Pix = make([]byte, 0, 3*part.Width*part.Height)
	for y := range part.Height {
		for x := range part.Width {
			at := 3 * v.pixel((float64(x)+0.5)/float64(part.Width), (float64(y)+0.5)/float64(part.Height), whole.Width, whole.Height)
			part.Pix = append(part.Pix, tones[whole.Pix[at]], tones[whole.Pix[at+1]], tones[whole.Pix[at+2]])
		}
	}
	return part
}

// cells averages the ground over each cell, patch by patch.
func (v view) cells(g ground) (truth, weight []float32) {
	const samples = 3 // along a cell's side
	const side = samples * roadway.Cells
	truth, weight = make([]float32, rows*columns*cellsPerPatch), make([]float32, rows*columns*cellsPerPatch)
	for y := range rows * side {
		for x := range columns * side {
			cell := (y/side*columns+x/side)*cellsPerPatch + y%side/samples*roadway.Cells + x%side/samples
			at := v.pixel((float64(x)+0.5)/float64(columns*side), (float64(y)+0.5)/float64(rows*side), g.width, g.height)
			truth[cell] += g.road[at] / (samples * samples)
			weight[cell] += g.weight[at] / (samples * samples)
		}
	}
	return truth, weight
}
