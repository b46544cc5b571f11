package detect

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/detr"
	"roadstream/internal/perception/model/hub"
	"roadstream/internal/perception/model/imported"
	"roadstream/internal/perception/model/retinanet"
	"roadstream/internal/perception/model/trackhead"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
	"roadstream/internal/support/usage"
)

// network is what a package under internal/perception/model provides: a graph, and the way to read its outputs.
type network interface {
	Name() string
	Digest() string
	// Labels lists the labels that it scores, in model order.
	Labels() []int
	// Reads is how many of a clip's pictures it needs to report on so many frames.
	Reads(frames int) int
	Graph(layer.Options) (onnx.Model, error)
	Detect(graph inference.Runner, pictures []picture.RGB, frames int) ([]wire.Detections, error)
}

// model is one kind of file that Options.Model can name.
type model struct {
	accepts func(modelFile) bool
	load    func(context.Context, modelFile, Options) (network, error)
	// agentsOnly networks look at one frame, and name agents. The other labels are added to them.
	agentsOnly bool
	// tight networks draw people with no margin.
	tight bool
}

// models is every detector. The first row that accepts the file is used.
var models = []model{
	{accepts: func(f modelFile) bool { return f.path == "" || f.isTrackHead() },
		load: loadDETR, agentsOnly: true, tight: true},
	{accepts: modelFile.isONNX, load: loadONNX, agentsOnly: true},
	{accepts: func(modelFile) bool { return true }, load: loadRetinaNet},
}

// modelFile is the file that Options.Model names.
type modelFile struct {
	path    string
	weights func() (checkpoint.Weights, error) // reads them only once
}

func newModelFile(path string) modelFile {
	return modelFile{path, sync.OnceValues(func() (checkpoint.Weights, error) { return checkpoint.Load(path) })}
}

func (f modelFile) isTrackHead() bool {
	weights, err := f.weights()
	return err == nil && trackhead.Is(weights)
}

func loadDETR(ctx context.Context, _ modelFile, options Options) (network, error) {
	return detr.Load(ctx, hub.Options{Folder: options.Folder, Progress: options.Progress})
}

func (f modelFile) isONNX() bool {
	_, notCheckpoint := f.weights()
	return notCheckpoint != nil && imported.Is(f.path)
}

func loadONNX(_ context.Context, file modelFile, options Options) (network, error) {
	if precision := layer.Precision(options.Precision); precision == layer.FP16 || precision == layer.Int8 ||
		options.Calibration != nil || options.survey != nil {
		return nil, usage.Errorf("%s runs in the precision that it was exported in, so it takes no --precision and no "+
			"calibration: export it in float16, or quantise it, with its makers' tools", file.path)
	}
	net, err := imported.Load(file.path, options.Classes)
	if err != nil {
		return nil, err
	}
	used, ignored := net.Info().Classes()
	slog.Info("class names are from "+net.Info().NamesFrom, "used", used, "ignored", ignored)
	return net, nil
}

func loadRetinaNet(_ context.Context, file modelFile, options Options) (network, error) {
	weights, err := file.weights()
	if err != nil {
		return nil, err
	}
	net, err := retinanet.From(file.path, weights)
	if err != nil {
		return nil, err
	}
	return net, net.SetFusion(options.Fusion)
}

// trackHead returns nil if the file is not one.
func (f modelFile) trackHead() (*trained, error) {
	if !f.isTrackHead() {
		return nil, nil
	}
	weights, _ := f.weights()
	head, err := trackhead.From(weights)
	if err != nil {
		return nil, fmt.Errorf("checkpoint %s: %w", f.path, err)
	}
	return &trained{head: head, digest: weights.Digest()}, nil
}
