package load_test

import (
	"context"
	"flag"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"roadstream/correct"
	"roadstream/detect"
	"roadstream/ingest"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/decode"
	"roadstream/internal/pipeline"
	"roadstream/internal/source/gps"
	"roadstream/internal/watch"
	"roadstream/rules"
	"roadstream/sink"
	"roadstream/test/rig"
)

const cores = 16

var cardVideo = flag.String("video", "", "for BenchmarkCores: an MP4 of half a minute or more")

// openCard opens drives whose files are all one video, with the defaults of run. Their names are a minute apart.
func openCard(t testing.TB, video string, drives, filesEach int, options ingest.Options) []*ingest.Source {
	card := t.TempDir()
	for i := range drives * filesEach {
		rig.Must(t, os.Symlink(video, filepath.Join(card, fmt.Sprintf("20260301_%02d%02d00_NF.mp4", i/filesEach, i%filesEach))))
	}
	options.FPS, options.Stride, options.Quality = ingest.DefaultFPS, 6, 95
	sources, skipped, err := ingest.Open(t.Context(), []string{card}, options)
	if rig.Must(t, append(skipped, err)...); len(sources) != drives {
		t.Fatalf("there are %d drives", len(sources))
	}
	return sources
}

// replay is `run --safety` into a database, with another detector.
func replay[S pipeline.Source](t testing.TB, sources []S, detector pipeline.Worker) {
	defer slog.SetLogLoggerLevel(slog.SetLogLoggerLevel(slog.LevelError))
	corrector, err := pipeline.NewCorrector(t.Context(), correct.Options{Rules: rules.Default(), Policy: correct.Likelihood, Threshold: 0.5})
	rig.Must(t, err)
	safety, err := watch.Load("", true)
	rig.Must(t, err)
	out := filepath.Join(t.TempDir(), "e.sqlite")
	targets, err := sink.OpenAll([]string{out}, "run", sink.Options{Replace: true})
	rig.Must(t, err)
	p := pipeline.Pipeline{
		Detector: detector, Corrector: corrector, Watch: safety, Linking: pipeline.DefaultLinking, Targets: targets, Replace: true,
	}
	for _, source := range sources {
		p.Sources = append(p.Sources, source)
	}
	rig.Must(t, p.RunEmbedded(t.Context(), pipeline.Embedded{Beside: out}), sink.CloseAll(targets))
}

// A cost is in seconds.
type cost struct{ own, children, clock float64 }

func costOf(work func()) cost {
	spent := func(who int) float64 {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // it fails only on an unknown who
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	own, children, began := spent(syscall.RUSAGE_SELF), spent(syscall.RUSAGE_CHILDREN), time.Now()
	work()
	decode.StopIdle()
	return cost{spent(syscall.RUSAGE_SELF) - own, spent(syscall.RUSAGE_CHILDREN) - children, time.Since(began).Seconds()}
}

// prepared is a source whose clips have been decoded and detected already, and the detector that passes them on.
type prepared struct {
	pipeline.Source
	pipeline.Worker
	clips []*wire.Clip
}

func (p prepared) Clips(context.Context, int) iter.Seq[*wire.Clip] { return slices.Values(p.clips) }
func (prepared) Process(*wire.Clip) error                          { return nil }

// BenchmarkCores measures each part of an import by itself, and works out how much faster 16 cores would be than
// one, on eight hours of one-minute files. docs/benchmarks.md explains the model.
func BenchmarkCores(b *testing.B) {
	if *cardVideo == "" {
		b.Skip("give -video FILE")
	}
	var (
		detector *detect.Detector
		sources  []*ingest.Source
		clips    []*wire.Clip
		err      error
	)
	load := costOf(func() {
		detector, err = detect.Open(b.Context(), detect.Options{Model: os.Getenv("ROADSTREAM_MODEL"), Device: "cpu", Precision: "auto", Threads: 1})
	}).own
	rig.Must(b, err)
	defer detector.Close()
	opening := costOf(func() { sources = openCard(b, *cardVideo, 1, 1, ingest.Options{}) })
	exiftool := gps.NewReader(b.Context())
	findTrack := func() { exiftool.Track(gps.Video{Path: *cardVideo}) }
	findTrack() // which starts it
	track := costOf(findTrack).clock
	decoding := costOf(func() { clips = slices.Collect(sources[0].Clips(b.Context(), 0)) })
	var detecting, slowest float64
	for i, clip := range clips {
		clip.Number = i
		took := costOf(func() { rig.Must(b, detector.Process(clip)) }).own
		detecting, slowest = detecting+took, max(slowest, took)
	}
	done := prepared{sources[0], detector, clips}
	rest := decoding.own + costOf(func() { replay(b, []prepared{done}, done) }).own

	const hours = 8
	minutes := clips[0].Footage.Files[0].Duration / 60
	decoder, detection, serial := decoding.children/minutes, detecting/minutes, rest/minutes+track // for each file
	decoderCores := min(max(decoding.children/decoding.clock, 1), 2)                               // under 1 only if the machine is busy
	open := opening.own + opening.children
	pause := open + 3*track + slowest // between two drives
	all := decoder + detection + serial
	perFile := max(all/cores, serial, decoder/(cores/2*decoderCores))
	for _, drives := range []float64{1, 24, 60 * hours} {
		one, many := load+drives*open+60*hours*all, load+drives*pause+60*hours*perFile
		b.ReportMetric(one/many, fmt.Sprintf("x-with-%g-drives", drives))
	}
	for unit, value := range map[string]float64{
		"ns/op": 0, "load-s": load, "pause-s/drive": pause, "decoder-cores": decoderCores,
		"decode-s/min": decoder, "detect-s/min": detection, "serial-s/min": serial,
	} {
		b.ReportMetric(value, unit)
	}
}

// manyCores waits in place of inference, and three times as long for one clip in eight. It sees nothing.
type manyCores struct {
	sleeper
	waited atomic.Int64
}

func (*manyCores) InFlight() int { return cores }

func (m *manyCores) Process(clip *wire.Clip) error {
	takes := m.takes
	if clip.Number%8 == 0 {
		takes *= 3
	}
	m.waited.Add(int64(takes))
	time.Sleep(takes)
	return nil
}

// BenchmarkScheduling gives how many of 16 workers a card keeps busy, from the broker's start to its end.
func BenchmarkScheduling(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	video := footage(b, "64x48", 12, 60)
	for _, drives := range []int{1, 4, 20} {
		b.Run(fmt.Sprint(drives, "-drives"), func(b *testing.B) {
			sources := openCard(b, video, drives, 20/drives, ingest.Options{Width: 64, Height: 48})
			detector := &manyCores{sleeper: sleeper{300 * time.Millisecond}}
			took := costOf(func() { replay(b, sources, detector) }).clock
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(time.Duration(detector.waited.Load()).Seconds()/took, "workers-busy")
		})
	}
}
