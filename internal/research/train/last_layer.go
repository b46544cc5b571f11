package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"roadstream/internal/clip/wire"
	"roadstream/internal/formats/road"
	"roadstream/internal/media/cvimage"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/retinanet"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/mlp"
)

type lastLayer struct {
	Frozen
	network *retinanet.Network
	session *inference.Session
	layers  []mlp.Layer
	perClip int
}

// LastLayer returns the head of 3D-RetinaNet, which has a net for each shape of anchor, and a func that frees the rest.
func LastLayer(f Frozen, videos Videos) (head Head, free func(), err error) {
	h := &lastLayer{Frozen: f}
	f.Running.Device, err = inference.Check(f.Running)
	if err != nil {
		return nil, nil, err
	}
	h.network, err = retinanet.Load(f.Model)
	if err != nil {
		return nil, nil, err
	}
	h.network.ExposePatches()
	model, err := h.network.Graph(layer.Options{ForCPU: f.Running.Device == inference.CPU})
	if err != nil {
		return nil, nil, err
	}
	weights, err := checkpoint.Load(f.Model) // the graph has used up the first
	if err != nil {
		return nil, nil, err
	}
	h.layers = retinanet.LastLayers(weights)
	frames := 0
	for _, video := range videos.Train {
		frames += len(video.Frames)
	}
	h.perClip = min(max(f.Examples*wire.ClipLength/max(frames, 1), 8), 1024)
	h.session, err = inference.Open(model, f.Running)
	if err != nil {
		return nil, nil, err
	}
	return h, h.session.Close, nil
}

func (h *lastLayer) nets(*rand.Rand) (nets []mlp.Net) {
	for _, layer := range h.layers {
		nets = append(nets, mlp.Net{layer})
	}
	return nets
}

func (h *lastLayer) learned(int) bool            { return true }
func (h *lastLayer) scoresLabel(truth, int) bool { return true }
func (h *lastLayer) isInput(int) bool            { return false }

func (h *lastLayer) finish([]mlp.Net, func() ([]scored, error)) (checkpoint.Weights, error) {
	h.session.Close() // to make room
	weights, err := checkpoint.Load(h.Model)
	if err == nil {
		retinanet.SetLastLayers(weights, h.layers)
	}
	return weights, err
}

func (h *lastLayer) extract(ctx context.Context, video *road.Video, use int, random *rand.Rand, add func(int, example) error) error {
	if use == forExactTest {
		return nil
	}
	decoder, err := decode.Open(ctx, decode.Options{Input: h.Footage[video.Name], Width: h.Width, Height: h.Height, Quality: 95})
	if err != nil {
		return err
	}
	defer decoder.Close()
	anchors := retinanet.Anchors(decoder.Info().FrameWidth, decoder.Info().FrameHeight)
	for ended := false; !ended; {
		var pictures []picture.RGB
		var truths [][]truth // nil for a frame that is not annotated
		for len(pictures) < wire.ClipLength {
			frame, err := decoder.Next()
			ended = errors.Is(err, io.EOF)
			if ended {
				break
			} else if err != nil {
				return err
			}
			rgb, err := cvimage.Decode(frame.Image)
			if err != nil {
				return fmt.Errorf("frame %d: %w", frame.Number, err)
			}
			var assigned []truth
			if i, found := slices.BinarySearchFunc(video.Frames, frame.Number, func(f road.Frame, n int) int { return cmp.Compare(f.Number, n) }); found {
				assigned = assign(anchors, video.Frames[i].Boxes, rgb.Width, rgb.Height)
			}
			pictures, truths = append(pictures, rgb), append(truths, assigned)
		}
		if err := h.sample(pictures, truths, random, add); err != nil {
			return err
		}
	}
	return nil
}

// sample takes a quarter of a clip's examples from each of: its positives, the background near them,
// any other background, and the background that the network now mistakes for agents.
func (h *lastLayer) sample(pictures []picture.RGB, truths [][]truth, random *rand.Rand, add func(int, example) error) error {
	var positives, beside, elsewhere []retinanet.Anchor
	for frame := range truths {
		for index, t := range truths[frame] {
			switch a := (retinanet.Anchor{Frame: frame, Index: index}); {
			case t.positive():
				positives = append(positives, a)
			case t == near:
				beside = append(beside, a)
			case t.background():
				elsewhere = append(elsewhere, a)
			}
		}
	}
	wanted := slices.Concat(draw(random, positives, h.perClip/4), draw(random, beside, h.perClip/4), draw(random, elsewhere, h.perClip/4))
	if len(wanted) == 0 {
		return nil
	}
	kept, patches, err := h.network.Patches(h.session, pictures, wanted)
	if err != nil {
		return err
	}
	var rows []int
	for row, a := range kept {
		if a.Frame < len(truths) && truths[a.Frame] != nil && truths[a.Frame][a.Index].background() {
			rows = append(rows, row)
		}
	}
	rows = draw(random, rows, h.perClip/4)
	for i := range wanted {
		rows = append(rows, len(kept)+i)
	}
	anchors := slices.Concat(kept, wanted)
	for _, row := range rows {
		a := anchors[row]
		if err := add(a.Index%retinanet.Shapes, example{patches.Row(row), truths[a.Frame][a.Index]}); err != nil {
			return err
		}
	}
	return nil
}

// draw returns at most n of the items, and reorders them.
func draw[T any](random *rand.Rand, items []T, n int) []T {
	n = min(n, len(items))
	for i := range n {
		k := i + random.IntN(len(items)-i)
		items[i], items[k] = items[k], items[i]
	}
	return items[:n]
}
