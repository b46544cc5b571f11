//go:build cgo

package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"
)

const (
	tenSeconds      = "rate=12:duration=10"
	transportPacket = 188
	matroskaCluster = "\x1f\x43\xb6\x75"
	x264            = "-pix_fmt yuv420p -g 12 -preset veryfast "
)

var containers = map[string]string{
	"plain.mp4":     x264 + "-movflags faststart",
	"fragments.mp4": x264 + "-movflags frag_keyframe+empty_moov",
	"a.mkv":         x264 + "-cluster_time_limit 900",
	"a.webm":        "-c:v libvpx -g 12 -deadline realtime -cluster_time_limit 900",
	"a.ts":          x264,
	"h264.ts":       x264 + "-c:v libx264",
	"a.avi":         "-c:v mpeg4 -g 12 -q 2",
	"a.flv":         x264,
	"h264.flv":      x264 + "-c:v libx264",
}

// decodeAll gives an error from Open as it gives one from Next.
func decodeAll(t *testing.T, o Options) ([]Frame, error) {
	d, err := Open(t.Context(), o)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return drain(d)
}

// checkCover wants each frame of the clean video among the frames or in a hole, under its own number and time.
func checkCover(frames, clean []Frame) error {
	next := 1
	for i, f := range frames {
		if hole := f.Missing; hole != nil && hole.First == next && hole.Frames == hole.Last-hole.First+1 {
			next = hole.Last + 1
		}
		if f.Number != next || next > len(clean) || math.Abs(f.Offset-clean[next-1].Offset) > 0.003 {
			return fmt.Errorf("frame %d at %v, after hole %+v, is where frame %d should be", f.Number, f.Offset, f.Missing, next)
		}
		// A codec hides damage by repeating an earlier picture, but never by showing a later one.
		// Only just before a hole can a later picture's bytes have come under this frame's header.
		spliced := slices.ContainsFunc(frames[i+1:min(i+6, len(frames))], func(f Frame) bool { return f.Missing != nil })
		if same := slices.IndexFunc(clean, func(c Frame) bool { return bytes.Equal(c.Image, f.Image) }); same >= next && !spliced {
			return fmt.Errorf("the picture of frame %d came as frame %d (the %dth to decode)", same+1, next, i+1)
		}
		next++
	}
	if next <= len(clean) {
		return fmt.Errorf("it ends without a fault after frame %d of %d", next-1, len(clean))
	}
	return nil
}

// A sample is a whole file in one of the containers, and its frames.
type sample struct {
	once   sync.Once
	file   []byte
	frames []Frame
}

// samples holds each for all the tests, since running ffmpeg is most of their time.
var samples sync.Map

func sampleOf(t *testing.T, name string, start int) *sample {
	held, _ := samples.LoadOrStore(fmt.Sprint(name, start), new(sample))
	s := held.(*sample)
	s.once.Do(func() {
		path := ffmpeg(t, name, fmt.Sprint(pattern(tenSeconds), containers[name], " -threads 1 -output_ts_offset ", start))
		_, s.frames = whole(t, small(path, 0))
		s.file = read(t, path)
	})
	if len(s.frames) != 120 {
		t.Fatalf("the whole %s has %d frames", name, len(s.frames))
	}
	return s
}

// eachContainer tests a video in each container, once starting at 0 and once later.
func eachContainer(t *testing.T, test func(t *testing.T, name string, start int, file []byte, clean []Frame)) {
	for name := range containers {
		for _, start := range []int{0, 100} {
			if name == "a.avi" && start > 0 { // it has no timestamps
				continue
			}
			t.Run(fmt.Sprint(name, " from ", start), func(t *testing.T) {
				t.Parallel()
				s := sampleOf(t, name, start)
				test(t, name, start, bytes.Clone(s.file), s.frames)
			})
		}
	}
}

// A wound is a stretch of a file that is "zeroed" or "removed".
type wound struct {
	how      string
	from, to int
}

// isInvisible reports whether what is left is just like a whole recording that began late or was stopped
// early, perhaps with padding. Only formats that declare no length allow that.
func (w wound) isInvisible(name string, size int) bool {
	const tables = 3 * transportPacket // before the first frame
	stream := filepath.Ext(name) == ".ts"
	return (stream || name == "fragments.mp4") && w.to > size-2*transportPacket ||
		stream && w.how == "removed" && w.from < tables+transportPacket
}

// check wants the file to fail, or else its frames and holes to come within half a second of the whole. It
// reports whether the file was read to the end.
func (w wound) check(t *testing.T, name string, file []byte, clean []Frame) bool {
	t.Helper()
	damaged := bytes.Clone(file)
	if w.how == "zeroed" {
		clear(damaged[w.from:w.to])
	} else {
		damaged = slices.Delete(damaged, w.from, w.to)
	}
	frames, err := decodeAll(t, small(write(t, t.TempDir(), name, damaged), 0))
	if errors.Is(err, ErrSystem) {
		t.Errorf("%+v is blamed on the machine: %v", w, err)
	}
	if !errors.Is(err, io.EOF) {
		return false
	}
	next := 1
	for _, f := range frames {
		if hole := f.Missing; hole != nil && hole.First == next && hole.Frames == hole.Last-hole.First+1 {
			next = hole.Last + 1
		}
		if f.Number != next {
			t.Fatalf("%+v: frame %d, after hole %+v, is where frame %d should be", w, f.Number, f.Missing, next)
		}
		next++
	}
	const halfSecond = 6
	if silent := len(clean) - (next - 1); silent >= halfSecond {
		t.Errorf("%+v of %d bytes loses %d frames in silence: %v", w, len(file), silent, numbers(frames))
	}
	return true
}

func damageAtRandom(t *testing.T, seed uint64, rounds int) {
	t.Log("seed", seed)
	eachContainer(t, func(t *testing.T, name string, start int, file []byte, clean []Frame) {
		random, covered := rand.New(rand.NewPCG(seed, uint64(start+len(name)))), 0
		for range rounds {
			from := random.IntN(len(file))
			to := min(len(file), from+1+random.IntN(len(file)>>(1+random.IntN(6))))
			w := []wound{{"zeroed", from, to}, {"zeroed", from, to}, {"removed", from, to}, {"removed", from, len(file)}}[random.IntN(4)]
			if !w.isInvisible(name, len(file)) && w.check(t, name, file, clean) {
				covered++
			}
		}
		t.Logf("%d of %d were read to the end", covered, rounds)
	})
}

func TestHalfASecondIsNeverLostInSilence(t *testing.T) { damageAtRandom(t, 1, 3) }

func TestSoakRandomDamage(t *testing.T) {
	if os.Getenv("ROADSTREAM_SOAK") == "" {
		t.Skip("make soak runs this")
	}
	damageAtRandom(t, uint64(time.Now().UnixNano()), 60)
}

func TestACutInTheFirstFrameIsNoticed(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a.flv", "h264.flv", "a.mkv"} {
		for _, w := range []wound{{"removed", 1365, 3146}, {"removed", 430, 992}} {
			s := sampleOf(t, name, 0)
			w.check(t, name, s.file, s.frames)
		}
	}
}

func TestZerosAtTheStartAreNoticed(t *testing.T) {
	marks := map[string]string{"a.mkv": matroskaCluster, "h264.flv": "\x00\x00\x00\x17\x01", "fragments.mp4": "moof",
		"plain.mp4": "mdat", "a.avi": "movi", "a.ts": "\x47\x41\x00", "h264.ts": "\x47\x41\x00"}
	eachContainer(t, func(t *testing.T, name string, _ int, file []byte, clean []Frame) {
		if mark, has := marks[name]; has {
			from := bytes.Index(file, []byte(mark))
			wound{"zeroed", from, from + len(file)/6}.check(t, name, file, clean)
		}
	})
}

func TestHoleInTheMiddle(t *testing.T) {
	eachContainer(t, func(t *testing.T, name string, start int, file []byte, clean []Frame) {
		from := map[int]int{0: 40, 100: 17}[start] // the second is within what opening a file reads
		clear(file[len(file)*from/100 : len(file)*(from+18)/100])
		o := small(write(t, t.TempDir(), name, file), 0)
		frames, err := decodeAll(t, o)
		if name == "fragments.mp4" { // FFmpeg cannot read on
			wantError(t, err, "cut short or damaged")
			return
		}
		after := slices.IndexFunc(frames, func(f Frame) bool { return f.Missing != nil })
		if cover := checkCover(frames, clean); cover != nil || !errors.Is(err, io.EOF) || after < 0 || !frames[after].Missing.Damaged {
			t.Fatalf("frames %v, then %v: %v", numbers(frames), err, cover)
		}
		o.Skip = after
		_, rest := whole(t, o)
		// Up to the next key frame, FFmpeg 8's threads may garble the pictures in another way each time.
		for i, frame := range frames[after:min(len(frames), after+len(rest))] {
			if !slices.ContainsFunc(clean, func(f Frame) bool { return bytes.Equal(f.Image, frame.Image) }) {
				rest[i].Image = frame.Image
			}
		}
		if !reflect.DeepEqual(rest, frames[after:]) {
			t.Error("it resumes with other frames")
		}
	})
}

func TestAHoleBetweenFragmentsFails(t *testing.T) {
	t.Parallel()
	file := bytes.Clone(sampleOf(t, "fragments.mp4", 0).file)
	last := bytes.LastIndex(file, []byte("moof")) - 4
	clear(file[last:][:16])
	frames, err := decodeAll(t, small(write(t, t.TempDir(), "a.mp4", file), 0))
	if !errors.Is(err, ErrTruncated) || len(frames) != 108 {
		t.Errorf("%d frames, then %v", len(frames), err)
	}
}

func TestZerosInPlaceOfTheLastFragmentsFail(t *testing.T) {
	t.Parallel()
	file := bytes.Clone(sampleOf(t, "fragments.mp4", 0).file)
	clear(file[bytes.LastIndex(file, []byte("moof"))-4:])
	frames, err := decodeAll(t, small(write(t, t.TempDir(), "a.mp4", file), 0))
	if !errors.Is(err, ErrTruncated) || len(frames) != 108 {
		t.Errorf("%d frames, then %v", len(frames), err)
	}
}

func TestZerosInATransportStreamAreAlwaysDamage(t *testing.T) {
	for _, codec := range []string{"libx264", "libx265 -x265-params log-level=none"} {
		t.Run(codec[:7], func(t *testing.T) {
			t.Parallel()
			file := read(t, ffmpeg(t, "a.ts", pattern("rate=15:duration=6")+x264+"-c:v "+codec))
			for percent := 30; percent < 50; percent += 4 {
				damaged := bytes.Clone(file)
				clear(damaged[len(file)*percent/100:][:len(file)/5])
				o := small(write(t, t.TempDir(), "a.ts", damaged), 0)
				_, frames := whole(t, o)
				found := holes(frames)
				if len(found) == 0 || slices.ContainsFunc(found, func(h Hole) bool { return !h.Damaged }) {
					t.Errorf("zeros from %d%% make holes %+v", percent, found)
				}
				if _, again := whole(t, o); !reflect.DeepEqual(holes(again), found) {
					t.Errorf("zeros from %d%% make holes %+v, and then %+v", percent, found, holes(again))
				}
			}
		})
	}
}

func TestZerosAtAJoinAreAHole(t *testing.T) {
	t.Parallel()
	piece := sampleOf(t, "h264.ts", 0).file
	join, fifth := len(piece), len(piece)/5/transportPacket*transportPacket
	for name, w := range map[string]struct{ from, to int }{
		"before": {join - fifth, join},
		"across": {join - fifth, join + fifth},
		"after":  {join, join + fifth},
		"so long that time goes only a little back": {join - 2*fifth, join + 3*fifth - fifth/4},
	} {
		file := slices.Concat(piece, piece)
		clear(file[w.from:w.to])
		_, frames := whole(t, small(write(t, t.TempDir(), "joined.ts", file), 0))
		if !slices.ContainsFunc(frames, followsDamage) || len(frames) < 100 {
			t.Errorf("%s: %d frames, and holes %+v", name, len(frames), holes(frames))
		}
	}
}

// A drive's last file may be cut short, but a hole of damage would fail the import.
func TestACutAmongBFramesIsOnlyCutShort(t *testing.T) {
	t.Parallel()
	const noisy = "-vf noise=alls=60:allf=t " // so that B-frames take much of the file
	file := read(t, ffmpeg(t, "a.mp4", pattern("rate=15:duration=3")+noisy+x264+"-qp 20 -x264-params b-adapt=0:scenecut=0 -movflags faststart"))
	withHoles := 0
	for percent := 60; percent < 90; percent += 3 {
		frames, err := decodeAll(t, small(write(t, t.TempDir(), "a.mp4", file[:len(file)*percent/100]), 0))
		if !errors.Is(err, ErrTruncated) || slices.ContainsFunc(frames, followsDamage) {
			t.Errorf("cut at %d%%: holes %+v, then %v", percent, holes(frames), err)
		}
		withHoles += min(len(holes(frames)), 1)
	}
	if withHoles == 0 {
		t.Error("no cut fell among B-frames")
	}
}

func TestABrokenConnectionIsNotDamage(t *testing.T) {
	t.Parallel()
	file := sampleOf(t, "a.ts", 0).file
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(file)))
		_, _ = w.Write(file[:len(file)*3/4])
	}))
	defer server.Close()
	if frames, err := decodeAll(t, small(server.URL+"/a.ts", 0)); !errors.Is(err, ErrSystem) || errors.Is(err, ErrTruncated) {
		t.Errorf("%d frames, then %v", len(frames), err)
	}
}

func TestLostClustersAreAHole(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a.mkv", "a.webm"} {
		clean := sampleOf(t, name, 0).frames
		clusters := bytes.Split(sampleOf(t, name, 0).file, []byte(matroskaCluster))
		file := bytes.Join(slices.Delete(clusters, 3, 5), []byte(matroskaCluster))
		_, frames := whole(t, small(write(t, t.TempDir(), name, file), 0))
		if err := checkCover(frames, clean); err != nil || len(frames) == len(clean) {
			t.Errorf("%s has frames %v: %v", name, numbers(frames), err)
		}
	}
}

func TestPlaylistThatLacksASegment(t *testing.T) {
	t.Parallel()
	folder := filepath.Dir(ffmpeg(t, "rec.m3u8", pattern(tenSeconds)+x264+"-hls_time 1 -hls_list_size 0"))
	_, clean := whole(t, small(filepath.Join(folder, "rec.m3u8"), 0))
	for segment, fault := range map[int]string{0: "damaged", 1: "", 7: "", 9: "nothing after frame 108"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == fmt.Sprintf("/rec%d.ts", segment) {
				http.NotFound(w, r)
				return
			}
			http.FileServer(http.Dir(folder)).ServeHTTP(w, r)
		}))
		frames, err := decodeAll(t, small(server.URL+"/rec.m3u8", 0))
		server.Close()
		if len(frames) != 108 || frames[0].Number != 1 {
			t.Errorf("without segment %d: frames %v", segment, numbers(frames))
		}
		if fault != "" {
			wantError(t, err, fault)
		} else if cover := checkCover(frames, clean); cover != nil || !errors.Is(err, io.EOF) || !frames[12*segment].Missing.Damaged {
			t.Errorf("without segment %d: %v, and then %v", segment, cover, err)
		}
	}
}

// This is not parallel, since only one file may be open in a process.
func TestTransportStreamIsNotTakenForRawVideo(t *testing.T) {
	// FFmpeg's first look then finds the codec's headers and a long key frame, and no frame header of the container.
	_, late, _ := bytes.Cut(read(t, ffmpeg(t, "a.ts", pattern("rate=12:duration=2")+x264+"-c:v libx264 -qp 1")), []byte("\x00\x00\x01\xe0"))
	raw := read(t, ffmpeg(t, "a.h264", pattern("rate=12:duration=2")+x264))
	for name, c := range map[string]struct {
		file   []byte
		format string
	}{"late.ts": {late, transportStream}, "raw.ts": {raw, "h264"}} {
		if got := formatOf(t, write(t, t.TempDir(), name, c.file)); got != c.format {
			t.Errorf("%s is read as %s", name, got)
		}
	}
}

func formatOf(t *testing.T, path string) string {
	file, stream, err := openTrack("file:"+path, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer closeContainer(file)
	return trackOf(file, stream).format
}

func TestZeroedTailIsCutShort(t *testing.T) {
	eachContainer(t, func(t *testing.T, name string, start int, file []byte, _ []Frame) {
		if start > 0 || filepath.Ext(name) == ".ts" { // in which it may pass for padding
			return
		}
		clear(file[len(file)/2+7:])
		if frames, err := decodeAll(t, small(write(t, t.TempDir(), name, file), 0)); !errors.Is(err, ErrTruncated) || len(frames) < 30 {
			t.Errorf("%d frames, then %v", len(frames), err)
		}
	})
}

func TestTransportStreamCutInsideAFrameIsCutShort(t *testing.T) {
	t.Parallel()
	// With B-frames and threads, some versions of FFmpeg lose the flag of a broken H.264 frame.
	for _, codec := range []string{"mpeg2video", "libx264 -bf 0"} {
		file := read(t, ffmpeg(t, "a.ts", "-f lavfi -i testsrc2=size=320x240:rate=12:duration=3 "+x264+"-c:v "+codec))
		const startOfFrame = "\x00\x00\x01\xe0"
		for _, frame := range []int{20, 24, 26} {
			parts := bytes.SplitAfter(file, []byte(startOfFrame))
			cut := slices.Concat(slices.Concat(parts[:frame+1]...), parts[frame+1][:len(parts[frame+1])/2])
			if frames, err := decodeAll(t, small(write(t, t.TempDir(), "cut.ts", cut), 0)); !errors.Is(err, ErrTruncated) {
				t.Errorf("%s, cut in frame %d: %d frames, then %v", codec, frame, len(frames), err)
			}
		}
	}
}

func TestRateOfARawStream(t *testing.T) {
	t.Parallel()
	o := small(ffmpeg(t, "a.hevc", pattern("rate=20:duration=1")+"-pix_fmt yuv420p -preset ultrafast -x265-params log-level=none:vui-timing-info=0"), 0)
	if info, frames := whole(t, o); !info.AssumedFPS || frames[19].Offset != 0.76 {
		t.Errorf("%+v, ending at %v", info, frames[19].Offset)
	}
	o.SourceFPS = 20
	if info, frames := whole(t, o); info.AssumedFPS || frames[19].Offset != 0.95 {
		t.Errorf("%+v, ending at %v", info, frames[19].Offset)
	}
}

func TestHolesInAFolder(t *testing.T) {
	t.Parallel()
	_, frames := whole(t, small(folderOf(t, "5.jpg|10.jpg|15.jpg|30.jpg"), 0))
	if want := (&Hole{First: 16, Last: 29, LastOffset: 2.333333, Frames: 2, Damaged: true}); frames[2].Missing != nil || !reflect.DeepEqual(frames[3].Missing, want) {
		t.Errorf("got %+v and %+v", frames[2].Missing, frames[3].Missing)
	}
}
