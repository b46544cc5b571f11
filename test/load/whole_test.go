package load_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"roadstream/test/rig"
)

var (
	release = flag.String("release", "", "for BenchmarkWholeRun: an earlier binary, to time beside this one")
	python  = flag.String("python", "", "for BenchmarkWholeRun: a Python with onnxruntime and trackers, to time peer.py")
	videos  = flag.String("videos", "", "for BenchmarkWholeRun: a folder that keeps its videos, which are slow to make")
)

// BenchmarkWholeRun times `run --safety` and its peers in turns, from the start of the process to its end.
func BenchmarkWholeRun(b *testing.B) {
	folder := cmp.Or(*videos, b.TempDir())
	encode := func(name, arguments string, inputs ...string) string {
		path := filepath.Join(folder, name+".mp4")
		if _, err := os.Stat(path); err != nil {
			command := exec.Command("ffmpeg", slices.Concat(inputs, strings.Fields("-v error -g 30 "+arguments), []string{path})...)
			if said, err := command.CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, said)
			}
		}
		return path
	}
	var clips []string
	var each, all string
	for i, number := range []string{"0012", "0053", "0067", "0069", "0162", "0263"} {
		clips = append(clips, "-i", rig.Data(b, "footage/videos/video_"+number+".mp4"))
		each, all = each+fmt.Sprintf("[%d]fps=30,scale=1920:1080,setsar=1[v%[1]d];", i), all+fmt.Sprintf("[v%d]", i)
	}
	const h264, hevc = " -preset veryfast -b:v 12M", " -c:v libx265 -preset ultrafast -b:v 30M"
	const parked = "-vf trim=start_frame=330:end_frame=331,loop=%d:1,setpts=N/30/TB,noise=alls=6:allf=t"
	driving := encode("1080p", "-filter_complex "+each+all+"concat=n=6"+h264, clips...)
	footage := map[string]string{
		"1080p":       driving,
		"1080p-no-B":  encode("1080p-no-B", "-bf 0"+h264, "-i", driving),
		"open-road":   encode("open-road", "-t 28 -vf crop=640:360,scale=1920:1080,framerate=30 -bf 0"+h264, "-i", rig.Data(b, "ordinary/udacity.mp4")),
		"4K":          encode("4K", "-vf scale=3840:2160"+hevc, "-i", driving),
		"parked":      encode("parked", fmt.Sprintf(parked, 840)+h264, "-i", driving),
		"parked-3min": encode("parked-3min", fmt.Sprintf(parked, 5400)+h264, "-i", driving),
	}
	for _, name := range slices.Sorted(maps.Keys(footage)) {
		b.Run(name, func(b *testing.B) {
			peers := map[string][]string{}
			if *release != "" {
				peers["release"] = safeRun(b, *release, footage[name])
			}
			race(b, safeRun(b, rig.Command().Path, footage[name]), peers)
		})
	}
	b.Run("yolox", func(b *testing.B) {
		model, peers := rig.Data(b, "../models/yolox_nano.onnx"), map[string][]string{}
		if *python != "" {
			peers["script"] = []string{*python, "peer.py", model, driving, "12"}
			peers["script-every-frame"] = []string{*python, "peer.py", model, driving, "0"}
		}
		race(b, append(safeRun(b, rig.Command().Path, driving), "--model", model), peers)
	})
}

func safeRun(b *testing.B, binary, video string) []string {
	return []string{binary, "run", video, "--safety", "--out", filepath.Join(b.TempDir(), "events.sqlite")}
}

// race reports the median of each figure.
func race(b *testing.B, ours []string, peers map[string][]string) {
	figures := map[string][]float64{"ns/op": {0}}
	for b.Loop() {
		seconds, megabytes := timed(b, ours)
		figures["s"], figures["MB"] = append(figures["s"], seconds), append(figures["MB"], megabytes)
		for name, peer := range peers {
			theirs, _ := timed(b, peer)
			figures["x-"+name] = append(figures["x-"+name], theirs/seconds)
		}
	}
	for unit, values := range figures {
		b.ReportMetric(median(values), unit)
		b.Logf("%s: %.2f", unit, values)
	}
}

func timed(b *testing.B, arguments []string) (seconds, peakMegabytes float64) {
	command := exec.Command(arguments[0], arguments[1:]...)
	command.Env = rig.Command().Env
	began, process := time.Now(), rig.StartCommand(b, command)
	for ; !process.Exited(); time.Sleep(50 * time.Millisecond) {
		peakMegabytes = max(peakMegabytes, memory(b, process.PID()))
	}
	process.Exits(0)
	return time.Since(began).Seconds(), peakMegabytes
}
