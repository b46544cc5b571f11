package sink

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/formats/road"
)

// dumpFiles is a .txt target: every box with its raw scores, as ROAD-R writes them. Its lines name
// no run, so it recognises what it has already written by their bytes.
type dumpFiles struct{ *files }

func openDumpFiles(pattern string, options Options) (Target, error) {
	if options.Rotation != (Rotation{}) {
		return Target{}, fmt.Errorf("%s: %w", pattern, ErrDumpRotation)
	}
	files, err := openFiles(pattern, options, layout{lines: true, inspect: inspectDump, recognises: hasDumpLine})
	return Target{Clips: dumpFiles{files}}, err
}

// inspectDump takes a last line for torn only in a file that is known to be a dump, since a line
// starts with the source's name, which could be anything.
func inspectDump(uncommitted io.Reader, ours bool) (int64, error) {
	isDump := ours
	judge := func(last []byte) error {
		if ours || isDump && !parses(last) {
			return errTorn
		}
		return nil
	}
	return wholeRecords(uncommitted, splitLines(judge), func(line []byte) error {
		if bytes.Contains(line, zeros) || bytes.IndexByte(line, 0) >= 0 && !parses(line) {
			return errZeros
		}
		isDump = isDump || parses(line)
		if !isDump && len(bytes.TrimSpace(line)) > 0 {
			return errForeign
		}
		return nil
	})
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
				Box: geom.InPixels(box.Corners), Agentness: box.Agentness, Scores: box.Scores,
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
