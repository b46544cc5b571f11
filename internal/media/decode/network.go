//go:build cgo

package decode

/*
#cgo pkg-config: libavformat libavcodec libavutil
#include <stdlib.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

static int connect_to(AVFormatContext **input, const char *url) {
	AVDictionary *options = NULL;
	av_dict_parse_string(&options, "rtsp_transport=tcp:allowed_media_types=video:analyzeduration=500000", "=", ":", 0);
	int code = avformat_open_input(input, url, NULL, &options);
	av_dict_free(&options);
	return code;
}
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"roadstream/internal/media/address"
	"roadstream/internal/media/tlsguard"
)

const (
	// maxBacklog is how many packets may wait for the codec before the connection is given up.
	maxBacklog = 256
	// A server may begin with a burst of old frames, whose age is unknown. Those that
	// arrive within this many seconds of the first are skipped.
	initialBurst = 0.25
)

// A network source is a camera behind a URL.
type network struct {
	input  *C.AVFormatContext
	stream *C.AVStream
	*codec
	clock   captureClock
	packets chan received
	ended   error // set before packets is closed
	tap     *tap
}

// A received packet has its time of capture for its PTS.
type received struct {
	data  *C.AVPacket
	stamp float64 // the camera's own, in seconds, or else its arrival
}

// guard serves the URL that was opened last, as a child reads one source at a time. It is nil without TLS.
var guard *tlsguard.Guard

func openNetwork(o Options) (opened source, err error) {
	guard.Close()
	guard = nil
	if scheme := address.Scheme(o.Input); scheme == "rtsps" || scheme == "https" {
		if guard, err = tlsguard.Start(o.Certificates); err != nil {
			return nil, err
		}
	}
	if opened, err = connect(o); err != nil {
		return nil, cmp.Or(guard.Failure(), err)
	}
	return opened, nil
}

func connect(o Options) (source, error) {
	url := address.Scheme(o.Input) + o.Input[len(address.Scheme(o.Input)):] // FFmpeg knows only lower case
	cURL := C.CString(url)
	defer C.free(unsafe.Pointer(cURL))
	var input *C.AVFormatContext
	if code := C.connect_to(&input, cURL); code < 0 {
		return nil, errors.New(reason(code))
	}
	stored, endless := isStored(input)
	if o.OnlyRecording && (!stored || endless) {
		return nil, errors.New("it is live")
	}
	if stored && strings.HasPrefix(url, "http") {
		C.avformat_close_input(&input)
		return (&video{endless: endless}).open(url, o)
	}
	n := &network{input: input, clock: newCaptureClock(), packets: make(chan received, maxBacklog)}
	// Looking into a stream holds up its first frames, so it is done only where the header says too little.
	n.stream = videoStream(input)
	if n.stream == nil {
		C.avformat_find_stream_info(input, nil)
		n.stream = videoStream(input)
		if n.stream == nil {
			return nil, errors.New("the stream has no video in it")
		}
	}
	var err error
	n.codec, err = openCodec(n.stream, C.FF_THREAD_SLICE)
	if err != nil {
		return nil, err
	}
	n.tap = newTap(o, n.stream)
	go func() {
		n.ended = n.receive()
		close(n.packets)
	}()
	return n, nil
}

// isStored reports whether the server gives the video as fast as it is asked: a file or a playlist.
func isStored(input *C.AVFormatContext) (stored, endless bool) {
	if format := C.GoString(input.iformat.name); format == "hls" || format == "dash" {
		return true, input.duration <= 0
	}
	return input.duration > 0 || input.pb != nil && C.avio_size(input.pb) > 0, false
}

func videoStream(input *C.AVFormatContext) *C.AVStream {
	for _, s := range streamsOf(input) {
		if s.codecpar.codec_type == C.AVMEDIA_TYPE_VIDEO && s.codecpar.codec_id != C.AV_CODEC_ID_NONE {
			return s
		}
	}
	return nil
}

// receive runs ahead of the codec, so that slow decoding does not pass for late capture. It replaces
// each packet's timestamp by its time of capture, in microseconds.
func (n *network) receive() error {
	// FFmpeg makes up timestamps at 25 frames/s for a stream that has none.
	untimed := isUntimed(n.input)
	tick, first := ratio(n.stream.time_base), 0.0
	for {
		packet := C.av_packet_alloc()
		if code := C.av_read_frame(n.input, packet); code < 0 {
			return fmt.Errorf("the stream ended (%s)", reason(code))
		}
		if packet.stream_index != n.stream.index {
			C.av_packet_free(&packet)
			continue
		}
		arrival := n.clock.now()
		captured, stamp := arrival, arrival
		if !untimed && packet.pts != noPTS {
			stamp = float64(packet.pts) * tick
			captured = n.clock.captured(stamp, arrival)
		}
		packet.pts, packet.dts = C.int64_t(captured*1e6), noPTS
		first = cmp.Or(first, arrival)
		if arrival < first+initialBurst {
			packet.flags |= C.AV_PKT_FLAG_DISCARD // decoded, for the frames that follow, but not output
		}
		select {
		case n.packets <- received{packet, stamp}:
		default:
			return errors.New("this machine does not decode the stream as fast as it comes")
		}
	}
}

func (n *network) describe() (Info, orientation) {
	fps := cmp.Or(ratio(n.context.framerate), assumedFPS)
	return Info{FPS: fps, Endless: true, PixelAspect: n.pixelAspect(n.stream)}, orientation{}
}

func (n *network) step() (Frame, error) {
	for C.avcodec_receive_frame(n.context, n.frame) < 0 {
		packet, open := <-n.packets
		if !open {
			return Frame{}, n.ended
		}
		C.avcodec_send_packet(n.context, packet.data) // damage lasts only until the next key frame
		n.tap.add(n.codec, n.stream, packet.data, float64(packet.data.pts)/1e6, packet.stamp)
		C.av_packet_free(&packet.data)
	}
	frame := n.clock.frame(float64(n.frame.pts) / 1e6)
	n.tap.settle(frame, n.clock.first)
	return frame, nil
}
