//go:build cgo

// Command trainroad makes the road model's head, for `make road`. It reads a dataset folder that also has
// masks/VIDEO/FRAME.png, in which 1 is road, 2 is kerb, 3 is a marking and 0 is anything else.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"roadstream/internal/formats/road"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/hub"
	"roadstream/internal/perception/model/roadway"
	"roadstream/internal/perception/nn/inference"
)

var (
	dataset = flag.String("dataset", "", "the dataset folder")
	holdOut = flag.String("hold-out", "", "videos to measure on and not learn from, with commas between them")
	cache   = flag.String("cache", "", "a folder that keeps this dataset's features for the next training")
	out     = flag.String("out", "head.safetensors", "the file to write")
	epochs  = flag.Int("epochs", 6, "passes over the frames")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	annotations, err := road.LoadDataset(*dataset)
	if err != nil {
		return err
	}
	var taught, heldOut []*road.Video
	for _, video := range annotations.Videos {
		if slices.Contains(strings.Split(*holdOut, ","), video.Name) {
			heldOut = append(heldOut, video)
		} else {
			taught = append(taught, video)
		}
	}
	examples, err := gather(taught)
	if err != nil {
		return err
	}
	if len(examples) < batch {
		return errors.New("there are too few masks to learn from")
	}
	head := fit(examples, rand.New(rand.NewPCG(1, 1)))
	if err := head.Save(*out); err != nil || len(heldOut) == 0 {
		return err
	}
	return measure(head, heldOut)
}

func openModel(head checkpoint.Weights) (*roadway.Model, error) {
	return roadway.OpenWith(context.Background(), hub.Options{Progress: os.Stderr}, inference.Options{Device: inference.CPU}, head)
}

// measure prints how well a head agrees with the masks of some videos.
func measure(head checkpoint.Weights, videos []*road.Video) error {
	model, err := openModel(head)
	if err != nil {
		return err
	}
	defer model.Close()
	var both, either float64
	for _, video := range videos {
		frames, err := readFrames(video)
		if err != nil {
			return err
		}
		for _, f := range frames {
			mask, err := model.Find(f.picture)
			if err != nil {
				return err
			}
			for i, truth := range f.ground.road {
				x, y := float64(i%f.ground.width)+0.5, float64(i/f.ground.width)+0.5
				found := mask.At(x/float64(f.ground.width), y/float64(f.ground.height)) > 0.5
				if found && truth > 0.5 {
					both++
				}
				if found || truth > 0.5 {
					either++
				}
			}
		}
	}
	fmt.Printf("road IoU on the %d videos that were held out: %.3f\n", len(videos), both/either)
	return nil
}
