package ingest_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/ingest"
	"roadstream/internal/clip/wire"
	"roadstream/test/rig"
)

func TestHoleIsCarriedByTheFrameAfterIt(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	rig.FFmpeg(t, "-i", rig.Video(t, "v.mp4", 24), folder+"/%d.png")
	for _, name := range []string{"10.png", "11.png"} {
		rig.Must(t, os.Remove(filepath.Join(folder, name)))
	}
	source := open(t, folder, 6)
	clips := slices.Collect(source.Clips(t.Context(), 0))
	after := clips[2].Frames[3]
	if gap := after.Missing; after.At.Number != 12 || gap == nil || gap.First != 10 || gap.Last.Number != 11 || gap.Frames != 2 {
		t.Errorf("frame %d follows %+v", after.At.Number, gap)
	}
	if shed := (*wire.Gap)(nil).Extend(clips[2].Frames); shed.Frames != 8 || clips[0].AssumedFPS != 12 {
		t.Errorf("shed, the clip is %+v; the assumed rate is %v", shed, clips[0].AssumedFPS)
	}
	if rest := slices.Collect(source.Clips(t.Context(), 2)); !reflect.DeepEqual(rest, clips[2:]) {
		t.Error("it resumes differently")
	}
}

func TestRecordingBehindAURLIsReplayedWhole(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	rig.FFmpeg(t, "-i", rig.Video(t, "v.mp4", 36), "-g", "12", "-hls_time", "1", "-hls_list_size", "0", folder+"/rec.m3u8")
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer server.Close()
	for _, c := range []struct {
		path       string
		flag, live bool
	}{{"/rec.m3u8", false, false}, {"/rec.m3u8", true, true}, {"/away", false, true}} {
		options := ingest.Options{FPS: 12, Stride: 6, Width: 32, Height: 24, Quality: 90, Live: c.flag, Timeout: time.Minute}
		arguments := []string{server.URL + c.path}
		sources, _, err := ingest.Open(t.Context(), arguments, options)
		rig.Must(t, err)
		if sources[0].Live() != c.live || options.OpenedLive(arguments, sources) != c.live {
			t.Fatalf("%+v: live is %v", c, sources[0].Live())
		}
		if c.live {
			continue
		}
		frames, clips := 0, slices.Collect(sources[0].Clips(t.Context(), 0))
		for _, clip := range clips {
			frames += len(clip.Frames)
		}
		if end := clips[len(clips)-1].Status; frames != 36 || end.State != event.Finished {
			t.Errorf("%d frames, then %+v", frames, end)
		}
	}
}

func TestAFaultBehindAURLNamesItsSource(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	rig.FFmpeg(t, "-i", rig.Video(t, "v.mp4", 24), "-g", "12", "-hls_time", "1", "-hls_list_size", "0", folder+"/rec.m3u8")
	rig.Must(t, os.Remove(folder+"/rec1.ts"))
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer server.Close()
	for _, live := range []bool{false, true} {
		options := ingest.Options{FPS: 12, Stride: 6, Width: 32, Height: 24, Quality: 90, Live: live, Timeout: time.Minute}
		sources, _, err := ingest.Open(t.Context(), []string{"front=" + server.URL + "/rec.m3u8"}, options)
		rig.Must(t, err)
		clips := slices.Collect(sources[0].Clips(t.Context(), 0))
		if end := clips[len(clips)-1].Status; !strings.HasPrefix(end.Detail, "front: "+server.URL+": the file is cut short") {
			t.Errorf("with live %v, it ends with %+v", live, end)
		}
	}
}
