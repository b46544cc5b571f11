package gps

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 256 << 20
	maxLineBytes = 64 << 10
)

// readFile may return both the fixes that could be read, and the fault in the rest.
func readFile(path string) (*log, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // to open a pipe would wait for ever
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("it is over the limit of %d MiB", maxFileBytes>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return parse(filepath.Base(path), transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
}

// parse tells GPX from NMEA by the text, since .gps may be either.
func parse(name string, file io.Reader) (found *log, err error) {
	text := bufio.NewReader(file)
	head, err := text.Peek(text.Size())
	switch head = bytes.TrimSpace(head); {
	case len(head) == 0 && errors.Is(err, io.EOF):
		return nil, errors.New("it is empty")
	case gpsDataName.MatchString(name):
		found, err = parseGPSData(text)
	case bytes.HasPrefix(head, []byte("<")):
		found, err = parseGPX(text)
	default:
		found, err = parseNMEA(text)
	}
	if found == nil && err == nil {
		err = errors.New("it holds no fix, as when the receiver sees no satellites")
	}
	return found, err
}

// eachLine takes any ends of lines. It gives a line that is too long in parts, cut where a sentence begins.
func eachLine(text io.Reader, read func(number int, line string)) error {
	scanner, line, next := bufio.NewScanner(text), 1, 1
	scanner.Buffer(make([]byte, 2*maxLineBytes), 2*maxLineBytes)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		line = next
		switch end := bytes.IndexAny(data, "\r\n"); {
		case end >= 0 && (data[end] == '\n' || end+1 < len(data) || atEOF):
			if next++; bytes.HasPrefix(data[end:], []byte("\r\n")) {
				return end + 2, data[:end], nil
			}
			return end + 1, data[:end], nil
		case len(data) > maxLineBytes:
			if end = bytes.LastIndexByte(data, '$'); end <= 0 {
				end = len(data)
			}
			return end, data[:end], nil
		case atEOF && len(data) > 0:
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	for scanner.Scan() {
		read(line, scanner.Text())
	}
	return scanner.Err()
}

// faults keeps the first of a file's faults, and counts the others.
type faults struct {
	first error
	count int
}

func (f *faults) add(line int, err error) {
	if f.count++; f.count == 1 {
		f.first = fmt.Errorf("line %d: %w", line, err)
	}
}

func (f *faults) err() error {
	if f.count > 1 {
		return fmt.Errorf("%w (and %d more)", f.first, f.count-1)
	}
	return f.first
}
