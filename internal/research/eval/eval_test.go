package eval

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"roadstream/correct"
	"roadstream/internal/formats/road"
	"roadstream/rules"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func label(name string) int { return must(parseParts(rules.ROAD(), name, 1))[0] }

// box is a square of 100 pixels, whose other scores are 0.
func box(x float32, scores map[string]float32) Box {
	b := Box{Corners: [4]float32{x, 0, x + 100, 100}, Agentness: 0.9, Scores: make([]float32, rules.NumLabels)}
	for name, score := range scores {
		b.Scores[label(name)] = score
	}
	return b
}

// twoPedestrians has one that is stopped at x = 0 and one that is moving at x = 341.
func twoPedestrians(t *testing.T) *road.Video {
	path := filepath.Join(t.TempDir(), "road.json")
	err := os.WriteFile(path, []byte(`{"all_agent_labels": ["Ped"], "all_action_labels": ["Stop", "Mov"], "db": {"v": {"frames": {
		"1": {"annotated": 1, "annos": {"a": {"box": [0, 0, 0.147, 0.195], "agent_ids": [0], "action_ids": [0]},
			"b": {"box": [0.5, 0, 0.647, 0.195], "agent_ids": [0], "action_ids": [1]}}}}}}}`), 0o600)
	return must(road.LoadAnnotations(must(path, err))).Videos[0]
}

func TestAPIsTheAreaUnderTheWholeCurve(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		matches := make([]match, random.IntN(40))
		for i := range matches {
			matches[i] = match{float32(random.IntN(8)) / 8, [2]bool{random.IntN(2) == 0, random.IntN(4) == 0}}
		}
		got := averagePrecision(matches, 50)
		slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
		for k := range got.At {
			right, recall, precision, area := 0.0, 0.0, 1.0, 0.0
			for i, v := range matches {
				if v.right[k] {
					right++
				}
				area += (right/50 - recall) * (precision + right/float64(i+1)) / 2
				recall, precision = right/50, right/float64(i+1)
			}
			if math.Abs(got.At[k]-100*area) > 1e-9 {
				t.Fatalf("%v: got %v, want %v", matches, got.At[k], 100*area)
			}
		}
	}
}

func TestFrameAP(t *testing.T) {
	type scores = map[string]float32
	classes := must(Classes(&road.Annotations{Vocabulary: rules.ROAD(), Duplexes: []string{"Ped-Stop"}}))
	clutter := []Box{box(0, scores{"Ped": 0.1})}
	for i := range maxPerFrame {
		clutter = append(clutter, box(1000+200*float32(i), scores{"Ped": 0.9}))
	}
	for name, c := range map[string]struct {
		class int
		boxes []Box
		want  float64
	}{
		"a lone detection is kept": {0, []Box{box(0, scores{"Ped": 0.03})}, 50},
		"a weak one is not":        {0, []Box{box(0, scores{"Ped": 0.025})}, 0},
		"nor an unscored one":      {0, []Box{box(0, scores{"Ped": float32(math.NaN())})}, 0},
		"nor the eleventh":         {0, clutter, 0},
		"a copy is suppressed":     {0, []Box{box(0, scores{"Ped": 0.9}), box(5, scores{"Ped": 0.8}), box(341, scores{"Ped": 0.7})}, 100},
		// The true box scores 0.36.
		"a duplex is a product": {rules.NumLabels, []Box{box(341, scores{"Ped": 1, "Stop": 0.35}), box(0, scores{"Ped": 0.6, "Stop": 0.6})}, 100},
		"and needs both parts":  {rules.NumLabels, []Box{box(341, scores{"Ped": 1, "Stop": 0.37}), box(0, scores{"Ped": 0.6, "Stop": 0.6})}, 25},
	} {
		videos := []Video{{twoPedestrians(t), []Frame{{1, c.boxes}, {2, clutter}}}}
		if got := must(FrameAP(t.Context(), videos, classes))[c.class].At[0]; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func randomBoxes(n int, unscored float64) []Box {
	random := rand.New(rand.NewPCG(2, 2))
	boxes := make([]Box, n)
	for i := range boxes {
		boxes[i] = box(float32(random.IntN(400)), nil)
		for label := range boxes[i].Scores {
			if boxes[i].Scores[label] = float32(random.IntN(11)*random.IntN(11)) / 100; random.Float64() < unscored {
				boxes[i].Scores[label] = float32(math.NaN())
			}
		}
	}
	return boxes
}

func TestViolationsAreThoseOfCorrect(t *testing.T) {
	boxes, clauses := randomBoxes(300, 0.05), rules.Default().Clauses()
	for _, got := range must(CountViolations(t.Context(), []Video{{Frames: []Frame{{1, boxes}}}}, rules.Default(), Thresholds[:]...)) {
		corrector := must(correct.New(correct.Options{Threshold: got.Threshold}))
		want := Violations{Threshold: got.Threshold, Boxes: len(boxes), ByRule: make([]int, len(clauses))}
		for _, b := range boxes {
			broken := corrector.Broken(b.Scores[:])
			want.Breaking += min(len(broken), 1)
			if corrector.Correct(b.Scores[:]).Background {
				want.Background++
				want.BreakingBackground += min(len(broken), 1)
			}
			for i, clause := range clauses {
				want.ByRule[i] += bit(slices.Contains(broken, clause.String()))
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
	}
}

func TestPoliciesScoreTheCorrectedBoxes(t *testing.T) {
	truth, boxes := twoPedestrians(t), randomBoxes(60, 0)
	options := correct.Options{Weights: slices.Repeat([]float64{0.5}, rules.NumLabels)}
	sweeps := must(ComparePolicies(t.Context(), []Video{{truth, []Frame{{1, boxes}}}}, options, func(int, int) {}))
	outcomes := map[AP]bool{}
	for _, sweep := range sweeps {
		for i, threshold := range Thresholds {
			options.Policy, options.Threshold = sweep.Policy, threshold
			corrector, corrected := must(correct.New(options)), randomBoxes(60, 0)
			for b := range corrected {
				corrector.Apply(corrected[b].Scores[:], corrector.Correct(corrected[b].Scores[:]))
			}
			want := Mean(must(FrameAP(t.Context(), []Video{{truth, []Frame{{1, corrected}}}}, Labels(rules.ROAD()))))
			if outcomes[want] = true; sweep.MAP[i] != want {
				t.Errorf("%s at %v: got %v, want %v", sweep.Policy, threshold, sweep.MAP[i], want)
			}
		}
	}
	if len(outcomes) < 3 {
		t.Errorf("correction changed too little to tell: %v", outcomes)
	}
}

func TestLinkedTubes(t *testing.T) {
	// A pedestrian moves for 20 frames, unseen in two of them, and then stops.
	video := Video{Truth: &road.Video{Name: "v"}}
	for n := 1; n <= 42; n++ {
		scores := map[string]float32{"Ped": 0.55 + float32(n)/100, "Mov": 0.9, "Pav": 0.9, "Red": float32(math.NaN())}
		if n > 20 {
			scores["Mov"], scores["Stop"] = 0, 0.8
		}
		if n != 5 && n != 6 {
			video.Frames = append(video.Frames, Frame{n, []Box{box(500, nil), box(2*float32(n), scores)}})
		}
	}
	link := func(published bool, class string) []road.ScoredTube {
		how := Linking{Corrector: must(correct.New(correct.Options{})), FPS: 12, Published: published}
		return must(Link(t.Context(), []Video{video}, Labels(rules.ROAD()), how))("v", label(class))
	}

	whole := link(false, "Ped")
	if len(whole) != 1 || len(whole[0].Frames) != 42 {
		t.Fatalf("got %v", whole)
	}
	if got := whole[0]; math.Abs(float64(got.Score)-0.925) > 1e-6 || got.Frames[4] != 5 || math.Abs(float64(got.Boxes[4][0])-10) > 0.01 {
		t.Errorf("want the mean of frames 33 to 42, and x = 10 in frame 5: got %v", got)
	}
	if car, red := link(false, "Car"), link(false, "Red"); len(car) != 1 || len(red) != 0 {
		t.Errorf("want a tube for each scored label: got %d for Car and %d for Red", len(car), len(red))
	}
	moving, stopped := link(true, "Mov"), link(true, "Stop")
	if len(moving) != 1 || len(stopped) != 1 || len(link(true, "Car")) != 0 {
		t.Fatalf("published: got %v and %v", moving, stopped)
	}
	if change := stopped[0].Frames[0]; change < 21 || change > 27 || len(moving[0].Frames) != change-1 || stopped[0].Score != 0.8 {
		t.Errorf("published: got %v and %v", moving, stopped)
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := FrameAP(ctx, []Video{{Truth: twoPedestrians(t)}}, Labels(rules.ROAD())); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzClasses(f *testing.F) {
	f.Add("Ped-Stop", "Car-IncatLeft-xing")
	f.Fuzz(func(t *testing.T, duplex, triplet string) {
		classes, err := Classes(&road.Annotations{Vocabulary: rules.ROAD(), Duplexes: []string{duplex}, Triplets: []string{triplet}})
		if err == nil && (len(classes[rules.NumLabels].Parts) != 2 || strings.Count(triplet, "-") != 2) {
			t.Errorf("accepted %q and %q", duplex, triplet)
		}
	})
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
