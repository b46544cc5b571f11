package road

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"

	"roadstream/internal/logic/labelset"
)

// Dump gives the frames of a dump file in any order. It holds their places in the file, not their
// lines, and is safe for concurrent use.
type Dump struct {
	file   *os.File
	names  []string
	videos map[string]videoIndex
	dialect
}

type videoIndex struct {
	frames map[int]*group
	last   int
	scored labelset.Mask
}

// group is a run of consecutive lines about one frame.
type group struct {
	start, end int64
	count      int
	sum        uint64 // of its lines' numbers
}

// IndexDump checks every line of a file, and takes it over.
func IndexDump(file *os.File) (*Dump, error) {
	d := &Dump{file: file}
	if err := ReadFile(file, d.index); err != nil {
		_ = file.Close()
		return nil, err
	}
	return d, nil
}

func (d *Dump) index(r *Reader) error {
	d.names, d.videos = nil, map[string]videoIndex{}
	var previous Line
	var current *group
	for l, err := range r.All {
		if err != nil {
			return err
		}
		video, known := d.videos[l.Video]
		if !known {
			video.frames, d.names = map[int]*group{}, append(d.names, l.Video)
		}
		if l.Video != previous.Video || l.Frame != previous.Frame {
			current = &group{start: r.start}
			video.frames[l.Frame], video.last = current, max(video.last, l.Frame)
		}
		current.end = r.end
		current.count++
		current.sum += checksum(l)
		for label, score := range l.Scores {
			if !math.IsNaN(float64(score)) {
				video.scored |= 1 << label
			}
		}
		d.videos[l.Video], previous = video, l
	}
	d.dialect = r.dialect
	if len(d.names) == 0 {
		return fmt.Errorf("%s: the dump holds no detections", d.file.Name())
	}
	return nil
}

// Videos returns the videos' names, in the order in which they first appear.
func (d *Dump) Videos() []string { return slices.Clone(d.names) }

// Scored returns the labels that any line of video scores, in model order.
func (d *Dump) Scored(video string) []int { return slices.Collect(d.videos[video].scored.All()) }

// CheckCrowding refuses a dump with more than limit boxes in one frame.
func (d *Dump) CheckCrowding(limit int) error {
	for _, video := range d.names {
		for frame, g := range d.videos[video].frames {
			if g.count > limit {
				return fmt.Errorf("%s: frame %d of %s has %d boxes; the limit is %d", d.file.Name(), frame, video, g.count, limit)
			}
		}
	}
	return nil
}

// Digest is equal for videos with the same name and detections, however their dumps are laid out.
func (d *Dump) Digest(video string) string {
	hash := sha256.New()
	fmt.Fprintln(hash, video)
	for _, frame := range d.Frames(video) {
		fmt.Fprintln(hash, frame, d.videos[video].frames[frame].sum)
	}
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}

// checksum is FNV-1a on whole numbers, which keeps up with the reader.
func checksum(l Line) uint64 {
	sum := uint64(14695981039346656037)
	for _, numbers := range [][]float32{l.Box[:], {l.Agentness}, l.Scores} {
		for _, number := range numbers {
			sum = (sum ^ uint64(math.Float32bits(number))) * 1099511628211
		}
	}
	return sum
}

// LastFrame returns the highest frame number of video, or 0 if the dump does not have it.
func (d *Dump) LastFrame(video string) int { return d.videos[video].last }

// Frames returns the numbers of the frames of video that have boxes, ascending.
func (d *Dump) Frames(video string) []int { return slices.Sorted(maps.Keys(d.videos[video].frames)) }

// Frame returns the detections in frame n of video, possibly none. Where overlapping clips gave
// the frame more than once, they are those of its last group of lines.
func (d *Dump) Frame(video string, n int) ([]Line, error) {
	g, ok := d.videos[video].frames[n]
	if !ok {
		return nil, nil
	}
	r := NewReader(io.NewSectionReader(d.file, g.start, g.end-g.start), d.file.Name())
	r.dialect = d.dialect
	lines := make([]Line, g.count)
	for i := range lines {
		l, err := r.Read()
		if err := r.scanner.Err(); err != nil {
			return nil, err
		}
		if err != nil || l.Video != video || l.Frame != n {
			return nil, fmt.Errorf("%s: the file changed after it was opened, at frame %d of %s", d.file.Name(), n, video)
		}
		lines[i] = l
	}
	return lines, nil
}

// Close closes the file.
func (d *Dump) Close() error { return d.file.Close() }
