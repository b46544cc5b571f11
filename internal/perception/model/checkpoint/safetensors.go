package checkpoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
)

// A safetensors file is the length of its header in 8 bytes, a JSON map from
// names to entries, and the data: https://github.com/huggingface/safetensors.
type entry struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

func isSafetensors(file []byte) bool {
	return len(file) > 8 && file[8] == '{' && le.Uint64(file) <= sizeLimit
}

func indexSafetensors(file []byte) (map[string]view, error) {
	length, rest := int(le.Uint64(file)), file[8:]
	var header map[string]json.RawMessage
	if length > len(rest) || json.Unmarshal(rest[:length], &header) != nil {
		return nil, errCutShort
	}
	delete(header, "__metadata__")
	views := make(map[string]view, len(header))
	for _, name := range slices.Sorted(maps.Keys(header)) {
		v, err := safetensorsView(header[name], rest[length:])
		if err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
		views[name] = v
	}
	return views, nil
}

func safetensorsView(description json.RawMessage, data []byte) (view, error) {
	var e entry
	if json.Unmarshal(description, &e) != nil {
		return view{}, errCutShort
	}
	kind := slices.IndexFunc(elements, func(el element) bool { return el.safetensors == e.Type })
	if kind < 0 {
		return view{}, fmt.Errorf("numbers of type %q are not supported", e.Type)
	}
	count, err := elementCount(e.Shape)
	if err != nil {
		return view{}, err
	}
	begin, end := e.Offsets[0], e.Offsets[1]
	if begin < 0 || end < begin || end > len(data) || end-begin != count*elements[kind].size {
		return view{}, errCutShort
	}
	return view{storage: &storage{elements[kind], data[begin:end]}, shape: e.Shape, strides: rowMajor(e.Shape)}, nil
}

// Save writes a safetensors file.
func (w Weights) Save(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(w.WriteSafetensors(file), file.Close())
}

// WriteSafetensors saves the weights as float32.
func (w Weights) WriteSafetensors(out io.Writer) error {
	names := slices.Sorted(maps.Keys(w))
	entries, offset := make(map[string]entry, len(w)), 0
	for _, name := range names {
		end := offset + 4*len(w[name].Data)
		entries[name] = entry{"F32", append([]int{}, w[name].Shape...), [2]int{offset, end}}
		offset = end
	}
	header, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	for len(header)%8 != 0 { // aligns the data, for readers that map it
		header = append(header, ' ')
	}
	if _, err := out.Write(append(le.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
		return err
	}
	for _, name := range names {
		if _, err := out.Write(bytesOf(w[name].Data)); err != nil {
			return err
		}
	}
	return nil
}
