package hub_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"roadstream/internal/perception/model/hub"
)

var (
	content = bytes.Repeat([]byte("weights "), 1<<16)
	file    = hub.File{
		Repo: "owner/net", Revision: "abc123", Name: "model.safetensors",
		SHA256: fmt.Sprintf("%x", sha256.Sum256(content)), Size: int64(len(content)),
	}
	snapshot = filepath.FromSlash("models--owner--net/snapshots/abc123/model.safetensors")
	blob     = filepath.FromSlash("models--owner--net/blobs/" + file.SHA256)
)

type fixture struct {
	cache    string
	server   *httptest.Server
	requests atomic.Int32
}

// serve points the environment at an empty cache, and at a hub that answers for file alone.
func serve(t *testing.T, answer http.HandlerFunc) *fixture {
	t.Helper()
	home := t.TempDir()
	f := &fixture{cache: filepath.Join(home, "hub")}
	routes := http.NewServeMux()
	routes.Handle("GET /owner/net/resolve/abc123/model.safetensors", http.RedirectHandler("/storage", http.StatusFound))
	routes.HandleFunc("GET /storage", func(w http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		answer(w, r)
	})
	f.server = httptest.NewServer(routes)
	t.Cleanup(f.server.Close)
	t.Setenv("HF_ENDPOINT", f.server.URL+"/")
	t.Setenv("HF_HOME", home)
	t.Setenv("HF_HUB_CACHE", "")
	t.Setenv("HF_HUB_OFFLINE", "")
	return f
}

func whole(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }

func (f *fixture) wantRequests(t *testing.T, want int32) {
	t.Helper()
	if got := f.requests.Load(); got != want {
		t.Errorf("%d downloads, want %d", got, want)
	}
}

func mustFetch(t *testing.T, options hub.Options) string {
	t.Helper()
	path, err := hub.Fetch(t.Context(), file, options)
	if err != nil {
		t.Error(err)
	} else if got, err := os.ReadFile(path); !bytes.Equal(got, content) {
		t.Errorf("%s has the wrong content (%v)", path, err)
	}
	return path
}

func wantRefusal(t *testing.T, options hub.Options, phrases ...string) string {
	t.Helper()
	options.Pause = time.Millisecond
	_, err := hub.Fetch(t.Context(), file, options)
	if err == nil {
		t.Fatal("no error")
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "\n") {
			t.Errorf("want one line with %q, got %q", phrase, err)
		}
	}
	return err.Error()
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestDownloadsOnceIntoTheStandardLayout(t *testing.T) {
	f := serve(t, whole)
	var log strings.Builder
	for range 2 {
		if path := mustFetch(t, hub.Options{Progress: &log}); path != filepath.Join(f.cache, snapshot) {
			t.Errorf("path %s", path)
		}
	}
	f.wantRequests(t, 1)
	if link, err := os.Readlink(filepath.Join(f.cache, snapshot)); link != "../../blobs/"+file.SHA256 {
		t.Errorf("link %q, %v", link, err)
	}
	if text := log.String(); strings.Count(text, "\n") != 5 || !strings.HasSuffix(text, "100%\n") || strings.ContainsAny(text, "\r\x1b") {
		t.Errorf("want five plain lines, got %q", text)
	}
}

func TestCachePrecedence(t *testing.T) {
	serve(t, whole)
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("HF_HOME", "")
	for _, step := range []struct{ variable, value, cache string }{
		{"XDG_CACHE_HOME", "", ".cache/huggingface/hub"},
		{"XDG_CACHE_HOME", filepath.Join(home, "xdg"), "xdg/huggingface/hub"},
		{"HF_HOME", "~/hf", "hf/hub"},
		{"HF_HUB_CACHE", filepath.Join(home, "models"), "models"},
	} {
		t.Setenv(step.variable, step.value)
		if got, want := mustFetch(t, hub.Options{}), filepath.Join(home, step.cache, snapshot); got != want {
			t.Errorf("%s=%s: %s, want %s", step.variable, step.value, got, want)
		}
	}
}

func TestWhatTheCacheHolds(t *testing.T) {
	for name, c := range map[string]struct {
		path      string
		data      []byte
		downloads int32
	}{
		"a copy saved by hand":        {snapshot, content, 0},
		"a blob of another revision":  {blob, content, 0},
		"a damaged copy":              {snapshot, content[1:], 1},
		"a damaged blob":              {blob, content[1:], 1},
		"a killed download's remains": {blob + ".incomplete", content[:99], 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := serve(t, whole)
			write(t, filepath.Join(f.cache, c.path), c.data)
			mustFetch(t, hub.Options{})
			f.wantRequests(t, c.downloads)
		})
	}
}

func TestWorkersShareOneDownload(t *testing.T) {
	f := serve(t, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(100 * time.Millisecond)
		whole(w, r)
	})
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() { mustFetch(t, hub.Options{}) })
	}
	workers.Wait()
	f.wantRequests(t, 1)
}

func TestFailedDownloadsLeaveNothing(t *testing.T) {
	for cause, answer := range map[string]http.HandlerFunc{
		"403 Forbidden": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"wrong SHA-256": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(append(slices.Clone(content), 0)) },
		"unexpected EOF": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(file.Size))
			_, _ = w.Write(content[:9999])
		},
		"no data for 200ms": func(w http.ResponseWriter, r *http.Request) {
			_, _ = w.Write(content[:9999])
			<-r.Context().Done()
		},
	} {
		t.Run(cause, func(t *testing.T) {
			f := serve(t, answer)
			wantRefusal(t, hub.Options{Stall: 200 * time.Millisecond}, cause, filepath.Join(f.cache, snapshot))
			err := filepath.WalkDir(filepath.Join(f.cache, "models--owner--net"), func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					t.Errorf("left %s", path)
				}
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestSlowIsNotStalled(t *testing.T) {
	serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for piece := range slices.Chunk(content, len(content)/32) {
			_, _ = w.Write(piece)
			time.Sleep(25 * time.Millisecond)
		}
	})
	mustFetch(t, hub.Options{Stall: 600 * time.Millisecond})
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := hub.Fetch(ctx, file, hub.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestUnreachableHubKeepsCredentialsOut(t *testing.T) {
	f := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	t.Setenv("HF_ENDPOINT", strings.Replace(f.server.URL, "//", "//secret:secret@", 1))
	if message := wantRefusal(t, hub.Options{}, "HF_ENDPOINT", "save https://"); strings.Contains(message, "secret") {
		t.Error(message)
	}
}

func TestOffline(t *testing.T) {
	f := serve(t, whole)
	t.Setenv("HF_HUB_OFFLINE", "true")
	wantRefusal(t, hub.Options{}, "HF_HUB_OFFLINE", filepath.Join(f.cache, snapshot))
	write(t, filepath.Join(f.cache, snapshot), content)
	mustFetch(t, hub.Options{})
	f.wantRequests(t, 0)
}

func TestUnwritableCache(t *testing.T) {
	f := serve(t, whole)
	write(t, f.cache, nil)
	wantRefusal(t, hub.Options{}, "set HF_HOME to a writable folder")
}

func TestFolderStandsIn(t *testing.T) {
	f := serve(t, whole)
	options := hub.Options{Folder: t.TempDir()}
	path := filepath.Join(options.Folder, file.Name)
	wantRefusal(t, options, path, "no such file", "get it from")
	write(t, path, []byte("version https://git-lfs.github.com/spec/v1"))
	wantRefusal(t, options, path, "wrong SHA-256")
	write(t, path, content)
	mustFetch(t, options)
	f.wantRequests(t, 0)
}
