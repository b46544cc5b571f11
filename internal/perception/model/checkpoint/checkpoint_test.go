package checkpoint_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/seeded"
)

var samples = []string{"zip.pth", "legacy.pth", "wrapped.pth", "channels-last.pth", "half.pth"}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sample(t testing.TB, name string) []byte {
	t.Helper()
	file, err := os.ReadFile(filepath.Join("testdata", name))
	check(t, err)
	return file
}

// sampleWeights is what PyTorch saved in each sample, less its count of batches.
func sampleWeights() checkpoint.Weights {
	tensors := []seeded.Tensor{{Name: "conv1.weight", Shape: []int{4, 3, 1, 3, 3}, Low: -1, High: 1}}
	for _, name := range []string{"weight", "bias", "running_mean", "running_var"} {
		tensors = append(tensors, seeded.Tensor{Name: "bn1." + name, Shape: []int{4}, Low: -1, High: 1})
	}
	return seeded.Fill(tensors, 1)
}

func sampleSafetensors(t testing.TB) []byte {
	var file bytes.Buffer
	check(t, sampleWeights().WriteSafetensors(&file))
	return file.Bytes()
}

func safetensors(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

// archive zips names and contents, given in turn.
func archive(t testing.TB, records ...string) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for record := range slices.Chunk(records, 2) {
		out, err := w.Create(record[0])
		check(t, err)
		_, err = out.Write([]byte(record[1]))
		check(t, err)
	}
	check(t, w.Close())
	return file.Bytes()
}

// torchFile holds {"w": tensor} and any more items, over a storage of the bytes 1 to 4.
// Its layout is the pickled offset, shape and strides.
func torchFile(t testing.TB, storage, layout, more string) []byte {
	pickled := "\x80\x02}(Vw\nctorch._utils\n_rebuild_tensor_v2\n((Vstorage\nctorch\n" + storage + "\nV0\nVcpu\nK\x04tQ" + layout + "tR" + more + "u."
	return archive(t, "m/data.pkl", pickled, "m/data/0", "\x01\x02\x03\x04")
}

func TestPyTorchSamples(t *testing.T) {
	for _, name := range samples {
		t.Run(name, func(t *testing.T) {
			got, err := checkpoint.Load(filepath.Join("testdata", name))
			check(t, err)
			if count := got["bn1.num_batches_tracked"]; len(got) != 6 || len(count.Shape) != 0 || len(count.Data) != 1 {
				t.Errorf("got %d tensors, and a count of batches of %v", len(got), count)
			}
			tolerance := 0.0
			if name == "half.pth" {
				tolerance = 1.0 / 4096
			}
			for tensor, want := range sampleWeights() {
				near := func(a, b float32) bool { return math.Abs(float64(a-b)) <= tolerance }
				if !slices.Equal(got[tensor].Shape, want.Shape) || !slices.EqualFunc(got[tensor].Data, want.Data, near) {
					t.Errorf("%s: got %v, want %v", tensor, got[tensor], want)
				}
			}
		})
	}
}

func TestTheDigestFollowsTheWeightsAndNotTheFormat(t *testing.T) {
	weights, err := checkpoint.Decode(sample(t, "legacy.pth"))
	check(t, err)
	var saved bytes.Buffer
	check(t, weights.WriteSafetensors(&saved))
	again, err := checkpoint.Decode(saved.Bytes())
	check(t, err)
	if again.Digest() != weights.Digest() {
		t.Errorf("got %v, want %v", again, weights)
	}
	again["bn1.bias"].Data[3]++
	if again.Digest() == weights.Digest() {
		t.Error("a changed value keeps the digest")
	}
}

func TestOtherWaysToStoreATensor(t *testing.T) {
	typed := func(kind, size, data string) []byte {
		return safetensors(`{"__metadata__":{"format":"pt"},"module.w":{"dtype":"`+kind+`","shape":[2],"data_offsets":[0,`+size+`]}}`, data)
	}
	const secondAndFourth = "K\x01(K\x02t(K\x02t"
	for name, file := range map[string][]byte{
		"float16":         typed("F16", "4", "\x00\x40\x00\x44"),
		"bfloat16":        typed("BF16", "4", "\x00\x40\x80\x40"),
		"float64":         typed("F64", "16", "\x00\x00\x00\x00\x00\x00\x00\x40\x00\x00\x00\x00\x00\x00\x10\x40"),
		"int32":           typed("I32", "8", "\x02\x00\x00\x00\x04\x00\x00\x00"),
		"a slice":         torchFile(t, "ByteStorage", secondAndFourth, ""),
		"beside settings": torchFile(t, "ByteStorage", secondAndFourth, "Vargs\ncargparse\nNamespace\n)\x81}Vlr\nK\x01sb"),
	} {
		got, err := checkpoint.Decode(file)
		if want := (checkpoint.Weights{"w": {Shape: []int{2}, Data: []float32{2, 4}}}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func wantLine(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %q, want one line with %q", err, want)
	}
}

func TestWrongFiles(t *testing.T) {
	flipped := sample(t, "zip.pth")
	first := binary.LittleEndian.AppendUint32(nil, math.Float32bits(sampleWeights()["conv1.weight"].Data[0]))
	flipped[bytes.Index(flipped, first)]++

	for _, c := range []struct {
		file []byte
		want string
	}{
		{nil, "empty"},
		{[]byte("<!DOCTYPE html><title>Sign in</title>"), "not a PyTorch or safetensors file"},
		{archive(t, "model.pth", ""), "unpack it first"},
		{archive(t, "m/data.pkl", "", "m/constants.pkl", ""), "TorchScript"},
		{archive(t, "m/data.pkl", "", "m/byteorder", "big"), "big-endian"},
		{archive(t, "m/data.pkl", "\x80\x02cmodels\nNet\n)\x81}b."), "without a state dict"},
		{archive(t, "m/data.pkl", "\x80\x04\x8e\x00\x00\x00\x00\x00\x01\x00\x00."), "damaged"}, // claims a terabyte
		{flipped, "damaged"},
		{torchFile(t, "ByteStorage", "K\x00(K\x05t(K\x01t", ""), `"w": the file is cut short`},
		{torchFile(t, "ByteStorage", "K\x00(I99999\nI99999\nt(K\x00K\x00t", ""), "2 GiB"},
		{torchFile(t, "QInt8Storage", "K\x00(K\x01t(K\x01t", ""), "QInt8Storage"},
		{safetensors("{}", ""), "no tensors"},
		{safetensors(`{"a\nb":{"dtype":"F8_E5M2"}}`, ""), "F8_E5M2"},
		{safetensors(`{"w":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,0]}}`, ""), "2 GiB"},
		{safetensors(`{"w":{"dtype":"U8","shape":[1],"data_offsets":[-1,0]}}`, "x"), "damaged"},
		{safetensors(`{"w":{"dtype":"U8","data_offsets":[0,1]},"module.w":{"dtype":"U8","data_offsets":[0,1]}}`, "x"), "twice"},
	} {
		_, err := checkpoint.Decode(c.file)
		wantLine(t, err, c.want)
	}
}

func TestWrongPaths(t *testing.T) {
	folder := t.TempDir()
	huge := filepath.Join(folder, "huge.pth")
	check(t, os.WriteFile(huge, nil, 0o600))
	check(t, os.Truncate(huge, 2<<30+1))
	for path, cause := range map[string]string{
		filepath.Join(folder, "missing.pth"): "no such file",
		folder:                               "not a file",
		huge:                                 "the weights are over the limit of 2 GiB",
	} {
		_, err := checkpoint.Load(path)
		wantLine(t, err, "checkpoint "+path+": "+cause)
	}
}

func TestEveryCutIsRefusedAndNoChangedBytePanics(t *testing.T) {
	for _, file := range [][]byte{sample(t, "zip.pth"), sample(t, "legacy.pth"), sampleSafetensors(t)} {
		for i := range file {
			_, err := checkpoint.Decode(file[:i])
			wantLine(t, err, "file")
			for _, b := range []byte{0, 0x7f, 0xff, file[i] + 1} {
				changed := slices.Clone(file)
				changed[i] = b
				if _, err := checkpoint.Decode(changed); err != nil {
					wantLine(t, err, "")
				}
			}
		}
	}
}
