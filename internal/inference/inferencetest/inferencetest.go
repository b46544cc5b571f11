// Package inferencetest lets tests find ONNX Runtime under a plain `go test`.
package inferencetest

import (
	"os"
	"path/filepath"
	"runtime"
)

// UseRepositoryRuntime points this process and its children at the library
// that `make setup` installs, unless another is chosen. Call it from TestMain.
func UseRepositoryRuntime() {
	const variable = "ROADSTREAM_ONNXRUNTIME"
	if os.Getenv(variable) != "" {
		return
	}
	_, source, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(source), "../../../lib/libonnxruntime.so")
	if _, err := os.Stat(path); err == nil {
		_ = os.Setenv(variable, path) // fails only on a malformed name
	}
}
