package checkpoint

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/x448/float16"
)

const maxElements = sizeLimit / 4

// element is a type of stored number.
type element struct {
	safetensors, torch string // its name in each format
	size               int
	read               func([]byte) float32
}

var le = binary.LittleEndian

var elements = []element{
	{"F32", "FloatStorage", 4, func(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) }},
	{"F64", "DoubleStorage", 8, func(b []byte) float32 { return float32(math.Float64frombits(le.Uint64(b))) }},
	{"F16", "HalfStorage", 2, func(b []byte) float32 { return float16.Frombits(le.Uint16(b)).Float32() }},
	{"BF16", "BFloat16Storage", 2, func(b []byte) float32 { return math.Float32frombits(uint32(le.Uint16(b)) << 16) }},
	{"I64", "LongStorage", 8, func(b []byte) float32 { return float32(int64(le.Uint64(b))) }},
	{"I32", "IntStorage", 4, func(b []byte) float32 { return float32(int32(le.Uint32(b))) }},
	{"U8", "ByteStorage", 1, func(b []byte) float32 { return float32(b[0]) }},
	{"BOOL", "BoolStorage", 1, func(b []byte) float32 { return float32(b[0]) }},
}

// storage is a run of numbers, which several tensors may share.
type storage struct {
	element
	bytes []byte
}

// view is a tensor as a file describes it. Its offset and strides count elements.
type view struct {
	storage        *storage
	offset         int
	shape, strides []int
}

// check returns the number of elements, if they all lie within the storage.
func (v view) check() (int, error) {
	count, err := elementCount(v.shape)
	if err != nil || count == 0 {
		return 0, err
	}
	stored := len(v.storage.bytes) / v.storage.size
	last := v.offset
	if last < 0 || last >= stored || len(v.strides) != len(v.shape) {
		return 0, errCutShort
	}
	for axis, stride := range v.strides {
		if stride < 0 || stride > maxElements {
			return 0, errCutShort
		}
		last += (v.shape[axis] - 1) * stride
		if last >= stored {
			return 0, errCutShort
		}
	}
	return count, nil
}

func elementCount(shape []int) (int, error) {
	const maxAxes = 16
	if len(shape) > maxAxes {
		return 0, errors.New("too many dimensions")
	}
	count := 1
	for _, side := range shape {
		if side < 0 {
			return 0, errCutShort
		}
		if side > maxElements || count*side > maxElements {
			return 0, errTooLarge
		}
		count *= side
	}
	return count, nil
}

// bytesOf shares the numbers' memory. Like the files, every machine that ONNX Runtime is built for is little-endian.
func bytesOf(numbers []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), 4*len(numbers))
}

// rowMajor gives the strides of a tensor without gaps.
func rowMajor(shape []int) []int {
	strides, step := make([]int, len(shape)), 1
	for axis, side := range slices.Backward(shape) {
		strides[axis] = step
		step *= side
	}
	return strides
}

// tensor copies out a view that has passed check.
func (v view) tensor() Tensor {
	count, _ := elementCount(v.shape)
	data := make([]float32, count)
	if count > 0 && v.storage.safetensors == "F32" && slices.Equal(v.strides, rowMajor(v.shape)) { // nearly every tensor
		copy(bytesOf(data), v.storage.bytes[4*v.offset:])
		return Tensor{v.shape, data}
	}
	position, at := make([]int, len(v.shape)), v.offset
	for i := range data {
		data[i] = v.storage.read(v.storage.bytes[at*v.storage.size:])
		for axis := len(position) - 1; axis >= 0; axis-- {
			position[axis]++
			if position[axis] < v.shape[axis] {
				at += v.strides[axis]
				break
			}
			at -= (v.shape[axis] - 1) * v.strides[axis]
			position[axis] = 0
		}
	}
	return Tensor{v.shape, data}
}
