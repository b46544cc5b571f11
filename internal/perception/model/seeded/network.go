package seeded

import (
	"fmt"
	"math"

	"roadstream/internal/perception/model/checkpoint"
)

// Network chooses an architecture. The zero value is the published one: I3D-50 for ROAD.
type Network struct {
	Backbone string // C2D, RCN, RCLSTM, RCGRU or SlowFast, in place of I3D
	Deep     bool   // depth 101
	RoadR    bool   // 42 classes and no ego head
	Slim     bool   // an eighth of the channels, for tests that need speed
}

// Weights generates the network's checkpoint, which is the same every time.
func (n Network) Weights() checkpoint.Weights { return Fill(n.Tensors(), seed) }

// Save writes the checkpoint as a safetensors file.
func (n Network) Save(path string) error { return n.Weights().Save(path) }

const seed = 9

// classBias makes about one anchor in twenty a candidate in I3D-50, and more in a slim one. It was
// measured on a Clip of 170×128, and holds only for this seed. The other networks just have plenty.
func (n Network) classBias() float64 {
	switch n {
	case Network{}:
		return -5.9
	case Network{Slim: true}:
		return -11.3
	}
	return -4.5
}

// Tensors lists the checkpoint's tensors.
func (n Network) Tensors() []Tensor {
	base, classes := 64, 149
	if n.Slim {
		base = 8
	}
	if n.RoadR {
		classes = 42
	}
	var l tensorList
	widths := n.backbone(&l, base)

	head := 4 * base
	l.conv("backbone.conv6", linear, head, widths[2], 1, 3)
	l.conv("backbone.conv7", linear, head, head, 1, 3)
	for i := range 3 {
		l.conv(fmt.Sprint("backbone.lateral_layer", i+1), linear, head, widths[2-i], 1, 1)
		l.conv(fmt.Sprint("backbone.corr_layer", i+1), linear, head, head, 1, 3)
	}
	for _, name := range []string{"reg_heads.0", "reg_heads.2", "reg_heads.4",
		"cls_heads.0", "cls_heads.2", "cls_heads.4"} {
		l.conv(name, rectified, head, head, 1, 3)
		l.vector(name+".bias", head, 0, 0.1)
	}

	// Features grow with depth. The last layers undo that, to give logits and offsets of a usual size.
	damping := 1.0
	if n.Deep {
		damping = 0.1
	}
	confidence := 1.43
	if n.Slim { // so that some boxes score over a half
		confidence *= 4
	}
	l.conv("reg_heads.6", 0.83*damping, 9*4, head, 3, 3)
	l.vector("reg_heads.6.bias", 9*4, 0, 0.1)
	l.conv("cls_heads.6", confidence*damping, 9*classes, head, 3, 3)
	l.vector("cls_heads.6.bias", 9*classes, n.classBias(), 0.1)
	if !n.RoadR {
		l.conv("backbone.ego_lateral", linear, head, 32*base, 1, 3)
		l.conv("ego_head", 11.5*damping, 7, head, 3, 1)
		l.vector("ego_head.bias", 7, 0, 0.1)
	}
	return l
}

// Gains that keep a layer's variance, with and without a ReLU after it (He et al., ICCV 2015).
const (
	rectified = 6
	linear    = 3
)

type tensorList []Tensor

func (l *tensorList) conv(name string, gain float64, out, in, frames, side int) {
	bound := math.Sqrt(gain / float64(in*frames*side*side))
	*l = append(*l, Tensor{name + ".weight", []int{out, in, frames, side, side}, -bound, bound})
}

func (l *tensorList) vector(name string, length int, middle, spread float64) {
	*l = append(*l, Tensor{name, []int{length}, middle - spread, middle + spread})
}

func (l *tensorList) norm(name string, channels int, gain, spread float64) {
	l.vector(name+".weight", channels, gain, spread)
	l.vector(name+".bias", channels, 0, 0.1)
	l.vector(name+".running_mean", channels, 0, 0.1)
	l.vector(name+".running_var", channels, 1, 0.25)
}
