//go:build cgo

package inference

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

// OrtApiBase, which is the same in every release.
typedef struct {
	const void *(*api)(unsigned version);
	const char *(*version)(void);
} api_base;

// runtime_version leaves the library loaded. It returns NULL, and why, on failure.
static const char *runtime_version(const char *path, const char **found, const char **failure) {
	void *library = dlopen(path, RTLD_LAZY);
	const api_base *(*base)(void) = library ? dlsym(library, "OrtGetApiBase") : NULL;
	if (!base) {
		*failure = dlerror();
		return NULL;
	}
	Dl_info where;
	dladdr(base, &where);
	*found = where.dli_fname;
	return base()->version();
}

// load returns NULL, or why the library cannot be loaded.
static const char *load(const char *path) { return dlopen(path, RTLD_LAZY) ? NULL : dlerror(); }
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"unsafe"

	ort "github.com/yalue/onnxruntime_go"
)

const (
	libraryVariable = "ROADSTREAM_ONNXRUNTIME"
	libraryName     = "libonnxruntime.so"
	oldestMinor     = 31 // the binding asks for version 31 of the C API
	remedy          = "run `make setup`, or set " + libraryVariable + " to the path of " + libraryName
)

// libraryFolder holds the runtime, once that is loaded. Its plug-ins lie beside it.
var libraryFolder string

// start loads the library, once for the life of the process.
var start = sync.OnceValue(func() error {
	executable, err := os.Executable() // on Linux, with links resolved
	if err != nil {
		return fmt.Errorf("finding ONNX Runtime: %w", err)
	}
	// Otherwise Microsoft's builds keep an identifier of the machine, and report to them, before any call can forbid it.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return err
	}
	path := findLibrary(os.Getenv(libraryVariable), executable)
	if err := checkLibrary(path); err != nil {
		return err
	}
	ort.SetSharedLibraryPath(path)
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return fmt.Errorf("starting ONNX Runtime from %s: %w", path, oneLine(err))
	}
	return ort.DisableTelemetry()
})

// findLibrary returns the path to load. The bare name leaves the search to the system's loader.
func findLibrary(chosen, executable string) string {
	if chosen != "" {
		if filepath.Base(chosen) == chosen {
			return "./" + chosen
		}
		return chosen
	}
	for _, folder := range []string{"../lib/roadstream", "../lib", "."} {
		path := filepath.Join(filepath.Dir(executable), folder, libraryName)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return libraryName
}

// checkLibrary comes before the binding, which reports an old library only by
// a number, after the library has printed a complaint of its own.
func checkLibrary(path string) error {
	version, err := libraryVersion(path)
	if err != nil {
		return fmt.Errorf("cannot load ONNX Runtime (%w): %s", err, remedy)
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil ||
		major < 1 || major == 1 && minor < oldestMinor {
		return fmt.Errorf("%s is ONNX Runtime %s, but 1.%d or later is needed: %s", path, version, oldestMinor, remedy)
	}
	return nil
}

func libraryVersion(path string) (string, error) {
	runtime.LockOSThread() // dlerror's text belongs to the thread
	defer runtime.UnlockOSThread()
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	var found, failure *C.char
	version := C.runtime_version(name, &found, &failure)
	if version == nil {
		return "", errors.New(C.GoString(failure))
	}
	libraryFolder, _ = filepath.Abs(filepath.Dir(C.GoString(found)))
	return C.GoString(version), nil
}

// load leaves a library loaded, so that whatever needs it by name finds it.
func load(path string) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	if failure := C.load(name); failure != nil {
		return errors.New(C.GoString(failure))
	}
	return nil
}
