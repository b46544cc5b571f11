//go:build cgo

package decode

/*
#include <stdlib.h>
#include <libavformat/avformat.h>

static const char *creation_time(const AVDictionary *tags) {
	const AVDictionaryEntry *entry = av_dict_get(tags, "creation_time", NULL, 0);
	return entry ? entry->value : "";
}

// An edit list hides some of the frames that an index lists.
static int shown_frames(AVStream *s) {
	int shown = 0;
	for (int i = 0; i < avformat_index_get_entries_count(s); i++)
		shown += !(avformat_index_get_entry(s, i)->flags & AVINDEX_DISCARD_FRAME);
	return shown;
}
*/
import "C"

import (
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"time"
	"unsafe"
)

func survey(s Survey, send func(message)) error {
	hearComplaints()
	for _, path := range s.Paths {
		header, err := readHeader(path, s, func() { send(message{}) })
		send(message{Found: &finding{header, endingOf(err)}})
	}
	return nil
}

func readHeader(path string, s Survey, busy func()) (Header, error) {
	content, err := os.Open(path)
	if err != nil {
		return Header{}, withoutPath(err)
	}
	defer content.Close()
	size, _ := content.Seek(0, io.SeekEnd) // a size of 0 is reported
	if size == 0 {
		return Header{}, errors.New("the file is empty")
	}
	file, err := openContainer("file:"+path, false)
	if err != nil {
		return Header{}, err
	}
	defer closeContainer(file)
	// An MP4's index says all that is needed. Of other files, the first frames must be looked at.
	header := headerOf(file, s.SourceFPS)
	if !header.counted() {
		C.avformat_find_stream_info(file, nil)
		header = headerOf(file, s.SourceFPS)
	}
	if len(header.Tracks) == 0 {
		return Header{}, errNoVideo
	}
	if s.Count && !header.counted() {
		count(file, header.Tracks, busy)
	}
	return header, nil
}

func (h Header) counted() bool {
	for _, track := range h.Tracks {
		if !track.Counted || track.Width == 0 || track.FPS == 0 {
			return false
		}
	}
	return len(h.Tracks) > 0
}

func headerOf(file *C.AVFormatContext, sourceFPS float64) (h Header) {
	h.Created, _ = time.Parse(time.RFC3339, C.GoString(C.creation_time(file.metadata))) // most files have none
	for _, s := range unsafe.Slice(file.streams, file.nb_streams) {
		h.Sound = h.Sound || s.codecpar.codec_type == C.AVMEDIA_TYPE_AUDIO
	}
	for _, s := range videoStreams(file) {
		t := trackOf(file, s)
		track := Track{FPS: t.fps, Seconds: t.seconds}
		track.Width, track.Height = t.turn.size(t.width, t.height)
		switch {
		case t.untimed:
			track.FPS, track.Seconds = cmp.Or(sourceFPS, t.fps, assumedFPS), 0
			track.AssumedFPS = sourceFPS == 0 && track.FPS == assumedFPS
		case s.duration > 0:
			track.Seconds = micros(float64(s.duration) * ratio(s.time_base))
		}
		track.Frames = int(min(math.Round(track.Seconds*track.FPS), math.MaxInt32))
		// The index of an MP4 in fragments grows as it is read, and its header counts none of them.
		if t.indexed > 0 && t.frames >= t.indexed {
			track.Frames, track.Counted = int(C.shown_frames(s)), true
		}
		h.Tracks = append(h.Tracks, track)
	}
	return h
}

// count measures each track by reading its packets, none of which is decoded.
func count(file *C.AVFormatContext, tracks []Track, busy func()) {
	type tally struct {
		frames      int
		first, last float64
	}
	tallies := map[*C.AVStream]*tally{}
	streams := videoStreams(file)
	for _, s := range streams {
		tallies[s] = &tally{first: math.Inf(1), last: math.Inf(-1)}
	}
	data := C.av_packet_alloc()
	defer C.av_packet_free(&data)
	for read, failures := 1, 0; failures < readAttempts; read++ {
		code := C.av_read_frame(file, data)
		if code == endOfFile {
			break
		} else if code < 0 {
			failures++
			continue
		}
		s := unsafe.Slice(file.streams, file.nb_streams)[data.stream_index]
		if t := tallies[s]; t != nil && data.size > 0 && data.flags&C.AV_PKT_FLAG_DISCARD == 0 {
			t.frames++
			if stamp := secondsOf(s, data.pts, data.dts); !math.IsNaN(stamp) {
				t.first, t.last = min(t.first, stamp), max(t.last, stamp)
			}
		}
		C.av_packet_unref(data)
		if read%aheadPackets == 0 {
			busy()
		}
	}
	for i := range tracks {
		t, track := tallies[streams[i]], &tracks[i]
		track.FPS = cmp.Or(track.FPS, assumedFPS)
		track.Seconds = float64(t.frames) / track.FPS
		// Frames that are lost to damage keep their numbers. A wild timestamp is not believed.
		if span := t.last - t.first + 1/track.FPS; !isUntimed(file) && span > track.Seconds+rounding && span < 10*track.Seconds {
			track.Seconds = span
		}
		track.Frames, track.Seconds, track.Counted = int(math.Round(track.Seconds*track.FPS)), micros(track.Seconds), true
	}
}
