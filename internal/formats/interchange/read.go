// Package interchange reads and writes the formats that other tools use: MOTChallenge rows, COCO results and CSV.
package interchange

import (
	"bufio"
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
	"roadstream/internal/support/textfile"
	"roadstream/internal/support/usage"
	"roadstream/rules"
)

const maxFileBytes = 2 << 30

// Reading says what other tools' detections leave unsaid.
type Reading struct {
	Width, Height int      // of the source; 0 if not given
	Agent         int      // the label of every MOTChallenge row
	Classes       []string // the names of COCO results' categories; nil is COCO's own
}

// detection is a box in the source's pixels.
type detection struct {
	frame int        // perhaps from 0
	box   [4]float64 // left, top, width, height
	score float64
	agent int
}

// OpenAsDump opens a file of detections. If it is MOTChallenge rows or COCO results, the result is a
// temporary dump of ROAD's labels under the same name, and converted is true.
func (r Reading) OpenAsDump(path string) (dump *os.File, converted bool, err error) {
	parse := r.parserOf(path)
	if parse == nil {
		dump, err = os.Open(path)
		return dump, false, err
	}
	if r.Width == 0 {
		return nil, false, usage.Errorf("%s has MOTChallenge rows or COCO results, whose boxes are in the video's pixels: "+
			"give its size with --source-size, such as 1920x1080", path)
	}
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, false, err
	}
	found, scored, err := parse(text)
	if err == nil && len(found) == 0 {
		err = errors.New("it holds no detections of road users")
	}
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", path, err)
	}
	dump, err = unnamedFile(path)
	if err != nil {
		return nil, false, err
	}
	if err := r.writeDump(dump, tidied(path, found), scored); err != nil {
		return nil, false, errors.Join(err, dump.Close())
	}
	return dump, true, nil
}

type parser func(text string) (found []detection, scored labelset.Mask, err error)

// parserOf returns nil for anything but those two formats.
func (r Reading) parserOf(path string) parser {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(textfile.AsUTF8(bufio.NewReader(file)), 4096))
	switch text := strings.TrimSpace(string(start)); {
	case isJSON.MatchString(text):
		return r.parseCOCO
	case isMOT(text):
		return r.parseMOT
	}
	return nil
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
