//go:build cgo

package decode

/*
#cgo CFLAGS: -O3
#cgo pkg-config: libavutil libswscale
#include <libavutil/frame.h>
#include <libswscale/swscale.h>

// new_scaler applies a frame's matrix and range on the way to RGB. Between planes, it leaves the levels as they are.
static struct SwsContext *new_scaler(const AVFrame *f, int width, int height, int format) {
	int flags = width < f->width ? SWS_AREA : SWS_BICUBIC, *from, *to, from_full, to_full, brightness, contrast, saturation;
	if (format == AV_PIX_FMT_BGR48) flags |= SWS_ACCURATE_RND;
	struct SwsContext *s = sws_getContext(f->width, f->height, f->format, width, height, format, flags, NULL, NULL, NULL);
	if (s && format != f->format &&
		sws_getColorspaceDetails(s, &from, &from_full, &to, &to_full, &brightness, &contrast, &saturation) >= 0)
		sws_setColorspaceDetails(s, sws_getCoefficients(f->colorspace), from_full || f->color_range == AVCOL_RANGE_JPEG,
			to, to_full, brightness, contrast, saturation);
	return s;
}

static AVFrame *scale_frame(struct SwsContext *s, const AVFrame *f, int width, int height, int format) {
	// FFmpeg's vector code and the JPEG encoder both work in whole blocks.
	AVFrame *p = av_frame_alloc();
	p->format = format, p->width = FFALIGN(width, 32), p->height = height;
	if (!s || av_frame_get_buffer(p, 0) < 0 ||
		sws_scale(s, (const uint8_t *const *)f->data, f->linesize, 0, f->height, p->data, p->linesize) <= 0)
		av_frame_free(&p);
	else
		p->width = width;
	return p;
}

enum { LEVELS = 4096 };

// map_gamut takes 16-bit BGR by way of linear light to sRGB. What is brighter than white keeps its hue.
static void map_gamut(const AVFrame *f, uint8_t *out, const float *to_linear, const float *m, const uint8_t *to_srgb) {
	for (int y = 0; y < f->height; y++) {
		const uint16_t *in = (const uint16_t *)(f->data[0] + (size_t)y * f->linesize[0]);
		for (int x = 0; x < f->width; x++, in += 3) {
			float b = to_linear[in[0] >> 4], g = to_linear[in[1] >> 4], r = to_linear[in[2] >> 4], rgb[3], peak = 1;
			for (int k = 0; k < 3; k++) {
				rgb[k] = FFMAX(m[3 * k] * r + m[3 * k + 1] * g + m[3 * k + 2] * b, 0.f);
				peak = FFMAX(peak, rgb[k]);
			}
			for (int k = 2; k >= 0; k--) *out++ = to_srgb[(int)(rgb[k] * ((LEVELS - 1) / peak) + .5f)];
		}
	}
}
*/
import "C"

import (
	"errors"
	"math"
	"sync"
	"unsafe"

	"gocv.io/x/gocv"

	"roadstream/internal/media/picture"
)

// A scaler converts frames, and is set up again whenever their kind changes.
type scaler struct {
	context *C.struct_SwsContext
	job     [8]C.int
}

// scale returns a frame that the caller frees, or nil if it cannot.
func (s *scaler) scale(f *C.AVFrame, width, height int, format C.int) *C.AVFrame {
	w, h := C.int(width), C.int(height)
	if job := [8]C.int{f.width, f.height, f.format, C.int(f.colorspace), C.int(f.color_range), w, h, format}; job != s.job {
		s.close()
		s.context, s.job = C.new_scaler(f, w, h, format), job
	}
	return C.scale_frame(s.context, f, w, h, format)
}

func (s *scaler) close() { C.sws_freeContext(s.context) }

func (c *codec) fetch(width, height int) func() (gocv.Mat, error) {
	f := c.frame
	err := picture.CheckSize(int(f.width), int(f.height))
	format, wide := C.int(C.AV_PIX_FMT_BGR48), gamutOf(f)
	if wide == nil {
		format = C.AV_PIX_FMT_BGR24
	}
	if wide == nil || width == 0 || width > int(f.width) { // only mapping a gamut is slow enough to shrink for
		width, height = int(f.width), int(f.height)
	}
	var bgr *C.AVFrame
	if err == nil {
		if bgr = c.toBGR.scale(f, width, height, format); bgr == nil {
			err = errors.New("its pixel format cannot be converted")
		}
	}
	return func() (gocv.Mat, error) {
		if err != nil {
			return gocv.Mat{}, err
		}
		defer func(frame *C.AVFrame) { C.av_frame_free(&frame) }(bgr)
		m := gocv.NewMatWithSize(height, width, gocv.MatTypeCV8UC3)
		pixels, _ := m.DataPtrUint8() // fails only on a part of a larger Mat
		if wide != nil {
			primaries := wide.primaries // cgo takes no pointer into a struct that holds another
			C.map_gamut(bgr, (*C.uint8_t)(&pixels[0]), &wide.toLinear[0], &primaries[0], &toSRGB()[0])
			return m, nil
		}
		rows := unsafe.Slice((*byte)(bgr.data[0]), int(bgr.linesize[0])*height)
		for y := range height {
			copy(pixels[3*width*y:][:3*width], rows[int(bgr.linesize[0])*y:])
		}
		return m, nil
	}
}

// A gamut takes a frame's levels to linear light in BT.709's primaries, in which white is 1.
type gamut struct {
	toLinear  *[C.LEVELS]C.float
	primaries [9]C.float
}

// gamutOf returns nil for ordinary video, whose levels can be taken as sRGB's.
func gamutOf(f *C.AVFrame) *gamut {
	var toLinear func() *[C.LEVELS]C.float
	switch {
	case f.color_trc == C.AVCOL_TRC_ARIB_STD_B67:
		toLinear = fromHLG
	case f.color_trc == C.AVCOL_TRC_SMPTE2084:
		toLinear = fromPQ
	case f.color_primaries == C.AVCOL_PRI_BT2020 || f.color_primaries == C.AVCOL_PRI_SMPTE432:
		toLinear = fromSRGB
	default:
		return nil
	}
	switch f.color_primaries {
	case C.AVCOL_PRI_BT709:
		return &gamut{toLinear(), [9]C.float{1, 0, 0, 0, 1, 0, 0, 0, 1}}
	case C.AVCOL_PRI_SMPTE432: // Display P3
		return &gamut{toLinear(), [9]C.float{1.2249, -0.2249, 0, -0.0421, 1.0421, 0, -0.0196, -0.0786, 1.0983}}
	}
	// BT.2020's, from ITU-R BT.2407.
	return &gamut{toLinear(), [9]C.float{1.6605, -0.5876, -0.0728, -0.1246, 1.1329, -0.0083, -0.0182, -0.1006, 1.1187}}
}

// hdrWhite is the brightness of white paper in HDR, in cd/m² (ITU-R BT.2408).
const hdrWhite = 203

// The curves of HLG and PQ are from ITU-R BT.2100.
var (
	fromHLG = tabulate[C.float](func(level float64) float64 {
		scene := level * level / 3
		if level > 0.5 {
			scene = (math.Exp((level-0.55991073)/0.17883277) + 0.28466892) / 12
		}
		return math.Pow(scene, 1.2) * 1000 / hdrWhite // on each channel, as FFmpeg's zscale does
	})
	fromPQ = tabulate[C.float](func(level float64) float64 {
		p := math.Pow(level, 1/78.84375)
		return math.Pow(max(p-0.8359375, 0)/(18.8515625-18.6875*p), 1/0.1593017578125) * 10000 / hdrWhite
	})
	fromSRGB = tabulate[C.float](func(level float64) float64 {
		if level <= 0.04045 {
			return level / 12.92
		}
		return math.Pow((level+0.055)/1.055, 2.4)
	})
	toSRGB = tabulate[C.uint8_t](func(light float64) float64 {
		if light <= 0.0031308 {
			return math.Round(255 * 12.92 * light)
		}
		return math.Round(255 * (1.055*math.Pow(light, 1/2.4) - 0.055))
	})
)

// tabulate samples a curve from 0 to 1, when it is first needed.
func tabulate[T C.float | C.uint8_t](curve func(float64) float64) func() *[C.LEVELS]T {
	return sync.OnceValue(func() *[C.LEVELS]T {
		var table [C.LEVELS]T
		for i := range table {
			table[i] = T(curve(float64(i) / (C.LEVELS - 1)))
		}
		return &table
	})
}
