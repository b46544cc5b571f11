package behaviour

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"roadstream/internal/watch"
)

const (
	demonstrations = 100
	nearlyShortest = 30 // states in a path, where the diagonal has 27
)

// World is the paper's experiment, with its two policies trained. The region is used only for that, and to score.
type World struct {
	region          watch.Formula
	seed            uint64
	expert, nominal policy
}

// NewWorld trains the nominal policy by PPO, and the expert by RCPO.
func NewWorld(ctx context.Context, region watch.Formula, seed uint64, effort Effort, progress Progress) (*World, error) {
	w := &World{region: region, seed: seed}
	var training errgroup.Group
	training.Go(func() (err error) {
		// PPO now and then collapses into a policy that never arrives, which is nobody's nominal path.
		random := rand.New(rand.NewPCG(seed, 0))
		for range 3 {
			w.nominal, err = trainPolicy(ctx, random, nil, effort.NominalRounds, func(int) {})
			if err != nil || len(slices.Concat(w.nominal.trajectories(random, demonstrations)...)) <= nearlyShortest*demonstrations {
				return err
			}
		}
		return errors.New("PPO found no short path in three tries; give another seed")
	})
	training.Go(func() (err error) {
		w.expert, err = trainPolicy(ctx, rand.New(rand.NewPCG(seed, 1)), region, effort.ExpertRounds, func(round int) {
			progress("training the policies", round, effort.ExpertRounds)
		})
		return err
	})
	return w, training.Wait()
}

// Trial is one setting's outcome.
type Trial struct {
	Method    string `json:"method"`
	Violators int    `json:"violators"` // in percent
	Seed      uint64 `json:"seed"`
	Rule      string `json:"rule"` // empty if none was found

	IoU               float64 `json:"iou"`
	VisitedIoU        float64 `json:"visited_iou"`
	TrivialIoU        float64 `json:"trivial_iou"` // of y > x
	TrivialVisitedIoU float64 `json:"trivial_visited_iou"`
	Agreement         float64 `json:"agreement"`

	learned, region  watch.Formula
	experts, nominal []Trajectory
}

// Try learns from demonstrations of which the given percentage ignore the rule.
func (w *World) Try(ctx context.Context, learner Learner, violators int) (Trial, error) {
	random, ignoring := rand.New(rand.NewPCG(w.seed, 2)), demonstrations*violators/100
	t := Trial{Method: learner.Method, Violators: violators, Seed: w.seed, region: w.region, nominal: w.nominal.trajectories(random, demonstrations)}
	t.experts = append(w.expert.trajectories(random, demonstrations-ignoring), w.nominal.trajectories(random, ignoring)...)
	fit, err := learner.Fit(ctx, t.experts, t.nominal)
	t.learned, t.Rule, t.Agreement = fit.Rule, fit.Rule.Text(WorldFeatures, " "), fit.Agreement

	trivial := watch.Formula{{{Weights: []float64{-1, 1}}}}
	everywhere, visited := grid(200), slices.Concat(slices.Concat(t.experts, t.nominal)...)
	t.IoU, t.VisitedIoU = iou(everywhere, t.learned, w.region), iou(visited, t.learned, w.region)
	t.TrivialIoU, t.TrivialVisitedIoU = iou(everywhere, trivial, w.region), iou(visited, trivial, w.region)
	return t, err
}

// grid returns the middles of n × n cells, row by row from the bottom.
func grid(n int) (states []State) {
	for cell := range n * n {
		states = append(states, State{(float64(cell%n) + 0.5) * side / float64(n), (float64(cell/n) + 0.5) * side / float64(n)})
	}
	return states
}

func iou(states []State, a, b watch.Formula) float64 {
	either := share(states, func(s State) bool { return a.Holds(s) || b.Holds(s) })
	return share(states, func(s State) bool { return a.Holds(s) && b.Holds(s) }) / max(either, 1e-12)
}

// Series is the experiment for each seed, method and share of violators.
type Series struct {
	Region    watch.Formula
	Seeds     []uint64
	Methods   []string
	Violators []int
	JSON      bool
	Progress  Progress
}

// Run prints each trial as it ends, and then any summary. It returns the first seed's trials.
func (s Series) Run(ctx context.Context, out io.Writer) ([]Trial, error) {
	var trials []Trial
	for _, seed := range s.Seeds {
		world, err := NewWorld(ctx, s.Region, seed, Full, s.Progress)
		if err != nil {
			return nil, err
		}
		for _, method := range s.Methods {
			for _, violators := range s.Violators {
				t, err := world.Try(ctx, Learner{Method: method, Seed: seed, Effort: Full, Progress: s.Progress}, violators)
				if err == nil {
					err = s.print(out, t)
				}
				if err != nil {
					return nil, err
				}
				trials = append(trials, t)
			}
		}
	}
	settings, err := len(s.Methods)*len(s.Violators), ctx.Err()
	if err == nil && !s.JSON && len(s.Seeds) > 1 {
		_, err = io.WriteString(out, summary(trials, settings))
	}
	return trials[:settings], err
}

func (s Series) print(out io.Writer, t Trial) error {
	if s.JSON {
		return writeJSON(out, t)
	}
	_, err := fmt.Fprintf(out, "%s, %d%% violators, seed %d: %s\n  IoU %.2f; on visited states %.2f. The trivial y > x has %.2f and %.2f.\n",
		t.Method, t.Violators, t.Seed, t.Words(), t.IoU, t.VisitedIoU, t.TrivialIoU, t.TrivialVisitedIoU)
	return err
}

// summary takes the trials seed by seed, each seed with the same settings.
func summary(trials []Trial, settings int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\nThe median and range over %d seeds:\n", len(trials)/settings)
	for i, first := range trials[:settings] {
		var whole, visited, trivial []float64
		for ofSeed := range slices.Chunk(trials, settings) {
			t := ofSeed[i]
			whole, visited, trivial = append(whole, t.IoU), append(visited, t.VisitedIoU), append(trivial, t.TrivialVisitedIoU)
		}
		fmt.Fprintf(&text, "%-7s %3d%% violators: IoU %s; on visited states %s; y > x has %.2f and %s\n",
			first.Method, first.Violators, medianAndRange(whole), medianAndRange(visited), first.TrivialIoU, medianAndRange(trivial))
	}
	return text.String()
}

func medianAndRange(values []float64) string {
	slices.Sort(values)
	n := len(values)
	return fmt.Sprintf("%.2f (%.2f–%.2f)", (values[n/2]+values[(n-1)/2])/2, values[0], values[n-1])
}

// writeJSON leaves a rule's < and > readable.
func writeJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
