package train

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"roadstream/internal/formats/road"
	"roadstream/internal/perception/nn/inference"
)

// Frozen is the part of 3D-RetinaNet that is not trained, and what it looks at.
type Frozen struct {
	Model         string
	Running       inference.Options
	Footage       map[string]string // each video's path
	Width, Height int               // 0 is the network's
	Examples      int               // about how many to train on
}

// ChooseVideos reads a dataset folder's splits. No video is used in two ways.
func ChooseVideos(folder, split, validation, test string) (v Videos, err error) {
	all, err := road.LoadDataset(folder)
	if err != nil {
		return v, err
	}
	if usual := strings.Replace(split, "train", "val", 1); validation == "" && usual != split {
		if _, err := all.Split(usual); err == nil {
			validation = usual
			slog.Info("validating on " + usual + "; --validation chooses another")
		}
	}
	usedIn := map[string]string{}
	for use, list := range []*[]*road.Video{&v.Train, &v.Validation, &v.Test} {
		name := []string{split, validation, test}[use]
		if name == "" && use != forTraining {
			continue
		}
		*list, err = all.Split(name)
		if err != nil {
			return v, fmt.Errorf("%s: %w", folder, err)
		}
		role := name + " for " + []string{"training", "validation", "the test"}[use]
		for _, video := range *list {
			if other, used := usedIn[video.Name]; used {
				return v, fmt.Errorf("%s is in both %s and %s, so the figures would flatter", video.Name, other, role)
			}
			usedIn[video.Name] = role
		}
	}
	if validation == "" {
		if len(v.Train) < 2 {
			return v, fmt.Errorf("%s has one video, and validation needs another: give --validation", split)
		}
		for i := len(v.Train) - 1; i >= 0; i -= 5 {
			v.Validation = append(v.Validation, v.Train[i])
			v.Train = slices.Delete(v.Train, i, i+1)
		}
	}
	return v, nil
}

// Prepare locks the state folder, and keeps only what still holds: the examples if the input files and the
// settings of extraction are as they were, and the last epoch if those of fitting are too.
func Prepare(state, extraction, fitting string, inputs []string) (unlock func(), err error) {
	for _, path := range inputs {
		if info, err := os.Stat(path); err == nil {
			extraction += fmt.Sprintf("\n%q %d %d", path, info.Size(), info.ModTime().UnixNano())
		}
	}
	if err := os.MkdirAll(state, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(state, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another process is using %s", state)
	}
	unlock = func() { _ = lock.Unlock() }
	for _, part := range [][2]string{{"epoch", extraction + fitting}, {"gathered", extraction}} {
		path := filepath.Join(state, part[0])
		before, err := os.ReadFile(path + ".settings")
		if string(before) == part[1] {
			continue
		} else if err == nil {
			slog.Warn("the settings or the inputs have changed, so some work starts afresh", "dropped", path)
		}
		if err := errors.Join(os.RemoveAll(path), os.WriteFile(path+".settings", []byte(part[1]), 0o644)); err != nil {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}
