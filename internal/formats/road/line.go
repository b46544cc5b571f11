// Package road reads and writes the files of the ROAD dataset (Singh et al., 2022) and of
// ROAD-R (Giunchiglia et al., 2022): annotations, and dumps of detections.
package road

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"roadstream/internal/clip/geom"
)

// Width and Height are the size in pixels of the frame that a dump's boxes refer to.
const (
	Width  = geom.Width
	Height = geom.Height
)

// MaxFrame is the highest frame number that a file may name: nearly four days at 30 frames/s.
const MaxFrame = 10_000_000

// Line is one detection in a dump.
type Line struct {
	Video     string
	Frame     int        // from 1
	Box       [4]float32 // x1, y1, x2, y2 in Width×Height pixels
	Agentness float32
	Scores    []float32 // in the order of the dump's labels; NaN is an unscored label
}

// AppendLine appends l in ROAD-R's layout, newline included. Every number reads back as the same
// float32. The video's name is quoted as in CSV where it would not read back otherwise.
func AppendLine(dst []byte, l Line) []byte {
	dst = fmt.Appendf(dst, "%s,%05d.jpg,", quoteName(l.Video), l.Frame)
	for _, v := range l.Box {
		dst = appendField(dst, v)
	}
	dst = appendField(dst, l.Agentness)
	for _, v := range l.Scores {
		dst = appendField(dst, v)
	}
	return append(dst, '\n')
}

// AppendAsRead appends the detection that Read last returned, in ROAD-R's layout. Its fields keep
// their digits, but for the changed ones among scores.
func (r *Reader) AppendAsRead(dst []byte, scores []float32, changed []bool) []byte {
	dst = append(append(dst, quoteName(r.video)...), ',')
	if frame, _ := frameNumber(r.fields[frameField]); r.fromZero {
		dst = fmt.Appendf(dst, "%05d.jpg,", frame+1)
	} else {
		dst = append(append(dst, r.fields[frameField]...), ',')
	}
	for _, field := range r.fields[boxField:scoresField] {
		dst = append(append(dst, field...), ',')
	}
	for label, field := range r.fields[scoresField:r.plainFields()] {
		if changed[label] {
			dst = appendField(dst, scores[label])
		} else {
			dst = append(append(dst, field...), ',')
		}
	}
	return append(dst, '\n')
}

func quoteName(name string) string {
	if strings.ContainsAny(name, ",\"\r\n"+byteOrderMark) || name != strings.TrimSpace(name) {
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return name
}

func appendField(dst []byte, v float32) []byte {
	if !math.IsNaN(float64(v)) {
		dst = strconv.AppendFloat(dst, float64(v), 'g', -1, 32)
	}
	return append(dst, ',')
}
