package road

import (
	"fmt"
	"log/slog"
)

// lineCounts finds the likely mistakes that show in a whole dump, but not in any single line.
type lineCounts struct {
	lines, replaced       int
	tiny, beyond, flipped int

	groups  map[frameName]int // the lines in each frame's latest group
	current frameName
	size    int
}

type frameName struct {
	video string
	frame int
}

// maxGroups bounds the memory of a stream, at several times ROAD's frames.
const maxGroups = 500_000

func (d *lineCounts) note(l *Line) {
	if name := (frameName{l.Video, l.Frame}); name != d.current {
		if d.groups == nil || len(d.groups) == maxGroups {
			d.groups = map[frameName]int{}
		}
		d.groups[d.current] = d.size
		d.replaced += d.groups[name]
		d.current, d.size = name, 0
	}
	d.lines, d.size = d.lines+1, d.size+1
	switch x1, y1, x2, y2 := l.Box[0], l.Box[1], l.Box[2], l.Box[3]; {
	case x2 < x1 || y2 < y1:
		d.flipped++
	case max(x2, y2) <= 1.5:
		d.tiny++
	case x2 > 1.1*Width || y2 > 1.1*Height:
		d.beyond++
	}
}

// LogWarnings logs each of the Warnings.
func (r *Reader) LogWarnings() {
	for _, warning := range r.Warnings() {
		slog.Warn(warning)
	}
}

// Warnings lists what looks wrong with the lines read so far.
func (r *Reader) Warnings() (warnings []string) {
	if r.fromZero {
		warnings = append(warnings, r.name+": the frames are numbered from 0, so 1 is added to each")
	}
	d := &r.counts
	for _, sign := range []struct {
		count, atLeastOneIn int
		what                string
	}{
		{d.replaced, 2, "are replaced by a later group of the same frame; keep each frame's lines together"},
		{d.flipped, 10, "have a box that ends before it begins; give x1, y1, x2, y2, not a width and a height"},
		{d.tiny, 2, "have a box within the first pixel; give pixels, not shares of the frame"},
		{d.beyond, 10, "have a box well outside the frame; give pixels of 682×512"},
	} {
		if sign.count*sign.atLeastOneIn > d.lines {
			warnings = append(warnings, fmt.Sprintf("%s: %d of %d lines %s", r.name, sign.count, d.lines, sign.what))
		}
	}
	return warnings
}
