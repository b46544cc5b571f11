//go:build cgo

package retinanet

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/seeded"
	"roadstream/internal/perception/nn/layer"
)

func zeros(shape ...int) checkpoint.Tensor {
	count := 1
	for _, side := range shape {
		count *= side
	}
	return checkpoint.Tensor{Shape: shape, Data: make([]float32, count)}
}

func refusal(weights checkpoint.Weights) error {
	a, err := identify(weights)
	if err == nil {
		_, err = writeGraph(weights, a, layer.Options{}, false)
	}
	return err
}

func TestEachMissingOrMisshapenTensorIsNamed(t *testing.T) {
	for backbone, own := range map[string]string{
		"I3D": `^backbone\.(conv|bn|layer1\.0|layer4\.[01]|corr|lateral)|head`, "RCN": `layer2\.0\.(conv1|bn1)`, "RCLSTM": `layer2\.0\.clstm`, "RCGRU": `layer2\.0\.cgru`,
		"SlowFast": `Tconv|module\.(slow|fast)_(conv1|res2\.0)|lateral_layer`,
	} {
		t.Run(backbone, func(t *testing.T) {
			spoilEach(t, seeded.Network{Backbone: backbone, Slim: true}, regexp.MustCompile(own))
		})
	}
}

func spoilEach(t *testing.T, network seeded.Network, chosen *regexp.Regexp) {
	whole := checkpoint.Weights{} // zeros stay zeros when folded, so the cases can share them
	for _, tensor := range network.Tensors() {
		whole[tensor.Name] = zeros(tensor.Shape...)
	}
	check(t, refusal(maps.Clone(whole)))
	for name, tensor := range whole {
		if strings.Contains(name, "ego_lateral") || !chosen.MatchString(name) {
			continue
		}
		weights := maps.Clone(whole)
		delete(weights, name)
		wantLine(t, refusal(weights), strconv.Quote(name))

		shapes := [][]int{nil, {0}}
		for axis := range tensor.Shape {
			longer := slices.Clone(tensor.Shape)
			longer[axis] += 4
			shapes = append(shapes, longer)
		}
		for _, shape := range shapes {
			weights = maps.Clone(whole)
			weights[name] = zeros(shape...)
			wantLine(t, refusal(weights), strconv.Quote(name))
		}
	}
}

func TestWrongCheckpoints(t *testing.T) {
	for want, spoil := range map[string]func(checkpoint.Weights){
		`"backbone.layer3.6.conv1.weight" does not belong`: func(w checkpoint.Weights) { w["backbone.layer3.6.conv1.weight"] = zeros(1) },
		`"reg_heads.2.bias" holds NaN`:                     func(w checkpoint.Weights) { w["reg_heads.2.bias"].Data[3] = float32(math.NaN()) },
		`"backbone.bn1.running_var" holds a negative`:      func(w checkpoint.Weights) { w["backbone.bn1.running_var"].Data[0] = -1 },
		"neither ROAD's 149 classes nor ROAD-R's 42":       func(w checkpoint.Weights) { w["cls_heads.6.weight"] = zeros(9*81, 32, 3, 3, 3) },
		"not a 3D-RetinaNet":                               func(w checkpoint.Weights) { clear(w); w["fc.weight"] = zeros(10, 4) },
	} {
		weights := slim.Weights()
		spoil(weights)
		path := save(t, weights)
		network, err := Load(path)
		if err == nil {
			_, err = network.Graph(layer.Options{})
		}
		wantLine(t, err, path, want)
	}
}

func TestUnusedTensorsAreIgnored(t *testing.T) {
	weights := slim.Weights()
	weights["anchors.cell_anchors.0"] = zeros(9, 4)
	weights["backbone.bn1.num_batches_tracked"] = zeros()
	delete(weights, "backbone.ego_lateral.weight")
	check(t, refusal(weights))
}
