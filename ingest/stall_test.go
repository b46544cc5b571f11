package ingest_test

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/ingest"
	"roadstream/test/rig"
)

func TestFramesBeforeAStallAreSentWhileFresh(t *testing.T) {
	t.Parallel()
	const burst = 17 // frames, which leave a clip unfilled
	var picture bytes.Buffer
	rig.Must(t, jpeg.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 48)), nil))
	resume := make(chan struct{})
	camera := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "multipart/x-mixed-replace; boundary=frame")
		for _, stall := range []chan struct{}{resume, nil} {
			for range burst {
				fmt.Fprintf(w, "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n", picture.Len(), &picture)
				w.(http.Flusher).Flush()
				time.Sleep(20 * time.Millisecond)
			}
			select {
			case <-stall:
			case <-r.Context().Done():
				return
			}
		}
	}))
	t.Cleanup(camera.Close)
	options := ingest.Options{Stride: 6, Width: 32, Height: 24, Quality: 90, MaxLag: 4 * time.Second, Timeout: 15 * time.Second}
	sources, _, err := ingest.Open(t.Context(), []string{camera.URL}, options)
	rig.Must(t, err)
	seen := 0
	for clip := range sources[0].Clips(t.Context(), 0) {
		if clip.Shed != nil || clip.Status != nil && clip.Status.State != event.Online {
			t.Fatalf("after frame %d came the gap %+v and the status %+v", seen, clip.Shed, clip.Status)
		}
		for _, frame := range clip.Frames {
			if seen++; frame.At.Number != seen || time.Now().After(clip.Deadline) {
				t.Fatalf("frame %d came in place %d, due at %v", frame.At.Number, seen, clip.Deadline)
			}
		}
		if seen == burst {
			close(resume)
		} else if seen == 2*burst {
			break
		}
	}
}
