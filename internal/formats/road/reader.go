package road

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"roadstream/internal/support/textfile"
	"roadstream/rules"
)

// The positions of a line's fields.
const (
	videoField     = 0
	frameField     = 1
	boxField       = 2
	agentnessField = 6
	scoresField    = 7
)

const (
	byteOrderMark = "\ufeff"
	maxLineBytes  = 1 << 16
)

// Reader streams the lines of a dump in the order of the file.
type Reader struct {
	// Labels are those of a line's scores, by default ROAD's. Set it before the first Read.
	Labels *rules.Vocabulary
	// OrROAD lets the first detection show that the dump has ROAD's labels after all. Labels then changes.
	OrROAD bool

	name    string
	scanner *bufio.Scanner

	line       int   // where the current line begins, from 1
	nextLine   int   // a quoted name may hold newlines
	start, end int64 // the current line's bytes

	fields     []string
	fieldCount int // of the first detection, which the others must share
	pastHeader bool
	video      string // shared by consecutive lines
	counts     lineCounts
	dialect
}

// dialect is what the start of a dump says about the rest.
type dialect struct {
	fromZero        bool // its frames are numbered from 0, so each is read as the next
	hasLabelColumns bool // its header names every field, with no comma after the last
}

var errLateZero = errors.New("earlier lines were taken to count from 1; add 1 to every frame's number")

// ReadFile gives read a Reader of the whole file. If a later line shows that the frames are numbered
// from 0, it starts again, and calls read a second time.
func ReadFile(file *os.File, read func(*Reader) error) error {
	r := NewReader(file, file.Name())
	err := read(r)
	if errors.Is(err, errLateZero) {
		if _, cannot := file.Seek(0, io.SeekStart); cannot == nil {
			r = NewReader(file, file.Name())
			r.fromZero = true
			err = read(r)
		}
	}
	if err == nil {
		r.LogWarnings()
	}
	return err
}

// NewReader reads a dump from src. Errors call it name.
func NewReader(src io.Reader, name string) *Reader {
	r := &Reader{Labels: rules.ROAD(), name: name, scanner: bufio.NewScanner(src), nextLine: 1}
	r.scanner.Buffer(nil, maxLineBytes)
	r.scanner.Split(scanRecord)
	return r
}

// Read returns the next detection, which the caller may keep, or io.EOF after the last.
func (r *Reader) Read() (Line, error) {
	for r.scanner.Scan() {
		text := r.scanner.Text()
		r.line, r.nextLine = r.nextLine, r.nextLine+max(1, strings.Count(text, "\n"))
		r.start, r.end = r.end, r.end+int64(len(text))

		l, found, err := r.parse(strings.TrimPrefix(text, byteOrderMark))
		if err != nil {
			return Line{}, fmt.Errorf("%s: %w", r.Place(), err)
		}
		if found {
			r.counts.note(&l)
			return l, nil
		}
	}
	switch err := r.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return Line{}, fmt.Errorf("%s:%d: the line does not end within %d bytes: "+
			"a quote is left open, or this is not a detection dump",
			r.name, r.nextLine, maxLineBytes)
	case err != nil:
		return Line{}, fmt.Errorf("%s:%d: %w", r.name, r.nextLine, err)
	}
	return Line{}, io.EOF
}

// All yields the detections that are left. It ends after an error.
func (r *Reader) All(yield func(Line, error) bool) {
	for {
		if l, err := r.Read(); errors.Is(err, io.EOF) || !yield(l, err) || err != nil {
			return
		}
	}
}

// plainFields is the number of fields up to the last score.
func (r *Reader) plainFields() int { return scoresField + r.Labels.Len() }

// Name returns what errors call the dump.
func (r *Reader) Name() string { return r.name }

// Place returns the name, and the number of the line last read.
func (r *Reader) Place() string { return fmt.Sprintf("%s:%d", r.name, r.line) }

// scanRecord splits after each line end, except those inside a quoted video name.
func scanRecord(data []byte, atEOF bool) (int, []byte, error) {
	quoted := bytes.HasPrefix(bytes.TrimLeft(data, " \t"+byteOrderMark), []byte{'"'})
	for end := 0; ; {
		size := lineSize(data[end:])
		if size == 0 {
			break
		}
		end += size
		if !quoted || bytes.Count(data[:end], []byte{'"'})%2 == 0 {
			return end, data[:end], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// lineSize includes the LF, CRLF or CR. It is 0 if the line may go on.
func lineSize(data []byte) int {
	line, _, ended := bytes.Cut(data, []byte{'\n'})
	if i := bytes.IndexByte(line, '\r'); i >= 0 && len(bytes.TrimLeft(line[i:], "\r")) > 0 {
		return i + 1
	}
	if ended {
		return len(line) + 1
	}
	return 0
}

// parse finds nothing in a blank line, a hint or the header.
func (r *Reader) parse(text string) (l Line, found bool, err error) {
	if strings.TrimSpace(strings.TrimLeft(text, ",; \t")) == "" {
		return l, false, nil
	}
	if r.line == 1 && (strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff")) {
		return l, false, errors.New("the file is UTF-16; save it as UTF-8")
	}
	if r.line == 1 && strings.HasPrefix(text, "\x1f\x8b") {
		return l, false, errors.New("the file is compressed; gunzip it first")
	}
	if !r.pastHeader && textfile.IsSeparatorHint(text) {
		return l, false, nil
	}
	if err := r.split(text); err != nil {
		return l, false, err
	}
	if r.OrROAD {
		r.OrROAD = false
		if n := len(r.fields); n == scoresField+rules.NumLabels && n != r.plainFields() {
			r.Labels = rules.ROAD()
		}
	}
	if !r.pastHeader {
		r.pastHeader = true
		if isHeader(r.fields) {
			r.hasLabelColumns = len(r.fields) == r.plainFields() && !strings.HasSuffix(strings.TrimSpace(text), ",")
			return l, false, r.checkHeader(r.fields)
		}
	}
	if err := r.checkFieldCount(); err != nil {
		return l, false, err
	}
	l, err = r.parseFields()
	return l, err == nil, err
}

// isHeader reports whether there are only words where a detection has its first numbers.
func isHeader(fields []string) bool {
	isNumber := func(field string) bool { return field != "" && field[0] >= '0' && field[0] <= '9' }
	return len(fields) > frameField && !slices.ContainsFunc(fields[frameField:min(len(fields), scoresField)], isNumber)
}

// checkHeader refuses labels in another order, whose scores would be misread.
func (r *Reader) checkHeader(fields []string) error {
	for i, field := range fields {
		if label, ok := r.Labels.Index(field); ok && i != scoresField+label &&
			i >= min(scoresField, len(fields)-r.Labels.Len()) {
			return fmt.Errorf("the header has %s as field %d, but a dump has it as field %d", field, i+1, scoresField+label+1)
		}
	}
	return nil
}

// checkFieldCount lets empty fields follow the last, if every line has as many. On only some lines,
// they show that scores have been shifted.
func (r *Reader) checkFieldCount() error {
	n, plainFields := len(r.fields), r.plainFields()
	correctedFields := plainFields
	if r.Labels == rules.ROAD() {
		correctedFields += 2 // ROAD-R's corrected files add the solver's cost and time
	}
	used := n
	for used > plainFields && r.fields[used-1] == "" {
		used--
	}
	switch {
	case used != plainFields && used != correctedFields && n != correctedFields:
		return fmt.Errorf("want %[2]d comma-separated fields, not %[1]d: "+
			"video, frame, x1, y1, x2, y2, agentness and %[3]d scores, each followed by a comma",
			n, plainFields, r.Labels.Len())
	case r.fieldCount != 0 && n != r.fieldCount:
		return fmt.Errorf("%d fields, where earlier lines have %d", n, r.fieldCount)
	default:
		r.fieldCount = n
		return nil
	}
}

func (r *Reader) parseFields() (Line, error) {
	if r.fields[videoField] == "" {
		return Line{}, r.badField(videoField, "a name")
	}
	if r.fields[videoField] != r.video {
		r.video = strings.Clone(r.fields[videoField])
	}
	l := Line{Video: r.video, Scores: make([]float32, r.Labels.Len())}

	frame, ok := frameNumber(r.fields[frameField])
	if ok && frame == 0 && !r.fromZero {
		if r.counts.lines > 0 {
			return Line{}, fmt.Errorf("%w: %w", r.badField(frameField, "a frame from 1"), errLateZero)
		}
		r.fromZero = true
	}
	l.Frame = frame
	if r.fromZero {
		l.Frame++
	}
	if !ok || l.Frame > MaxFrame {
		return Line{}, r.badField(frameField, fmt.Sprintf("a frame from 00001.jpg to %d.jpg", MaxFrame))
	}
	for i := range l.Box {
		l.Box[i], ok = parseWithin(r.fields[boxField+i], -math.MaxFloat32, math.MaxFloat32)
		if !ok {
			return Line{}, r.badField(boxField+i, "a number of pixels")
		}
	}
	l.Agentness, ok = parseWithin(r.fields[agentnessField], 0, 1)
	if !ok {
		return Line{}, r.badField(agentnessField, "a score from 0 to 1")
	}
	for i, field := range r.fields[scoresField:r.plainFields()] {
		if field == "" {
			l.Scores[i] = float32(math.NaN())
			continue
		}
		l.Scores[i], ok = parseWithin(field, 0, 1)
		if !ok {
			return Line{}, r.badField(scoresField+i, "a score from 0 to 1, or nothing for an unscored label")
		}
	}
	return l, nil
}

func (r *Reader) badField(i int, want string) error {
	var name string
	if i < scoresField {
		name = [...]string{"video", "frame", "x1", "y1", "x2", "y2", "agentness"}[i]
	} else {
		name = r.Labels.Name(i - scoresField)
	}
	return fmt.Errorf("field %d (%s) is %.40q, want %s", i+1, name, r.fields[i], want)
}

// frameNumber reads a frame's file name, or its bare number, from 0.
func frameNumber(field string) (int, bool) {
	n, ok := textfile.WholeNumber(strings.TrimSuffix(strings.TrimSuffix(field, ".jpg"), ".png"))
	return n, ok && n >= 0 && n <= MaxFrame
}

func parseFrame(text string) (int, bool) {
	n, ok := textfile.WholeNumber(text)
	return n, ok && n >= 1 && n <= MaxFrame
}

func parseWithin(text string, low, high float64) (float32, bool) {
	v, err := strconv.ParseFloat(text, 32)
	return float32(v), err == nil && v >= low && v <= high
}
