// Package inference runs ONNX models in ONNX Runtime, which it finds and loads by itself.
package inference

import (
	"errors"
	"sync/atomic"
)

// ErrDeviceLost is wrapped by the error of a run whose GPU can do no more,
// so that its work is better left to another process.
var ErrDeviceLost = errors.New("the GPU has stopped working")

// ErrNoHalf is wrapped by the error of a float16 model on a card that has no such arithmetic.
var ErrNoHalf = errors.New("the card cannot compute in fp16; use --precision fp32")

// Device is where a model runs.
type Device string

// The devices. Auto is the first that works of CUDA, a real Vulkan card, and the CPU.
const (
	Auto     Device = "auto"
	CPU      Device = "cpu"
	CUDA     Device = "cuda"
	TensorRT Device = "tensorrt"
	Vulkan   Device = "vulkan"
)

var reasons atomic.Value

// Reasons says, as keys and values for a log, why Auto passed over other devices.
// It has none for a choice that was warned of.
func Reasons() []any {
	why, _ := reasons.Load().([]any)
	return why
}

// Options says how to run a model.
type Options struct {
	Device  Device // Auto when empty
	Threads int    // CPU threads for one run; GOMAXPROCS when 0
	GPU     int    // which one, as CUDA numbers them
	Memory  int64  // the most bytes that CUDA may take for one model; 0 is no limit
	Trial   bool   // the model is unknown, so its tensors may take only 1.5 GiB on the CPU
	Half    bool   // the model is in float16, which NVIDIA's providers must be told
}

// Runner takes a model's inputs and returns its outputs, both in the model's order.
type Runner interface {
	Run(inputs ...Tensor) ([]Tensor, error)
}

// Tensor is a model's input or output, in row-major order.
type Tensor struct {
	Shape []int
	Data  any // []byte, []float32 or []int64; an input may also be []float16.Float16
}

// Floats returns the data of a float tensor, and panics on any other.
func (t Tensor) Floats() []float32 { return t.Data.([]float32) }

// Ints returns the data of an int64 tensor, and panics on any other.
func (t Tensor) Ints() []int64 { return t.Data.([]int64) }
