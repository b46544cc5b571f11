// Package output writes a command's files safely: by one writer, never over an input or over events,
// and whole or not at all.
package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roadstream/internal/support/usage"
)

// eventsExtensions end the names that only a sink may write to.
var eventsExtensions = []string{".jsonl", ".msgpack", ".sqlite", ".sqlite-wal", ".segments"}

// Check finds, before any long work, that a file could not or should not be written. It is for
// every file but a sink's.
func Check(path string, inputs ...string) error {
	if path == "" {
		return usage.Errorf("the name of the file to write is empty")
	}
	for _, input := range inputs {
		if SameFile(input, path) {
			return usage.Errorf("writing %s would replace the input %s", path, input)
		}
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return usage.Errorf("cannot write %s: it is not a file", path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(path))
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	if why := keptForEvents(path); why != "" {
		return usage.Errorf("%s %s, and this command writes something else; give another name%s", path, why, blameVariable(path))
	}
	var claims Claims
	defer claims.Release()
	return claims.Add(path)
}

func keptForEvents(path string) (why string) {
	head := Head(path)
	switch {
	case IsDatabase(head):
		return "holds a database"
	case HasEvents(head):
		return "holds events"
	case slices.Contains(eventsExtensions, strings.ToLower(filepath.Ext(path))):
		return "is a name for events"
	}
	return MayHideEvents(head)
}

func blameVariable(path string) string {
	if os.Getenv("ROADSTREAM_OUT") == path {
		return " with --out, since ROADSTREAM_OUT gave this one"
	}
	return ""
}

// Draft returns where a file is written before it takes its name. That is always the same place, so
// what a killed process left is gone after the next write.
func Draft(path string) string {
	folder, name := filepath.Split(path)
	return WithSuffix(folder+"."+name, ".draft")
}

// WriteFile is WriteWhole for content that is at hand.
func WriteFile(path string, content []byte) error {
	return WriteWhole(path, func(file io.Writer) error {
		_, err := file.Write(content)
		return err
	})
}

// WriteWhole gives fill a file that appears durably, and whole or not at all, with the permissions of any that it
// replaces.
func WriteWhole(path string, fill func(io.Writer) error) error {
	var claims Claims
	defer claims.Release()
	return claims.WriteWhole(path, fill)
}

// WriteWhole is for a writer that may have claimed the file already. The claim stays.
func (c *Claims) WriteWhole(path string, fill func(io.Writer) error) error {
	if err := c.Add(path); err != nil {
		return err
	}
	_ = os.Remove(Draft(path)) // if it stays, the next step says so
	draft, err := os.OpenFile(Draft(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	if old, err := os.Stat(path); err == nil {
		_ = draft.Chmod(old.Mode().Perm()) // a memory card has no permissions
	}
	err = fill(draft)
	if err == nil {
		err = draft.Sync()
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	return Sync(filepath.Dir(path))
}
