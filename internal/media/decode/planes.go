//go:build cgo

package decode

/*
#cgo CFLAGS: -O3
#cgo pkg-config: libavutil libswscale libjpeg
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <jpeglib.h>
#include <libavutil/frame.h>
#include <libswscale/swscale.h>

static inline uint8_t clamp(float level) {
	int whole = level;
	return whole < 0 ? 0 : whole > 255 ? 255 : whole;
}

// to_jpeg_colours takes planes from their own matrix and range to JPEG's, which are BT.601's matrix and the full range.
// The scaler would go by way of RGB.
static void to_jpeg_colours(AVFrame *p) {
	int full = p->color_range == AVCOL_RANGE_JPEG, pairs = (p->width + 1) / 2;
	// What a step of each chroma adds to red, green and blue, and so to JPEG's luma and chromas.
	const int *matrix = sws_getCoefficients(p->colorspace);
	float unit = (full ? 224.f / 255 : 1) / 65536, red_v = matrix[0] * unit, blue_u = matrix[1] * unit;
	float y_u = .114f * blue_u - .587f * matrix[2] * unit, y_v = .299f * red_v - .587f * matrix[3] * unit;
	float u_u = (blue_u - y_u) / 1.772f, u_v = -y_v / 1.772f, v_u = -y_u / 1.402f, v_v = (red_v - y_v) / 1.402f;
	float gain = full ? 1 : 255.f / 219, offset = full ? .5f : .5f - 16 * gain;
	float shift[2 * pairs];
	for (int row = 0; row < p->height; row++) {
		uint8_t *restrict y = p->data[0] + (size_t)row * p->linesize[0];
		if (row % 2 == 0) {
			uint8_t *restrict u = p->data[1] + (size_t)row / 2 * p->linesize[1];
			uint8_t *restrict v = p->data[2] + (size_t)row / 2 * p->linesize[2];
			for (int x = 0; x < pairs; x++) {
				float cb = u[x] - 128, cr = v[x] - 128;
				shift[2 * x] = shift[2 * x + 1] = offset + y_u * cb + y_v * cr;
				u[x] = clamp(128.5f + u_u * cb + u_v * cr);
				v[x] = clamp(128.5f + v_u * cb + v_v * cr);
			}
		}
		for (int x = 0; x < 2 * pairs; x++) y[x] = clamp(gain * y[x] + shift[x]);
	}
}

// encode_planes frees p. The last row and column fill the blocks at the edges.
static unsigned char *encode_planes(AVFrame *p, int quality, unsigned long *size) {
	struct jpeg_compress_struct c;
	struct jpeg_error_mgr errors;
	unsigned char *jpeg = malloc(*size = 3ul * p->width * p->height / 2 + 1024), *first = jpeg;
	to_jpeg_colours(p);
	c.err = jpeg_std_error(&errors);
	jpeg_create_compress(&c);
	jpeg_mem_dest(&c, &jpeg, size);
	c.image_width = p->width, c.image_height = p->height, c.input_components = 3, c.in_color_space = JCS_YCbCr;
	jpeg_set_defaults(&c);
	jpeg_set_quality(&c, quality, TRUE);
	c.raw_data_in = TRUE;
	jpeg_start_compress(&c, TRUE);
	for (int y = 0; y < p->height; y += 16) {
		JSAMPROW rows[3][16];
		for (int k = 0; k < 3; k++) {
			int half = k > 0, width = (p->width + half) >> half, last = (p->height - 1) >> half;
			for (int i = 0; i < 16 >> half; i++) {
				JSAMPROW row = rows[k][i] = p->data[k] + (size_t)FFMIN((y >> half) + i, last) * p->linesize[k];
				memset(row + width, row[width - 1], (FFALIGN(p->width, 16) >> half) - width);
			}
		}
		jpeg_write_raw_data(&c, (JSAMPARRAY[]){rows[0], rows[1], rows[2]}, 16);
	}
	jpeg_finish_compress(&c);
	jpeg_destroy_compress(&c);
	if (jpeg != first) free(first);
	av_frame_free(&p);
	return jpeg;
}
*/
import "C"

import "unsafe"

// planes is a frame as JPEG holds it: brightness, and two colours at half the size. Video has them
// already, so going by way of BGR would double the pixels to shrink, and add two conversions.
type planes struct{ frame *C.AVFrame }

// shrunk returns nil unless the current frame is ordinary video, and larger than the given size.
func (c *codec) shrunk(width, height int) *planes {
	f := c.frame
	ordinary := (f.format == C.AV_PIX_FMT_YUV420P || f.format == C.AV_PIX_FMT_YUVJ420P) && gamutOf(f) == nil
	if !ordinary || int(f.width) <= width || int(f.height) <= height {
		return nil
	}
	frame := c.toPlanes.scale(f, width, height, f.format)
	if frame == nil {
		return nil
	}
	frame.colorspace, frame.color_range = f.colorspace, f.color_range
	if f.format == C.AV_PIX_FMT_YUVJ420P {
		frame.color_range = C.AVCOL_RANGE_JPEG
	}
	return &planes{frame}
}

// jpeg uses the planes up.
func (p *planes) jpeg(quality int) []byte {
	var size C.ulong
	encoded := unsafe.Pointer(C.encode_planes(p.frame, C.int(quality), &size))
	defer C.free(encoded)
	return C.GoBytes(encoded, C.int(size))
}
