//go:build cgo

package decode

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"roadstream/internal/media/cvimage"
	"roadstream/internal/media/picture"
)

// ffmpeg makes a file of the given name. Its arguments are split at spaces.
func ffmpeg(t testing.TB, name, args string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	all := append(strings.Fields("-v error -nostdin "+args), path)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if out, err := exec.CommandContext(ctx, "ffmpeg", all...).CombinedOutput(); err != nil {
		t.Fatalf("ffmpeg %s: %v\n%s", args, err, out)
	}
	return path
}

// pattern is the arguments for a small moving picture.
func pattern(settings string) string {
	return "-f lavfi -i testsrc=size=64x48:" + settings + " "
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t testing.TB, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func open(t testing.TB, o Options) *Decoder {
	t.Helper()
	d, err := Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	return d
}

// drain returns the remaining frames, and the error that ended them.
func drain(d *Decoder) (frames []Frame, err error) {
	for {
		f, err := d.Next()
		if err != nil {
			return frames, err
		}
		frames = append(frames, f)
	}
}

// whole decodes a source that must reach a true end.
func whole(t testing.TB, o Options) (Info, []Frame) {
	t.Helper()
	d := open(t, o)
	frames, err := drain(d)
	if !errors.Is(err, io.EOF) {
		t.Fatalf("after %d frames: %v", len(frames), err)
	}
	return d.Info(), frames
}

// small keeps frames cheap where their pixels do not matter.
func small(input string, fps float64) Options {
	return Options{Input: input, FPS: fps, Width: 64, Height: 48, Quality: 90}
}

func numbers(frames []Frame) (all []int) {
	for _, f := range frames {
		all = append(all, f.Number)
	}
	return all
}

func pixels(t testing.TB, image []byte) picture.RGB {
	t.Helper()
	p, err := cvimage.Decode(image)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// wantError checks for one line that holds each part.
func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil || errors.Is(err, io.EOF) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v, want one line with %q", err, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q lacks %q", err, part)
		}
	}
}
