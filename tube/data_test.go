package tube_test

import (
	"compress/gzip"
	"encoding/csv"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"roadstream/correct"
	"roadstream/internal/formats/road"
	"roadstream/rules"
	"roadstream/tube"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func dataPath(t testing.TB, name string) string {
	dir := os.Getenv("ROADSTREAM_DATA")
	if dir == "" {
		t.Skip("ROADSTREAM_DATA is not set")
	}
	return filepath.Join(dir, name)
}

// kitti is a real detector's boxes at 10 frames/s, corrected with the default options.
func kitti(t testing.TB) (sequences []sequence) {
	annotations := must(road.LoadAnnotations(dataPath(t, "tracks/road_trainval_v1.0.json")))
	dump := must(road.IndexDump(must(os.Open(dataPath(t, "tracks/detections.txt")))))
	defer dump.Close()
	corrector := must(correct.New(correct.Options{}))

	for _, video := range must(annotations.Split("val_1")) {
		var seq sequence
		for _, annotated := range video.Frames {
			f := tube.Frame{Number: annotated.Number, Offset: float64(annotated.Number-1) / 10}
			for _, l := range must(dump.Frame(video.Name, f.Number)) {
				result := corrector.Correct(l.Scores)
				f.Detections = append(f.Detections, tube.Detection{
					Box:   [4]float32{l.Box[0] / road.Width, l.Box[1] / road.Height, l.Box[2] / road.Width, l.Box[3] / road.Height},
					Score: l.Agentness, Scores: l.Scores, Labels: result.Labels, Flipped: result.Flipped,
				})
			}
			var truth []trueBox
			for _, b := range annotated.Boxes {
				for label := range b.Labels().All() {
					if rules.GroupOf(label) == rules.Agent {
						truth = append(truth, trueBox{b.Track, rules.Name(label), b.Corners})
					}
				}
			}
			seq.frames, seq.truth = append(seq.frames, f), append(seq.truth, truth)
		}
		sequences = append(sequences, seq)
	}
	return sequences
}

// jaad is true pedestrian tracks at 30 frames/s, seen by a simulated detector: it misses one box in
// ten, and each edge is off by 5% of the box's size (a standard deviation).
func jaad(t testing.TB) (sequences []sequence) {
	file := must(os.Open(dataPath(t, "behaviour/pedestrians.csv.gz")))
	defer file.Close()
	videos := map[string][][]trueBox{}
	for _, row := range must(csv.NewReader(must(gzip.NewReader(file))).ReadAll())[1:] {
		b, frames, n := trueBox{track: row[4], agent: "Ped"}, videos[row[0]], must(strconv.Atoi(row[3]))
		for i := range b.box {
			b.box[i] = must(strconv.ParseFloat(row[5+i], 64)) / must(strconv.ParseFloat(row[1+i%2], 64))
		}
		frames = append(frames, make([][]trueBox, max(n-len(frames), 0))...)
		frames[n-1] = append(frames[n-1], b)
		videos[row[0]] = frames
	}

	random := rand.New(rand.NewPCG(1, 1))
	for _, name := range slices.Sorted(maps.Keys(videos)) {
		seq := sequence{truth: videos[name]}
		for i, truth := range seq.truth {
			f := tube.Frame{Number: i + 1, Offset: float64(i) / 30}
			for _, b := range truth {
				d := tube.Detection{Score: 0.9, Labels: set("Ped")}
				for k, corner := range b.box {
					d.Box[k] = float32(corner + 0.05*random.NormFloat64()*(b.box[2+k%2]-b.box[k%2]))
				}
				if random.Float64() >= 0.1 {
					f.Detections = append(f.Detections, d)
				}
			}
			seq.frames = append(seq.frames, f)
		}
		sequences = append(sequences, seq)
	}
	return sequences
}

// resampled keeps the first frame in each 1/fps of a second.
func resampled(sequences []sequence, fps float64) (out []sequence) {
	for _, seq := range sequences {
		var kept sequence
		last := -1.0
		for i, f := range seq.frames {
			if slot := math.Floor(f.Offset*fps + 1e-6); slot > last {
				kept.frames, kept.truth, last = append(kept.frames, f), append(kept.truth, seq.truth[i]), slot
			}
		}
		out = append(out, kept)
	}
	return out
}

// shaken moves each frame as a whole by up to 2% of its width and 4% of its height, either way.
func shaken(sequences []sequence) (out []sequence) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, seq := range sequences {
		var moved sequence
		for i, f := range seq.frames {
			shift := [2]float64{0.02 * (2*random.Float64() - 1), 0.04 * (2*random.Float64() - 1)}
			f.Detections = slices.Clone(f.Detections)
			truth := slices.Clone(seq.truth[i])
			for k := range 4 {
				for j := range f.Detections {
					f.Detections[j].Box[k] += float32(shift[k%2])
				}
				for j := range truth {
					truth[j].box[k] = min(max(truth[j].box[k]+shift[k%2], 0), 1)
				}
			}
			moved.frames, moved.truth = append(moved.frames, f), append(moved.truth, truth)
		}
		out = append(out, moved)
	}
	return out
}

func everyOther(sequences []sequence, first int) (out []sequence) {
	for i := first; i < len(sequences); i += 2 {
		out = append(out, sequences[i])
	}
	return out
}

func set(names ...string) (s rules.Set) {
	for _, name := range names {
		label, ok := rules.Index(name)
		if !ok {
			panic("no label " + name)
		}
		s = s.With(label)
	}
	return s
}
