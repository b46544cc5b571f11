//go:build cgo

package inference

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"roadstream/internal/perception/nn/onnx"
)

var errNoDriver = errors.New("there is no NVIDIA driver")

var cuda struct {
	once    sync.Once
	gpu     int
	err     error
	limited bool // the user had hidden some cards
}

// startCUDA makes one card the only one that CUDA sees, since the provider also allocates on the
// first, whichever it is given (onnxruntime#20544).
func startCUDA(gpu int) error {
	cuda.once.Do(func() {
		const variable = "CUDA_VISIBLE_DEVICES"
		visible, limited := os.LookupEnv(variable)
		card, err := visibleCard(gpu, visible, limited)
		if err == nil {
			err = errors.Join(os.Setenv(variable, card), loadCUDA())
		}
		cuda.gpu, cuda.err, cuda.limited = gpu, err, limited
	})
	if cuda.err == nil && gpu != cuda.gpu {
		return fmt.Errorf("this process already uses GPU %d", cuda.gpu)
	}
	return cuda.err
}

// visibleCard counts among the cards that the user has left visible.
func visibleCard(gpu int, visible string, limited bool) (string, error) {
	if !limited {
		return strconv.Itoa(gpu), nil
	}
	if cards := strings.Split(visible, ","); visible != "" && gpu < len(cards) {
		return strings.TrimSpace(cards[gpu]), nil
	}
	return "", fmt.Errorf("CUDA_VISIBLE_DEVICES is %q, which has no GPU %d", visible, gpu)
}

// loadCUDA names the first thing that is missing.
// The provider has no RUNPATH, so it finds set-up's libraries only if they are loaded.
func loadCUDA() error {
	const remedy = "run `make setup RUNTIME=gpu`, or set " + libraryVariable + " to what that made"
	if load("libcuda.so.1") != nil { // which WSL2 has too, unlike /proc/driver/nvidia
		return errNoDriver
	}
	if _, err := os.Stat(filepath.Join(libraryFolder, "libonnxruntime_providers_cuda.so")); err != nil {
		return errors.New("this ONNX Runtime is the build without CUDA: " + remedy)
	}
	needed := []string{"libcudart.so.13", "libnvrtc.so.13", "libcublasLt.so.13",
		"libcublas.so.13", "libcurand.so.10", "libcudnn.so.9"}
	own := filepath.Join(libraryFolder, "cuda")
	entries, _ := os.ReadDir(own)
	if len(entries) == 0 { // the system's are used, of whichever release the provider was built for
		return nil
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "libnvrtc-builtins.so") || strings.HasPrefix(name, "libcudnn_") {
			needed = append(needed, name) // these are asked for later, by name
		}
	}
	for _, name := range needed {
		if err := load(filepath.Join(own, name)); err != nil {
			return fmt.Errorf("%w: %s", err, remedy)
		}
	}
	return nil
}

func useCUDA(settings *ort.SessionOptions, opts Options) error {
	provider, err := ort.NewCUDAProviderOptions()
	if err != nil {
		return err
	}
	defer release(provider)
	if err := provider.Update(cudaSettings(opts)); err != nil {
		return err
	}
	return settings.AppendExecutionProviderCUDA(provider)
}

func cudaSettings(opts Options) map[string]string {
	settings := map[string]string{
		"cudnn_conv_algo_search": "HEURISTIC",        // choosing by timing is not repeatable
		"arena_extend_strategy":  "kSameAsRequested", // and not in powers of two
	}
	// TF32 keeps ten bits of each operand. But turning it off also keeps fp16 from the Tensor Cores.
	if !opts.Half {
		settings["use_tf32"] = "0"
	}
	if opts.Memory > 0 {
		settings["gpu_mem_limit"] = strconv.FormatInt(opts.Memory, 10)
	}
	return settings
}

func useTensorRT(settings *ort.SessionOptions, model onnx.Model, opts Options) error {
	tensorRT, err := ort.NewTensorRTProviderOptions()
	if err != nil {
		return err
	}
	defer release(tensorRT)
	engines, err := engineFolder(model)
	if err != nil {
		return fmt.Errorf("making a folder for TensorRT's engines: %w", err)
	}
	err = tensorRT.Update(map[string]string{
		"trt_fp16_enable":         strconv.FormatBool(opts.Half),
		"trt_engine_cache_enable": "true", "trt_engine_cache_path": engines,
	})
	if err != nil {
		return err
	}
	return settings.AppendExecutionProviderTensorRT(tensorRT)
}

// engineFolder is for one model and one runtime. An engine holds the weights, yet the provider names
// it by the graph alone, so two checkpoints of one architecture must not share a folder.
func engineFolder(model onnx.Model) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "roadstream", "tensorrt",
		fmt.Sprintf("%s-%.12x", ort.GetVersion(), sha256.Sum256(model.Bytes)))
	return folder, os.MkdirAll(folder, 0o755)
}
