//go:build cgo

package detect

import (
	"context"

	"roadstream/internal/detr"
	"roadstream/internal/inference"
	"roadstream/internal/picture"
	"roadstream/internal/retinanet"
	"roadstream/internal/wire"
	"roadstream/rules"
)

type network interface {
	Detect(frames []picture.RGB, answers int) ([]wire.Sighting, error)
	Name() string
	Digest() string
	Device() inference.Device
	Close()
}

// Open loads the network. A missing runtime or device is found before any download.
func Open(ctx context.Context, options Options) (*Detector, error) {
	running := inference.Options{Device: inference.Device(options.Device), Threads: options.Threads}
	if _, err := inference.Check(running); err != nil {
		return nil, err
	}
	if options.Model != "" {
		retina, err := retinanet.Open(options.Model, running)
		if err != nil {
			return nil, err
		}
		labels := make([]int, rules.NumLabels)
		for i := range labels {
			labels[i] = i
		}
		return newDetector(retina, labels, true), nil
	}
	open, err := detr.Open(ctx, detr.Options{Folder: options.Folder, Progress: options.Progress, Options: running})
	if err != nil {
		return nil, err
	}
	return newDetector(open, open.Labels(), false), nil
}

func newDetector(net network, labels []int, looksAhead bool) *Detector {
	d := &Detector{
		signature: wire.Detector{Name: net.Name(), Digest: net.Digest()},
		device:    string(net.Device()),
		close:     net.Close,
	}
	for _, label := range labels {
		d.signature.Labels = append(d.signature.Labels, rules.Name(label))
	}
	d.look = func(images [][]byte, answers int) ([]wire.Sighting, error) {
		if !looksAhead {
			images = images[:answers]
		}
		frames, err := decodeAll(images)
		if err != nil {
			return nil, err
		}
		return net.Detect(frames, answers)
	}
	return d
}
