package sink

import (
	"bytes"
	"io"
	"math"

	"roadstream/internal/road"
	"roadstream/internal/wire"
)

// dumpFiles is a .txt target: every box with its raw scores, as ROAD-R writes them. Its lines name
// no run, so it recognises what it has already written by their bytes.
type dumpFiles struct{ *files }

func openDumpFiles(pattern string, options Options) (Output, error) {
	files, err := openFiles(pattern, options, inspectDump)
	return dumpFiles{files}, err
}

// inspectDump takes a last line for torn only if it could be a dump's. Since a line starts with the
// source's name, a lone one without a comma could be anybody's.
func inspectDump(unmarked io.Reader, ours bool) (int64, error) {
	couldBeOurs := func(line []byte) bool { return ours || bytes.Contains(line, []byte(",")) }
	return wholeRecords(unmarked, splitLines(couldBeOurs), func(line []byte) error {
		if len(bytes.TrimSpace(line)) == 0 {
			return nil
		}
		if !couldBeOurs(line) {
			return errForeign
		}
		ours = true
		return nil
	})
}

func (f dumpFiles) WriteClip(clip *wire.Clip) error {
	file, err := f.fileFor(clip.Source)
	if err != nil {
		return err
	}
	lines := file.AvailableBuffer()
	for _, frame := range clip.Frames {
		for _, box := range frame.Seen.Boxes {
			lines = road.AppendLine(lines, road.Line{
				Video: clip.Source, Frame: frame.At.Number,
				Box: inPixels(box.Corners), Agentness: box.Agentness, Scores: box.Scores,
			})
		}
	}
	written := make([]byte, min(int64(len(lines)), file.unreplayed()))
	if _, err := io.ReadFull(file.unmarked, written); err != nil {
		return err
	}
	lines, repeats := bytes.CutPrefix(lines, written)
	if !repeats {
		file.replayed() // what is there is from another run
	}
	_, err = file.Write(lines)
	return err
}

func inPixels(corners [4]float32) (box [4]float32) {
	for i, size := range [4]float64{road.Width, road.Height, road.Width, road.Height} {
		box[i] = float32(math.Round(float64(corners[i])*size*1000) / 1000)
	}
	return box
}
