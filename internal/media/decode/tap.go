//go:build cgo

package decode

/*
#include <libavcodec/avcodec.h>
#include <libavcodec/bsf.h>
#include <libavformat/avformat.h>

// find_parameters returns the size of the parameter sets in a key packet, and a copy of them for av_free.
static int find_parameters(const AVStream *stream, const AVPacket *key, void **parameters) {
	const AVBitStreamFilter *extract = av_bsf_get_by_name("extract_extradata");
	AVBSFContext *filter = NULL;
	AVPacket *copy = av_packet_clone(key);
	int size = 0;
	if (extract && copy && av_bsf_alloc(extract, &filter) >= 0 &&
		avcodec_parameters_copy(filter->par_in, stream->codecpar) >= 0 && av_bsf_init(filter) >= 0 &&
		av_bsf_send_packet(filter, copy) >= 0 && av_bsf_receive_packet(filter, copy) >= 0) {
		for (int i = 0; i < copy->side_data_elems && !size; i++) {
			if (copy->side_data[i].type == AV_PKT_DATA_NEW_EXTRADATA) {
				*parameters = av_memdup(copy->side_data[i].data, copy->side_data[i].size);
				size = *parameters ? copy->side_data[i].size : 0;
			}
		}
	}
	av_packet_free(&copy);
	av_bsf_free(&filter);
	return size;
}
*/
import "C"

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"roadstream/internal/media/picture"
)

const (
	// maxTapped is how many bytes of packets may wait for a frame to carry them to the parent.
	maxTapped = 32 << 20
	// furthestPacket is how many seconds from the current frame a packet may be. Any other has a wrong time.
	furthestPacket = 30
	// leastApart keeps two frames apart in a container that counts in milliseconds.
	leastApart = 1.2 * rounding

	// Of the JPEGs that stand in for packets which cannot be had.
	standInSide, standInQuality = 1280, 80
)

// copiedCodecs are those that Matroska takes as cameras send them.
var copiedCodecs = []C.enum_AVCodecID{
	C.AV_CODEC_ID_H264, C.AV_CODEC_ID_HEVC, C.AV_CODEC_ID_MJPEG, C.AV_CODEC_ID_MPEG4, C.AV_CODEC_ID_VP8, C.AV_CODEC_ID_VP9,
}

// A tap copies the packets that a codec is given. A nil tap copies nothing.
type tap struct {
	fed        []Packet // since the last frame, with their own times for offsets
	stamps     []float64
	ready      []Packet
	readyBytes int
	parameters []byte

	unbroken              bool    // nothing has been lost since a key packet
	started               bool    // a frame has come
	lastStamp, lastOffset float64 // the greatest of each
}

func newTap(o Options, stream *C.AVStream) *tap {
	if !o.Packets || !slices.Contains(copiedCodecs, stream.codecpar.codec_id) {
		return nil
	}
	return &tap{
		parameters: C.GoBytes(unsafe.Pointer(stream.codecpar.extradata), stream.codecpar.extradata_size),
		lastStamp:  math.Inf(-1), lastOffset: math.Inf(-1),
	}
}

// add takes a packet that the codec has just had, with its time and the source's own stamp on it, in seconds.
func (t *tap) add(c *codec, stream *C.AVStream, data *C.AVPacket, at, stamp float64) {
	if t == nil {
		return
	}
	p := Packet{Data: C.GoBytes(unsafe.Pointer(data.data), data.size), Offset: at}
	if isKey := data.flags&C.AV_PKT_FLAG_KEY != 0 || c.context.codec_id == C.AV_CODEC_ID_MJPEG; isKey && c.context.width > 0 {
		p.Key = t.formatAt(c, stream, data)
	}
	if len(t.fed) == aheadPackets { // none of them decodes
		t.fed, t.stamps, t.unbroken = nil, nil, false
	}
	t.fed, t.stamps = append(t.fed, p), append(t.stamps, stamp)
}

// formatAt prefers the parameter sets in a key packet, since those that a camera announces may be stale or absent.
func (t *tap) formatAt(c *codec, stream *C.AVStream, key *C.AVPacket) *Format {
	if hasStartCodes := len(t.parameters) == 0 || t.parameters[0] == 0; hasStartCodes {
		var found unsafe.Pointer
		if size := C.find_parameters(stream, key, &found); size > 0 {
			t.parameters = C.GoBytes(found, size)
		}
		C.av_free(found)
	}
	shown := Picture{Codec: int(c.context.codec_id), Width: int(c.context.width), Height: int(c.context.height)}
	if aspect := cmp.Or(ratio(stream.sample_aspect_ratio), ratio(c.context.sample_aspect_ratio)); aspect != 1 {
		shown.PixelAspect = aspect
	}
	return &Format{Picture: shown, Parameters: t.parameters}
}

// settle gives offsets to the packets that led up to a frame. Origin is the time of offset 0.
func (t *tap) settle(frame Frame, origin float64) {
	if t == nil || len(t.fed) == 0 {
		return
	}
	if t.readyBytes > maxTapped {
		t.ready, t.readyBytes, t.unbroken = nil, 0, false
	}
	last := len(t.fed) - 1
	delay := t.fed[last].Offset - t.stamps[last]
	for i, p := range t.fed {
		stamp := t.stamps[i]
		if !t.started { // a server's opening burst arrives all at once, so only its stamps say how old it is
			p.Offset = stamp + delay
		}
		p.Offset -= origin
		if !(math.Abs(p.Offset-frame.Offset) < furthestPacket) || !t.unbroken && p.Key == nil {
			t.unbroken = false
			continue
		}
		if stamp >= t.lastStamp || stamp < t.lastStamp-restart { // so it is no B-frame
			p.Offset = max(p.Offset, t.lastOffset+leastApart)
			t.lastStamp, t.lastOffset = stamp, p.Offset
		}
		p.AfterBreak, t.unbroken = !t.unbroken, true
		t.ready, t.readyBytes = append(t.ready, p), t.readyBytes+len(p.Data)
	}
	t.fed, t.stamps, t.started = nil, nil, true
}

func (t *tap) take() []Packet {
	taken := t.ready
	t.ready, t.readyBytes = nil, 0
	return taken
}

// tapOf returns nil unless a copy of a source's packets would show the same pictures at the same times.
func tapOf(src source) *tap {
	switch src := src.(type) {
	case *network:
		return src.tap
	case *video:
		timesInStoredOrder := src.context.has_b_frames > 0 && !src.demuxer.reordered || src.track.format == avi
		if src.track.untimed || timesInStoredOrder || src.track.turn != (orientation{}) {
			src.tap = nil
		}
		return src.tap
	}
	return nil
}

// packetsOf returns a function that takes hold of the packets up to the current frame, whose result may be called on
// any goroutine. Where the source's own cannot be had, it makes a JPEG of the frame.
func packetsOf(src source, o Options, info Info) func(Frame) func() ([]Packet, error) {
	if tap := tapOf(src); tap != nil || !o.Packets {
		return func(Frame) func() ([]Packet, error) {
			var taken []Packet
			if tap != nil {
				taken = tap.take()
			}
			return func() ([]Packet, error) { return taken, nil }
		}
	}
	width, height := picture.SquareSize(info.Width, info.Height, info.PixelAspect)
	shrink := min(1, standInSide/float64(max(width, height)))
	shape := shaper{width: max(scaled(width, shrink)&^1, 2), height: max(scaled(height, shrink)&^1, 2), quality: standInQuality}
	_, shape.turn = src.describe() // without Options.UpsideDown, as a camera's own packets are
	format := &Format{Picture: Picture{Codec: C.AV_CODEC_ID_MJPEG, Width: shape.width, Height: shape.height}}
	return func(frame Frame) func() ([]Packet, error) {
		encode := shape.take(src)
		return func() ([]Packet, error) {
			image, err := encode()
			return []Packet{{Data: image, Offset: frame.Offset, Key: format}}, err
		}
	}
}
