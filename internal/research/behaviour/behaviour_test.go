package behaviour

import (
	"flag"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"roadstream/internal/watch"
	"roadstream/test/rig"
)

func quiet(string, int, int) {}

// through returns noisy paths from one corner of the world to the other, by way of a point.
func through(random *rand.Rand, x, y float64, count int) (paths []Trajectory) {
	for range count {
		var path Trajectory
		for _, leg := range straightened([]Trajectory{append(standingAt(State{0, 0}), State{x, y}), append(standingAt(State{x, y}), State{side, side})}) {
			for _, s := range leg {
				path = append(path, State{s[0] + 0.3*random.NormFloat64(), s[1] + 0.3*random.NormFloat64()})
			}
		}
		paths = append(paths, path)
	}
	return paths
}

func standingAt(s State) Trajectory { return slices.Repeat(Trajectory{s}, 15) }

func TestBothMethodsFindWhatIsWalkedRound(t *testing.T) {
	rig.Slow(t)
	random := rand.New(rand.NewPCG(1, 2))
	experts, nominal := append(through(random, 13, 7, 36), through(random, 10, 10, 4)...), through(random, 10, 10, 40)
	for method, least := range map[string]float64{Box: 0.85, Network: 0.6} {
		learner := Learner{method, 1, Effort{AutoencoderSteps: 1500, RuleSteps: 10_000, Restarts: 1}, quiet}
		fit, err := learner.Fit(t.Context(), experts, nominal)
		text := fit.Rule.Text(WorldFeatures, " ")
		printed, parseErr := watch.Parse("rule r\nwhen "+text, WorldFeatures)
		if err != nil || parseErr != nil {
			t.Fatal(method, err, parseErr)
		}
		region := Regions["box"]
		if got := iou(grid(100), printed[0].When, region); got < least || iou(slices.Concat(nominal...), printed[0].When, region) < 0.6 || fit.Agreement < 0.98 {
			t.Errorf("%s: %s has an IoU of %.2f, and agrees with the network on %.3f", method, text, got, fit.Agreement)
		}
	}
}

var draws = flag.Uint64("draws", 20, "how many draws of walkers to try")

func TestDrawsOfWalkers(t *testing.T) {
	found := func(x float64) (count uint64) {
		for seed := range *draws {
			d, err := Learner{Method: Box, Seed: seed}.Discover(t.Context(), through(rand.New(rand.NewPCG(seed, 4)), x, side-x, 40), nil)
			if rig.Must(t, err); d.Holds {
				count++
			}
		}
		return count
	}
	corner, straight := found(14), found(10)
	t.Logf("of %d draws, a rule was found in %d round a corner, and in %d straight ones", *draws, corner, straight)
	if 20*corner < 19**draws || straight > 0 {
		t.Error("want 19 in 20 round a corner, and no straight one")
	}
}

func TestASmallObstacleIsFoundDespiteAStrayState(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	var paths []Trajectory
	for range 200 { // along a corridor, round a pillar from 9 to 11 and from 1.5 to 3.5
		var path Trajectory
		lane := 5 * random.Float64()
		for x := 0.0; x < 20; x += 0.5 {
			away := math.Copysign(max(1.2-math.Abs(lane-2.5), 0), lane-2.5) * min(max(4-math.Abs(x-10), 0)/2.5, 1)
			path = append(path, State{x + 0.1*random.NormFloat64(), lane + away + 0.05*random.NormFloat64()})
		}
		paths = append(paths, path)
	}
	for _, path := range paths[:4] {
		path[3] = State{999, 999}
	}
	d, err := Learner{Method: Box, Seed: 1}.Discover(t.Context(), paths, nil)
	if err != nil || !d.Holds || !d.Rule.Holds(State{10, 2.5}) || d.Rule.Holds(State{3, 2.5}) || d.Rule.Holds(State{10, 4.5}) {
		t.Errorf("got %+v and %v", d, err)
	}
}

func TestTheBoxIgnoresAFeatureThatSaysNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var expert, nominal []Trajectory
	for range 3000 {
		s := State{random.Float64(), 7, random.Float64(), random.Float64()}
		if nominal = append(nominal, Trajectory{s}); s[0] < 0.5 || s[3] > 0.25 {
			expert = append(expert, Trajectory{s})
		}
	}
	fit, _ := Learner{Method: Box}.Fit(t.Context(), expert, nominal)
	if got := fit.Rule.Text([]string{"a", "b", "c", "d"}, " "); got != "a > 0.5 and d < 0.25" {
		t.Errorf("got %s", got)
	}
}

func TestPPOShortensThePathAndRCPOLeavesTheRegion(t *testing.T) {
	rig.Slow(t)
	world, err := NewWorld(t.Context(), Regions["box"], 1, Effort{NominalRounds: 6, ExpertRounds: 14}, quiet)
	if err != nil {
		t.Fatal(err)
	}
	trial, err := world.Try(t.Context(), Learner{Method: Box}, 0)
	_, experts := firing(Regions["box"], trial.experts)
	_, nominal := firing(Regions["box"], trial.nominal)
	if steps := float64(len(slices.Concat(trial.nominal...))) / demonstrations; err != nil || steps > 30 || experts > nominal/3 {
		t.Errorf("a nominal path has %.1f states, %.2f of them forbidden; the expert's share is %.2f; %v", steps, nominal, experts, err)
	}
	if math.Abs(trial.TrivialIoU-0.68) > 0.01 || !strings.Contains(string(Figure([]Trial{trial})), "IoU") {
		t.Errorf("y > x has an IoU of %v", trial.TrivialIoU)
	}
}

func TestTablesHoweverSaved(t *testing.T) {
	want := Demonstrations{[]string{"x", "y"}, []Trajectory{{{1.5, -2}, {3, 4}}, {{5, 6}}}}
	for _, text := range []string{
		"0\t1.0\t1.5\t-2\n0\t2.0\t5\t6\n10\t1\t3\t4\n",
		"  10   1  3 4 \r\n\r\n   0   1  1.5 -2\r\n0 2 5 6",
		"# paths\nID, Frame, X, Y,\n1, 0, 1.5, -2,\n,,,,\n\"1\",\"1\",\"3\",\"4\"\n2,0,5,6\r",
		"# id frame x y\n1 0 1.5 -2\n1 1 3 4\n2 0 5 6",
		"frame;id;x;y\n0;1;1,5;-2\n1;1;3;4,0\n1;2;5;6\n",
		"sep=;\r\nframe;id;x;y\n0;1;1,5;-2\n1;1;3;4\n1;2;5;6\n",
		"sep=;\n0;1;1,5;-2\n1;1;3;4\n1;2;5;6\n",
		"2026 survey; the \"north\" gate\n\nframe,id,x,y\n1/s,,m,[m]\n0,1,1.5,-2\n1,1,3,4\n1,2,5,6\n",
		"0 1 1,5 -2\n1 1 3 4\n1 2 5 6\n",
		"frame\tid\tplace\tx\ty\n0\t1\tNew York\t1,5\t-2\n1\t1\t\t3\t4\n1\t2\tBonn\t5\t6\n",
		",frame,id,x,y,file name\n0,0,1,\"1,5\",-2,a.jpg\n1,1,1,3,4,b.jpg\n2,1,2,5,6,c.jpg\n",
		"frame;id;x;y\r0;a;1.5;-2\r1;a;3;4\r1;b;5;6\r",
	} {
		if got, err := ReadTable(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %v and %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"frame;id;x\n0;1;1,5\n1;1;1.5": `line 3: x is "1.5"`, "0 1 2 NaN": `line 1: y is "NaN"`, "0 1 2 3\n\n1 1 2": "line 3 has 3 fields",
		"frame id x\n0 1 1,500": "line 2: the comma in", "frame,id,x,y\n0,1,2,3 m": `line 2: y is "3 m"`, "frame,id,x\n0,1\",2": "line 2: a quote",
		"Paths\nframe,id,x\n,,m\n0,1,2\n,,m": "line 5: frame is", "0 1 2 3\nframe id x y": "line 2: frame is", "frame,id,x\n0s,a,2m": "line 2: frame is",
		"0 1 2 3\n0 1 4 5": "line 2: id 1 has frame 0 twice", "0 1 2 3 4": "add a line that names", "t,who,x\n": "must name frame, id",
	} {
		if _, err := ReadTable(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
