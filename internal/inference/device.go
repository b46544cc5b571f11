//go:build cgo

package inference

import (
	"fmt"

	ort "github.com/yalue/onnxruntime_go"

	"roadstream/internal/onnx"
)

// Check loads the library and tries the device, in a moment and without a
// model. It returns the device that Open would take.
func Check(opts Options) (Device, error) {
	if opts.Threads < 0 {
		return "", fmt.Errorf("cannot run on %d threads", opts.Threads)
	}
	if err := start(); err != nil {
		return "", err
	}
	switch opts.Device {
	case CPU:
		return CPU, nil
	case Auto, "":
		if probe(CUDA) == nil {
			return CUDA, nil
		}
		return CPU, nil
	case CUDA, TensorRT:
		if err := probe(opts.Device); err != nil {
			return "", fmt.Errorf("device %s is not available: it needs an NVIDIA GPU and the GPU build of ONNX Runtime (%w)", opts.Device, err)
		}
		return opts.Device, nil
	}
	return "", fmt.Errorf("unknown device %q: use auto, cpu, cuda or tensorrt", opts.Device)
}

// probe runs one convolution, since a provider can load and still lack a GPU or cuDNN.
func probe(device Device) error {
	g := onnx.New("probe")
	x := g.Input("x", onnx.Float, 1, 1, 1, 1)
	g.Output("y", g.Conv(x, g.Floats([]float32{1}, 1, 1, 1, 1), "", 1, 0), onnx.Float)
	session, err := open(g.Encode(), device, 1)
	if err != nil {
		return err
	}
	defer session.Close()
	_, err = session.Run(Tensor{Shape: []int{1, 1, 1, 1}, Data: []float32{1}})
	return err
}

// useDevice adds providers, best first. The runtime puts the CPU last by itself.
func useDevice(settings *ort.SessionOptions, device Device) error {
	if device == TensorRT {
		if err := useTensorRT(settings); err != nil {
			return err
		}
	}
	if device == CPU {
		return nil
	}
	return useCUDA(settings)
}

func useCUDA(settings *ort.SessionOptions) error {
	cuda, err := ort.NewCUDAProviderOptions()
	if err != nil {
		return err
	}
	defer release(cuda)
	// TF32 keeps ten bits of each operand, and choosing algorithms by timing is not repeatable.
	if err := cuda.Update(map[string]string{"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}); err != nil {
		return err
	}
	return settings.AppendExecutionProviderCUDA(cuda)
}

func useTensorRT(settings *ort.SessionOptions) error {
	tensorRT, err := ort.NewTensorRTProviderOptions()
	if err != nil {
		return err
	}
	defer release(tensorRT)
	return settings.AppendExecutionProviderTensorRT(tensorRT)
}
