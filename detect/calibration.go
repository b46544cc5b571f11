package detect

import (
	"context"
	"encoding/json"
	"fmt"

	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/support/textfile"
)

const calibrationVersion = 1

// Calibration holds what int8 must know: the range of each of a network's layers on some footage.
type Calibration struct {
	Version int          `json:"version"`
	Model   string       `json:"model"`
	Digest  string       `json:"digest"`
	Ranges  layer.Ranges `json:"ranges"`
}

// Calibrate runs the network on the clips, in float32.
func Calibrate(ctx context.Context, options Options, clips []*wire.Clip) (*Calibration, error) {
	var survey layer.Survey
	options.Precision, options.networkOnly, options.survey = string(layer.FP32), true, &survey
	d, err := Open(ctx, options)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	if _, err := d.processAll(ctx, clips); err != nil {
		return nil, err
	}
	return &Calibration{calibrationVersion, d.Name(), d.detector.describe(wire.Camera{}).digest, survey.Ranges}, nil
}

// surveyor passes each run's last output to a survey.
type surveyor struct {
	graph  inference.Runner
	survey *layer.Survey
}

func (s surveyor) Run(inputs ...inference.Tensor) ([]inference.Tensor, error) {
	outputs, err := s.graph.Run(inputs...)
	if err == nil {
		s.survey.Note(outputs[len(outputs)-1].Floats())
	}
	return outputs, err
}

// ReadCalibration reads a Calibration from a JSON file.
func ReadCalibration(path string) (*Calibration, error) {
	text, err := textfile.Read(path, 64<<20)
	if err != nil {
		return nil, fmt.Errorf("calibration: %w", err)
	}
	var c Calibration
	switch err := textfile.DecodeJSON([]byte(text), &c); {
	case err != nil:
		return nil, fmt.Errorf("calibration %s is not the JSON that `roadstream model calibrate` writes: %w", path, err)
	case c.Version > calibrationVersion:
		return nil, fmt.Errorf("calibration %s has version %d, which needs a newer roadstream", path, c.Version)
	case c.Version < 1 || len(c.Ranges) == 0:
		return nil, fmt.Errorf("calibration %s has no version or no ranges; `roadstream model calibrate` writes one", path)
	}
	var asWritten struct{ Ranges map[string][]*float32 } // an array of two would be padded or cut in silence
	_ = json.Unmarshal([]byte(text), &asWritten)
	for name, span := range asWritten.Ranges {
		if len(span) != 2 || span[0] == nil || span[1] == nil || *span[0] > *span[1] {
			return nil, fmt.Errorf("calibration %s: the range of %q must be two numbers, the lower first", path, name)
		}
	}
	return &c, nil
}
