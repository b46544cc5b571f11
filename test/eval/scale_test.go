package eval_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"roadstream/internal/formats/road"
	"roadstream/rules"
	"roadstream/test/rig"
)

// ROAD's size, with as many detections as a detector keeps.
const (
	roadVideos         = 22
	roadFrames         = 122_000
	truthsPerFrame     = 559.0 / 122
	detectionsPerFrame = 41
	lifetime           = 80 // frames that an agent stays
)

// BenchmarkEval scores generated data of ROAD's size, and of a tenth of it. Its peer is a bare pass
// of the dump's reader over the same file.
func BenchmarkEval(b *testing.B) {
	for _, size := range []struct {
		name   string
		frames int
		report bool
	}{{"tenth", roadFrames / 10, false}, {"tenth-report", roadFrames / 10, true}, {"full", roadFrames, false}} {
		b.Run(size.name, func(b *testing.B) {
			annotations, dump := generate(b, size.frames)
			arguments := []string{"eval", "--annotations", annotations, "--split", "all", "--detections", dump, "--json"}
			if size.report {
				arguments = append(arguments, "--report", filepath.Join(b.TempDir(), "report.html"))
			}
			reading := timeReading(b, dump)
			for b.Loop() {
				command := rig.Command(arguments...)
				command.Stderr = os.Stderr
				output, err := command.Output()
				rig.Must(b, err)
				got, state := parseFigures(b, string(output)), command.ProcessState
				if got["frame_map/0.5"] == 0 || got["groups/triplet/video_map/0.2"] == 0 {
					b.Fatal("nothing was found")
				}
				b.ReportMetric(got["boxes"], "detections")
				b.ReportMetric((state.UserTime() + state.SystemTime()).Seconds(), "cpu-s")
				b.ReportMetric(float64(state.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/reading.Seconds(), "×reading")
		})
	}
}

func timeReading(b *testing.B, dump string) time.Duration {
	file, err := os.Open(dump)
	rig.Must(b, err)
	defer file.Close()
	start := time.Now()
	for reader := road.NewReader(file, dump); err == nil; {
		_, err = reader.Read()
	}
	if !errors.Is(err, io.EOF) {
		b.Fatal(err)
	}
	return time.Since(start)
}

// world makes agents that drift through the picture, and a noisy detector's view of them.
type world struct {
	*rand.Rand
	triplets [][3]int // as labels
	lists    map[string][]string
	dump     *bufio.Writer
	scores   [1000]string // each thousandth, written out as long as a real score
}

type object = map[string]any

var (
	kinds      = [...]string{"agent", "action", "loc", "duplex", "triplet"}
	firstLabel = [...]int{0, 10, 29, rules.NumLabels}
)

func generate(t testing.TB, frames int) (annotationsPath, dumpPath string) {
	annotationsPath, dumpPath = filepath.Join(t.TempDir(), "road.json"), filepath.Join(t.TempDir(), "detections.txt")
	annotations, err := os.Create(annotationsPath)
	dump, dumpErr := os.Create(dumpPath)
	rig.Must(t, err, dumpErr)
	w := world{Rand: rand.New(rand.NewPCG(1, 2)), lists: map[string][]string{}, dump: bufio.NewWriter(dump)}
	for i := range w.scores {
		w.scores[i] = fmt.Sprintf("0.%03d%03d,", i, w.IntN(1000))
	}
	for label := range rules.NumLabels {
		kind := kinds[rules.GroupOf(label)]
		w.lists[kind] = append(w.lists[kind], rules.Name(label))
	}
	const duplexes, triplets = 39, 68 // as many as ROAD lists
	for i := range triplets {
		parts := [3]int{i % duplexes % 10, firstLabel[1] + i%duplexes%19, firstLabel[2] + i%12}
		duplex := rules.Name(parts[0]) + "-" + rules.Name(parts[1])
		if i < duplexes {
			w.lists["duplex"] = append(w.lists["duplex"], duplex)
		}
		w.triplets, w.lists["triplet"] = append(w.triplets, parts), append(w.lists["triplet"], duplex+"-"+rules.Name(parts[2]))
	}

	top, db := object{}, map[string]json.RawMessage{}
	for kind, names := range w.lists {
		top[kind+"_labels"], top["all_"+kind+"_labels"] = names, names
	}
	for i := range roadVideos {
		name := fmt.Sprintf("video_%02d", i)
		db[name], err = json.Marshal(w.video(name, (frames+i)/roadVideos))
		rig.Must(t, err)
	}
	top["db"] = db
	rig.Must(t, json.NewEncoder(annotations).Encode(top), annotations.Close(), w.dump.Flush(), dump.Close())
	return annotationsPath, dumpPath
}

type agent struct {
	id            string
	triplet, left int
	x, y, dx      float64
	boxes         map[int]string
}

func (w *world) video(name string, length int) object {
	frames, video := object{}, object{"split_ids": []string{"all"}, "numf": length}
	for _, kind := range kinds {
		video[kind+"_tubes"] = object{}
	}
	var agents [5]agent
	for n := 1; n <= length; n++ {
		annos, lines := object{}, 0
		for slot := range agents {
			// The last slot is filled for part of the time, to give ROAD's number of boxes.
			if float64(slot)+float64(n%lifetime)/lifetime >= truthsPerFrame {
				agents[slot].left = 0
				continue
			}
			a := &agents[slot]
			if a.left == 0 {
				*a = agent{fmt.Sprint(n, "-", slot), w.IntN(len(w.triplets)), 1 + w.IntN(2*lifetime), 0.2 + 0.5*w.Float64(), 0.8 * w.Float64(),
					0.002 * (w.Float64() - 0.5), map[int]string{}}
				for kind, id := range w.ids(a.triplet) {
					video[kinds[kind]+"_tubes"].(object)[a.id] = object{"label_id": id, "annos": a.boxes}
				}
			}
			a.x, a.left, a.boxes[n] = a.x+a.dx, a.left-1, a.id
			ids := w.ids(a.triplet)
			annos[a.id] = object{"box": []float32{float32(a.x), float32(a.y), float32(a.x + 0.1), float32(a.y + 0.15)},
				"agent_ids": ids[0:1], "action_ids": ids[1:2], "loc_ids": ids[2:3], "tube_uid": a.id}
			for _, strength := range []int{800, 450, 250} { // the agent, and two weaker copies
				w.detect(name, n, a.x+0.008*w.NormFloat64(), a.y+0.008*w.NormFloat64(), w.triplets[a.triplet], strength)
				lines++
			}
		}
		for ; lines < detectionsPerFrame; lines++ {
			w.detect(name, n, 0.9*w.Float64(), 0.85*w.Float64(), w.triplets[w.IntN(len(w.triplets))], 330)
		}
		frames[strconv.Itoa(n)] = object{"annotated": 1, "annos": annos}
	}
	video["frames"] = frames
	return video
}

// ids returns a triplet's place in each kind's list.
func (w *world) ids(triplet int) [len(kinds)]int {
	parts := w.triplets[triplet]
	return [...]int{parts[0], parts[1] - firstLabel[1], parts[2] - firstLabel[2], triplet % len(w.lists["duplex"]), triplet}
}

// detect writes a box whose labels score about strength thousandths. Half of its other scores pass the filter of frame-AP.
func (w *world) detect(video string, frame int, x, y float64, labels [3]int, strength int) {
	x, y = x*road.Width, y*road.Height
	fmt.Fprintf(w.dump, "%s,%05d.jpg,%.2f,%.2f,%.2f,%.2f,%s", video, frame, x, y, x+0.1*road.Width, y+0.15*road.Height, w.scores[strength])
	for label := range rules.NumLabels {
		score := min(int(36*w.ExpFloat64()), 999)
		if label == labels[rules.GroupOf(label)] {
			score = strength - 190 + w.IntN(380)
		}
		_, _ = w.dump.WriteString(w.scores[score]) // Flush reports any error
	}
	_ = w.dump.WriteByte('\n')
}
