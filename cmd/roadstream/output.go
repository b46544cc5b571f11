package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// checkOutput finds, before any long work, that a file could not or should not be written.
func checkOutput(path string, inputs ...string) error {
	if path == "" {
		return usagef("the name of the file to write is empty")
	}
	for _, input := range inputs {
		if sameFile(input, path) {
			return usagef("writing %s would replace the input %s", path, input)
		}
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return usagef("cannot write %s: it is not a file", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// writeWhole gives fill a file that appears whole or not at all.
func writeWhole(path string, fill func(io.Writer) error, more ...renameio.Option) error {
	file, err := renameio.NewPendingFile(path, append([]renameio.Option{renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644)}, more...)...)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer func() { _ = file.Cleanup() }()
	if err := fill(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
