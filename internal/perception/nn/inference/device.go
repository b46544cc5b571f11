//go:build cgo

package inference

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"roadstream/internal/perception/nn/onnx"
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
		return best(), nil
	case CUDA, TensorRT, Vulkan:
		if err := try(opts.Device, opts.GPU); err != nil {
			return "", fmt.Errorf("device %s is not available: %w", opts.Device, err)
		}
		return opts.Device, nil
	}
	return "", fmt.Errorf("unknown device %q: use auto, cpu, cuda, tensorrt or vulkan", opts.Device)
}

// best is what Auto takes.
var best = sync.OnceValue(func() Device {
	noCUDA := try(CUDA, 0)
	if noCUDA == nil {
		return CUDA
	}
	card, noVulkan := VulkanCard()
	hasCard := noVulkan == nil && !card.Software
	switch {
	case hasCard && cuda.limited:
		noVulkan = errors.New("it would not heed CUDA_VISIBLE_DEVICES; give --device vulkan to use " + card.Name)
	case hasCard:
		noVulkan = try(Vulkan, 0)
	case noVulkan == nil:
		noVulkan = errors.New(card.Name + " is no real card")
	}
	if noVulkan == nil {
		reasons.Store([]any{"card", card.Name, "cuda", noCUDA})
		return Vulkan
	}
	if why := []any{"cuda", noCUDA, "vulkan", noVulkan}; hasCard || !errors.Is(noCUDA, errNoDriver) {
		slog.Warn("there seems to be a GPU, but the CPU is used", why...)
	} else {
		reasons.Store(why)
	}
	return CPU
})

func try(device Device, gpu int) (err error) {
	switch {
	case device != Vulkan:
		err = startCUDA(gpu)
	case gpu > 0:
		err = errors.New("--gpu counts CUDA's cards; to choose among Vulkan's, leave only one driver in VK_DRIVER_FILES")
	default:
		_, err = startVulkan()
	}
	if err != nil {
		return err
	}
	return probe(device)
}

// probe checks the result of a convolution, which is a library's, and of some of the provider's own
// kernels. A build can have the first for a card, and lack the others (onnxruntime#16263).
func probe(device Device) error {
	g := onnx.New("probe")
	x := g.Input("x", onnx.Float, 1, 1, 2, 2)
	y := g.Relu(g.Sub(g.Conv(x, g.Floats([]float32{3}, 1, 1, 1, 1)), g.Mul(x, x)))
	g.Output("y", g.MatMul(g.Transpose(y, 0, 1, 3, 2), x), onnx.Float)
	session, err := open(g.Encode(), Options{Device: device, Threads: 1})
	if err != nil {
		return err
	}
	defer session.Close()
	out, err := session.run(Tensor{Shape: []int{1, 1, 2, 2}, Data: []float32{1, 2, 3, 4}})
	if want := []float32{2, 4, 2, 4}; err == nil && !slices.Equal(out[0].Floats(), want) {
		return fmt.Errorf("a trial gave %v in place of %v", out[0].Floats(), want)
	}
	return err
}

// useDevice adds providers, best first. The runtime puts the CPU last by itself.
func useDevice(settings *ort.SessionOptions, model onnx.Model, opts Options) error {
	switch opts.Device {
	case CPU:
		return nil
	case Vulkan:
		return useVulkan(settings)
	case TensorRT:
		return cmp.Or(useTensorRT(settings, model, opts), useCUDA(settings, opts))
	}
	return useCUDA(settings, opts)
}
