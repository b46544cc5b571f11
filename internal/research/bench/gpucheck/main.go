//go:build cgo

// Gpucheck checks and times 3D-RetinaNet on each device that works. It needs neither OpenCV nor a
// network, so `make gpu-check` can pack it for any machine with a card.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/retinanet"
	"roadstream/internal/perception/model/seeded"
	"roadstream/internal/perception/model/vectors"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/research/bench/timing"
)

const stride = 6

var (
	devices  = flag.String("devices", "cuda,vulkan,cpu", "the devices to try, which may include tensorrt")
	names    = flag.String("vectors", strings.Join(vectors.EachBackbone, ","), "the vectors to check")
	size     = flag.String("size", "682x512", "of the frames that are timed")
	duration = flag.Duration("duration", 10*time.Second, "of each timing")
	python   = flag.String("python", "python3", "a Python that has PyTorch, to time beside ours")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "gpu-check:", err)
		os.Exit(1)
	}
}

func run() (failure error) {
	width, height, err := picture.ParseSize(*size)
	if err != nil {
		return err
	}
	if _, err := inference.Check(inference.Options{Device: inference.CPU}); err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Device\tPrecision\tWorst score\tWorst pixels\tVectors\tFrames/s\tPyTorch's\tTimes as fast")
	peers := map[bool]float64{}
	for name := range strings.SplitSeq(*devices, ",") {
		device, err := inference.Check(inference.Options{Device: inference.Device(name)})
		if err != nil {
			fmt.Println(err)
			continue
		}
		onCard := device != inference.CPU
		if _, timed := peers[onCard]; !timed {
			peers[onCard] = timePyTorch(onCard, width, height)
		}
		for _, precision := range []layer.Precision{layer.FP32, layer.FP16} {
			if precision == layer.FP16 && !onCard {
				continue
			}
			cells, err := setting{device, precision}.measure(seeded.Clip(width, height, 1), peers[onCard])
			if errors.Is(err, inference.ErrNoHalf) {
				cells = "\t\tunsupported"
			} else if err != nil {
				fmt.Printf("%s in %s: %v\n", device, precision, err)
				failure = fmt.Errorf("%s failed in %s", device, precision)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\n", title(device), precision, cmp.Or(cells, "\t\tFAIL"))
		}
	}
	if _, checked := peers[true]; !checked && *devices != string(inference.CPU) {
		failure = errors.New("no card was checked")
	}
	fmt.Printf("\nA seeded, untrained I3D-50 on frames of %s, at stride %d. PyTorch's is the forward pass alone, with its defaults.\n\n", *size, stride)
	return cmp.Or(table.Flush(), failure)
}

func title(device inference.Device) string {
	if device != inference.Vulkan {
		return string(device)
	}
	card, _ := inference.VulkanCard() // Check has found it
	return "vulkan: " + card.Name
}

// timePyTorch returns frames a second, or 0 once it has said why it cannot.
func timePyTorch(onCard bool, width, height int) float64 {
	self, _ := os.Executable() // without it, the script is not found
	device := map[bool]string{true: "cuda", false: "cpu"}[onCard]
	command := exec.Command(*python, filepath.Join(filepath.Dir(self), "peer.py"), device, fmt.Sprint(width), fmt.Sprint(height), fmt.Sprint(duration.Seconds()))
	command.Stderr = os.Stderr
	out, err := command.Output()
	seconds, _ := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	if err != nil || seconds == 0 {
		fmt.Printf("PyTorch was not timed on %s: %v\n", device, err)
		return 0
	}
	return stride / seconds
}

type setting struct {
	device    inference.Device
	precision layer.Precision
}

// measure returns a row's cells, as far as it got.
func (s setting) measure(clip []picture.RGB, peer float64) (cells string, err error) {
	score, pixels, err := s.checkVectors()
	if err != nil {
		return "", err
	}
	leeway := 1.0
	if s.precision == layer.FP16 { // which has three decimal digits
		leeway = 200
	}
	cells = fmt.Sprintf("%.1e\t%.3f\t", score, pixels)
	if !(score <= leeway*vectors.ScoreTolerance && pixels <= leeway*vectors.PixelTolerance) {
		return cells + "FAIL", fmt.Errorf("scores may be out by %g, and boxes by %g pixels", leeway*vectors.ScoreTolerance, leeway*vectors.PixelTolerance)
	}
	rate, err := s.time(clip)
	cells += fmt.Sprintf("pass\t%.1f", rate)
	if peer > 0 {
		cells += fmt.Sprintf("\t%.1f\t%.1f", peer, rate/peer)
	}
	return cells, err
}

func (s setting) checkVectors() (score, pixels float64, err error) {
	for name := range strings.SplitSeq(*names, ",") {
		fmt.Fprintln(os.Stderr, "checking", name, "on", s.device, "in", s.precision)
		v, err := vectors.Load(name)
		if err != nil {
			return 0, 0, err
		}
		network, session, err := s.open(seeded.Fill(v.Tensors, v.Seed))
		if err != nil {
			return 0, 0, err
		}
		found, err := network.Detect(session, v.Clip(), wire.ClipLength)
		if session.Close(); err != nil {
			return 0, 0, err
		}
		itsScore, itsPixels := v.Error(found)
		score, pixels = max(score, itsScore), max(pixels, itsPixels)
	}
	return score, pixels, nil
}

// time returns frames a second, after a first clip. A card has three in flight, as in a worker.
func (s setting) time(clip []picture.RGB) (float64, error) {
	fmt.Fprintln(os.Stderr, "timing", s.device, "in", s.precision)
	network, session, err := s.open(seeded.Network{}.Weights())
	if err != nil {
		return 0, err
	}
	defer session.Close()
	answer := func() error {
		_, err := network.Detect(session, clip, stride)
		return err
	}
	if err := answer(); err != nil {
		return 0, err
	}
	began := time.Now()
	clips, err := timing.Repeat(answer, map[bool]int{true: 1, false: 3}[s.device == inference.CPU], *duration)
	return float64(clips*stride) / time.Since(began).Seconds(), err
}

func (s setting) open(weights checkpoint.Weights) (*retinanet.Network, *inference.Session, error) {
	network, err := retinanet.From("seeded", weights)
	if err != nil {
		return nil, nil, err
	}
	model, err := network.Graph(layer.Options{Precision: s.precision, ForCPU: s.device == inference.CPU})
	if err != nil {
		return nil, nil, err
	}
	session, err := inference.Open(model, inference.Options{Device: s.device, Half: s.precision == layer.FP16})
	return network, session, err
}
