package hub_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"roadstream/internal/perception/model/hub"
)

// dropping cuts the connection after some bytes.
type dropping struct {
	http.ResponseWriter
	left int
}

func (d *dropping) Write(data []byte) (int, error) {
	n, err := d.ResponseWriter.Write(data[:min(len(data), d.left)])
	d.left -= n
	if d.left == 0 {
		_ = http.NewResponseController(d.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestADroppedDownloadResumes(t *testing.T) {
	f := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(&dropping{w, 50_000}, r, "", time.Time{}, bytes.NewReader(content))
	})
	mustFetch(t, hub.Options{Pause: time.Millisecond})
	f.wantRequests(t, int32(len(content)/50_000+1))
}

func TestAMirrorMayIgnoreRange(t *testing.T) {
	var f *fixture
	f = serve(t, func(w http.ResponseWriter, r *http.Request) {
		whole(&dropping{w, 300_000 * int(f.requests.Load())}, r)
	})
	mustFetch(t, hub.Options{Pause: time.Millisecond})
	f.wantRequests(t, 2)
}

func TestRetriesAreBounded(t *testing.T) {
	for status, want := range map[int]int32{http.StatusServiceUnavailable: 6, http.StatusNotFound: 1} {
		f := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		wantRefusal(t, hub.Options{}, fmt.Sprint(status))
		f.wantRequests(t, want)
	}
}

type listener func(string)

func (l listener) Write(text []byte) (int, error) {
	l(string(text))
	return len(text), nil
}

func TestRetryAfterIsHonouredUntilCancelled(t *testing.T) {
	f := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", "Fri, 01 May 2026 08:00:00 GMT")
		w.Header().Set("Retry-After", "Fri, 01 May 2026 08:05:00 GMT")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	progress := listener(func(text string) {
		if strings.Contains(text, "trying again in 5m0s") {
			cancel()
		}
	})
	if _, err := hub.Fetch(ctx, file, hub.Options{Progress: progress, Pause: time.Millisecond}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	f.wantRequests(t, 1)
}

func TestTheTokenStaysWithTheHub(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "" {
			t.Errorf("another server was sent %q", got)
		}
		whole(w, r)
	}))
	defer storage.Close()
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer hf_test" {
			t.Errorf("the hub was sent %q", got)
		}
		http.Redirect(w, r, storage.URL, http.StatusFound)
	})
	t.Setenv("HF_TOKEN", "hf_test\n")
	mustFetch(t, hub.Options{})
}
