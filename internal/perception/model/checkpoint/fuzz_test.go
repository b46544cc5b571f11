package checkpoint_test

import (
	"testing"

	"roadstream/internal/perception/model/checkpoint"
)

func FuzzDecode(f *testing.F) {
	for _, name := range samples {
		f.Add(sample(f, name))
	}
	f.Add(sampleSafetensors(f))
	f.Fuzz(func(t *testing.T, file []byte) {
		weights, err := checkpoint.Decode(file)
		if err != nil {
			wantLine(t, err, "")
			return
		}
		for name, tensor := range weights {
			size := 1
			for _, side := range tensor.Shape {
				size *= side
			}
			if size != len(tensor.Data) {
				t.Errorf("%q has the shape %v, but %d numbers", name, tensor.Shape, len(tensor.Data))
			}
		}
	})
}
