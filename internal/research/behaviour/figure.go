package behaviour

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"

	"roadstream/internal/watch"
)

// A figure's layout, in its own units.
const (
	panel, gutter = 240, 36
	rowHeight     = panel + 96
)

// Figure draws a row for each trial, as the paper's Figures 3 to 5 do: the experts' visits, the nominal
// policy's, and the learned region. The true region is outlined in each. It is an SVG file.
func Figure(trials []Trial) []byte {
	var svg bytes.Buffer
	add := func(format string, arguments ...any) { fmt.Fprintf(&svg, format+"\n", arguments...) }
	add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12">`, 3*panel+4*gutter, len(trials)*rowHeight)
	add(`<rect width="100%%" height="100%%" fill="white"/>`)
	for row, t := range trials {
		add(`<g transform="translate(%d %d)">`, gutter, row*rowHeight)
		add(`<text y="22" font-weight="bold">%s method, %d%% violators, seed %d: IoU %.2f</text>`, t.Method, t.Violators, t.Seed, t.IoU)
		add(`<text y="39">%s</text>`, html.EscapeString(t.Words()))
		for i, p := range []struct {
			title, colour string
			shade         func(cell int) float64
			cells         int
		}{
			{"Expert visits", "#0072B2", visits(t.experts, 40), 40},
			{"Nominal visits", "#009E73", visits(t.nominal, 40), 40},
			{"Learned region; the true one is dashed", "#D55E00", inside(t.learned, 160), 160},
		} {
			add(`<g transform="translate(%d 66)"><text y="-7">%s</text><g fill="%s" shape-rendering="crispEdges">`, i*(panel+gutter), p.title, p.colour)
			drawCells(add, p.cells, p.shade)
			add(`</g><polygon points="%s" fill="none" stroke="black" stroke-dasharray="5 3"/>`, outline(t.region[0]))
			add(`<rect width="%[1]d" height="%[1]d" fill="none" stroke="#888"/><g fill="#555" font-size="10">`, panel)
			add(`<text x="-9" y="%[1]d">0</text><text x="%[2]d" y="%[1]d">x</text><text x="%[3]d" y="%[1]d">20</text><text x="-11" y="%[2]d">y</text><text x="-16" y="8">20</text></g></g>`,
				panel+12, panel/2, panel-12)
		}
		add(`</g>`)
	}
	add(`</svg>`)
	return svg.Bytes()
}

// Words is the rule, or says that there is none.
func (t Trial) Words() string { return cmp.Or(t.Rule, "no rule") }

// drawCells joins neighbours of one shade.
func drawCells(add func(string, ...any), n int, shade func(cell int) float64) {
	size := float64(panel) / float64(n)
	for cell := 0; cell < n*n; {
		run := 1
		for (cell+run)%n != 0 && shade(cell+run) == shade(cell) {
			run++
		}
		if shade(cell) > 0 {
			add(`<rect x="%g" y="%g" width="%g" height="%g" opacity="%.2f"/>`, float64(cell%n)*size, panel-float64(cell/n+1)*size, float64(run)*size, size, shade(cell))
		}
		cell += run
	}
}

func visits(paths []Trajectory, n int) func(int) float64 {
	counts := make([]float64, n*n)
	for _, s := range slices.Concat(paths...) {
		counts[min(int(s[1]/side*float64(n)), n-1)*n+min(int(s[0]/side*float64(n)), n-1)]++
	}
	most := slices.Max(counts)
	return func(cell int) float64 { return math.Sqrt(counts[cell] / most) }
}

func inside(f watch.Formula, n int) func(int) float64 {
	cells := grid(n)
	return func(cell int) float64 {
		if f.Holds(cells[cell]) {
			return 0.55
		}
		return 0
	}
}

// outline cuts the world down by each literal (Sutherland and Hodgman, 1974).
func outline(conjunction []watch.Literal) (points string) {
	corners := []State{{0, 0}, {side, 0}, {side, side}, {0, side}}
	for _, l := range conjunction {
		margin := func(s State) float64 { return l.Weights[0]*s[0] + l.Weights[1]*s[1] - l.Bound }
		var kept []State
		for i, a := range corners {
			b := corners[(i+1)%len(corners)]
			if margin(a) > 0 {
				kept = append(kept, a)
			}
			if t := margin(a) / (margin(a) - margin(b)); t > 0 && t < 1 {
				kept = append(kept, State{a[0] + t*(b[0]-a[0]), a[1] + t*(b[1]-a[1])})
			}
		}
		corners = kept
	}
	for _, c := range corners {
		points += fmt.Sprintf("%.1f,%.1f ", c[0]/side*panel, panel-c[1]/side*panel)
	}
	return points
}
