//go:build cgo

package decode

/*
#cgo pkg-config: libavformat libavcodec libavutil
#include <stdlib.h>
#include <libavformat/avformat.h>

// These are of the file that was opened last.
static int64_t error_position;
static int segment_missing;

// A demuxer that skips damage says so only by logging an error.
static void note_error(void *from, int level, const char *format, va_list arguments) {
	if (level <= AV_LOG_ERROR && from && *(const AVClass **)from == avformat_get_class() && error_position < 0) {
		AVIOContext *input = ((AVFormatContext *)from)->pb;
		error_position = input ? FFMAX(avio_tell(input), 0) : 0;
	}
}

// take_error gives the position of the first error since the last call, or -1.
static int64_t take_error(void) {
	int64_t position = error_position;
	error_position = -1;
	return position;
}

static int (*default_io_open)(AVFormatContext *, AVIOContext **, const char *, int, AVDictionary **);

static int noting_io_open(AVFormatContext *file, AVIOContext **input, const char *url, int flags, AVDictionary **options) {
	int code = default_io_open(file, input, url, flags, options);
	segment_missing |= code < 0;
	return code;
}

static int is_segment_missing(void) { return segment_missing; }

static int open_input(AVFormatContext **file, const char *url, const char *format) {
	error_position = -1, segment_missing = 0;
	av_log_set_callback(note_error);
	*file = avformat_alloc_context();
	default_io_open = (*file)->io_open, (*file)->io_open = noting_io_open;
	// AVI has no timestamps. Unless it is read by its index, a broken chunk puts every later frame early.
	(*file)->flags |= AVFMT_FLAG_SORT_DTS;
	return avformat_open_input(file, url, av_find_input_format(format), NULL);
}

static int64_t position(AVFormatContext *file) { return file->pb ? avio_tell(file->pb) : 0; }
*/
import "C"

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"syscall"
	"unsafe"
)

const (
	// maxReorder is by how many frames a codec may store one ahead of its turn.
	maxReorder = 16
	// maxFailures in a row, with no progress, are the end of a file.
	maxFailures = 1000
	// Reading ahead stops at these bounds.
	aheadPackets, aheadBytes = 1000, 64 << 20

	endOfFile = -('E' | 'O'<<8 | 'F'<<16 | ' '<<24) // AVERROR_EOF
)

// A packet is one coded frame.
type packet struct {
	data        *C.AVPacket
	index, size int
	position    int64
	pts, dts    float64 // in seconds; NaN if it has none
	key         bool
	corrupt     bool // by FFmpeg's flag
	afterError  bool // the demuxer failed on the way to it
	afterZeros  bool // or it passed over zeros
	spared      bool // the codec was allowed to skip it
}

func (p packet) free() {
	data := p.data
	C.av_packet_free(&data)
}

// A demuxer reads the packets of a file's video track, and can look ahead among them.
type demuxer struct {
	file   *C.AVFormatContext
	stream *C.AVStream
	raw    *os.File // the bytes of a transport stream, in which FFmpeg skips zeros in silence; nil for others
	ahead  []packet
	bytes  int // in ahead
	count  int // of the track's packets so far
	ended  bool
	err    error // of the disk or the network

	failed bool // since the last packet
	// Opening reads seconds ahead. If that failed at some position, the packets between these two came after it.
	failedAt, probedTo int64

	reordered bool // some packet's PTS is not its DTS
	goesBack  bool // some packet's PTS is unknown, or no later than that of the one before

	lastPTS, lastDTS float64
	lastPosition     int64 // of the last packet that had one; -1 at the start, and after a seek

	endTime, videoEndTime float64 // how far any track has come, and this one
	endPosition, payload  int64   // where the furthest packet ends, and the size of them all
}

// openInput has FFmpeg pick the format, if that is empty.
func openInput(url, format string) (file *C.AVFormatContext, code C.int) {
	cURL, cFormat := C.CString(url), C.CString(format)
	defer C.free(unsafe.Pointer(cURL))
	defer C.free(unsafe.Pointer(cFormat))
	code = C.open_input(&file, cURL, cFormat)
	return file, code
}

func newDemuxer(file *C.AVFormatContext, stream *C.AVStream) *demuxer {
	d := &demuxer{file: file, stream: stream, lastPTS: math.Inf(-1), lastPosition: -1, failedAt: int64(C.take_error())}
	if d.failedAt >= 0 {
		d.probedTo = int64(C.position(file))
	}
	return d
}

func (d *demuxer) close() {
	d.dropBefore(math.MaxInt)
	closeContainer(d.file)
}

// lacksSegment reports whether a playlist has named a file that could not be opened.
func (d *demuxer) lacksSegment() bool { return C.is_segment_missing() != 0 }

// endsBefore reports whether a frame to be shown at a PTS could have been stored last in the file, or past its end.
// One that is long after the last packet belongs to an earlier recording.
func (d *demuxer) endsBefore(pts float64) bool {
	return d.ended && d.lastDTS < pts+rounding && pts < d.lastDTS+restart
}

// next returns false after the last packet. The caller frees the others.
func (d *demuxer) next() (packet, bool) {
	if len(d.ahead) == 0 && !d.read() {
		return packet{}, false
	}
	first := d.ahead[0]
	d.ahead, d.bytes = d.ahead[1:], d.bytes-first.size
	return first, true
}

func (d *demuxer) dropBefore(index int) {
	for len(d.ahead) > 0 && d.ahead[0].index < index {
		unwanted, _ := d.next()
		unwanted.free()
	}
}

// find returns the first of the coming packets that matches, among at most limit of them.
func (d *demuxer) find(limit int, matches func(packet) bool) (packet, bool) {
	for i := range limit {
		if i == len(d.ahead) && (d.bytes > aheadBytes || !d.read()) {
			break
		}
		if matches(d.ahead[i]) {
			return d.ahead[i], true
		}
	}
	return packet{}, false
}

// read adds the track's next packet to those ahead.
func (d *demuxer) read() bool {
	data := C.av_packet_alloc()
	for ; d.readAny(data); C.av_packet_unref(data) {
		stream := streamsOf(d.file)[data.stream_index]
		pts := secondsOf(stream, data.pts, data.dts)
		length := float64(data.duration) * ratio(stream.time_base)
		if rate := ratio(stream.avg_frame_rate); length == 0 && rate > 0 {
			length = 1 / rate
		}
		corrupt, at := data.flags&C.AV_PKT_FLAG_CORRUPT != 0, int64(data.pos)
		if !corrupt && pts+length > d.endTime { // a corrupt packet's time could be any
			d.endTime = pts + length
		}
		d.endPosition, d.payload = max(d.endPosition, at+int64(data.size)), d.payload+int64(data.size)
		if stream != d.stream {
			continue
		}
		if d.count++; data.size == 0 { // which would tell the codec to finish
			continue
		}
		d.lastDTS = secondsOf(stream, data.dts)
		d.ahead = append(d.ahead, packet{
			data: data, index: d.count - 1, size: int(data.size), position: at, pts: pts, dts: d.lastDTS,
			key: data.flags&C.AV_PKT_FLAG_KEY != 0, corrupt: corrupt, afterError: d.failed || d.failedAt <= at && at < d.probedTo,
			afterZeros: d.raw != nil && d.lastPosition >= 0 && hasZeros(d.raw, d.lastPosition, at),
		})
		d.lastPosition = max(d.lastPosition, at)
		d.bytes, d.failed = d.bytes+int(data.size), false
		d.reordered = d.reordered || data.pts != noPTS && data.pts != data.dts
		d.goesBack, d.lastPTS = d.goesBack || !(pts > d.lastPTS), pts
		d.videoEndTime = pts + max(length, 1/cmp.Or(ratio(stream.r_frame_rate), assumedFPS))
		return true
	}
	C.av_packet_free(&data)
	return false
}

// readAny reads a packet of any track, past any damage.
func (d *demuxer) readAny(data *C.AVPacket) bool {
	for failures, furthest := 0, C.position(d.file); !d.ended; failures++ {
		code := C.av_read_frame(d.file, data)
		d.failed = C.take_error() >= 0 || d.failed || code < 0 && code != endOfFile
		if code >= 0 {
			return true
		}
		if at := C.position(d.file); at > furthest {
			failures, furthest = 0, at
		}
		if input := d.file.pb; input != nil && input.error < 0 && input.error != endOfFile {
			d.err = fmt.Errorf("it cannot be read to its end: %w", errnoOf(input.error))
		}
		d.ended = code == endOfFile || failures == maxFailures || d.err != nil
	}
	return false
}

// errnoOf turns FFmpeg's own codes, which are far larger, into EIO.
func errnoOf(code C.int) syscall.Errno {
	if code < -255 {
		return syscall.EIO
	}
	return syscall.Errno(-code)
}

// secondsOf converts the first of the timestamps that is known. It gives NaN if none is.
func secondsOf(stream *C.AVStream, timestamps ...C.int64_t) float64 {
	for _, timestamp := range timestamps {
		if timestamp != noPTS {
			return float64(timestamp) * ratio(stream.time_base)
		}
	}
	return math.NaN()
}
