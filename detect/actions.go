package detect

import (
	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/lamp"
	"roadstream/internal/perception/model/trackhead"
)

// lights adds the colour of each traffic light.
type lights struct{ detector }

var light, red = labelset.MustIndex("TL"), labelset.MustIndex("Red")

func (l lights) describe(camera wire.Camera) description {
	return l.detector.describe(camera).with("", "lamps", []int{red + lamp.Red, red + lamp.Amber, red + lamp.Green})
}

func (l lights) detect(clip *wire.Clip, pictures []picture.RGB) error {
	if err := l.detector.detect(clip, pictures); err != nil {
		return err
	}
	for i, frame := range clip.Frames {
		for _, box := range frame.Seen.Boxes {
			if sure := box.Scores[light]; sure > 0 {
				for colour, score := range lamp.Read(pictures[i], box.Corners) {
					box.Scores[red+colour] = min(score, sure)
				}
			}
		}
	}
	return nil
}

// trained adds a track head that the user trained. Its scores replace any others for the labels that it learned.
type trained struct {
	detector
	head   *trackhead.Head
	digest string
}

func (t trained) describe(camera wire.Camera) description {
	d := t.detector.describe(camera)
	return d.with(" with a track head", t.digest, t.head.Labels(d.labels))
}

func (t trained) detect(clip *wire.Clip, pictures []picture.RGB) error {
	if err := t.detector.detect(clip, pictures); err != nil {
		return err
	}
	t.head.Score(clip.Frames, float64(pictures[0].Width)/float64(pictures[0].Height))
	return nil
}
