package ingest_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/ingest"
	"roadstream/internal/clip/wire"
	"roadstream/test/rig"
)

// film cuts a card's files from one lossless film at 10 frames/s. Each is "NAME FIRST COUNT", with frames from 0.
func film(t *testing.T, files ...string) (card string) {
	t.Helper()
	card = t.TempDir()
	arguments := []string{"-f", "lavfi", "-i", "testsrc2=size=64x48:rate=10:duration=12"}
	for _, file := range files {
		var name string
		var first, count int
		_, err := fmt.Sscan(file, &name, &first, &count)
		path := filepath.Join(card, name)
		rig.Must(t, err, os.MkdirAll(filepath.Dir(path), 0o777))
		arguments = append(arguments, "-vf", fmt.Sprintf("trim=start_frame=%d:end_frame=%d,setpts=PTS-STARTPTS", first, first+count),
			"-c:v", "libx264", "-qp", "0", "-preset", "ultrafast", "-movflags", "faststart")
		if filepath.Ext(name) == ".hevc" { // which is known by its content
			arguments = append(arguments, "-f", "h264")
		}
		arguments = append(arguments, path)
	}
	rig.FFmpeg(t, arguments...)
	return card
}

func cardOptions(fps float64) ingest.Options {
	return ingest.Options{FPS: fps, Stride: 6, Width: 64, Height: 48, Zone: time.UTC}
}

func openAll(t *testing.T, argument string, options ingest.Options, want int) []*ingest.Source {
	t.Helper()
	sources, skipped, err := ingest.Open(t.Context(), []string{argument}, options)
	rig.Must(t, append(skipped, err)...)
	if len(sources) != want {
		t.Fatalf("%s gave %d sources, want %d", argument, len(sources), want)
	}
	return sources
}

func playAll(t *testing.T, source *ingest.Source) (clips []*wire.Clip, frames []wire.Frame, images [][]byte) {
	for clip := range source.Clips(t.Context(), 0) {
		clips, frames = append(clips, clip), append(frames, clip.Frames...)
		images = append(images, clip.Images[:len(clip.Frames)]...)
	}
	return clips, frames, images
}

func TestADriveGivesTheFramesOfTheUncutFilm(t *testing.T) {
	whole := filepath.Join(film(t, "20260301_093000_NF.mp4 0 75"), "20260301_093000_NF.mp4")
	_, want, wantImages := playAll(t, openAll(t, whole, cardOptions(4), 1)[0])
	card := film(t, "20260301_093000_NF.mp4 0 30", "20260301_093002_NF.mkv 20 30", "RO/20260301_093005_EF.ts 50 13", "20260301_093006_NF.mp4 63 12")
	clips, got, images := playAll(t, openAll(t, card, cardOptions(4), 1)[0])
	for i, frame := range want {
		want[i].Locked = frame.At.Number > 50 && frame.At.Number <= 63 // the file in RO
	}
	if !reflect.DeepEqual(got, want) || !slices.EqualFunc(images, wantImages, bytes.Equal) {
		t.Errorf("the frames, or their pictures, differ:\n got %v\nwant %v", got, want)
	}
	if first := time.UnixMicro(got[0].At.Time).UTC(); first.Format(time.DateTime) != "2026-03-01 09:30:00" {
		t.Errorf("it begins at %v", first)
	}
	var places []string
	for _, file := range clips[0].Footage.Files {
		places = append(places, fmt.Sprint(file.FirstFrame, file.Offset, file.Skip, file.Duration))
	}
	if want := []string{"1 0 0 3", "31 3 1 2", "51 5 0 1.3", "64 6.3 0 1.2"}; !slices.Equal(places, want) {
		t.Errorf("the files are at %q, want %q", places, want)
	}
}

func cutShort(t *testing.T, path string) {
	t.Helper()
	rig.Must(t, os.Truncate(path, int64(len(rig.Content(path))*2/3)))
}

func TestHolesAndDamageAreGapsAndADriveResumesAnywhere(t *testing.T) {
	card := film(t, "20260301_093000.mp4 0 10", "20260301_093003.mp4 30 20", "20260301_093005.mp4 50 20")
	cutShort(t, filepath.Join(card, "20260301_093003.mp4"))
	cutShort(t, filepath.Join(card, "20260301_093005.mp4"))
	source := openAll(t, card, cardOptions(0), 1)[0]
	clips, frames, _ := playAll(t, source)
	next := 1
	var gaps []string
	for _, frame := range frames {
		if gap := frame.Missing; gap != nil && gap.First == next && gap.Last.Number == next+gap.Frames-1 {
			gaps, next = append(gaps, fmt.Sprint(gap.Last.Number, gap.Unrecorded)), next+gap.Frames
		}
		if frame.At.Number != next {
			t.Fatalf("frame %d is not accounted for", next)
		}
		next++
	}
	end := clips[len(clips)-1].Status
	if fmt.Sprint(gaps) != "[30 true 50 false]" || end.State != event.Finished || !strings.Contains(end.Detail, "093005.mp4: the file is cut short") {
		t.Errorf("the gaps are %v, and the end is %+v", gaps, end)
	}
	for from := 2; from < len(clips); from++ {
		reached := clips[from-1].Frames[len(clips[from-1].Frames)-1].At.Number
		if reached > 30 { // so it is not needed
			rig.Must(t, os.RemoveAll(filepath.Join(card, "20260301_093000.mp4")))
		}
		if rest := slices.Collect(source.ClipsAfter(t.Context(), from, reached)); !reflect.DeepEqual(rest, clips[from:]) {
			t.Errorf("it resumes differently after frame %d", reached)
		}
	}
	clips, _, _ = playAll(t, source)
	if end := clips[len(clips)-1].Status; end.State != event.Failed || end.Cause != event.Unreadable {
		t.Errorf("without its first file, it ends %+v", end)
	}
}

func TestAGrownDriveGivesOnlyItsNewFrames(t *testing.T) {
	card := film(t, "20260301_093000_NF.mp4 0 30", "20260301_093002_NF.mp4 20 30")
	whole := openAll(t, card, cardOptions(0), 1)[0]
	clips, frames, images := playAll(t, whole)
	options := cardOptions(0)
	options.Held = oneFile(clips[0].Footage.Files[0].ID)
	rest := openAll(t, card, options, 1)[0]
	_, got, gotImages := playAll(t, rest)
	if !slices.EqualFunc(gotImages, images[30:], bytes.Equal) || got[0].At.Time != frames[30].At.Time || rest.Name() == whole.Name() {
		t.Errorf("%s has %d frames, from %+v", rest.Name(), len(got), got[0].At)
	}
	openAll(t, clips[0].Footage.Files[0].Path, options, 0)

	moved := filepath.Join(t.TempDir(), "backup")
	rig.Must(t, os.CopyFS(moved, os.DirFS(card)), os.Remove(filepath.Join(moved, "20260301_093002_NF.mp4")))
	options = cardOptions(0)
	options.Zone = time.FixedZone("", 3600)
	if name := openAll(t, moved, options, 1)[0].Name(); name != whole.Name() {
		t.Errorf("%s was called %s before it grew", whole.Name(), name)
	}
}

func TestARouteIsAtTwentyFramesASecond(t *testing.T) {
	options := cardOptions(0)
	options.Start = time.Unix(1000, 0)
	clips, frames, _ := playAll(t, openAll(t, film(t, "route--9/fcamera.hevc 0 10", "route--10/fcamera.hevc 10 5"), options, 1)[0])
	if last := frames[len(frames)-1].At; last.Number != 15 || last.Offset != 0.7 || last.Time != 1000_700_000 || clips[0].AssumedFPS != 0 {
		t.Errorf("it ends at %+v", last)
	}
}

func TestEachCameraIsASourceAndOnlyTheFrontFacesForwards(t *testing.T) {
	card := film(t, "20260301_093000_NF.mp4 0 3", "20260301_093000_NR.mp4 5 4")
	both := filepath.Join(card, "20260301_120000.mp4")
	rig.FFmpeg(t, "-i", filepath.Join(card, "20260301_093000_NF.mp4"), "-i", filepath.Join(card, "20260301_093000_NR.mp4"), "-map", "0", "-map", "1", "-c", "copy", both)
	options := cardOptions(0)
	options.Cameras = &wire.Cameras{Mounts: map[string]wire.Mount{"track2": wire.Fixed}}
	var got []string
	for _, source := range slices.Concat(openAll(t, "van="+card, options, 4), openAll(t, both, cardOptions(0), 2)) {
		clips, frames, _ := playAll(t, source)
		got = append(got, fmt.Sprintf("%.27s %d %s", source.Name(), len(frames), clips[0].Camera.Mount))
	}
	if got[2] = got[2][:24] + got[2][27:]; !slices.Equal(got, []string{ // which ends in its own digits
		"van-2026-03-01_09-30-00-fro 3 ", "van-2026-03-01_09-30-00-rea 4 other", "van-2026-03-01_12-00-00- 3 ", "van-2026-03-01_12-00-00-tra 4 fixed",
		"20260301_120000 3 ", "20260301_120000-track2 4 other",
	}) {
		t.Errorf("the sources are %q", got)
	}
}

func TestDrivesWithLockedFootageComeFirst(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	card := film(t, "20260301_080000_NF.mp4 0 1", "20260301_090000_NF.mp4 0 10", "20260301_090001_EF.mp4 10 2",
		"20260301_100000_NF.mp4 0 3", "20260301_110000_F.mp4 0 4", "RO/20260301_110000_F.mp4 0 4")
	var got []string
	for _, source := range openAll(t, card, cardOptions(0), 4) {
		_, frames, _ := playAll(t, source)
		got = append(got, fmt.Sprint(source.Name()[11:13], ":", len(frames)))
	}
	if want := []string{"09:12", "11:4", "08:1", "10:3"}; !slices.Equal(got, want) {
		t.Errorf("the drives' hours and frames are %q, want %q", got, want)
	}
}

func TestAVideoBesideImagesIsReadUnlessTheyAreItsFrames(t *testing.T) {
	for images, want := range map[int][]int{3: {20}, 15: {20, 15}, 20: {20}} {
		folder := film(t, "drive.mp4 0 20")
		rig.FFmpeg(t, "-i", filepath.Join(folder, "drive.mp4"), "-frames:v", fmt.Sprint(images), filepath.Join(folder, "%05d.jpg"))
		for i, source := range openAll(t, folder, cardOptions(0), len(want)) {
			if isVideo := strings.HasPrefix(source.Name(), "drive"); source.Frames() != want[i] || isVideo != (i == 0 && images != 20) {
				t.Errorf("beside %d images, %s has %d frames", images, source.Name(), source.Frames())
			}
		}
	}
}

type oneFile string

func (f oneFile) Holds(file event.File, _ func() bool) bool { return file.ID == string(f) }
