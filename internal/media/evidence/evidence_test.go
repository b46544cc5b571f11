package evidence

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/footage"
)

// victimVariable makes the test binary record a video into the folder beside it, say so, and wait to be killed.
const victimVariable = "EVIDENCE_TEST_VICTIM"

const h264 = "-pix_fmt yuv420p -c:v libx264 -preset ultrafast -bf 2 -g 8"

var began = time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC)

func TestMain(m *testing.M) {
	decode.RunChild()
	if input := os.Getenv(victimVariable); input != "" {
		r := folderAt(input+".clips").Record("front", "run1")
		frames, _ := decodeAll(input)
		feed(r, frames, 0)
		r.See(alert("Jolt", event.High, 12))
		for len(namesIn(r.folder.Path)) == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		r.folder.spending.Lock() // which is held until the packets are written
		fmt.Println("saved")
		time.Sleep(time.Minute)
		return
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// video makes a moving pattern at 4 frames/s.
func video(t *testing.T, name, size string, seconds int, coding string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	args := fmt.Sprintf("-v error -nostdin -f lavfi -i testsrc=size=%s:rate=4:duration=%d -threads 1 %s", size, seconds, coding)
	if out, err := exec.Command("ffmpeg", append(strings.Fields(args), path)...).CombinedOutput(); err != nil {
		t.Fatalf("ffmpeg: %v\n%s", err, out)
	}
	return path
}

func decodeAll(input string) (frames []decode.Frame, err error) {
	d, err := decode.Open(context.Background(), decode.Options{Input: input, Width: 64, Height: 48, Quality: 90, Packets: true})
	for err == nil {
		var frame decode.Frame
		if frame, err = d.Next(); err == nil {
			frames = append(frames, frame)
		}
	}
	return frames, err
}

func framesOf(t *testing.T, input string) []decode.Frame {
	t.Helper()
	frames, err := decodeAll(input)
	if len(frames) == 0 {
		t.Fatal(err)
	}
	return frames
}

func folderAt(path string) *Folder { return &Folder{Options: Options{Path: path, Keep: 1 << 30}} }

func feed(r *Recorder, frames []decode.Frame, shift float64) {
	for _, frame := range frames {
		offset := frame.Offset + shift
		r.Add(frame, offset, began.Add(time.Duration(offset*float64(time.Second))))
	}
}

func alert(rule string, severity event.Severity, offset float64) *event.Event {
	return &event.Event{Type: event.Alert, Rule: rule, Severity: severity, Offset: offset}
}

func cleared(rule string, end float64) *event.Event {
	return &event.Event{Type: event.AlertCleared, Rule: rule, Offset: end + 1, Incident: &event.Incident{End: end}}
}

// drive plays frames with a step of the writer after each. Events come three seconds late.
func drive(r *Recorder, frames []decode.Frame, events ...*event.Event) {
	for i, frame := range frames {
		feed(r, frames[i:i+1], 0)
		for ; len(events) > 0 && events[0].Offset+3 <= frame.Offset; events = events[1:] {
			r.See(events[0])
		}
		if i%8 == 7 {
			r.step()
		}
	}
	finish(r)
}

func finish(r *Recorder) {
	close(r.stop)
	r.write()
}

func namesIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// shown returns what a reader gets of the clips between two offsets.
func shown(t *testing.T, finder *footage.Finder, clips *event.Clips, from, to float64) (frames []decode.Frame) {
	t.Helper()
	setup, err := finder.WithClips(t.Context(), &event.Setup{Clips: clips}, from, from, to)
	must(t, err)
	for frame, err := range finder.Frames(t.Context(), setup, footage.Span{From: from, To: to, MaxSide: 64, Quality: 90}) {
		must(t, err)
		frames = append(frames, frame)
	}
	return frames
}

// wantSame requires the very pictures that the run saw between two offsets, at the same offsets.
func wantSame(t *testing.T, got, seen []decode.Frame, from, to float64) {
	t.Helper()
	want := slices.DeleteFunc(slices.Clone(seen), func(f decode.Frame) bool { return f.Offset < from || f.Offset > to })
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%d frames from %g to %g s, want %d", len(got), from, to, len(want))
	}
	for i := range want {
		if math.Abs(got[i].Offset-want[i].Offset) > 0.005 || !bytes.Equal(got[i].Image, want[i].Image) {
			t.Fatalf("the frame at %g s is not the one that the run saw at %g s", got[i].Offset, want[i].Offset)
		}
	}
}

func TestAClipHasTheSourcesOwnPicturesAtTheirOffsets(t *testing.T) {
	for name, coding := range map[string]string{
		"h264.mp4": h264, "h264.ts": h264, "mjpeg.mkv": "-c:v mjpeg -pix_fmt yuvj420p",
		"hevc.ts": "-pix_fmt yuv420p -c:v libx265 -preset ultrafast -x265-params keyint=8:log-level=none:pools=none",
	} {
		t.Run(name, func(t *testing.T) {
			frames := framesOf(t, video(t, name, "64x48", 36, coding))
			r := folderAt(filepath.Join(t.TempDir(), "new", "clips")).newRecorder("../front: 1", "run1")
			drive(r, frames, alert("Jolt", event.High, 17), cleared("Jolt", 18))
			names := namesIn(r.folder.Path)
			if len(names) != 1 || !strings.HasPrefix(names[0], "front-1_20260301T09300") || !strings.Contains(names[0], "_high_run1_") {
				t.Fatalf("the clips are %q", names)
			}
			moved := &footage.Finder{Folder: t.TempDir()}
			must(t, os.Rename(r.folder.Path, filepath.Join(moved.Folder, "van")))
			wantSame(t, shown(t, moved, r.Clips(), 7, 23), frames, 7, 23)
			wantSame(t, shown(t, moved, r.Clips(), 17, 17.5), frames, 17, 17.5)
			for _, outside := range []float64{1, 33} {
				if _, err := moved.WithClips(t.Context(), &event.Setup{Clips: r.Clips()}, 0, outside, 36); !errors.Is(err, footage.ErrNoClip) {
					t.Errorf("at %g s: %v", outside, err)
				}
			}
		})
	}
}

func TestMotionJPEGOverHTTP(t *testing.T) {
	pictures := framesOf(t, video(t, "a.mp4", "64x48", 6, h264))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "multipart/x-mixed-replace; boundary=frame")
		for _, p := range pictures {
			fmt.Fprintf(w, "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n", len(p.Image), p.Image)
			w.(http.Flusher).Flush()
			time.Sleep(50 * time.Millisecond)
		}
	}))
	defer server.Close()
	frames := framesOf(t, server.URL)
	r := folderAt(t.TempDir()).newRecorder("front", "run1")
	feed(r, frames, 0)
	r.See(alert("Jolt", event.Low, 0))
	finish(r)
	got := shown(t, &footage.Finder{}, r.Clips(), 0, 100)
	if !slices.EqualFunc(got, frames, func(a, b decode.Frame) bool {
		return bytes.Equal(a.Image, b.Image) && math.Abs(a.Offset-b.Offset) < 0.02 // frames that come together are moved apart
	}) {
		t.Errorf("the clip's %d frames are not the camera's %d", len(got), len(frames))
	}
}

func TestFramesStandInForPacketsWithoutTimes(t *testing.T) {
	frames := framesOf(t, video(t, "raw.h264", "64x48", 4, h264))
	r := folderAt(t.TempDir()).newRecorder("front", "run1")
	drive(r, frames, alert("Jolt", event.Low, 0))
	got := shown(t, &footage.Finder{}, r.Clips(), 0, 100)
	if !slices.EqualFunc(got, frames, func(a, b decode.Frame) bool { return math.Abs(a.Offset-b.Offset) < 0.002 }) {
		t.Errorf("%d frames, want %d", len(got), len(frames))
	}
}

func TestIncidentsShareAClipAndALongOneIsBounded(t *testing.T) {
	frames := framesOf(t, video(t, "a.mp4", "64x48", 150, h264))
	folder := folderAt(t.TempDir())
	folder.Delays = map[string]time.Duration{"Endless": 8 * time.Second}
	r := folder.newRecorder("front", "run1")
	drive(r, frames, alert("A", event.Low, 15), alert("B", event.Critical, 21), cleared("A", 21), cleared("B", 22),
		alert("Endless", event.High, 71))
	want := []string{
		"front_20260301T093004Z_critical_run1_4.000000s.mkv",
		"front_20260301T093052Z_high_run1_52.000000s.mkv",
		"front_20260301T093152Z_high_run1_112.000000s.mkv",
	}
	if got := namesIn(folder.Path); !slices.Equal(got, want) {
		t.Fatalf("the clips are %q", got)
	}
	wantSame(t, shown(t, &footage.Finder{}, r.Clips(), 105, 150), frames, 105, 131.9)
	if held := r.memory.groups[0].start; held < 100 {
		t.Errorf("the video from %g s is still in memory", held)
	}
}

func TestACameraThatComesBackOrChangesSize(t *testing.T) {
	small, large := video(t, "a.ts", "64x48", 4, "-bf 0 -g 8 -c:v libx264"), video(t, "b.ts", "128x96", 8, h264)
	r := folderAt(t.TempDir()).newRecorder("front", "run1")
	first, second := framesOf(t, small), framesOf(t, large)
	second[0].Packets[0].AfterBreak = false // so only its size has changed
	feed(r, first, 0)
	feed(r, second, 4)
	feed(r, first, 15)
	r.See(alert("Jolt", event.High, 2))
	finish(r)
	if names := namesIn(r.folder.Path); len(names) != 3 {
		t.Fatalf("the clips are %q", names)
	}
	var seen []decode.Frame
	for i, frames := range [][]decode.Frame{first, second, first} {
		for _, frame := range frames {
			frame.Offset += []float64{0, 4, 15}[i]
			seen = append(seen, frame)
		}
	}
	wantSame(t, shown(t, &footage.Finder{}, r.Clips(), 0, 20), seen, 0, 20)
}

func TestAClipPlaysAfterAKillAndWhereverItIsCut(t *testing.T) {
	input := video(t, "a.mp4", "64x48", 14, "-pix_fmt yuv420p -c:v libx264 -bf 0 -g 8")
	frames := framesOf(t, input)
	victim := exec.CommandContext(t.Context(), os.Args[0])
	victim.Env = append(os.Environ(), victimVariable+"="+input)
	said, err := victim.StdoutPipe()
	must(t, errors.Join(err, victim.Start()))
	_, err = bufio.NewReader(said).ReadString('\n')
	must(t, errors.Join(err, victim.Process.Kill()))
	_ = victim.Wait()
	clips := &event.Clips{Folder: input + ".clips", Run: "run1"}
	wantSame(t, shown(t, &footage.Finder{}, clips, 2, 14), frames, 2, 14)

	path := filepath.Join(clips.Folder, namesIn(clips.Folder)[0])
	name, _ := footage.ParseClipName(path)
	whole, err := os.ReadFile(path)
	must(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 6 {
		cut := whole[:len(whole)/2+random.IntN(len(whole)/2)]
		var last float64 // of the frames that are whole
		rest := cut
		for _, frame := range frames {
			for _, p := range frame.Packets {
				var isWhole bool
				if p.Offset >= name.Offset {
					if _, rest, isWhole = bytes.Cut(rest, p.Data); isWhole {
						last = p.Offset
					}
				}
			}
		}
		// A file system may have saved the length, and not the bytes.
		must(t, os.WriteFile(path, slices.Concat(cut, make([]byte, i%2*4096)), 0o666))
		wantSame(t, shown(t, &footage.Finder{}, clips, 2, last), frames, 2, last)
	}
}

func TestTheLeastSevereGoFirstThenTheOldest(t *testing.T) {
	frames := framesOf(t, video(t, "a.mp4", "320x240", 2, h264))
	path := t.TempDir()
	keep, runs := int64(1<<30), 0
	record := func(severity event.Severity) { // each time as a new process would
		runs++
		folder := folderAt(path)
		folder.Keep = keep
		r := folder.newRecorder("front", fmt.Sprint("run", runs))
		feed(r, frames, float64(runs))
		r.See(alert("Jolt", severity, float64(runs)))
		finish(r)
	}
	wantRuns := func(want string) {
		t.Helper()
		clips, total, err := folderAt(path).list()
		var got []string
		for _, clip := range clips {
			got = append(got, clip.Run)
		}
		if strings.Join(got, " ") != want || total > keep || err != nil {
			t.Fatalf("%q take %d of %d bytes (%v), want %s", got, total, keep, err, want)
		}
	}
	must(t, os.WriteFile(filepath.Join(path, "holiday.mkv"), make([]byte, 1<<20), 0o666))
	must(t, os.WriteFile(filepath.Join(path, "a_20000101T000000Z_low_alike_0.000000s.mkv"), []byte("not ours"), 0o666))
	record(event.Critical)
	_, one, _ := folderAt(path).list()
	keep = 3*one + one/2
	record(event.High)
	record(event.Low)
	wantRuns("alike run3 run2 run1")
	record(event.High)
	wantRuns("alike run2 run4 run1")
	record(event.Low)
	wantRuns("alike run2 run4 run1")
	record(event.High)
	wantRuns("alike run4 run6 run1")
	keep = one + one/2
	(&Folder{Options: Options{Path: path, Keep: keep}}).Prepare()
	wantRuns("alike run1")
	if !slices.Contains(namesIn(path), "holiday.mkv") {
		t.Error("another's file was deleted")
	}
}

func TestADiskThatIsMissingOrHangs(t *testing.T) {
	frames := framesOf(t, video(t, "a.mp4", "64x48", 8, h264))
	mount := filepath.Join(t.TempDir(), "mount")
	must(t, os.WriteFile(mount, nil, 0o666))
	r := folderAt(filepath.Join(mount, "clips")).newRecorder("front", "run1")
	feed(r, frames[:16], 0)
	r.See(alert("Jolt", event.High, 2))
	if r.step(); r.warned.IsZero() {
		t.Error("there was no warning")
	}
	must(t, os.Remove(mount))
	r.folder.spending.Lock() // as a write that hangs would
	go r.write()
	feed(r, frames[16:], 0)
	r.See(alert("Another", event.High, 6))
	r.folder.spending.Unlock()
	r.Close()
	wantSame(t, shown(t, &footage.Finder{}, r.Clips(), 0, 8), frames, 0, 8)
}

func TestOnAFullDiskNewClipsOnlyTakeThePlaceOfOldOnes(t *testing.T) {
	path := t.TempDir()
	for i := range 10 {
		name := fmt.Sprintf("a_20000101T000000Z_low_old_%d.000000s.mkv", i)
		must(t, os.WriteFile(filepath.Join(path, name), append([]byte(titleOf("old")), make([]byte, 1000)...), 0o666))
	}
	defer func(was func(string) (int64, bool)) { freeBytes = was }(freeBytes)
	freeBytes = func(string) (int64, bool) { return reserve / 2, true }
	folder := folderAt(path)
	for range 15 {
		must(t, folder.spend(100, event.High, func() error { return nil }))
	}
	if left := len(namesIn(path)); left != 8 {
		t.Errorf("1,500 new bytes have left %d of ten clips of 1,000", left)
	}
}
