package rig

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"roadstream/internal/formats/road"
	"roadstream/internal/perception/model/seeded"
	"roadstream/rules"
)

// Small is the size at which tests run a network.
const Small = "128x96"

// Tiny costs a seeded network a quarter as much, and still gives it dozens of boxes in a frame.
const Tiny = "64x64"

// Threshold is low enough for a seeded network's boxes to get labels, which break many rules.
const Threshold = "0.05"

// Model returns a slim seeded checkpoint: a real network that is quick and detects nothing real.
func Model(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "seeded.safetensors")
	Must(t, seeded.Network{Slim: true}.Save(path))
	return path
}

// FFmpeg runs ffmpeg to a successful end.
func FFmpeg(t testing.TB, arguments ...string) {
	t.Helper()
	if log, err := exec.Command("ffmpeg", append([]string{"-v", "error", "-y"}, arguments...)...).CombinedOutput(); err != nil {
		t.Fatalf("ffmpeg %v: %v\n%s", arguments, err, log)
	}
}

// Video returns an H.264 file of a moving pattern at 12 frames/s.
func Video(t testing.TB, name string, frames int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	FFmpeg(t, "-f", "lavfi", "-i", "testsrc2=size=320x240:rate=12", "-frames:v", fmt.Sprint(frames),
		"-pix_fmt", "yuv420p", "-preset", "ultrafast", "-movflags", "faststart", path)
	return path
}

// Dump returns a dump of agents that drift, come and go, with noisy scores that break rules.
func Dump(t testing.TB, frames, agents int, videos ...string) string {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	var lines []byte
	for _, video := range videos {
		for frame := 1; frame <= frames; frame++ {
			for agent := range agents {
				lines = road.AppendLine(lines, drifter(random, video, frame, agent))
			}
		}
	}
	return File(t, "detections.txt", string(lines))
}

func drifter(random *rand.Rand, video string, frame, agent int) road.Line {
	const lifetime = 90 // frames, after which it jumps back and is someone else
	age := (frame + 7*agent) % lifetime
	x, y := float32(agent%5*120+age), float32(agent/5%5*100)
	line := road.Line{
		Video: video, Frame: frame, Box: [4]float32{x, y, x + 40, y + 80}, Agentness: 0.9,
		Scores: make([]float32, rules.NumLabels),
	}
	for label := range line.Scores {
		line.Scores[label] = float32(random.IntN(5100)) / 10000
	}
	for _, name := range []string{[]string{"Ped", "Car"}[agent%2], []string{"MovAway", "Stop"}[age/45], "Jun"} {
		label, _ := rules.Index(name)
		line.Scores[label] = 0.9
	}
	return line
}

// File returns a new file with the given content.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Content returns what a file holds, or nothing if it is not there yet.
func Content(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

// Data returns a path under ROADSTREAM_DATA, and skips the test if that is not set.
func Data(t testing.TB, path string) string {
	t.Helper()
	folder := os.Getenv("ROADSTREAM_DATA")
	if folder == "" {
		t.Skip("ROADSTREAM_DATA is not set, so there is no real data to test on")
	}
	return filepath.Join(folder, path)
}

// JAAD returns a file of ROAD's annotations, alone in its folder, with JAAD's real pedestrians and their actions.
func JAAD(t testing.TB) string {
	t.Helper()
	table, err := os.Open(Data(t, "behaviour/pedestrians.csv.gz"))
	Must(t, err)
	defer table.Close()
	convert := exec.Command("go", "run", "roadstream/internal/research/train/jaad")
	convert.Stdin = table
	annotations, err := convert.Output()
	Must(t, err)
	return File(t, "road_trainval_v1.0.json", string(annotations))
}
