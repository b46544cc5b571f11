//go:build cgo

// Package vulkan runs every kind of network through Vulkan, beside the CPU. The driver is Chromium's
// SwiftShader, which is slow, but runs the same shaders as a card does.
package vulkan

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/cvimage"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/detr"
	"roadstream/internal/perception/model/hub"
	"roadstream/internal/perception/model/imported"
	"roadstream/internal/perception/model/retinanet"
	"roadstream/internal/perception/model/roadway"
	"roadstream/internal/perception/model/seeded"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
	"roadstream/test/checkout"
	"roadstream/test/rig"
)

const allowSoftware = "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"

func TestMain(m *testing.M) {
	var drivers []string
	for _, folder := range []string{"/usr/lib/chromium*", "/opt/google/chrome", "/snap/chromium/current/usr/lib/*"} {
		found, _ := filepath.Glob(folder + "/vk_swiftshader_icd.json")
		drivers = append(drivers, found...)
	}
	_, _ = os.Setenv("VK_DRIVER_FILES", strings.Join(drivers, ":")), os.Setenv(allowSoftware, "1")
	checkout.UseRuntime()
	rig.Main(m)
}

type network interface {
	Graph(layer.Options) (onnx.Model, error)
	Detect(inference.Runner, []picture.RGB, int) ([]wire.Detections, error)
}

// agree compares the best box of each frame.
func agree[N network](t *testing.T, load func() (N, error), clip []picture.RGB) {
	t.Helper()
	var best [2][]float32
	for i, device := range []inference.Device{inference.CPU, inference.Vulkan} {
		net, err := load()
		rig.Must(t, err)
		model, err := net.Graph(layer.Options{ForCPU: device == inference.CPU})
		rig.Must(t, err)
		session, err := inference.Open(model, inference.Options{Device: device, Threads: 1})
		rig.Must(t, err)
		defer session.Close()
		found, err := net.Detect(session, clip, len(clip))
		rig.Must(t, err)
		for _, frame := range found {
			if best[i] = append(best[i], frame.Ego...); len(frame.Boxes) > 0 {
				box := frame.Boxes[0]
				best[i] = slices.Concat(best[i], box.Corners[:], box.Scores, []float32{box.Agentness})
			}
		}
	}
	near := func(a, b float32) bool {
		return math.Abs(float64(a-b)) < 1e-4 || math.IsNaN(float64(a)) && math.IsNaN(float64(b))
	}
	if len(best[0]) < 46*len(clip) || !slices.EqualFunc(best[0], best[1], near) {
		t.Errorf("the CPU gave\n%v\nand Vulkan\n%v", best[0], best[1])
	}
}

func TestEachBackbone(t *testing.T) {
	for _, backbone := range []string{"", "C2D", "RCN", "RCLSTM", "RCGRU", "SlowFast"} {
		slim := seeded.Network{Backbone: backbone, Slim: true, RoadR: backbone == "RCGRU"}
		agree(t, func() (*retinanet.Network, error) {
			weights := slim.Weights()
			clear(weights["cls_heads.6.bias"].Data) // so that even a small clip has boxes
			return retinanet.From(backbone, weights)
		}, seeded.Clip(30, 20, 1))
	}
}

func photo(t *testing.T, name string) picture.RGB {
	p, err := cvimage.Decode([]byte(rig.Content(checkout.Path("out", "photos", name))))
	rig.Must(t, err)
	return p
}

func TestTheOpenDetector(t *testing.T) {
	agree(t, func() (*detr.Detector, error) { return detr.Load(t.Context(), hub.Options{}) }, []picture.RGB{cvimage.Resize(photo(t, "messi5.jpg"), 160, 100)})
}

func TestAUsersDetector(t *testing.T) {
	path := rig.Data(t, "../models/yolox_nano.onnx")
	agree(t, func() (*imported.Detector, error) { return imported.Load(path, "") }, []picture.RGB{photo(t, "messi5.jpg")})
}

func TestTheRoadModel(t *testing.T) {
	model, err := roadway.Open(t.Context(), hub.Options{}, inference.Options{Device: inference.Vulkan})
	rig.Must(t, err)
	defer model.Close()
	mask, err := model.Find(photo(t, "leuvenA.jpg"))
	rig.Must(t, err)
	if lane, left, right := mask.At(0.35, 0.88), mask.At(0.1, 0.5), mask.At(0.85, 0.75); lane < 0.5 || left > 0.1 || right > 0.1 {
		t.Errorf("the lane has %.2f, and the walls %.2f and %.2f", lane, left, right)
	}
}

func TestARunTakesAnImitationOnlyIfToldTo(t *testing.T) {
	run := []string{"run", rig.Video(t, "v.mp4", 20), "--model", rig.Model(t), "--size", "64x48", "--threshold", rig.Threshold, "--out", "-"}
	home := t.TempDir() // where the runtime's telemetry would leave its files
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", home)
	told := rig.Run(t, append(run, "--device", "vulkan")...)
	told.Says("device=vulkan")
	if left, _ := filepath.Glob(home + "/Microsoft"); left != nil {
		t.Error("telemetry is on")
	}
	events := rig.Parse(t, told.Stdout.String())
	if rig.Sound(t, events); len(rig.OfType(events, event.Frame)) != 20 {
		t.Errorf("got %d events", len(events))
	}
	if device, _ := inference.Check(inference.Options{}); device != inference.CUDA {
		rig.Run(t, run...).Says(`device=cpu .*SwiftShader.* is no real card`)
	}
	half := rig.Start(t, append(run, "--device", "vulkan", "--precision", "fp16")...)
	half.Exits(1)
	half.Says("cannot compute in fp16")
	t.Setenv(allowSoftware, "")
	refused := rig.Start(t, append(run, "--device", "vulkan")...)
	refused.Exits(1)
	refused.Says("is no real card")
}
