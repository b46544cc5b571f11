//go:build cgo

package decode

/*
#cgo pkg-config: libavformat libavcodec libavutil
#include <stdlib.h>
#include <string.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

static int begin_matroska(AVFormatContext **file, const char *url, const char *title, int codec, int width, int height,
	double pixel_aspect, const void *parameters, int parameters_size) {
	av_log_set_level(AV_LOG_QUIET);
	int code = avformat_alloc_output_context2(file, NULL, "matroska", NULL);
	if (code < 0) {
		return code;
	}
	AVStream *stream = avformat_new_stream(*file, NULL);
	if (!stream || !(stream->codecpar->extradata = av_mallocz(parameters_size + AV_INPUT_BUFFER_PADDING_SIZE))) {
		return AVERROR(ENOMEM);
	}
	AVCodecParameters *video = stream->codecpar;
	video->codec_type = AVMEDIA_TYPE_VIDEO, video->codec_id = codec, video->width = width, video->height = height;
	if ((video->extradata_size = parameters_size) > 0) {
		memcpy(video->extradata, parameters, parameters_size);
	}
	stream->sample_aspect_ratio = video->sample_aspect_ratio = av_d2q(pixel_aspect, 1000);
	stream->time_base = (AVRational){1, 1000};
	av_dict_set(&(*file)->metadata, "title", title, 0);
	code = avio_open(&(*file)->pb, url, AVIO_FLAG_WRITE);
	return code < 0 ? code : avformat_write_header(*file, NULL);
}

static int write_packet(AVFormatContext *file, const void *data, int size, int64_t milliseconds, int key) {
	AVPacket *packet = av_packet_alloc();
	int code = packet ? av_new_packet(packet, size) : AVERROR(ENOMEM);
	if (code >= 0) {
		memcpy(packet->data, data, size);
		packet->pts = av_rescale_q(milliseconds, (AVRational){1, 1000}, file->streams[0]->time_base);
		packet->dts = 0; // Matroska stores none, and FFmpeg asks only that it never falls, or passes the PTS
		packet->flags = key ? AV_PKT_FLAG_KEY : 0;
		code = av_write_frame(file, packet);
	}
	av_packet_free(&packet);
	return code;
}

static int flush_cluster(AVFormatContext *file) {
	int code = av_write_frame(file, NULL);
	avio_flush(file->pb);
	return code < 0 ? code : file->pb->error;
}

static void free_output(AVFormatContext *file) {
	if (file) {
		avio_closep(&file->pb);
		avformat_free_context(file);
	}
}
*/
import "C"

import (
	"errors"
	"math"
	"unsafe"
)

// A Muxer writes packets to a Matroska file, which plays as far as it goes wherever it is cut. It decodes nothing,
// and so works in this process.
type Muxer struct {
	file   *C.AVFormatContext
	origin float64
	last   int64 // the last packet's time, in milliseconds
}

// NewMuxer replaces a file with one that is to begin with a key packet.
func NewMuxer(path, title string, first Packet) (*Muxer, error) {
	url, cTitle := C.CString("file:"+path), C.CString(title)
	defer C.free(unsafe.Pointer(url))
	defer C.free(unsafe.Pointer(cTitle))
	var file *C.AVFormatContext
	format := first.Key
	code := C.begin_matroska(&file, url, cTitle, C.int(format.Codec), C.int(format.Width), C.int(format.Height),
		C.double(format.PixelAspect), unsafe.Pointer(unsafe.SliceData(format.Parameters)), C.int(len(format.Parameters)))
	if code < 0 {
		C.free_output(file)
		return nil, errors.New(reason(code))
	}
	return &Muxer{file: file, origin: first.Offset, last: -1}, nil
}

// Write hands packets to the kernel. It leaves out those that are shown before the first, which cannot be decoded.
func (m *Muxer) Write(packets []Packet) error {
	for _, p := range packets {
		at := int64(math.Round((p.Offset - m.origin) * 1000))
		if at < 0 || len(p.Data) == 0 {
			continue
		}
		if at == m.last {
			at++
		}
		m.last = at
		var key C.int
		if p.Key != nil {
			key = 1
		}
		if code := C.write_packet(m.file, unsafe.Pointer(&p.Data[0]), C.int(len(p.Data)), C.int64_t(at), key); code < 0 {
			return errors.New(reason(code))
		}
	}
	if code := C.flush_cluster(m.file); code < 0 {
		return errors.New(reason(code))
	}
	return nil
}

// Close adds the length and an index, which help a player to seek, and which the file can do without.
func (m *Muxer) Close() {
	C.av_write_trailer(m.file)
	C.free_output(m.file)
}
