package report

import (
	"math"

	"roadstream/internal/research/eval"
)

// The edges of a chart's plot, in the units of its SVG.
const (
	plotLeft, plotRight = 42.0, 288.0
	plotTop, plotBottom = 26.0, 186.0
	plotInset           = 12.0 // between a side and the nearest point
)

// chart is some figures against θ, laid out for page.html.
type chart struct {
	Title                    string
	Left, Right, Top, Bottom float64
	XTicks, YTicks           []tick
	Lines                    []line
}

type tick struct {
	At    float64
	Label string
}

type line struct {
	Name, Color, Dash string
	Points            []point
	values            []float64 // one for each of eval.Thresholds
}

type point struct {
	X, Y, Threshold, Value float64
}

// newChart plots lines on an axis that covers low to high, out to round numbers.
func newChart(title string, low, high float64, lines ...line) chart {
	c := chart{Title: title, Left: plotLeft, Right: plotRight, Top: plotTop, Bottom: plotBottom, Lines: lines}
	step := roundStep(max(high-low, 0.05) / 5)
	first := math.Floor(low / step)
	last := max(math.Ceil(high/step), first+1)
	y := func(value float64) float64 {
		return round(plotBottom-(value/step-first)/(last-first)*(plotBottom-plotTop), 1)
	}
	for n := first; n <= last; n++ {
		c.YTicks = append(c.YTicks, tick{y(n * step), number(round(n*step, 2))})
	}
	for i, threshold := range eval.Thresholds {
		x := round(plotLeft+plotInset+float64(i)*(plotRight-plotLeft-2*plotInset)/float64(len(eval.Thresholds)-1), 1)
		c.XTicks = append(c.XTicks, tick{x, number(threshold)})
		for l := range lines {
			lines[l].Points = append(lines[l].Points, point{x, y(lines[l].values[i]), threshold, lines[l].values[i]})
		}
	}
	return c
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that reaches step.
func roundStep(step float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(step))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= step {
			return factor * power
		}
	}
	return 10 * power
}
