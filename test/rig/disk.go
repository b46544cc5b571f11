package rig

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
)

// ReadErrors returns the environment in which FFmpeg cannot read a file from an offset on.
func ReadErrors(t testing.TB, path string, from int) []string {
	t.Helper()
	library := filepath.Join(t.TempDir(), "read_errors.so")
	source := filepath.Join(Root(), "test/rig/testdata/read_errors.c")
	if log, err := exec.Command("cc", "-shared", "-fPIC", "-o", library, source).CombinedOutput(); err != nil {
		t.Fatalf("cc: %v\n%s", err, log)
	}
	return []string{"LD_PRELOAD=" + library, "BAD_FILE=" + path, fmt.Sprint("BAD_FROM=", from)}
}

// Noise returns a video of two seconds at 12 frames/s. It is unlike that of any other seed, each frame decodes by
// itself, and it is too large for its ID to cover its middle.
func Noise(t testing.TB, seed int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "noise.mp4")
	FFmpeg(t, "-f", "lavfi", "-i", fmt.Sprint("testsrc2=size=160x120:rate=12,noise=alls=60:allf=t:all_seed=", seed+1),
		"-frames:v", "24", "-g", "1", "-qp", "10", "-pix_fmt", "yuv420p", "-preset", "ultrafast", "-movflags", "faststart", path)
	return Content(path)
}

// Holed returns a bad copy of a file, whose middle third is zeros.
func Holed(content string) string {
	copied := []byte(content)
	clear(copied[len(copied)/3 : len(copied)*2/3])
	return string(copied)
}
