//go:build cgo

package retinanet

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/test/checkout"
)

func TestMain(m *testing.M) {
	checkout.UseRuntime()
	os.Exit(m.Run())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t testing.TB, weights checkpoint.Weights) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.safetensors")
	check(t, weights.Save(path))
	return path
}

// loaded is a network with its graph in the runtime.
type loaded struct {
	*Network
	session *inference.Session
}

func (l loaded) run(frames []picture.RGB) ([]inference.Tensor, error) {
	return l.Network.run(l.session, frames, clipFrames)
}

// openAs goes through a file, as users do.
func openAs(t testing.TB, path string, options layer.Options, running inference.Options) loaded {
	t.Helper()
	network, err := Load(path)
	check(t, err)
	return start(t, network, options, running)
}

func start(t testing.TB, network *Network, options layer.Options, running inference.Options) loaded {
	t.Helper()
	model, err := network.Graph(options)
	check(t, err)
	session, err := inference.Open(model, running)
	check(t, err)
	t.Cleanup(session.Close)
	return loaded{network, session}
}

func open(t testing.TB, weights checkpoint.Weights, threads int) loaded {
	t.Helper()
	return openAs(t, save(t, weights), layer.Options{ForCPU: true}, inference.Options{Device: inference.CPU, Threads: threads})
}

func detect(t testing.TB, network loaded, frames []picture.RGB, answers int) []wire.Detections {
	t.Helper()
	detections, err := network.Detect(network.session, frames, answers)
	check(t, err)
	if len(detections) != answers {
		t.Fatalf("got %d detections, want %d", len(detections), answers)
	}
	return detections
}

func wantNear(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("%s[%d] is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func wantLine(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %q, want one line with %q", err, part)
		}
	}
}
