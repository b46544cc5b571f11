package bench

import (
	"context"
	"slices"
	"time"

	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/onnx"
)

// Peak returns the most float32 operations a second that ONNX Runtime reaches on a device, which
// must not be Auto. It is the best single run of a few graphs that do nothing but multiply and add.
func Peak(ctx context.Context, options inference.Options, limit time.Duration) (flops float64, err error) {
	kernels := []kernel{products(2048, 1024, 4), convolutions(256, 64, 4)}
	// TensorRT may round to TF32, and cuDNN has convolutions that save multiplications.
	switch options.Device {
	case inference.CUDA, inference.TensorRT:
		options.Device = inference.CUDA
		kernels = []kernel{products(4096, 4096, 128)} // deep, so that the copies count for little
	case inference.Vulkan: // whose card may be a small one
		kernels = []kernel{products(2048, 2048, 16)}
	}
	for _, k := range kernels {
		best, err := k.bestTime(ctx, options, limit/time.Duration(len(kernels)))
		if err != nil {
			return 0, err
		}
		flops = max(flops, k.operations/best.Seconds())
	}
	return flops, nil
}

// A kernel is a chain of equal layers. Each takes a mean, so values neither overflow nor vanish.
type kernel struct {
	graph      *onnx.Graph
	input      inference.Tensor
	operations float64
}

func products(rows, side, depth int) kernel {
	g := onnx.New("products")
	x := g.Input("x", onnx.Float, rows, side)
	weight := g.Floats(filled(side*side, 1/float32(side)), side, side)
	for range depth {
		x = g.MatMul(x, weight)
	}
	g.Output("y", x, onnx.Float)
	input := inference.Tensor{Shape: []int{rows, side}, Data: filled(rows*side, 1)}
	return kernel{g, input, 2 * float64(depth*rows) * float64(side*side)}
}

// convolutions are not padded, since a runtime can skip the padding's multiplications.
func convolutions(channels, side, depth int) kernel {
	g := onnx.New("convolutions")
	x := g.Input("x", onnx.Float, 1, channels, side, side)
	k := kernel{graph: g, input: inference.Tensor{Shape: []int{1, channels, side, side}, Data: filled(channels*side*side, 1)}}
	weights := channels * channels * 9
	weight := g.Floats(filled(weights, 1/float32(channels*9)), channels, channels, 3, 3)
	for range depth {
		x, side = g.Conv(x, weight), side-2
		k.operations += 2 * float64(weights) * float64(side*side)
	}
	g.Output("y", x, onnx.Float)
	return k
}

func filled(count int, value float32) []float32 { return slices.Repeat([]float32{value}, count) }

func (k kernel) bestTime(ctx context.Context, options inference.Options, limit time.Duration) (time.Duration, error) {
	session, err := inference.Open(k.graph.Encode(), options)
	if err != nil {
		return 0, err
	}
	defer session.Close()
	var times []time.Duration
	for end := time.Now().Add(limit); len(times) < 2 || time.Now().Before(end) && ctx.Err() == nil; { // the first run is cold
		began := time.Now()
		if _, err := session.Run(k.input); err != nil {
			return 0, err
		}
		times = append(times, time.Since(began))
	}
	return slices.Min(times), context.Cause(ctx)
}
