package detect

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/rules"
)

// withPrecisionFor settles the precision "auto": int8 where a calibration ships and the device is the
// CPU, and otherwise fp32.
func (o Options) withPrecisionFor(net network, device inference.Device) (Options, error) {
	shipped, ships := net.(interface{ Calibration() []byte })
	if o.Precision == "auto" {
		o.Precision = string(layer.FP32)
		if ships && device == inference.CPU {
			o.Precision = string(layer.Int8)
		}
	}
	if o.Precision != string(layer.Int8) || o.Calibration != nil || !ships {
		return o, nil
	}
	o.Calibration = new(Calibration)
	return o, json.Unmarshal(shipped.Calibration(), o.Calibration)
}

// arithmetic also describes the network, since another precision or calibration gives other answers.
func (o Options) arithmetic(net network) (layer.Options, description, error) {
	options := layer.Options{Precision: layer.Precision(o.Precision)}
	d := description{name: net.Name(), digest: net.Digest(), labels: net.Labels()}
	if head, may := net.(interface{ ScoresEgo() bool }); may && head.ScoresEgo() {
		d.ego = rules.EgoActions()
	}
	switch options.Precision {
	case "", layer.FP32:
		return options, d, nil
	case layer.FP16:
	case layer.Int8:
		if o.Calibration == nil {
			return options, d, errors.New("int8 needs a calibration: " +
				"make one with `roadstream model calibrate`, and give it as --calibration")
		}
		if o.Calibration.Digest != net.Digest() {
			return options, d, fmt.Errorf("the calibration is for %s (weights %.12s), not for %s (weights %.12s)",
				o.Calibration.Model, o.Calibration.Digest, net.Name(), net.Digest())
		}
		options.Ranges = o.Calibration.Ranges
	default:
		return options, d, fmt.Errorf("unknown precision %q: use fp32, fp16 or int8", o.Precision)
	}
	d.name += " in " + o.Precision
	// A paused run resumes only under the same digest, so this text must not change.
	d.digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "{%s %s []} %v", d.name, d.digest, options.Ranges)))
	return options, d, nil
}
