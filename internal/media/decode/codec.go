//go:build cgo

package decode

/*
#cgo pkg-config: libavformat libavcodec libavutil
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
*/
import "C"

import (
	"fmt"
	"math"
)

const (
	// maxPixels keeps a stream from allocating for more than 8K.
	maxPixels = 8192 * 4352
	// noPTS is AV_NOPTS_VALUE.
	noPTS = math.MinInt64
	// assumedFPS is FFmpeg's rate for a stream that gives none.
	assumedFPS = 25
)

// A codec decodes one stream's packets, and holds the current frame.
type codec struct {
	context         *C.AVCodecContext
	frame           *C.AVFrame
	toBGR, toPlanes scaler
}

// openCodec takes FF_THREAD_SLICE, and FF_THREAD_FRAME too where a few frames' delay does no harm.
func openCodec(stream *C.AVStream, threads C.int) (*codec, error) {
	decoder := C.avcodec_find_decoder(stream.codecpar.codec_id)
	context := C.avcodec_alloc_context3(decoder)
	context.thread_count, context.thread_type, context.max_pixels = 0, threads, maxPixels
	if C.avcodec_parameters_to_context(context, stream.codecpar) < 0 || C.avcodec_open2(context, decoder, nil) < 0 {
		return nil, fmt.Errorf("its codec, %s, cannot be decoded", C.GoString(C.avcodec_get_name(stream.codecpar.codec_id)))
	}
	return &codec{context: context, frame: C.av_frame_alloc()}, nil
}

// pixelAspect is that of the current frame, or 0 if its pixels are square or their shape is past belief.
func (c *codec) pixelAspect(stream *C.AVStream) float64 {
	const most = 4
	aspect := ratio(C.av_guess_sample_aspect_ratio(nil, stream, c.frame))
	if aspect == 1 || aspect > most || aspect < 1.0/most {
		return 0
	}
	return aspect
}

// isConcealed reports whether the current frame has been patched up. Where frames are reordered, one thread may
// copy a frame before another has set its error flags. They then come only by chance, so they are not used.
func (c *codec) isConcealed() bool {
	byChance := c.context.has_b_frames > 0 && c.context.codec.capabilities&C.AV_CODEC_CAP_FRAME_THREADS != 0
	return c.frame.flags&C.AV_FRAME_FLAG_CORRUPT != 0 || !byChance && c.frame.decode_error_flags != 0
}

func (c *codec) close() {
	context, frame := c.context, c.frame
	C.avcodec_free_context(&context)
	C.av_frame_free(&frame)
	c.toBGR.close()
	c.toPlanes.close()
}
