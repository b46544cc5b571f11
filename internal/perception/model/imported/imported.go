// Package imported runs an object detector that the user exported as an ONNX file: YOLOX, Ultralytics'
// YOLO or one of the DETR family. It works out which from the file, and from one run on a blank picture.
package imported

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/cvimage"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/roaduser"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
)

// Detector finds road agents in single frames.
type Detector struct {
	model  onnx.Model // until Graph hands it over
	input  input
	family family
	reader roaduser.Reader
	info   Info
}

// Is says whether a path has the name of an ONNX file.
func Is(path string) bool { return strings.EqualFold(filepath.Ext(path), ".onnx") }

// Load reads a model. classes is a file of its class names, or a list of them with commas. If it is
// empty, the names are those in the model, or else COCO's.
func Load(path, classes string) (*Detector, error) {
	d, err := load(path, classes)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", path, err)
	}
	return d, nil
}

func load(path, classes string) (*Detector, error) {
	content, err := os.ReadFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	file, err := onnx.Read(content)
	if err != nil {
		return nil, err
	}
	d, count, err := recognise(file)
	if err != nil {
		return nil, err
	}
	names, source, err := classNames(classes, file.Metadata, count)
	if err != nil {
		return nil, err
	}
	d.reader = d.family.reader
	d.reader.Classes = roaduser.Classes(names)
	if len(d.Labels()) == 0 {
		return nil, fmt.Errorf("none of its classes (%s) is a road user: "+
			"with --classes, give them names such as person, car, bus or traffic light", abridged(names))
	}
	d.info = describe(file, d, names, source)
	// The same weights give other results under other names.
	d.info.Digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, sha256.Sum256(content), d.reader.Classes)))
	return d, nil
}

// Graph returns the model as it was exported, whatever the options. It can be called only once.
func (d *Detector) Graph(layer.Options) (onnx.Model, error) {
	model := d.model
	if model.Bytes == nil {
		return model, errors.New("the network's graph has been handed over already")
	}
	d.model = onnx.Model{}
	return model, nil
}

// Detect returns the detections of the first frames of the pictures, and does not look at the rest.
func (d *Detector) Detect(graph inference.Runner, pictures []picture.RGB, frames int) ([]wire.Detections, error) {
	found := make([]wire.Detections, frames)
	for i, frame := range pictures[:frames] {
		guesses, err := d.guess(graph, frame)
		if err != nil {
			return nil, fmt.Errorf("frame %d of the clip: %w", i+1, err)
		}
		found[i] = d.reader.Detections(guesses, float32(frame.Width)/float32(frame.Height))
	}
	return found, nil
}

func (d *Detector) guess(graph inference.Runner, frame picture.RGB) ([]roaduser.Guess, error) {
	at := d.input.place(frame, d.family.fit)
	pixels := d.family.colours.planes(cvimage.Resize(frame, at.picture.Dx(), at.picture.Dy()), at)
	outputs, err := graph.Run(d.input.tensors(pixels, at.canvas)...)
	if err != nil {
		return nil, err
	}
	return d.family.decode(outputs, at, d.reader)
}

// Name says which family the model is of.
func (d *Detector) Name() string { return d.info.Name }

// Digest is a SHA-256 of the file and of what its classes mean, in hex.
func (d *Detector) Digest() string { return d.info.Digest }

// Reads is how many frames it needs to report on so many: the same, since it takes each frame alone.
func (d *Detector) Reads(frames int) int { return frames }

// Labels lists the ROAD labels that the detector scores, in model order. It leaves the others NaN.
func (d *Detector) Labels() []int { return d.reader.Labels() }

// Info describes the model.
func (d *Detector) Info() Info { return d.info }
