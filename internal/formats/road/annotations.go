package road

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"roadstream/internal/logic/labelset"
	"roadstream/rules"
)

// Annotations is ROAD's ground truth. Labels that the file has but the vocabulary lacks are dropped.
type Annotations struct {
	Vocabulary *rules.Vocabulary
	Videos     []*Video // in the order of the file
	Duplexes   []string // such as "Ped-Stop"
	Triplets   []string // such as "Ped-Stop-Pav"

	listed [numGroups][]string // each group's labels in use, in the file's order, if it gives them
}

// Video is the ground truth of one video.
type Video struct {
	Name      string
	Splits    []string
	NumFrames int
	Aspect    float64 // the frames' width over their height, or 0 if the file does not say
	Frames    []Frame // the annotated ones, ascending
	Tubes     []Tube  // those of agents, then of actions, locations, duplexes and triplets
}

// Frame is an annotated frame, possibly with nothing in it.
type Frame struct {
	Number int
	Boxes  []Box
}

// Box is one agent in one frame.
type Box struct {
	Corners [4]float64 // x1, y1, x2, y2, from 0 to 1
	Track   string     // the same for all of an agent's boxes in a video
	labels  *rules.Set // shared, since a set of its own would triple the size of a box
}

// Set returns the box's true labels.
func (b Box) Set() rules.Set {
	if b.labels == nil {
		return rules.Set{}
	}
	return *b.labels
}

// Labels is Set, for ROAD's vocabulary.
func (b Box) Labels() labelset.Mask { return labelset.MaskOf(new(b.Set())) }

// Has reports whether the box has a label.
func (b Box) Has(label int) bool { return b.labels != nil && b.labels.Has(label) }

// Tube is a stretch of frames in which one agent has one label.
type Tube struct {
	ID     string
	Label  int          // in the vocabulary, followed by Duplexes and Triplets
	Frames []int        // ascending
	Boxes  [][4]float64 // one for each frame, from 0 to 1
}

// find returns the Label of a name in one kind of tube, or unused.
func (a *Annotations) find(kind int, name string) int {
	name = strings.TrimSpace(name)
	if kind < numGroups {
		label, known := a.Vocabulary.Index(name)
		if !known || a.Vocabulary == rules.ROAD() && int(rules.GroupOf(label)) != kind {
			return unused
		}
		return label
	}
	first, names := a.Vocabulary.Len(), a.Duplexes
	if kind == tripletKind {
		first, names = first+len(a.Duplexes), a.Triplets
	}
	if i := slices.Index(names, name); i >= 0 {
		return first + i
	}
	return unused
}

// byID returns the Label for each label_id of a scored tube. It is unused if the vocabulary lacks it.
func (a *Annotations) byID(kind int) (labels []int) {
	lists := [numKinds][]string{a.listed[0], a.listed[1], a.listed[2], a.Duplexes, a.Triplets}
	for _, name := range lists[kind] {
		labels = append(labels, a.find(kind, name))
	}
	if kind < numGroups && labels == nil {
		for label := range a.Vocabulary.Len() {
			if a.Vocabulary.Group(label) == rules.Group(kind).String() {
				labels = append(labels, label)
			}
		}
	}
	return labels
}

// ownVocabulary is ROAD's, unless the file has a label in use that ROAD lacks.
func (a *Annotations) ownVocabulary() (*rules.Vocabulary, error) {
	road := Annotations{Vocabulary: rules.ROAD()}
	var names, groups, added []string
	for group, list := range a.listed {
		for _, name := range list {
			names, groups = append(names, strings.TrimSpace(name)), append(groups, rules.Group(group).String())
			if road.find(group, name) == unused {
				added = append(added, name)
			}
		}
	}
	if added == nil {
		return rules.ROAD(), nil
	}
	slog.Info("the annotations have labels of their own",
		"labels", len(names), "beyond_ROAD", fmt.Sprintf("%.40q", added[:min(len(added), maxNamesShown)]))
	return rules.NewVocabulary(names, groups)
}

// Split returns the videos of the named split, such as "val_3".
func (a *Annotations) Split(name string) ([]*Video, error) {
	var videos []*Video
	known := map[string]bool{}
	for _, v := range a.Videos {
		if slices.Contains(v.Splits, name) {
			videos = append(videos, v)
		}
		for _, split := range v.Splits {
			known[split] = true
		}
	}
	if len(videos) == 0 {
		return nil, fmt.Errorf("unknown split %q: the annotations have %s",
			name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	return videos, nil
}
