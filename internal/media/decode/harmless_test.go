//go:build cgo

package decode

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"
)

// withParity makes the 204-byte packets that a broadcast receiver may store.
func withParity(file []byte) (longer []byte) {
	for packet := range slices.Chunk(file, transportPacket) {
		longer = append(append(longer, packet...), "0123456789abcdef"...)
	}
	return longer
}

func holes(frames []Frame) (all []Hole) {
	for _, f := range frames {
		if f.Missing != nil {
			all = append(all, *f.Missing)
		}
	}
	return all
}

func followsDamage(f Frame) bool { return f.Missing != nil && f.Missing.Damaged }

func TestHarmlessFlawsRaiseNoAlarm(t *testing.T) {
	const still = `-vf select=lt(n\,30)+gte(n\,90) -vsync vfr `
	for name, c := range map[string]struct {
		args   string
		change func([]byte) []byte
		frames int
	}{
		"still.mp4":            {still, nil, 60},
		"still.mkv":            {still, nil, 60},
		"still.ts":             {still, nil, 60},
		"still.flv":            {still, nil, 60},
		"still-padded.ts":      {still, func(f []byte) []byte { return append(f, make([]byte, 4096)...) }, 60},
		"still-cut-cues.mkv":   {still, func(f []byte) []byte { return f[:len(f)-5] }, 60},
		"wraps.ts":             {"-output_ts_offset 95438", nil, 120},
		"late-cut-cues.mkv":    {"-output_ts_offset 100", func(f []byte) []byte { return f[:len(f)-5] }, 120},
		"audio.flv":            {"-f lavfi -i sine=duration=13 -c:a aac", nil, 120},
		"spike.mkv":            {`-bf 0 -bsf:v setts=pts=if(eq(N\,30)\,PTS+43200/TB\,PTS)`, nil, 120},
		"padded.ts":            {"", func(f []byte) []byte { return append(f, make([]byte, 4096)...) }, 120},
		"trailer.ts":           {"", func(f []byte) []byte { return append(append(f, make([]byte, 4096)...), "a camera's own data"...) }, 120},
		"h264-still.m2ts":      {still + "-c:v libx264", nil, 60},
		"h264-wraps.ts":        {still + "-c:v libx264 -output_ts_offset 95438", nil, 60},
		"h264-audio.ts":        {"-f lavfi -i sine=duration=13 -c:a aac -c:v libx264", nil, 120},
		"gps.ts":               {"", func(f []byte) []byte { return append(f, "GPS 51.5074N 0.1278W"...) }, 120},
		"gps-padded.ts":        {"", func(f []byte) []byte { return slices.Concat(f, []byte("GPS 51.5074N"), make([]byte, 4096)) }, 120},
		"filler-padded.ts":     {"-muxrate 1M", func(f []byte) []byte { return slices.Concat(f, []byte("\x47\x1f\xff\x10"), make([]byte, 4096)) }, 120},
		"padded.m2ts":          {"", func(f []byte) []byte { return append(f, make([]byte, 4096)...) }, 120},
		"padded-table.ts":      {"", func(f []byte) []byte { return slices.Concat(f, f[:transportPacket], make([]byte, 4096)) }, 120},
		"with-parity.ts":       {"", withParity, 120},
		"cut-free.mp4":         {"", func(f []byte) []byte { return append(f, "\x00\x00\x10\x00free0123"...) }, 120},
		"padded-fragments.mp4": {"-movflags frag_keyframe+empty_moov", func(f []byte) []byte { return append(f, make([]byte, 4096)...) }, 120},
		"every-frame.mp4":      {"-f lavfi -i sine=duration=13 -movflags frag_every_frame+empty_moov+delay_moov", nil, 120},
		"cut-cues.mkv":         {"", func(f []byte) []byte { return f[:len(f)-5] }, 120},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := ffmpeg(t, name, pattern(tenSeconds)+c.args+" "+x264)
			if c.change != nil {
				path = write(t, t.TempDir(), name, c.change(read(t, path)))
			}
			_, frames := whole(t, small(path, 0))
			// A pause is a hole, but not damage.
			if last := frames[len(frames)-1]; len(frames) != c.frames || last.Number != 120 || slices.ContainsFunc(frames, followsDamage) || math.Abs(last.Offset-119.0/12) > 0.002 {
				t.Errorf("%d frames; the last is %d, at %v", len(frames), last.Number, last.Offset)
			}
		})
	}
}

func TestABoxAfterTheLastFragmentIsHarmless(t *testing.T) {
	t.Parallel()
	file := sampleOf(t, "fragments.mp4", 0).file
	box := slices.Concat([]byte("\x00\x00\x50\x08free"), bytes.Repeat([]byte{7}, 0x5000))
	for name, start := range map[string][]byte{"indexed.mp4": file, "bare.mp4": file[:bytes.LastIndex(file, []byte("mfra"))-4]} {
		if _, frames := whole(t, small(write(t, t.TempDir(), name, slices.Concat(start, box)), 0)); len(frames) != 120 {
			t.Errorf("%s has %d frames", name, len(frames))
		}
	}
}

func TestASlowStretchIsNoHole(t *testing.T) {
	t.Parallel()
	for _, slow := range []int{3, 5} { // intervals at a sixth of the rate
		filter := fmt.Sprintf(`-vf select=lt(n\,30)+gte(n\,%d)+not(mod(n\,6)) -vsync vfr `, 30+6*slow)
		path := ffmpeg(t, "a.mp4", pattern("rate=15:duration=6")+filter+x264)
		headers, errs := Survey{Paths: []string{path}, Count: true}.Headers(t.Context())
		_, frames := whole(t, small(path, 0))
		if want := 90 - 5*slow; len(frames) != want || holes(frames) != nil || errs[0] != nil || headers[0].Tracks[0].Frames != want {
			t.Errorf("%d frames of %d, with holes %+v; header %+v, %v", len(frames), want, holes(frames), headers[0], errs[0])
		}
	}
}

func TestPackedBFramesAreWhole(t *testing.T) {
	t.Parallel()
	_, frames := whole(t, small(ffmpeg(t, "xvid.mkv", pattern(tenSeconds)+"-c:v libxvid -bf 2"), 0))
	// The encoder itself drops the last two.
	if len(frames) < 118 || frames[len(frames)-1].Number != len(frames) {
		t.Errorf("frames %v", numbers(frames))
	}
}

func TestBFramesStampedInOrderOfDecoding(t *testing.T) {
	t.Parallel()
	avi := ffmpeg(t, "a.avi", pattern(tenSeconds)+x264+"-c:v libx264")
	_, clean := whole(t, small(avi, 0))
	for _, name := range []string{"a.mp4", "a.mkv", "a.ts", "a.flv"} {
		_, frames := whole(t, small(ffmpeg(t, name, "-fflags +genpts -i "+avi+" -c copy"), 0))
		if err := checkCover(frames, clean); err != nil || len(frames) != 120 {
			t.Errorf("%s has %d frames: %v", name, len(frames), err)
		}
	}
}

func TestCutBFramesStampedInOrderOfDecoding(t *testing.T) {
	t.Parallel()
	avi := ffmpeg(t, "a.avi", pattern(tenSeconds)+x264+"-c:v libx264 -x264-params open-gop=1:b-adapt=0:bframes=4")
	copied := ffmpeg(t, "a.mkv", "-fflags +genpts -i "+avi+" -c copy")
	for _, name := range []string{"cut.mkv", "cut.ts"} {
		// It begins with frames that need the part that was cut off.
		_, frames := whole(t, small(ffmpeg(t, name, "-ss 2.5 -i "+copied+" -c copy"), 0))
		if last := frames[len(frames)-1]; len(frames) < 90 || last.Number != len(frames) || last.Offset > 8.1 {
			t.Errorf("%s has frames %v, up to %v", name, numbers(frames), last.Offset)
		}
	}
}

func TestPiecesWhoseTimesOverlapAreWhole(t *testing.T) {
	t.Parallel()
	video := ffmpeg(t, "a.mp4", pattern("rate=30:duration=4")+"-pix_fmt yuv420p -g 30")
	second := ffmpeg(t, "b.mp4", "-ss 2.2 -i "+video+" -c copy")
	for count := 36; count < 39; count++ {
		first := ffmpeg(t, "a.mp4", fmt.Sprint("-i ", video, " -c copy -frames:v ", count))
		list := write(t, t.TempDir(), "list", []byte("file "+first+"\nfile "+second))
		_, frames := whole(t, small(ffmpeg(t, "joined.mp4", "-f concat -safe 0 -i "+list+" -c copy"), 0))
		if len(frames) != count+60 || frames[len(frames)-1].Number != count+60 {
			t.Errorf("after %d: frames %v", count, numbers(frames))
		}
	}
}

func TestJoinedRecordingsAreWhole(t *testing.T) {
	t.Parallel()
	piece := func(args string) []byte { return read(t, ffmpeg(t, "a.ts", pattern("rate=12:duration=4.5")+x264+args)) }
	uneven := piece(`-vf select=lt(n\,4)+gte(n\,7) -vsync vfr`)
	for frames, file := range map[int][]byte{
		55:  slices.Concat(piece(""), piece("-frames:v 1")),
		28:  slices.Concat(piece("-c:v libx264 -frames:v 18"), piece("-c:v libx264 -frames:v 10")),
		102: slices.Concat(uneven, uneven),
	} {
		_, got := whole(t, small(write(t, t.TempDir(), "joined.ts", file), 0))
		if len(got) != frames || got[frames-1].Number != frames {
			t.Errorf("frames %v, not %d", numbers(got), frames)
		}
	}
}

// The pieces are cut from a stream with open GOPs at packets that begin no key frame, as a recorder would.
func TestStreamsThatBeginBetweenKeyFramesAreWhole(t *testing.T) {
	for name, codec := range map[string]string{
		"h264":  "libx264 -x264-params open-gop=1:b-adapt=0:bframes=3:scenecut=0",
		"hevc":  "libx265 -x265-params log-level=none:open-gop=1:b-adapt=0:bframes=3:scenecut=0:repeat-headers=1",
		"mpeg2": "mpeg2video -bf 2",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := read(t, ffmpeg(t, "a.ts", pattern("rate=25:duration=6")+"-f lavfi -i sine=duration=6 "+x264+"-g 26 -c:v "+codec))
			at := func(percent int) int { return len(file) * percent / 100 / transportPacket * transportPacket }
			for _, from := range []int{at(9), at(23), at(31) + 50, at(47)} {
				_, late := whole(t, small(write(t, t.TempDir(), "late.ts", file[from:]), 0))
				if len(late) < 50 || late[len(late)-1].Number != len(late) {
					t.Errorf("from byte %d: frames %v", from, numbers(late))
				}
				_, joined := whole(t, small(write(t, t.TempDir(), "joined.ts", slices.Concat(file, file[from:], file)), 0))
				if len(joined) < 298+len(late) || slices.ContainsFunc(joined, followsDamage) {
					t.Errorf("joined at byte %d: %d frames, of which %d are the cut piece's, and holes %+v", from, len(joined), len(late), holes(joined))
				}
			}
		})
	}
}

func TestJoinsWithSoundLeaveNoHole(t *testing.T) {
	t.Parallel()
	piece := func(start float64) []byte {
		return read(t, ffmpeg(t, "a.ts", fmt.Sprint(pattern("rate=25:duration=2"), "-f lavfi -i sine=duration=2.1 ", x264,
			"-c:v libx264 -output_ts_offset ", start)))
	}
	first, second, paused := piece(1), piece(3.1), piece(20)
	_, frames := whole(t, small(write(t, t.TempDir(), "joined.ts", slices.Concat(first, second, first, first, paused)), 0))
	if len(frames) != 250 || frames[199].Number != 200 || frames[200].Missing == nil || slices.ContainsFunc(frames, followsDamage) {
		t.Errorf("frames %v", numbers(frames))
	}
}

// A drive gives each file as many numbers as its header says.
func TestAPauseIsCountedInTheHeader(t *testing.T) {
	t.Parallel()
	paused := ffmpeg(t, "a.mp4", pattern(tenSeconds)+`-vf select=lt(n\,30)+gte(n\,90) -vsync vfr -bf 0 `+x264)
	paths := []string{paused, ffmpeg(t, "a.mkv", "-i "+paused+" -c copy"), ffmpeg(t, "a.ts", "-i "+paused+" -c copy")}
	headers, errs := Survey{Paths: paths, Count: true}.Headers(t.Context())
	for i, path := range paths {
		_, frames := whole(t, small(path, 0))
		if errs[i] != nil || headers[i].Tracks[0].Frames != 120 || frames[59].Number != 120 {
			t.Errorf("%s: %+v, %v; frames %v", path, headers[i], errs[i], numbers(frames))
		}
	}
}
