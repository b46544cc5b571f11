package tube_test

import (
	"cmp"
	"testing"

	"roadstream/event"
	"roadstream/internal/clip/assign"
	"roadstream/tube"
)

// sequence is a video's detections and, frame for frame, its true boxes.
type sequence struct {
	frames []tube.Frame
	truth  [][]trueBox
}

type trueBox struct {
	track, agent string
	box          [4]float64
}

// identity holds the counts behind IDF1 (Ristani et al., 2016).
type identity struct{ matched, truths, published int }

func (s identity) idf1() float64 { return 200 * float64(s.matched) / float64(s.truths+s.published) }

// score links each sequence and pools the counts. Only Car and Ped count, and agents must agree.
func score(sequences ...sequence) (total identity) {
	for _, seq := range sequences {
		linker := asInRun()
		published := make([][]event.Object, len(seq.frames))
		for i, f := range seq.frames {
			events := linker.Step(f)
			published[i] = events[len(events)-1].Objects
		}
		total.add(seq.truth, published)
	}
	return total
}

// add pairs one video's true tracks with its tubes, one to one, for the most boxes at IoU 0.5.
func (s *identity) add(truth [][]trueBox, published [][]event.Object) {
	counts := func(agent string) bool { return agent == "Car" || agent == "Ped" }
	rows, cols, shared := map[string]int{}, 0, map[[2]int]float64{}
	for i, objects := range published {
		for _, o := range objects {
			cols = max(cols, o.Tube+1)
			if counts(o.Agent) {
				s.published++
			}
		}
		for _, b := range truth[i] {
			if !counts(b.agent) {
				continue
			}
			s.truths++
			rows[b.track] = cmp.Or(rows[b.track], len(rows)+1)
			for _, o := range objects {
				if o.Agent == b.agent && overlap(o.Box, b.box) >= 0.5 {
					shared[[2]int{rows[b.track] - 1, o.Tube}]++
				}
			}
		}
	}
	gain := make([]float64, len(rows)*cols)
	for pair, n := range shared {
		gain[pair[0]*cols+pair[1]] = n
	}
	for row, col := range new(assign.Solver).Best(gain, len(rows), cols) {
		s.matched += int(shared[[2]int{row, col}])
	}
}

func overlap(a, b [4]float64) float64 {
	shared := max(min(a[2], b[2])-max(a[0], b[0]), 0) * max(min(a[3], b[3])-max(a[1], b[1]), 0)
	return shared / ((a[2]-a[0])*(a[3]-a[1]) + (b[2]-b[0])*(b[3]-b[1]) - shared)
}

func TestIDF1CountsOneTubeForEachTrack(t *testing.T) {
	box := [4]float64{0.1, 0.1, 0.3, 0.3}
	car := func(id int) []event.Object {
		return []event.Object{{Tube: id, Box: box, Labels: event.Labels{Agent: "Car"}}}
	}
	one := []trueBox{{"a", "Car", box}}
	var got identity
	got.add([][]trueBox{one, one, one, one, {{"b", "Ped", box}}}, [][]event.Object{car(1), car(2), car(2), nil, car(3)})
	if want := (identity{matched: 2, truths: 5, published: 4}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
