package detect

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"slices"

	"golang.org/x/sync/errgroup"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/retinanet"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/scene"
	"roadstream/internal/support/usage"
)

// maxInFlight is about as many clips as one broker and one tube can keep up with.
const maxInFlight = 32

// Open loads the network. A missing runtime or device is found before any download.
func Open(ctx context.Context, options Options) (*Detector, error) {
	device, err := options.device()
	if err != nil {
		return nil, err
	}
	// Loading leaves several copies of the weights, and detection allocates too little to prompt their release.
	defer debug.FreeOSMemory()
	file := newModelFile(options.Model)
	if options.Classes != "" && !file.isONNX() {
		return nil, usage.Errorf("--classes is for --model FILE.onnx")
	}
	kind := models[slices.IndexFunc(models, func(m model) bool { return m.accepts(file) })]
	head, err := file.trackHead()
	if err != nil {
		return nil, err
	}
	net, err := kind.load(ctx, file, options)
	if err != nil {
		return nil, err
	}
	options, err = options.withPrecisionFor(net, device.Device)
	if err != nil {
		return nil, err
	}
	switch {
	case options.networkOnly:
		return start(net, options, device)
	case kind.agentsOnly:
		return startWithScene(ctx, kind, net, head, options, device)
	}
	d, err := start(net, options, device)
	if err == nil {
		d.detector = measured{d.detector}
	}
	if checkpoint, is := net.(*retinanet.Network); is && err == nil {
		d.backbone = checkpoint.Info().Backbone
	}
	return d, err
}

// startWithScene adds to a network that only names agents all that scores the other labels. Head may be nil.
func startWithScene(ctx context.Context, kind model, net network, head *trained,
	options Options, device inference.Options) (*Detector, error) {
	// A small network keeps its threads waiting, and the flow that follows it has only one. A second clip fills the cores.
	if device.Device == inference.CPU && runtime.GOMAXPROCS(0) > 1 {
		if options.Replay && options.Threads == 0 {
			options.InFlight = cmp.Or(options.InFlight, min(runtime.GOMAXPROCS(0), maxInFlight))
		}
		options.InFlight = cmp.Or(options.InFlight, 2)
		device.Threads = options.threads()
	}
	var road roadModel
	var loading errgroup.Group
	loading.Go(func() (err error) {
		road, err = openRoad(ctx, options, device)
		return err
	})
	d, err := start(net, options, device)
	err = cmp.Or(err, loading.Wait())
	if d == nil {
		d = new(Detector)
	}
	if road != nil {
		d.loaded = append(d.loaded, road)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	d.detector = lights{perceiver{frameDetector: d.detector, road: road, every: options.DetectEvery,
		agents: new(memo[wire.Detections]), roads: new(memo[scene.Road])}}
	if kind.tight {
		d.detector = withMargins{d.detector}
	}
	if head != nil {
		head.detector = d.detector
		d.detector = *head
	}
	return d, nil
}

// threads fills the cores, given that each clip in flight brings a thread of its own.
func (o Options) threads() int {
	return cmp.Or(o.Threads, max(runtime.GOMAXPROCS(0)+1-max(o.InFlight, 1), 1))
}

func (o Options) device() (device inference.Options, err error) {
	device = inference.Options{Device: inference.Device(o.Device), GPU: o.GPU, Memory: o.GPUMemory,
		Threads: o.threads(), Half: o.Precision == string(layer.FP16)}
	if o.Precision == string(layer.Int8) {
		if !slices.Contains([]inference.Device{"", inference.Auto, inference.CPU}, device.Device) {
			return device, fmt.Errorf("int8 is for the CPU: on %s, use --precision fp16", device.Device)
		}
		device.Device = inference.CPU
	}
	device.Device, err = inference.Check(device)
	return device, err
}

// start loads a network's graph into the runtime.
func start(net network, options Options, device inference.Options) (*Detector, error) {
	runtime.GC() // so that the graph takes the place of the file's bytes
	arithmetic, described, err := options.arithmetic(net)
	if err != nil {
		return nil, err
	}
	arithmetic.ForCPU, arithmetic.Survey = device.Device == inference.CPU, options.survey
	graph, err := net.Graph(arithmetic)
	if err != nil {
		return nil, err
	}
	debug.FreeOSMemory() // before the runtime makes copies of its own
	if device.Device == inference.TensorRT {
		slog.Info("the first clip of each new size waits for TensorRT to build an engine, which can take minutes")
	}
	session, err := inference.Open(graph, device)
	if err != nil {
		return nil, err
	}
	running := runningNetwork{net, session, described}
	if options.survey != nil {
		running.graph = surveyor{session, options.survey}
	}
	inFlight := 1
	if device.Device != inference.CPU { // while one clip is on the card, another is decoded and a third is sent on
		inFlight = 3
	}
	return &Detector{
		detector: running, device: string(session.Device()), precision: cmp.Or(options.Precision, string(layer.FP32)),
		inFlight: cmp.Or(options.InFlight, inFlight), loaded: []closer{session},
	}, nil
}

// runningNetwork is the detector that a network makes by itself.
type runningNetwork struct {
	network     network
	graph       inference.Runner
	description description
}

func (r runningNetwork) describe(wire.Camera) description { return r.description }
func (r runningNetwork) reads(frames int) int             { return r.network.Reads(frames) }

func (r runningNetwork) detect(clip *wire.Clip, pictures []picture.RGB) error {
	found, err := r.network.Detect(r.graph, fitted(r.network, pictures), len(clip.Frames))
	for i, detections := range found {
		clip.Frames[i].Seen = detections
	}
	return err
}
