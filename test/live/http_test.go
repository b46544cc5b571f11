package live_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/test/rig"
)

func TestMotionJPEG(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "frame.jpg")
	var images []string
	for _, size := range []string{"160x120", "101x203"} {
		rig.FFmpeg(t, "-f", "lavfi", "-i", "testsrc=size="+size, "-frames:v", "1", path)
		images = append(images, rig.Content(path))
	}
	var down atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "multipart/x-mixed-replace; boundary=frame")
		// Far from the 25 frames/s that FFmpeg assumes, and changing size as it goes.
		for i := 0; !down.Load() && r.Context().Err() == nil; i++ {
			image := images[i/4%2]
			fmt.Fprintf(w, "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n", len(image), image)
			_ = http.NewResponseController(w).Flush() // the context says if the reader has gone
			time.Sleep(time.Second / 8)
		}
	}))
	t.Cleanup(server.Close)
	w := watch(t, "cam="+server.URL+"/video")
	w.online("cam")
	down.Store(true)
	w.offline("cam", "")
	down.Store(false)
	w.online("cam")
	w.interrupt()
}

func TestStoredVideosPlayOnceInRealTime(t *testing.T) {
	t.Parallel()
	video := rig.Video(t, "file.mp4", 20)
	folder := filepath.Dir(video)
	rig.FFmpeg(t, "-i", video, filepath.Join(folder, "%d.jpg"))
	rig.FFmpeg(t, "-i", video, "-c", "copy", filepath.Join(folder, "stream.ts"))
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	t.Cleanup(server.Close)
	w := watch(t, "--live", "--max-lag", "3m", "--camera-timeout", "1m",
		video, "folder="+folder, "mp4="+server.URL+"/file.mp4", "ts="+server.URL+"/stream.ts")
	sources := []string{"file", "folder", "mp4", "ts"}
	for _, source := range sources {
		w.next(source, "the end", (*event.Event).EndsRun)
	}
	frames := rig.OfType(w.finished(), event.Frame)
	for _, source := range sources {
		if own := rig.Where(frames, func(e *event.Event) bool { return e.Source == source }); len(own) != 20 || own[19].Frame != 20 {
			t.Errorf("%s gave %d frames, want 20", source, len(own))
		}
	}
}
