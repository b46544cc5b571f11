//go:build cgo

package inference

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"roadstream/internal/perception/nn/onnx"
	"roadstream/test/checkout"
)

func TestMain(m *testing.M) {
	checkout.UseRuntime()
	os.Exit(m.Run())
}

// openSample loads a model that uses every kind of attribute, constant and tensor.
func openSample(t *testing.T) *Session {
	t.Helper()
	g := onnx.New("sample")
	bytes := g.Input("bytes", onnx.Uint8, "rows", 2)
	x := g.Sub(g.Cast(bytes, onnx.Float), g.Floats([]float32{1, 4}, 2))
	x = g.Op("LeakyRelu", onnx.Attrs{"alpha": float32(0.5)}, g.Transpose(x, 1, 0))
	g.Output("floats", g.Op("Pad", onnx.Attrs{"mode": "edge"}, x, g.List(0, 0, 0, 1)), onnx.Float)
	g.Output("ints", g.Concat(-1, g.Shape(bytes, 0, 1), g.List(-7)), onnx.Int64, 2)
	g.Output("nothing", g.Slice(bytes, 0, 0, 0), onnx.Uint8)
	session, err := Open(g.Encode(), Options{Device: CPU})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return session
}

func wantLine(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %q, want one line with %q", err, part)
		}
	}
}

func TestAWrittenGraphRuns(t *testing.T) {
	got, err := openSample(t).Run(Tensor{[]int{2, 2}, []byte{1, 2, 3, 9}})
	if err != nil {
		t.Fatal(err)
	}
	want := []Tensor{
		{[]int{2, 3}, []float32{0, 2, 2, -1, 5, 5}},
		{[]int{2}, []int64{2, -7}},
		{[]int{0, 2}, []byte{}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMisuseIsAnError(t *testing.T) {
	session := openSample(t)
	_, err := session.Run(Tensor{[]int{1, 3}, []byte{1, 2, 3}})
	wantLine(t, err, "invalid dimensions")
	_, err = session.Run(Tensor{[]int{2, 2}, []byte{1}})
	wantLine(t, err, "input 0")
	session.Close()
	_, err = session.Run(Tensor{[]int{1, 2}, []byte{1, 2}})
	wantLine(t, err, "closed")
	_, err = Open(onnx.Model{Bytes: []byte("not a model"), Inputs: []string{"x"}, Outputs: []string{"y"}}, Options{})
	wantLine(t, err, "loading the model")
}

func TestDevices(t *testing.T) {
	if err := start(); err != nil {
		t.Fatal(err)
	}
	if err := probe(CPU); err != nil {
		t.Errorf("the probe fails even on the CPU: %v", err)
	}
	_, err := Check(Options{Device: "abacus"})
	wantLine(t, err, `"abacus"`, "cuda")

	taken, err := Check(Options{Device: Auto})
	if err != nil {
		t.Fatal(err)
	}
	_, err = Check(Options{Device: CUDA})
	if err == nil {
		if taken != CUDA {
			t.Errorf("auto took %s although CUDA works", taken)
		}
		return
	}
	if card, _ := VulkanCard(); taken != CPU && (taken != Vulkan || card.Software) {
		t.Errorf("auto took %s without CUDA or a real card", taken)
	}
	wantLine(t, err, "device cuda is not available")
	_, err = Check(Options{Device: TensorRT})
	wantLine(t, err, "device tensorrt is not available")
}
