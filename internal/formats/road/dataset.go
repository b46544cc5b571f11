package road

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"roadstream/rules"
)

// annotationFile matches those of ROAD, of ROAD-Waymo, and the blank ones of their challenges.
var annotationFile = regexp.MustCompile(`^(blank_)?road(_waymo)?_(trainval|train|val|test)(_v[\d.]+)?\.json$`)

// Footage is where a dataset folder keeps one of its videos.
type Footage struct {
	Name      string
	Path      string // of a video file, or a folder of frames
	NumFrames int    // as the annotations have it, or 0
}

// IsDataset reports whether a path is a folder with ROAD's annotations in it.
func IsDataset(path string) bool { return len(AnnotationsIn(path)) > 0 }

// AnnotationsIn lists a folder's files of annotations.
func AnnotationsIn(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range slices.Backward(entries) { // trainval, then test, then any blank one
		if annotationFile.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

// FindFootage returns the videos of a split, or all of them if it is empty, in the annotations'
// order. Its error has a line for each that is missing.
func FindFootage(folder, split string) ([]Footage, error) {
	all, err := LoadDataset(folder)
	if err != nil {
		return nil, err
	}
	if split == "" {
		return Locate(folder, all.Videos)
	}
	videos, err := all.Split(split)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	return Locate(folder, videos)
}

// Locate finds the footage of some of a folder's videos.
func Locate(folder string, videos []*Video) ([]Footage, error) {
	var found []Footage
	var missing []error
	for _, video := range videos {
		path, err := locate(folder, video.Name)
		if err != nil {
			missing = append(missing, err)
		}
		found = append(found, Footage{video.Name, path, video.NumFrames})
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("%s lacks %d of the %d videos to replay:\n%w",
			folder, len(missing), len(videos), errors.Join(missing...))
	}
	return found, nil
}

// LoadDataset reads the videos in all of a folder's annotations, each once.
func LoadDataset(folder string) (*Annotations, error) {
	paths := AnnotationsIn(folder)
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s is not a dataset folder: it has no road_trainval_v1.0.json", folder)
	}
	all := Annotations{Vocabulary: rules.ROAD()}
	for _, path := range paths {
		some, err := LoadAnnotations(path)
		if err != nil {
			return nil, err
		}
		for _, v := range some.Videos {
			if i := slices.IndexFunc(all.Videos, func(other *Video) bool { return other.Name == v.Name }); i < 0 {
				all.Videos = append(all.Videos, v)
			} else {
				all.Videos[i].Splits = append(all.Videos[i].Splits, v.Splits...)
			}
		}
	}
	return &all, nil
}

// locate prefers the video, since its frames may have been only partly extracted.
func locate(folder, name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q is not a name within the folder", name)
	}
	places := []string{filepath.Join("videos", name+".mp4"), filepath.Join("rgb-images", name)}
	for _, place := range places {
		path := filepath.Join(folder, place)
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path, err
		}
	}
	return "", fmt.Errorf("there is neither %s nor %s/", places[0], places[1])
}
