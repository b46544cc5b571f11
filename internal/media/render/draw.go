//go:build cgo

package render

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"gocv.io/x/gocv"

	"roadstream/internal/logic/words"
)

// colourOf is the live page's hsl(hue, 90%, 66%).
func colourOf(tube int) color.RGBA {
	const lightness, reach = 0.66, 0.9 * (1 - 0.66)
	channel := func(phase float64) uint8 {
		k := math.Mod(phase+float64(tube)*137.508/30, 12)
		return uint8(math.Round(255 * (lightness - reach*max(-1, min(k-3, 9-k, 1)))))
	}
	return color.RGBA{channel(0), channel(8), channel(4), 255}
}

var red = color.RGBA{255, 70, 60, 255}

func (f figure) colour() color.RGBA {
	switch {
	case f.marked:
		return red
	case f.bystander:
		return white
	}
	return colourOf(f.Tube)
}

func pixel(frame *gocv.Mat, x, y float64) image.Point {
	return image.Pt(int(min(max(x, 0), 1)*float64(frame.Cols())), int(min(max(y, 0), 1)*float64(frame.Rows())))
}

func (f figure) outline(frame *gocv.Mat) image.Rectangle {
	return image.Rectangle{pixel(frame, f.Box[0], f.Box[1]), pixel(frame, f.Box[2], f.Box[3])}
}

func draw(frame *gocv.Mat, s scene) error {
	if err := blur(frame, s.hidden); err != nil {
		return fmt.Errorf("cannot blur a frame: %w", err)
	}
	// Marked boxes choose their labels' places first, and then the tallest. They are also drawn on top.
	rank := func(f figure) float64 {
		if f.marked {
			return 2 + f.Box[3] - f.Box[1]
		}
		return f.Box[3] - f.Box[1]
	}
	slices.SortStableFunc(s.figures, func(a, b figure) int { return cmp.Compare(rank(b), rank(a)) })
	drawBoxes(frame, s)
	drawLabels(newLabeller(frame), s)
	return nil
}

func drawBoxes(frame *gocv.Mat, s scene) {
	foot := func(box [4]float64) image.Point { return pixel(frame, (box[0]+box[2])/2, box[3]) }
	thickness := max(1, (frame.Cols()+320)/640)
	still := s.ego == nil || s.ego.Action == "AV-Stop" // or a trail would show the camera's motion, not the agent's
	if s.alerts != nil {                               // our own car's box is the whole picture
		gocv.Rectangle(frame, image.Rect(0, 0, frame.Cols(), frame.Rows()), red, 8*thickness)
	}
	for _, f := range slices.Backward(s.figures) {
		for i := 1; still && !f.bystander && i < len(f.trail); i++ {
			gocv.Line(frame, foot(f.trail[i-1]), foot(f.trail[i]), f.colour(), thickness)
		}
		switch {
		case f.marked:
			gocv.Rectangle(frame, f.outline(frame).Inset(-thickness), red, 2*thickness)
		case f.bystander:
			gocv.Rectangle(frame, f.outline(frame), white, 1)
		default:
			gocv.Rectangle(frame, f.outline(frame), f.colour(), thickness)
		}
	}
}

func drawLabels(labels *labeller, s scene) {
	frame := labels.frame
	corner := image.Rectangle{Min: pixel(frame, 0.01, 0.02), Max: pixel(frame, 0.01, 0.02)}
	heading := s.title
	if s.ego != nil {
		heading = append(heading, "own vehicle "+words.Seen(s.ego.Action))
	}
	colour := white
	for _, rule := range s.alerts {
		heading, colour = append(heading, "own vehicle breaks: "+rule), red
	}
	var boxes, marked []image.Rectangle
	for _, f := range s.figures {
		if !f.bystander {
			boxes = append(boxes, f.outline(frame))
		}
		if f.marked {
			marked = append(marked, f.outline(frame))
		}
	}
	if heading != nil {
		labels.force(heading, colour, corner, marked)
	}
	// A label keeps off every box if it can, and else off the marked ones and those that chose before it.
	// Failing that it gets shorter, and then gives way. A marked box's never gives way.
	for i, f := range slices.DeleteFunc(s.figures, func(f figure) bool { return f.bystander }) {
		fits := func(lines []string) bool {
			return labels.label(lines, f.colour(), boxes[i], boxes) ||
				labels.label(lines, f.colour(), boxes[i], slices.Concat(marked, boxes[:i]))
		}
		if captions := f.captions(); !slices.ContainsFunc(captions, fits) && f.marked {
			labels.force(captions[len(captions)-1], red, boxes[i], marked)
		}
	}
}

// smallest is the height of the smallest box that gets a whole label, as a share of the frame's.
const smallest = 0.05

// captions lists the labels that a figure may get, longest first. Each has one line or more.
func (f figure) captions() [][]string {
	number := fmt.Sprint("#", f.Tube)
	who := number + " " + words.Seen(f.Agent)
	if f.Distance > 0 {
		who += ", " + words.Metres(f.Distance, f.Approximate)
	}
	whole := []string{who}
	if does := slices.Concat(f.Actions, f.Locations); len(does) > 0 {
		whole = append(whole, words.Seen(does...))
	}
	if f.TTC > 0 && slices.Contains(f.Locations, "VehLane") { // all else is passed, not met
		whole = append(whole, fmt.Sprintf("reached in %.1f s", f.TTC))
	}
	captions := [][]string{whole, slices.Concat([]string{who}, wordsOf(f.Actions), wordsOf(f.Locations)), {who}, {number}}
	switch {
	case f.marked:
		var rules []string
		for _, rule := range f.broke {
			rules = append(rules, "breaks: "+rule)
		}
		return [][]string{slices.Concat(whole, rules), slices.Concat([]string{who}, rules)}
	case f.Box[3]-f.Box[1] < smallest && f.Distance > 0: // a light is small, has no distance, and needs its colour said
		return captions[len(captions)-1:]
	}
	return captions
}

func wordsOf(names []string) (said []string) {
	for _, name := range names {
		said = append(said, words.Seen(name))
	}
	return said
}
