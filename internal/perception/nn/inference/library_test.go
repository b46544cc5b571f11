//go:build cgo

package inference

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestSearchOrder(t *testing.T) {
	root := t.TempDir()
	executable := filepath.Join(root, "bin", "roadstream")
	if got := findLibrary("", executable); got != libraryName {
		t.Errorf("with nothing installed, got %s", got)
	}
	for _, folder := range []string{"bin", "lib", "lib/roadstream"} { // each outranks the last
		path := filepath.Join(root, folder, libraryName)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := findLibrary("", executable); got != path {
			t.Errorf("got %s, want %s", got, path)
		}
	}
	if got := findLibrary("/chosen.so", executable); got != "/chosen.so" {
		t.Errorf("the variable lost to %s", got)
	}
}

// compileLibrary builds a shared library with the C compiler that cgo already needs.
func compileLibrary(t *testing.T, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "library.so")
	cc := exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-o", path, "-x", "c", "-")
	cc.Stdin = strings.NewReader(source)
	if out, err := cc.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

func TestAnUnusableLibrarySaysWhatToDo(t *testing.T) {
	const release = `
		static const char *version(void) { return %q; }
		static const void *base[] = {0, version};
		const void *OrtGetApiBase(void) { return base; }`
	for path, cause := range map[string]string{
		filepath.Join(t.TempDir(), "missing.so"):          "missing.so",
		compileLibrary(t, "int other;"):                   "OrtGetApiBase",
		compileLibrary(t, fmt.Sprintf(release, "1.30.2")): "1.30.2, but 1.31 or later",
		compileLibrary(t, fmt.Sprintf(release, "1.9.0")):  "1.9.0, but 1.31 or later",
	} {
		wantLine(t, checkLibrary(path), cause, "make setup", libraryVariable)
	}
	if err := checkLibrary(compileLibrary(t, fmt.Sprintf(release, "1.31.0"))); err != nil {
		t.Error(err)
	}
}
