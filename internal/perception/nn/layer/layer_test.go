//go:build cgo

package layer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
	"roadstream/test/checkout"
)

func TestMain(m *testing.M) {
	checkout.UseRuntime()
	os.Exit(m.Run())
}

func noise(seed uint64, count int, spread float64) []float32 {
	random, numbers := rand.New(rand.NewPCG(seed, 0)), make([]float32, count)
	for i := range numbers {
		numbers[i] = float32(spread * random.NormFloat64())
	}
	return numbers
}

type convolution struct {
	frames, rows, columns int
	filter                layer.Filter
	step                  layer.Step
}

func (c convolution) input() []float32 { return noise(1, c.frames*c.filter.In*c.rows*c.columns, 1) }

// byDefinition is the sum that every other way must equal.
func (c convolution) byDefinition() (y []float32) {
	f, x := c.filter, c.input()
	stride, dilation := max(c.step.Stride, 1), max(c.step.Dilation, 1)
	at := func(frame, out, row, column int) float32 {
		sum := float64(f.Bias[out])
		for i, w := range f.Row(out) {
			in, t := i/(f.Frames*f.Side*f.Side), frame+i/(f.Side*f.Side)%f.Frames-f.Frames/2
			r, k := row+(i/f.Side%f.Side-f.Side/2)*dilation, column+(i%f.Side-f.Side/2)*dilation
			if t >= 0 && t < c.frames && r >= 0 && r < c.rows && k >= 0 && k < c.columns {
				sum += float64(w * x[((t*f.In+in)*c.rows+r)*c.columns+k])
			}
		}
		if c.step.Rectify {
			sum = max(sum, 0)
		}
		return float32(sum)
	}
	for frame := 0; frame < c.frames; frame += max(c.step.FrameStride, 1) {
		for out := range f.Out {
			for row := 0; row < c.rows; row += stride {
				for column := 0; column < c.columns; column += stride {
					y = append(y, at(frame, out, row, column))
				}
			}
		}
	}
	return y
}

func (c convolution) model(options layer.Options) (onnx.Model, error) {
	g := layer.New("test", options)
	x := g.Input("x", onnx.Float, c.frames, c.filter.In, "rows0", "columns0")
	if options.Precision == layer.FP16 {
		x = g.Cast(x, onnx.Half)
	}
	y := g.Convolve(layer.Maps{Value: x, Frames: c.frames, Channels: c.filter.In}, &c.filter, c.step)
	g.Output("y", g.Float32(g.Real(y).Value), onnx.Float)
	return g.Finish()
}

func (c convolution) run(t *testing.T, options layer.Options) []inference.Tensor {
	t.Helper()
	model, err := c.model(options)
	if err != nil {
		t.Fatal(err)
	}
	session, err := inference.Open(model, inference.Options{Device: inference.CPU, Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	outputs, err := session.Run(inference.Tensor{Shape: []int{c.frames, c.filter.In, c.rows, c.columns}, Data: c.input()})
	if err != nil {
		t.Fatal(err)
	}
	return outputs
}

func filter(out, in, frames, side int) layer.Filter {
	taps := in * frames * side * side
	return layer.Filter{Name: "f", Out: out, In: in, Frames: frames, Side: side, Weight: noise(2, out*taps, 1/math.Sqrt(float64(taps))), Bias: noise(3, out, 1)}
}

func TestEveryArithmeticConvolves(t *testing.T) {
	for i, c := range []convolution{
		{2, 7, 10, filter(104, 112, 1, 3), layer.Step{Rectify: true}}, // Winograd, with ragged tiles
		{1, 1, 1, filter(104, 112, 1, 3), layer.Step{}},
		{8, 3, 2, filter(64, 24, 3, 1), layer.Step{}}, // Winograd in time
		{4, 3, 2, filter(128, 24, 3, 1), layer.Step{Rectify: true}},
		{8, 3, 5, filter(6, 8, 5, 1), layer.Step{FrameStride: 2}},
		{2, 7, 6, filter(8, 8, 1, 3), layer.Step{Stride: 2}},
		{2, 7, 6, filter(16, 16, 1, 1), layer.Step{Stride: 2}},
		{2, 7, 6, filter(8, 8, 1, 3), layer.Step{Dilation: 2}},
	} {
		want, survey := c.byDefinition(), new(layer.Survey)
		survey.Note(c.run(t, layer.Options{Survey: survey})[1].Floats())
		for _, way := range []struct {
			layer.Options
			tolerance float64
		}{
			{layer.Options{}, 1e-5},
			{layer.Options{ForCPU: true}, 5e-5},
			{layer.Options{Precision: layer.FP16}, 1e-2},
			{layer.Options{Precision: layer.Int8, ForCPU: true, Ranges: survey.Ranges}, 0.1},
		} {
			t.Run(fmt.Sprint(i, way.Precision, way.ForCPU), func(t *testing.T) {
				got := c.run(t, way.Options)[0].Floats()
				if len(got) != len(want) {
					t.Fatalf("got %d numbers, want %d", len(got), len(want))
				}
				for i := range want {
					if !(math.Abs(float64(got[i]-want[i])) <= way.tolerance) {
						t.Fatalf("number %d is %v, want %v", i, got[i], want[i])
					}
				}
			})
		}
	}
}

func TestWhatAPrecisionCannotHoldIsRefused(t *testing.T) {
	c := convolution{1, 1, 1, filter(1, 1, 1, 1), layer.Step{}}
	c.filter.Weight[0] = 1e5
	for precision, want := range map[layer.Precision]string{layer.FP16: "too large for fp16", layer.Int8: `no range for "f /1"`} {
		if _, err := c.model(layer.Options{Precision: precision}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", precision, err)
		}
	}
}
