package detect

import (
	"context"
	"errors"
	"log/slog"

	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/hub"
	"roadstream/internal/perception/model/roadway"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/scene"
)

// openRoad loads the road model. If it cannot be downloaded, the result is nil, so that a machine
// without a network still detects.
func openRoad(ctx context.Context, options Options, device inference.Options) (roadModel, error) {
	device.Half = false
	if device.Device == inference.TensorRT { // an engine would take minutes to build, and save little
		device.Device = inference.CUDA
	}
	model, err := roadway.Open(ctx, hub.Options{Folder: options.RoadFolder, Progress: options.Progress}, device)
	if errors.Is(err, roadway.ErrNoBackbone) && options.RoadFolder == "" && ctx.Err() == nil {
		slog.Warn("lanes, pavements and crossing will not be scored; "+
			"to use a copy of the road model in another folder, give --road-model", "error", err)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return roadFinder{model}, nil
}

// HasRoadModel reports whether the road model is at hand, or can be downloaded.
func HasRoadModel(ctx context.Context, options Options) bool {
	_, err := roadway.Fetch(ctx, hub.Options{Folder: options.RoadFolder, Progress: options.Progress})
	return err == nil
}

type roadFinder struct{ *roadway.Model }

func (r roadFinder) Find(p picture.RGB) (scene.Road, error) { return r.Model.Find(p) }
