// Package checkpoint reads a network's weights from PyTorch and safetensors
// files. It runs no pickled code, and believes no size that the file cannot back.
package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
)

// sizeLimit bounds a file, and its tensors once they are float32.
const sizeLimit = 2 << 30

var (
	errCutShort = errors.New("the file is cut short or damaged")
	errTooLarge = errors.New("the weights are over the limit of 2 GiB")
)

// Tensor is an array in row-major order, converted to float32.
type Tensor struct {
	Shape []int
	Data  []float32
}

// Weights holds a checkpoint's tensors by name.
type Weights map[string]Tensor

// Load reads a checkpoint, whose format follows from its content. Names lose
// the "module." that PyTorch's DataParallel puts before them.
func Load(path string) (Weights, error) {
	weights, err := load(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("checkpoint %s: %w", path, err)
	}
	return weights, nil
}

func load(path string) (Weights, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a file")
	case info.Size() > sizeLimit:
		return nil, errTooLarge
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Decode(file)
}

// Decode is Load for a file in memory.
func Decode(file []byte) (Weights, error) {
	views, err := index(file)
	if err != nil {
		return nil, err
	}
	if len(views) == 0 {
		return nil, errors.New("the file holds no tensors")
	}
	names := slices.Sorted(maps.Keys(views))
	total := 0
	for _, name := range names {
		count, err := views[name].check()
		if err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
		total += count
		if total > maxElements {
			return nil, errTooLarge
		}
	}
	weights := make(Weights, len(views))
	for _, name := range names {
		short := strings.TrimPrefix(name, "module.")
		if _, taken := weights[short]; taken {
			return nil, fmt.Errorf("tensor %q is there twice", short)
		}
		weights[short] = views[name].tensor()
	}
	return weights, nil
}

// index finds where each tensor lies.
func index(file []byte) (map[string]view, error) {
	switch {
	case len(file) == 0:
		return nil, errors.New("the file is empty")
	case bytes.HasPrefix(file, []byte("PK\x03\x04")):
		return indexZip(file)
	case isLegacy(file):
		return indexLegacy(file)
	case isSafetensors(file):
		return indexSafetensors(file)
	}
	return nil, errors.New("not a PyTorch or safetensors file")
}

// Digest is the SHA-256, in hex, of the tensors' names, shapes and values.
// It does not depend on the format that they were saved in.
func (w Weights) Digest() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(w)) {
		hash.Write(fmt.Appendf(nil, "%q%v", name, w[name].Shape))
		hash.Write(bytesOf(w[name].Data))
	}
	return hex.EncodeToString(hash.Sum(nil))
}
