//go:build cgo

package decode

/*
#include <stdlib.h>
#include <libavformat/avformat.h>

static const char *creation_time(const AVDictionary *tags) {
	const AVDictionaryEntry *entry = av_dict_get(tags, "creation_time", NULL, 0);
	return entry ? entry->value : "";
}

#if LIBAVFORMAT_VERSION_MAJOR < 59
static int index_size(AVStream *s) { return s->nb_index_entries; }
static const AVIndexEntry *index_entry(AVStream *s, int i) { return &s->index_entries[i]; }
#else
static int index_size(AVStream *s) { return avformat_index_get_entries_count(s); }
static const AVIndexEntry *index_entry(AVStream *s, int i) { return avformat_index_get_entry(s, i); }
#endif

// shown_dts gives AV_NOPTS_VALUE for a frame that an edit list hides.
static int64_t shown_dts(AVStream *s, int i) {
	return index_entry(s, i)->flags & AVINDEX_DISCARD_FRAME ? AV_NOPTS_VALUE : index_entry(s, i)->timestamp;
}
*/
import "C"

import (
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"time"
)

func survey(s Survey, send func(message)) error {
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
	file, err := openContainer("file:" + path)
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
	if s.UserData {
		header.UserData = readUserData(file, busy)
	} else if s.Count && !header.counted() {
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
	for _, s := range streamsOf(file) {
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
		if t.indexed > 0 && !t.fragmented {
			times := indexTimes(s)
			track.Frames, track.Counted = len(times)+framesSkipped(times, t.fps), true
		}
		h.Tracks = append(h.Tracks, track)
	}
	return h
}

func indexSize(s *C.AVStream) int { return int(C.index_size(s)) }

// indexTimes gives the DTS of each frame that is shown.
func indexTimes(s *C.AVStream) (times []float64) {
	for i := range C.index_size(s) {
		if dts := C.shown_dts(s, i); dts != noPTS {
			times = append(times, secondsOf(s, dts))
		}
	}
	return times
}

// framesSkipped counts the numbers that the holes among a track's times will take when it is decoded.
func framesSkipped(times []float64, fps float64) (skipped int) {
	intervals := intervalsOf(times)
	for i, elapsed := range intervals {
		before, after := intervals[max(0, i-neighbours):i], intervals[i+1:min(i+1+neighbours, len(intervals))]
		isOutlier := len(before) > 0 && before[len(before)-1] < -elapsed/2 || len(after) > 0 && after[0] < -elapsed/2
		if elapsed > minJump && !isOutlier {
			skipped += framesLost(elapsed, before, after, 1/cmp.Or(fps, assumedFPS), false)
		}
	}
	return skipped
}

// count measures each track by reading its packets, none of which is decoded.
func count(file *C.AVFormatContext, tracks []Track, busy func()) {
	pts, dts := map[*C.AVStream][]float64{}, map[*C.AVStream][]float64{}
	streams, data := videoStreams(file), C.av_packet_alloc()
	defer C.av_packet_free(&data)
	for read, d := 1, newDemuxer(file, nil); d.readAny(data); read++ {
		s := streamsOf(file)[data.stream_index]
		if slices.Contains(streams, s) && data.size > 0 && data.flags&C.AV_PKT_FLAG_DISCARD == 0 {
			pts[s], dts[s] = append(pts[s], secondsOf(s, data.pts, data.dts)), append(dts[s], secondsOf(s, data.dts))
		}
		C.av_packet_unref(data)
		if read%aheadPackets == 0 {
			busy()
		}
	}
	for i := range tracks {
		s, track := streams[i], &tracks[i]
		track.FPS, track.Frames, track.Counted = cmp.Or(track.FPS, assumedFPS), len(pts[s]), true
		track.Seconds = float64(track.Frames) / track.FPS
		if times := slices.DeleteFunc(pts[s], math.IsNaN); len(times) > 0 && !isUntimed(file) {
			// Frames that are lost keep their numbers. A span that is far too long comes of an outlier.
			track.Frames += framesSkipped(slices.DeleteFunc(dts[s], math.IsNaN), track.FPS)
			track.Seconds = float64(track.Frames) / track.FPS
			if span := slices.Max(times) - slices.Min(times) + 1/track.FPS; span > track.Seconds+rounding && span < 10*track.Seconds {
				track.Seconds, track.Frames = span, int(math.Round(span*track.FPS))
			}
		}
		track.Seconds = micros(track.Seconds)
	}
}
