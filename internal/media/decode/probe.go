//go:build cgo

package decode

/*
#cgo pkg-config: libavformat libavcodec libavutil
#include <stdlib.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

static const int32_t *display_matrix(const AVStream *s) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
	const AVPacketSideData *side = av_packet_side_data_get(
		s->codecpar->coded_side_data, s->codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
	return side ? (const int32_t *)side->data : NULL;
#else
	return (const int32_t *)av_stream_get_side_data(s, AV_PKT_DATA_DISPLAYMATRIX, NULL);
#endif
}

// codec_rate is the rate that a raw stream gives in its own headers. From 7.0, FFmpeg's guess counts fields.
static AVRational codec_rate(AVFormatContext *file, AVStream *s) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
	return s->codecpar->framerate.num > 0 ? s->codecpar->framerate : s->avg_frame_rate;
#else
	return av_guess_frame_rate(file, s, NULL);
#endif
}

// is_recognised reports whether a file begins as some format does, whatever its name.
static int is_recognised(const char *url) {
	AVIOContext *input = NULL;
	__typeof__(av_find_input_format("")) format = NULL; // which is const from 5.0
	int score = avio_open(&input, url, AVIO_FLAG_READ) < 0 ? 0 : av_probe_input_buffer2(input, &format, "", NULL, 0, 0);
	avio_closep(&input);
	return score > AVPROBE_SCORE_EXTENSION;
}

// read_ends gives any error in reading where a header or an index can be. A demuxer takes that for bad content.
static int read_ends(const char *url) {
	const int64_t end_bytes = 4 << 20;
	unsigned char block[32 << 10];
	AVIOContext *input = NULL;
	int code = avio_open(&input, url, AVIO_FLAG_READ);
	for (int64_t done = 0; code >= 0; done += sizeof block) {
		if (done == end_bytes) {
			avio_seek(input, FFMAX(avio_size(input) - end_bytes, done), SEEK_SET);
		}
		code = done < 2 * end_bytes ? avio_read(input, block, sizeof block) : AVERROR_EOF;
	}
	avio_closep(&input);
	return code == AVERROR_EOF ? 0 : code;
}
*/
import "C"

import (
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"unsafe"
)

// FFmpeg's names for containers.
const (
	transportStream = "mpegts"
	matroska        = "matroska,webm"
	avi             = "avi"
	flv             = "flv"
	mp4             = "mov,mp4,m4a,3gp,3g2,mj2"
)

// A track is what a file's header says about its video. Zero means unknown.
type track struct {
	format        string
	width, height int
	fps           float64
	untimed       bool // its frames have no timestamps
	rateGiven     bool // fps is the user's
	joinable      bool // files of its format may be cut anywhere, and put end to end
	fragmented    bool // an MP4 whose index lists only the fragments that are there
	frames        int
	indexed       int     // the packets that an MP4's index lists
	seconds       float64 // of the longest track
	declared      bool    // seconds is not an estimate
	turn          orientation
}

var errNoVideo = errors.New("the file has no video in it")

// openTrack opens a file, and picks one of its video streams.
func openTrack(url string, index int) (*C.AVFormatContext, *C.AVStream, error) {
	file, err := openContainer(url)
	if err != nil {
		return nil, nil, err
	}
	C.avformat_find_stream_info(file, nil) // if this fails, so will decoding
	switch streams := videoStreams(file); {
	case len(streams) == 0:
		return nil, nil, errNoVideo
	case index < 0 || index >= len(streams):
		return nil, nil, fmt.Errorf("the file has no video track %d", index+1)
	default:
		return file, streams[index], nil
	}
}

func openContainer(url string) (*C.AVFormatContext, error) {
	file, code := openInput(url, "")
	if code < 0 {
		cURL := C.CString(url)
		defer C.free(unsafe.Pointer(cURL))
		if strings.HasPrefix(url, "file:") {
			if failure := C.read_ends(cURL); failure < 0 {
				return nil, fmt.Errorf("it cannot be read: %w", errnoOf(failure))
			}
		}
		if C.is_recognised(cURL) != 0 {
			return nil, fmt.Errorf("%w: its header or index cannot be read (%s)", errDamaged, reason(code))
		}
		return nil, fmt.Errorf("not a video that can be read (%s)", reason(code))
	}
	switch format := C.GoString(file.iformat.name); {
	case isUntimed(file) && slices.Contains([]string{".ts", ".mts", ".m2ts"}, strings.ToLower(path.Ext(url))):
		// FFmpeg may take a transport stream that begins inside a packet for the raw video in it.
		stream, code := openInput(url, transportStream)
		if code >= 0 && stream.nb_programs > 0 {
			file, stream = stream, file
		}
		closeContainer(stream)
	case format == "tty" || format == "bin" || format == "xbin" || format == "adf" || format == "idf":
		// FFmpeg would draw any bytes with these extensions as ANSI art.
		closeContainer(file)
		return nil, errors.New("not a video, but text or other data")
	case isStill(format, url):
		closeContainer(file)
		return nil, errors.New("not a video, but a still image: for numbered frames, name their folder")
	}
	return file, nil
}

func closeContainer(file *C.AVFormatContext) { C.avformat_close_input(&file) }

func streamsOf(file *C.AVFormatContext) []*C.AVStream {
	return unsafe.Slice(file.streams, file.nb_streams)
}

func videoStreams(file *C.AVFormatContext) (streams []*C.AVStream) {
	for _, s := range streamsOf(file) {
		if s.codecpar.codec_type == C.AVMEDIA_TYPE_VIDEO && s.disposition&C.AV_DISPOSITION_ATTACHED_PIC == 0 {
			streams = append(streams, s)
		}
	}
	return streams
}

func reason(code C.int) string {
	var text [C.AV_ERROR_MAX_STRING_SIZE]C.char
	C.av_strerror(code, &text[0], C.size_t(len(text)))
	return C.GoString(&text[0])
}

func isStill(format, url string) bool {
	if format == "jpeg_pipe" { // Motion JPEG starts with the same bytes
		extension := strings.ToLower(path.Ext(url))
		return extension == ".jpg" || extension == ".jpeg"
	}
	return format == "image2" || strings.HasSuffix(format, "_pipe")
}

func trackOf(file *C.AVFormatContext, s *C.AVStream) track {
	t := track{
		width:   int(s.codecpar.width),
		height:  int(s.codecpar.height),
		fps:     ratio(s.avg_frame_rate),
		frames:  int(s.nb_frames),
		format:  C.GoString(file.iformat.name),
		untimed: isUntimed(file),
		seconds: max(0, float64(file.duration)/C.AV_TIME_BASE),
	}
	t.declared = t.seconds > 0 && file.duration_estimation_method == C.AVFMT_DURATION_FROM_STREAM
	if t.format == mp4 {
		t.indexed = indexSize(s)
		t.fragmented = t.frames == 0 || t.frames < t.indexed
	}
	t.joinable = file.iformat.flags&C.AVFMT_TS_DISCONT != 0 && t.format != "ogg"
	// Without a container, the mean rate is a default and the codec knows better.
	if t.untimed {
		t.fps = ratio(C.codec_rate(file, s))
	}
	if t.fps == 0 {
		t.fps = ratio(C.av_guess_frame_rate(file, s, nil))
	}
	if matrix := C.display_matrix(s); matrix != nil {
		m := unsafe.Slice(matrix, 9)
		t.turn = orientationOf(float64(m[0]), float64(m[1]), float64(m[3]), float64(m[4]))
	}
	return t
}

// isUntimed reports whether any timestamps are FFmpeg's own invention.
func isUntimed(file *C.AVFormatContext) bool {
	format := C.GoString(file.iformat.name)
	raw := strings.HasPrefix(C.GoString(file.iformat.long_name), "raw ")
	return raw || file.iformat.flags&C.AVFMT_NOTIMESTAMPS != 0 || strings.HasSuffix(format, "_pipe") || format == "mpjpeg"
}

func (t track) isPlaylist() bool {
	return t.format == "hls" || t.format == "dash" || t.format == "concat" || t.format == "imf"
}

func (t track) expectedFrames() int {
	if estimate := math.Round(t.seconds * t.fps); t.frames == 0 && estimate < 1e9 {
		return int(estimate)
	}
	return t.frames
}

// shortfall is by how many seconds the packets that were read fall short of the header, if that gives a length.
func (t track) shortfall(read *demuxer) (seconds float64, known bool) {
	switch start := float64(read.file.start_time) / C.AV_TIME_BASE; {
	case t.indexed > 0:
		return float64(t.indexed-read.count) / t.fps, true
	case t.format == avi: // FFmpeg shortens the duration of one that is cut
		return float64(t.frames)*ratio(read.stream.time_base) - read.videoEndTime, t.frames > 0 && t.frames < 1<<30
	case t.format == "hls" || t.format == "dash":
		return start + t.seconds - read.endTime, t.seconds > 0
	case t.format == flv && start > restart && read.endTime > t.seconds+restart:
		// Some writers count the length from when the first frame is decoded, and others from 0.
		return start - float64(read.stream.codecpar.video_delay)/t.fps + t.seconds - read.endTime, t.declared
	}
	return t.seconds - read.endTime, t.declared
}

// slack is the shortfall that a whole file may have.
func (t track) slack() float64 {
	switch {
	case t.indexed > 0:
		return 0
	case t.format == matroska: // which need not say for how long its last frame is shown
		return math.Inf(1)
	case t.isPlaylist(): // whose lengths may be in whole seconds
		return 1
	}
	return maxShortfall
}

func ratio(r C.AVRational) float64 {
	if r.num <= 0 || r.den <= 0 {
		return 0
	}
	return float64(r.num) / float64(r.den)
}
