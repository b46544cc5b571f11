package ingest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/ingest"
	"roadstream/internal/clip/wire"
	"roadstream/test/rig"
)

func play(t *testing.T, frames int, fps float64, maxLag time.Duration) *ingest.Source {
	t.Helper()
	options := ingest.Options{FPS: fps, Stride: 6, Width: 32, Height: 24, Quality: 90, Live: true, MaxLag: maxLag}
	sources, _, err := ingest.Open(t.Context(), []string{rig.Video(t, "v.mp4", frames)}, options)
	rig.Must(t, err)
	return sources[0]
}

func TestLiveFileIsPacedAndCutWithoutLookingAhead(t *testing.T) {
	t.Parallel()
	var shapes []string
	for clip := range play(t, 14, 12, time.Hour).Clips(t.Context(), 0) {
		if clip.Status != nil {
			shapes = append(shapes, string(clip.Status.State))
			continue
		}
		first := clip.Frames[0].At
		shapes = append(shapes, fmt.Sprintf("%d+%d/%d", first.Number, len(clip.Frames), len(clip.Images)))
		captured := time.UnixMicro(first.Time)
		if age := time.Since(captured); age < time.Duration(len(clip.Images)-1)*time.Second/12-time.Millisecond {
			t.Errorf("a clip of %d frames came %v after its first", len(clip.Images), age)
		}
		if !clip.Deadline.Equal(captured.Add(time.Hour)) {
			t.Errorf("a clip captured at %v is due at %v", captured, clip.Deadline)
		}
	}
	if got, want := fmt.Sprint(shapes), "[online 1+6/8 7+6/8 13+2/2 finished]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSlowReaderGetsGaps(t *testing.T) {
	t.Parallel()
	const maxLag = 200 * time.Millisecond // less than a clip lasts
	reported, shed := 0, 0
	var last *wire.Clip
	for last = range play(t, 36, 12, maxLag).Clips(t.Context(), 0) {
		if reported += len(last.Frames); last.Shed != nil {
			shed += last.Shed.Frames
		}
		if len(last.Images) == wire.ClipLength && last.Deadline.Sub(time.UnixMicro(last.Frames[0].At.Time)) < 7*time.Second/12 {
			t.Error("a clip was due before it was whole")
		}
		if last.Status != nil && last.Status.State == event.Online {
			time.Sleep(2 * time.Second)
		}
	}
	if shed == 0 || reported+shed != 36 || last.Status.State != event.Finished {
		t.Errorf("%d frames reported and %d shed, of 36, and then %v", reported, shed, last.Status)
	}
}

func TestTooManyCameras(t *testing.T) {
	var cameras []string
	for i := range 65 {
		cameras = append(cameras, fmt.Sprintf("rtsp://cam.test/%d", i)) // Open does not connect
	}
	_, _, err := ingest.Open(t.Context(), cameras[:64], ingest.Options{})
	rig.Must(t, err)
	if _, _, err = ingest.Open(t.Context(), cameras, ingest.Options{}); err == nil || !strings.Contains(err.Error(), "the limit is 64") {
		t.Errorf("got %v", err)
	}
}
