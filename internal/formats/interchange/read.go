// Package interchange reads and writes the formats that other tools use: MOTChallenge rows, COCO and CSV.
package interchange

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"roadstream/internal/clip/geom"
	"roadstream/internal/formats/road"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/support/output"
	"roadstream/internal/support/textfile"
	"roadstream/internal/support/usage"
	"roadstream/rules"
)

const maxFileBytes = 2 << 30

// Reading says what other tools' detections leave unsaid.
type Reading struct {
	Width, Height int      // of the source; if 0, OpenAsDump takes them from a COCO dataset
	Agent         string   // of every MOTChallenge row; empty takes each row's class
	Classes       []string // the classes' names, in order; nil is the file's own, or COCO's
	Numbered      bool     // the names came with numbers, which are their places in Classes
	FirstClass    *int     // 0 or 1, if it is given

	path string
}

// detection is a box in the source's pixels.
type detection struct {
	frame int        // perhaps from 0
	box   [4]float64 // left, top, width, height
	score float64
	class int // in the file's numbering
	agent int
}

// OpenAsDump opens a file of detections, a pipe, or - for standard input, so that it can be read more than once.
// If it is MOTChallenge rows or COCO results, the result is a temporary dump of ROAD's labels under the same name,
// and converted is true.
func (r *Reading) OpenAsDump(path string) (dump *os.File, converted bool, err error) {
	file, err := openSeekable(path)
	if err != nil {
		return nil, false, err
	}
	r.path = file.Name()
	parse, err := r.parserOf(file)
	if parse == nil && err == nil {
		return file, false, nil
	}
	defer file.Close()
	if err != nil {
		return nil, false, err
	}
	found, scored, err := parse.roadUsers(file)
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", r.path, err)
	}
	if r.Width == 0 {
		return nil, false, usage.Errorf("%s has MOTChallenge rows or COCO results, whose boxes are in the video's pixels: "+
			"give its size with --source-size, such as 1920x1080", r.path)
	}
	dump, err = unnamedFile(r.path)
	if err != nil {
		return nil, false, err
	}
	if err := r.writeDump(dump, tidied(r.path, found), scored); err != nil {
		return nil, false, errors.Join(err, dump.Close())
	}
	return dump, true, nil
}

// openSeekable copies what is not a regular file into a temporary one.
func openSeekable(path string) (file *os.File, err error) {
	if path == "-" {
		file, path = os.Stdin, "stdin"
	} else if file, err = os.Open(path); err != nil {
		return nil, err
	} else if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return file, nil
	}
	defer file.Close()
	spool, err := unnamedFile(path)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(spool, file)
	_, seekErr := spool.Seek(0, io.SeekStart)
	if err := cmp.Or(err, seekErr); err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return spool, nil
}

// readText reads at most so many bytes, and leaves the file's position as it is.
func readText(file *os.File, limit int64) ([]byte, error) {
	return io.ReadAll(textfile.AsUTF8(bufio.NewReader(io.NewSectionReader(file, 0, limit))))
}

type parser func(text string) (found []detection, classes numbering, err error)

// parserOf returns nil for what may be a dump.
func (r *Reading) parserOf(file *os.File) (parser, error) {
	start, err := readText(file, 1<<14)
	switch {
	case err != nil:
		return nil, err
	case output.HasEvents(start) || output.IsDatabase(start) || bytes.HasPrefix(start, []byte("source,run,seq,")):
		return nil, usage.Errorf("%s holds events, not detections; a run saves its detections with --out FILE.txt, "+
			"and `roadstream events FILE --format coco` gives the boxes of events", r.path)
	case isJSON.Match(start):
		return r.parseCOCO, nil
	case isMOT(string(start)):
		return r.parseMOT, nil
	}
	return nil, nil
}

func (parse parser) roadUsers(file *os.File) (found []detection, scored labelset.Mask, err error) {
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, 0, errors.New("it is over the limit of 2 GiB")
	}
	text, err := readText(file, maxFileBytes)
	if err != nil {
		return nil, 0, err
	}
	found, classes, err := parse(string(text))
	if err == nil {
		found, scored, err = classes.roadUsers(found)
	}
	if err == nil && len(found) == 0 {
		err = errors.New("it holds no detections of road users")
	}
	return found, scored, err
}

// tidied sorts by frame, counts frames from 1, and brings the scores within 0 to 1.
func tidied(path string, found []detection) []detection {
	slices.SortStableFunc(found, func(a, b detection) int { return a.frame - b.frame })
	fromZero := found[0].frame == 0
	if fromZero {
		slog.Warn(path + ": the frames are numbered from 0, so 1 is added to each")
	}
	unscored := !slices.ContainsFunc(found, func(d detection) bool { return d.score != -1 })
	raw := !unscored && slices.ContainsFunc(found, func(d detection) bool { return d.score < 0 || d.score > 1 })
	if raw {
		slog.Warn(path + ": some scores are outside 0 to 1, so all are taken as logits")
	}
	for i := range found {
		d := &found[i]
		if fromZero {
			d.frame++
		}
		if unscored {
			d.score = 1
		} else if raw {
			d.score = 1 / (1 + math.Exp(-d.score))
		}
	}
	return found
}

func (r Reading) writeDump(dump *os.File, found []detection, scored labelset.Mask) error {
	out := bufio.NewWriter(dump)
	line := road.Line{Video: videoName(dump.Name()),
		Scores: slices.Repeat([]float32{float32(math.NaN())}, rules.NumLabels)}
	outside := 0
	for _, d := range found {
		pixels := geom.Box[float64]{d.box[0], d.box[1], d.box[0] + d.box[2], d.box[1] + d.box[3]}
		shares := pixels.Scaled(1/float64(r.Width), 1/float64(r.Height))
		if shares[0] > 1 || shares[1] > 1 {
			outside++
		}
		for i, side := range [4]float64{road.Width, road.Height, road.Width, road.Height} {
			line.Box[i] = float32(min(max(shares[i], 0), 1) * side)
		}
		for label := range scored.All() {
			line.Scores[label] = 0
		}
		line.Frame, line.Agentness, line.Scores[d.agent] = d.frame, float32(d.score), float32(d.score)
		_, _ = out.Write(road.AppendLine(out.AvailableBuffer(), line)) // Flush reports any error
	}
	if outside > 0 {
		slog.Warn("some boxes lie wholly outside the frame; check --source-size",
			"file", dump.Name(), "boxes", outside, "of", len(found))
	}
	err := out.Flush()
	_, seekErr := dump.Seek(0, io.SeekStart)
	return cmp.Or(err, seekErr)
}

// videoName is the file's, or the sequence's in MOTChallenge's layout, SEQUENCE/det/det.txt.
func videoName(path string) string {
	path, _ = filepath.Abs(path)
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if folder := filepath.Dir(path); (name == "det" || name == "gt") && filepath.Base(folder) == name {
		return filepath.Base(filepath.Dir(folder))
	}
	return cmp.Or(name, filepath.Base(path))
}

// unnamedFile returns a file that goes when it is closed, and that messages call by a name.
func unnamedFile(name string) (*os.File, error) {
	file, err := os.CreateTemp("", "roadstream-*.txt")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	descriptor, err := syscall.Dup(int(file.Fd()))
	if err := cmp.Or(err, os.Remove(file.Name())); err != nil {
		return nil, err
	}
	syscall.CloseOnExec(descriptor)
	return os.NewFile(uintptr(descriptor), name), nil
}

func (d detection) check() error {
	switch {
	case d.frame < 0 || d.frame >= road.MaxFrame:
		return fmt.Errorf("the frame is %d, want 0 to %d", d.frame, road.MaxFrame-1)
	case slices.ContainsFunc(append(d.box[:], d.score), func(x float64) bool { return !(math.Abs(x) < 1e9) }):
		return fmt.Errorf("the box is %v and the score %v, want ordinary numbers", d.box, d.score)
	case d.box[2] < 0 || d.box[3] < 0:
		return fmt.Errorf("the box is %v, want its left, top, width and height", d.box)
	}
	return nil
}
