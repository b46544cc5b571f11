//go:build cgo

package picture

/*
#cgo CFLAGS: -O3
#include <stdint.h>
#include <string.h>

typedef float pixel __attribute__((vector_size(16)));

static void sum_rows(float *restrict sums, const uint8_t *restrict rows, int length, const float *weights, int taps) {
	memset(sums, 0, length * sizeof *sums);
	for (int tap = 0; tap < taps; tap++, rows += length) {
		float weight = weights[tap];
		if (weight > 0)
			for (int i = 0; i < length; i++) sums[i] += weight * rows[i];
	}
}

static void sum_columns(float *line, const float *sums, int width, const int *first, const float *weights, int taps) {
	for (int x = 0; x < width; x++) {
		pixel sum = {0}, old;
		for (int tap = 0; tap < taps; tap++) {
			memcpy(&old, sums + 3 * (first[x] + tap), sizeof old);
			sum += *weights++ * old;
		}
		memcpy(line + 3 * x, &sum, sizeof sum);
	}
}

static void to_bytes(uint8_t *restrict bytes, const float *restrict line, int length) {
	for (int i = 0; i < length; i++) bytes[i] = (int)(line[i] + 0.5f);
}
*/
import "C"

import (
	"unsafe"

	"gocv.io/x/gocv"
)

// shrink averages a whole three-channel image over areas. It gives what OpenCV's INTER_AREA gives, to
// within rounding, but that has no vector code for fractional ratios, and was half of ingest's work.
func shrink(src gocv.Mat, w, h int) gocv.Mat {
	shrunk := gocv.NewMatWithSize(h, w, gocv.MatTypeCV8UC3)
	across, down := coverage(src.Cols(), w), coverage(src.Rows(), h)
	// A pixel is handled as four floats, so the last one reaches past its row.
	sums, line := make([]C.float, 3*src.Cols()+1), make([]C.float, 3*w+1)
	from, _ := src.DataPtrUint8() // fails only on a part of a larger Mat
	to, _ := shrunk.DataPtrUint8()
	stride := 3 * src.Cols()
	for y := range h {
		C.sum_rows(&sums[0], bytesAt(from, int(down.first[y])*stride), C.int(stride), &down.weights[y*down.taps], C.int(down.taps))
		C.sum_columns(&line[0], &sums[0], C.int(w), &across.first[0], &across.weights[0], C.int(across.taps))
		C.to_bytes(bytesAt(to, 3*w*y), &line[0], C.int(3*w))
	}
	return shrunk
}

func bytesAt(data []byte, i int) *C.uint8_t { return (*C.uint8_t)(unsafe.Pointer(&data[i])) }

// A filter makes each new pixel, along one axis, of taps old ones in a row.
type filter struct {
	taps    int
	first   []C.int
	weights []C.float
}

// coverage weighs each old pixel by the share of a new one that it covers.
func coverage(from, to int) filter {
	// On a line of from × to units, every edge is at a whole number.
	f := filter{}
	for i := range to {
		f.taps = max(f.taps, ((i+1)*from-1)/to-i*from/to+1)
	}
	f.first, f.weights = make([]C.int, to), make([]C.float, to*f.taps)
	for i := range to {
		first := min(i*from/to, from-f.taps)
		f.first[i] = C.int(first)
		for tap := range f.taps {
			old := first + tap
			overlap := min((i+1)*from, (old+1)*to) - max(i*from, old*to)
			f.weights[i*f.taps+tap] = C.float(max(overlap, 0)) / C.float(from)
		}
	}
	return f
}
