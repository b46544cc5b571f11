package verdict

import (
	"path/filepath"
	"strings"

	"roadstream/event"
	"roadstream/internal/media/footage/sample"
)

// A Stretch is some seconds of one file.
type Stretch struct {
	ID     string  `json:"id"`
	Name   string  `json:"name,omitempty"`
	Sample string  `json:"sample,omitempty"`
	Track  int     `json:"track,omitempty"`
	Start  float64 `json:"start"` // from the file's own start
	End    float64 `json:"end"`
}

// FilesOf returns a run's footage. Where there are no files, one stands for its input, or else for the run itself.
func FilesOf(source, run string, setup *event.Setup) []event.File {
	switch {
	case setup == nil || setup.Live:
	case len(setup.Files) > 0:
		return setup.Files
	case setup.Input != "":
		return []event.File{{ID: setup.Input}}
	}
	return []event.File{{ID: strings.ReplaceAll(source+" "+run, "-", "_")}} // as a hyphen divides an ID
}

// StretchesOf returns the footage between two offsets of a run.
func StretchesOf(files []event.File, start, end float64) (stretches []Stretch) {
	for i, file := range files {
		from, to := max(start, file.Offset), end
		if i == 0 {
			from = start
		}
		if i+1 < len(files) {
			if start >= files[i+1].Offset {
				continue
			}
			to = min(end, files[i+1].Offset)
		}
		if _, name := KeysOf(file); from <= to {
			shift := file.Skip - file.Offset
			stretches = append(stretches, Stretch{file.ID, name, file.Sample, file.Track, from + shift, to + shift})
		}
	}
	return stretches
}

// KeysOf returns what a file is looked up by. Its content outlasts a new name, and its name a better copy.
func KeysOf(file event.File) (content, name string) {
	content, place, _ := strings.Cut(file.ID, "-")
	if file.Path == "" {
		return content, ""
	}
	return content, filepath.Base(file.Path) + " " + place
}

// isOf knows a file as an import does: by its ID, with or without the time in its name, or as another copy.
func (s Stretch) isOf(file event.File) bool {
	content, name := KeysOf(file)
	switch ours, _, _ := strings.Cut(s.ID, "-"); {
	case s.Track != file.Track:
		return false
	case s.ID == file.ID || s.ID == content || ours == file.ID:
		return true
	}
	// Past the end of a shorter copy, the offsets are those of the next file.
	return s.Name == name && sample.SameRecording(s.Sample, file.Sample) && s.Start <= file.Skip+file.Duration
}
