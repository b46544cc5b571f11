// Package seeded makes untrained 3D-RetinaNet checkpoints, and clips to feed
// them, from a seed. They cost what trained ones cost, and detect nothing real.
package seeded

import (
	"hash/fnv"

	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/checkpoint"
)

// sequence is SplitMix64 (Steele et al., OOPSLA 2014), started from a name and a seed.
type sequence uint64

func newSequence(name string, seed uint64) sequence {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return sequence(hash.Sum64() ^ seed)
}

// at is the i-th number, from 0 up to 1.
func (s sequence) at(i int) float64 {
	z := uint64(s) + uint64(i+1)*0x9E3779B97F4A7C15
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return float64((z^z>>31)>>40) / (1 << 24)
}

// Tensor describes a tensor whose values are uniform from Low up to High.
type Tensor struct {
	Name      string
	Shape     []int
	Low, High float64
}

// Fill generates the tensors.
func Fill(tensors []Tensor, seed uint64) checkpoint.Weights {
	weights := make(checkpoint.Weights, len(tensors))
	for _, t := range tensors {
		count := 1
		for _, side := range t.Shape {
			count *= side
		}
		data, numbers := make([]float32, count), newSequence(t.Name, seed)
		for i := range data {
			// The inner conversion forbids a fused multiply-add, which only some processors have.
			data[i] = float32(t.Low + float64((t.High-t.Low)*numbers.at(i)))
		}
		weights[t.Name] = checkpoint.Tensor{Shape: t.Shape, Data: data}
	}
	return weights
}

// Clip is eight frames of coloured squares that drift to the right, under noise.
func Clip(width, height int, seed uint64) []picture.RGB {
	blocks, noise := newSequence("blocks", seed), newSequence("noise", seed)
	frames := make([]picture.RGB, 8)
	for t := range frames {
		pix := make([]byte, height*width*3)
		for i := range pix {
			y, x, c := i/3/width, i/3%width, i%3
			block := y/16%64*64 + (x+1024-3*t)/16%64
			pix[i] = byte(224*blocks.at(block*3+c)) + byte(32*noise.at(t*len(pix)+i))
		}
		frames[t] = picture.RGB{Width: width, Height: height, Pix: pix}
	}
	return frames
}
