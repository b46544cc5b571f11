package output_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/support/output"
	"roadstream/internal/support/usage"
)

func TestCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("input", nil, 0o600), os.Symlink("input", "link")); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"", "input", "link", "."} {
		if err := output.Check(path, "input"); !usage.Is(err) {
			t.Errorf("%q: got %v, want a usage error", path, err)
		}
	}
	if err := output.Check("absent/new"); !errors.Is(err, os.ErrNotExist) || usage.Is(err) {
		t.Errorf("in an absent folder: %v", err)
	}
	if err := output.Check("new", "input", ""); err != nil {
		t.Error(err)
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for _, write := range []struct {
		text    string
		failure error
	}{{"old", nil}, {"new", io.ErrShortWrite}} {
		err := output.WriteWhole(path, func(file io.Writer) error {
			_, err := io.WriteString(file, write.text)
			return errors.Join(err, write.failure)
		})
		text, _ := os.ReadFile(path)
		files, _ := os.ReadDir(filepath.Dir(path))
		if !errors.Is(err, write.failure) || string(text) != "old" || len(files) != 1 {
			t.Errorf("after writing %q: error %v, text %q, files %v", write.text, err, text, files)
		}
	}
}

func TestEventsAreNeverReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	e := &event.Event{V: 1, Type: event.Frame, Source: "s", Run: "r", Seq: 1}
	line, _ := json.Marshal(e)
	indented, _ := json.MarshalIndent([]*event.Event{e}, "", "  ")
	message, _ := event.Marshal(e)
	var gzipped, zipped bytes.Buffer
	compressor, archive := gzip.NewWriter(&gzipped), zip.NewWriter(&zipped)
	member, _ := archive.Create("e.jsonl")
	_, err := io.MultiWriter(compressor, member).Write(bytes.Repeat(line, 100))
	if err := errors.Join(err, compressor.Close(), archive.Close()); err != nil {
		t.Fatal(err)
	}
	utf16 := "\xff\xfe" + strings.Join(strings.Split(string(line), ""), "\x00") + "\x00"
	for name, content := range map[string]string{
		"e.gz": gzipped.String(), "e.zip": zipped.String(), "utf16.txt": utf16,
		"e.zst": "\x28\xb5\x2f\xfd", "e.xz": "\xfd7zXZ\x00", "e.bz2": "BZh91AY&SY",
		"line.txt": string(line), "array.json": string(indented), "message.onnx": string(message), "damaged.svg": "\x00\x00\n" + string(line),
		"base.mp4": "SQLite format 3\x00", "empty.jsonl": "", "empty.MSGPACK": "", "empty.sqlite": "",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := output.Check(name); !usage.Is(err) {
			t.Errorf("%s: got %v, want a usage error", name, err)
		}
	}
	if err := errors.Join(output.WriteFile("rule.txt", []byte("never x > 1")), output.Check("rule.txt")); err != nil {
		t.Error(err)
	}
}

func TestTheLongestNameIsWrittenAndAKilledWriteIsTidied(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("é", 127)+"x")
	err := errors.Join(os.WriteFile(output.Draft(path), []byte("torn"), 0o600), output.Check(path), output.WriteFile(path, []byte("whole")))
	text, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); err != nil || string(text) != "whole" || len(files) != 1 {
		t.Errorf("error %v, text %q, files %v", err, text, files)
	}
}
