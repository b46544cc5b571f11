package bench

import (
	"bytes"
	"context"
	"image"
	"image/jpeg"
	"log/slog"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"roadstream/ingest"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/model/seeded"
	"roadstream/internal/research/bench/timing"
)

// The frames that ingest makes of ROAD's videos, by default.
const width, height, quality = 682, 512, 95

// Detection is the detector's speed.
type Detection struct {
	Name      string `json:"name"`
	Device    string `json:"device"`
	Precision string `json:"precision"`
	Untrained bool   `json:"untrained"`
	Stride    int    `json:"stride"`
	InFlight  int    `json:"in_flight"`
	Speed
	SecondsToReady   float64 `json:"seconds_to_ready"`
	FirstClipSeconds float64 `json:"first_clip_seconds"`
	SecondsPerClip   float64 `json:"seconds_per_clip"`  // from one answer to the next
	PeakMemory       uint64  `json:"peak_memory_bytes"` // of the whole process, so measure this first
}

// measureDetector opens the detector, and has it answer clips of JPEGs as a worker would, as many at once
// as it asks for. The first clip is timed apart, since the runtime sizes its buffers then.
func (p Plan) measureDetector(ctx context.Context, video *Video, scratch string) (Detection, error) {
	var model string
	if p.Untrained {
		slog.Info("making a seeded, untrained network")
		model = filepath.Join(scratch, "seeded.safetensors")
		if err := (seeded.Network{RoadR: true}).Save(model); err != nil {
			return Detection{}, err
		}
	}
	slog.Info("measuring the detector")
	var footage []*ingest.Source
	if video != nil {
		footage = append(footage, video.Source)
	}
	images, err := sampleImages()
	if err != nil {
		return Detection{}, err
	}
	debug.FreeOSMemory() // what came before is not the detector's

	began := time.Now()
	detector, err := p.Open(model, footage...)
	if err != nil {
		return Detection{}, err
	}
	defer detector.Close()
	d := Detection{
		Name: detector.Name(), Device: detector.Device(), Stride: p.Stride, InFlight: detector.InFlight(),
		Precision: detector.Precision(), Untrained: p.Untrained, SecondsToReady: time.Since(began).Seconds(),
	}
	var answered atomic.Int64
	answer := func() error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		// Two clips overlap, as in a drive. Each pair is a run of its own, or the detector would remember its pictures.
		n := int(answered.Add(1) - 1)
		clip := &wire.Clip{Run: strconv.Itoa(n / 2), Number: n + 1, Frames: make([]wire.Frame, p.Stride)}
		clip.Images = slices.Concat(images, images)[n%2*p.Stride:][:len(images)]
		return detector.Process(clip)
	}

	began = time.Now()
	if err := answer(); err != nil {
		return Detection{}, err
	}
	d.FirstClipSeconds = time.Since(began).Seconds()

	d.Speed, err = timed(func() (int, error) {
		clips, err := timing.Repeat(answer, d.InFlight, p.Duration)
		return clips * p.Stride, err
	})
	d.SecondsPerClip = float64(p.Stride) / d.FramesPerSecond
	d.PeakMemory = peakMemory()
	return d, err
}

func sampleImages() (images [][]byte, err error) {
	for _, frame := range seeded.Clip(width, height, 1) {
		pixels := image.NewRGBA(image.Rect(0, 0, width, height))
		for i := range width * height {
			copy(pixels.Pix[4*i:], frame.Pix[3*i:3*i+3])
			pixels.Pix[4*i+3] = 0xff
		}
		var encoded bytes.Buffer
		if err := jpeg.Encode(&encoded, pixels, &jpeg.Options{Quality: quality}); err != nil {
			return nil, err
		}
		images = append(images, encoded.Bytes())
	}
	return images, nil
}
