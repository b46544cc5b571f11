package onnx

import (
	"reflect"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

func field(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

// FuzzRead checks that metadata which is added to a model is found, and leaves its ports as they were.
func FuzzRead(f *testing.F) {
	port := slices.Concat(field(1, []byte("images")), field(2, field(1, []byte{8, 1}, field(2, field(1, []byte{8, 3})))))
	f.Add(field(7, field(11, port), field(12, port)), "{0: 'person'}")
	f.Fuzz(func(t *testing.T, content []byte, names string) {
		file, err := Read(content)
		if err != nil {
			return
		}
		for _, port := range slices.Concat(file.Inputs, file.Outputs) {
			if slices.ContainsFunc(port.Shape, func(side int) bool { return side < 0 }) {
				t.Errorf("accepted %v", port)
			}
		}
		named, err := Read(append(field(14, field(1, []byte("names")), field(2, []byte(names))), content...))
		_, overridden := file.Metadata["names"]
		if err != nil || !overridden && named.Metadata["names"] != names || !reflect.DeepEqual(named.Inputs, file.Inputs) {
			t.Errorf("got %+v and %v, from %+v", named, err, file)
		}
	})
}
