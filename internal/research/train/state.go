package train

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"

	"roadstream/internal/formats/road"
	"roadstream/internal/perception/nn/learn"
	"roadstream/internal/perception/nn/mlp"
	"roadstream/internal/support/output"
)

// The uses of examples.
const (
	forTraining = iota
	forValidation
	forTest
	forExactTest // the track head's, on the boxes as annotated
	uses
)

// gathered says how far extraction has come.
type gathered struct {
	Videos int
	Counts map[string]int // by file
}

// gather extracts the examples, a video at a time. It returns a store for each use and net.
func gather(ctx context.Context, head Head, nets []mlp.Net, videos Videos, o Options) (sets [uses][]*store, err error) {
	path, done := filepath.Join(o.State, "gathered"), gathered{Counts: map[string]int{}}
	if err := readGob(path, &done); err != nil {
		return sets, err
	}
	for use := range sets {
		for i, net := range nets {
			name := fmt.Sprintf("examples-%d-%d", use, i)
			s, err := openStore(filepath.Join(o.State, name), net[0].Weight.Rows, done.Counts[name])
			if err != nil {
				return sets, err
			}
			sets[use] = append(sets[use], s)
		}
	}
	if done.Videos > 0 {
		slog.Info("resuming", "videos_read", done.Videos)
	}
	number, all := 0, len(videos.Train)+len(videos.Validation)+2*len(videos.Test)
	for use, list := range [uses][]*road.Video{videos.Train, videos.Validation, videos.Test, videos.Test} {
		for _, video := range list {
			number++
			if number <= done.Videos {
				continue
			}
			seed := o.Seed
			if use != forTraining { // so that every seed is judged on the same examples
				seed = 0
			}
			err := head.extract(ctx, video, use, rand.New(rand.NewPCG(seed, 1<<32+uint64(number))), func(net int, e example) error {
				o.Progress("reading videos", number-1, all)
				return sets[use][net].add(e)
			})
			for _, s := range sets[use] {
				done.Videos, done.Counts[filepath.Base(s.file.Name())] = number, s.count
				err = errors.Join(err, s.file.Sync())
			}
			err = errors.Join(err, ctx.Err())
			if err == nil {
				err = writeGob(path, done)
			}
			if err != nil {
				return sets, fmt.Errorf("%s: %w", video.Name, err)
			}
		}
	}
	return sets, nil
}

func closeSets(sets [uses][]*store) {
	for _, set := range sets {
		for _, s := range set {
			_ = s.file.Close() // it has been synced
		}
	}
}

// snapshot is the end of an epoch.
type snapshot struct {
	Epoch    int
	Nets     []mlp.Net
	Memories []learn.Memory
}

func save(state string, epoch int, nets []mlp.Net, steps []*step) error {
	s := snapshot{Epoch: epoch, Nets: nets}
	for _, step := range steps {
		s.Memories = append(s.Memories, step.Memory)
	}
	return writeGob(filepath.Join(state, "epoch"), s)
}

func restore(state string, nets []mlp.Net, steps []*step) (epochs int, err error) {
	var s snapshot
	if err := readGob(filepath.Join(state, "epoch"), &s); err != nil || s.Epoch == 0 {
		return 0, err
	}
	slog.Info("resuming", "after_epoch", s.Epoch)
	for i, net := range nets {
		steps[i].Memory = s.Memories[i]
		for l, layer := range net { // the graphs share this memory
			copy(layer.Weight.Data, s.Nets[i][l].Weight.Data)
			copy(layer.Bias.Data, s.Nets[i][l].Bias.Data)
		}
	}
	return s.Epoch, nil
}

func writeGob(path string, value any) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		return err
	}
	return output.WriteFile(path, encoded.Bytes())
}

func readGob(path string, value any) error {
	encoded, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && gob.NewDecoder(bytes.NewReader(encoded)).Decode(value) != nil {
		return fmt.Errorf("%s is damaged; remove its folder to start afresh", path)
	}
	return err
}
