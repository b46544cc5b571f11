package sink

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"roadstream/event"
	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/formats/road"
	"roadstream/internal/store/eventfile"
)

// dumpFiles is a .txt target: every box with its raw scores, as ROAD-R writes them. Its lines name
// no run, so it recognises what it has already written by their bytes.
type dumpFiles struct{ *files }

func openDumpFiles(pattern string, options Options) (Target, error) {
	if options.Rotation != (Rotation{}) {
		return Target{}, fmt.Errorf("%s: %w", pattern, ErrDumpRotation)
	}
	files, err := openFiles(pattern, options, framing{lines: true, inspect: inspectDump, recognises: hasDumpLine})
	return Target{Clips: dumpFiles{files}}, err
}

// inspectDump takes a last line for torn only in a file that is known to be a dump, since a line
// starts with the source's name, which could be anything.
func inspectDump(uncommitted *io.SectionReader, ours bool) (whole int64, err error) {
	isDump, lines := ours, bufio.NewScanner(uncommitted)
	lines.Buffer(nil, event.MaxRecordBytes)
	for lines.Split(scanLinesWithEnds); lines.Scan() && lines.Err() == nil; {
		line := bytes.TrimRight(lines.Bytes(), "\x00") // which a power cut leaves
		switch {
		case !bytes.HasSuffix(line, []byte("\n")) && (ours || isDump && !parses(line)):
			return whole, nil
		case bytes.Contains(line, zeros) || bytes.IndexByte(line, 0) >= 0 && !parses(line):
			return 0, errors.New("it has a stretch of zero bytes")
		}
		if isDump = isDump || parses(line); !isDump && len(bytes.TrimSpace(line)) > 0 {
			return 0, eventfile.ErrForeign
		}
		whole += int64(len(line))
	}
	return whole, lines.Err()
}

// zeros are too many to be anything but damage in a text.
var zeros = make([]byte, 8)

func scanLinesWithEnds(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if advance, _, err = bufio.ScanLines(data, atEOF); advance > 0 {
		line = data[:advance]
	}
	return advance, line, err
}

func hasDumpLine(head []byte) bool {
	return slices.ContainsFunc(bytes.Split(head, []byte("\n")), parses)
}

func parses(line []byte) bool {
	_, err := road.NewReader(bytes.NewReader(line), "").Read()
	return err == nil
}

func (f dumpFiles) WriteClip(clip *wire.Clip) error {
	file, err := f.fileFor(clip.Source)
	if err != nil || len(clip.Frames) == 0 {
		return err
	}
	lines := file.AvailableBuffer()
	for _, frame := range clip.Frames {
		for _, box := range frame.Seen.Boxes {
			lines = road.AppendLine(lines, road.Line{
				Video: clip.Source, Frame: frame.At.Number,
				Box: geom.InPixels(wire.InFrame(box.Corners, clip.Camera.Bars)), Agentness: box.Agentness, Scores: box.Scores,
			})
		}
	}
	written := make([]byte, min(int64(len(lines)), file.unreplayed()))
	if _, err := io.ReadFull(file.uncommitted, written); err != nil {
		return err
	}
	lines, repeats := bytes.CutPrefix(lines, written)
	if !repeats {
		file.replayed() // what is there is from another run
	}
	_, err = file.Write(lines)
	return err
}
