package road

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

	"roadstream/internal/logic/labelset"
	"roadstream/rules"
)

const (
	maxAnnotationBytes = 4 << 30
	numGroups          = 3
	maxNamesShown      = 10
)

// There is a kind of tube for each group of labels, and two more for their combinations.
const (
	duplexKind = numGroups + iota
	tripletKind
	numKinds
)

var kinds = [numKinds]string{"agent", "action", "loc", "duplex", "triplet"}

// kindOf returns the kind that stands between a key's prefix and suffix, or -1.
func kindOf(key, prefix, suffix string) int {
	return slices.IndexFunc(kinds[:], func(kind string) bool { return key == prefix+kind+suffix })
}

// LoadAnnotations reads a file such as road_trainval_v1.0.json. It decodes a frame at a time, so it
// needs little more memory than its result. It keeps only ROAD's 41 labels.
func LoadAnnotations(path string) (*Annotations, error) { return LoadAnnotationsAs(path, rules.ROAD()) }

// LoadAnnotationsAs keeps the labels that a vocabulary names. If that is nil, it is the file's own.
func LoadAnnotationsAs(path string, labels *rules.Vocabulary) (*Annotations, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > maxAnnotationBytes {
		return nil, fmt.Errorf("%s: %d bytes is over the limit of 4 GiB for annotations", path, info.Size())
	}
	a, err := readAnnotations(io.LimitReader(file, maxAnnotationBytes), labels)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

// The lists of names may follow the videos in the file, so videos are first read with their ids.
type (
	rawVideo struct {
		Video
		frames map[int]rawFrame
		tubes  [numKinds][]rawTube
	}
	rawFrame struct {
		annotated bool
		aspect    float64
		boxes     []rawBox // by key
	}
	rawBox struct {
		key, track string
		corners    [4]float64
		ids        [numGroups][]labelID
	}
	rawTube struct {
		id      string
		labelID labelID
		annos   map[int]string // the key of its box in each frame
	}
)

func readAnnotations(src io.Reader, vocabulary *rules.Vocabulary) (*Annotations, error) {
	a := Annotations{Vocabulary: vocabulary}
	var videos []*rawVideo
	var names [numKinds][]string
	err := eachKeyOfFile(src, func(dec *json.Decoder, key string) error {
		switch kind := kindOf(key, "all_", "_labels"); {
		case kind >= 0:
			return dec.Decode(&names[kind])
		case key == "agent_labels" || key == "action_labels" || key == "loc_labels":
			return dec.Decode(&a.listed[kindOf(key, "", "_labels")])
		case key == "duplex_labels":
			return dec.Decode(&a.Duplexes)
		case key == "triplet_labels":
			return dec.Decode(&a.Triplets)
		case key == "db":
			return eachKey(dec, func(name string) error {
				v := &rawVideo{Video: Video{Name: name}, frames: map[int]rawFrame{}}
				videos = append(videos, v)
				return v.decode(dec)
			})
		}
		return dec.Decode(&ignored{})
	})
	if err != nil {
		return nil, err
	}
	if len(videos) == 0 {
		return nil, errors.New(`no videos under "db": these are not ROAD's annotations`)
	}
	if vocabulary == nil {
		a.Vocabulary, err = a.ownVocabulary()
		if err != nil {
			return nil, err
		}
	}
	labels := newLabelTable(&a, names)
	for i, raw := range videos {
		v, err := raw.resolve(labels)
		if err != nil {
			return nil, fmt.Errorf("db: %s: %w", raw.Name, err)
		}
		a.Videos, videos[i] = append(a.Videos, v), nil
	}
	return &a, nil
}

func (v *rawVideo) decode(dec *json.Decoder) error {
	return eachKey(dec, func(key string) error {
		switch kind := kindOf(key, "", "_tubes"); {
		case kind >= 0:
			return eachKey(dec, func(name string) error {
				t, err := decodeTube(dec, name)
				v.tubes[kind] = append(v.tubes[kind], t)
				return err
			})
		case key == "split_ids":
			return dec.Decode(&v.Splits)
		case key == "numf":
			return dec.Decode((*wholeNumber)(&v.NumFrames))
		case key == "frames":
			return eachKey(dec, func(number string) (err error) {
				n, ok := parseFrame(number)
				if !ok {
					return fmt.Errorf("want a frame number from 1 to %d", MaxFrame)
				}
				v.frames[n], err = decodeFrame(dec)
				return err
			})
		}
		return dec.Decode(&ignored{})
	})
}

func decodeTube(dec *json.Decoder, name string) (rawTube, error) {
	var tube struct {
		LabelID labelID           `json:"label_id"`
		Annos   map[string]string `json:"annos"`
	}
	if err := dec.Decode(&tube); err != nil {
		return rawTube{}, err
	}
	annos := make(map[int]string, len(tube.Annos))
	for frame, key := range tube.Annos {
		n, ok := parseFrame(frame)
		if !ok {
			return rawTube{}, fmt.Errorf("annos: want a frame number from 1 to %d, not %.40q", MaxFrame, frame)
		}
		annos[n] = key
	}
	return rawTube{name, tube.LabelID, annos}, nil
}

func decodeFrame(dec *json.Decoder) (rawFrame, error) {
	var frame struct {
		Annotated     wholeNumber `json:"annotated"`
		Width, Height float64
		Annos         map[string]struct {
			Box       []number  `json:"box"`
			Agents    []labelID `json:"agent_ids"`
			Actions   []labelID `json:"action_ids"`
			Locations []labelID `json:"loc_ids"`
			Track     string    `json:"tube_uid"`
		} `json:"annos"`
	}
	if err := dec.Decode(&frame); err != nil {
		return rawFrame{}, err
	}
	boxes := make([]rawBox, 0, len(frame.Annos))
	for _, key := range slices.Sorted(maps.Keys(frame.Annos)) {
		anno := frame.Annos[key]
		b := rawBox{key: key, track: anno.Track, ids: [...][]labelID{anno.Agents, anno.Actions, anno.Locations}}
		// Corners a little outside the frame occur; those far outside are in pixels.
		if len(anno.Box) != len(b.corners) || slices.Min(anno.Box) < -1 || slices.Max(anno.Box) > 2 {
			return rawFrame{}, fmt.Errorf("%s: box is %v, want x1, y1, x2, y2 from 0 to 1", key, anno.Box)
		}
		for i, c := range anno.Box {
			b.corners[i] = min(max(float64(c), 0), 1)
		}
		boxes = append(boxes, b)
	}
	raw := rawFrame{annotated: frame.Annotated > 0, boxes: boxes}
	if frame.Width >= 1 && frame.Height >= 1 {
		raw.aspect = frame.Width / frame.Height
	}
	return raw, nil
}

// labelTable maps each kind's ids to the labels in use, or to unused.
type labelTable struct {
	byID [numKinds][]int
	sets labelset.Pool
}

const unused = -1

func newLabelTable(a *Annotations, names [numKinds][]string) labelTable {
	t := labelTable{sets: labelset.Pool{}}
	table := &t.byID
	for kind, list := range names {
		if list == nil && kind < numGroups { // a file that uses all its labels needs only one list
			list = a.listed[kind]
		}
		var unknown []string
		for _, name := range list {
			label := a.find(kind, name)
			if label == unused {
				unknown = append(unknown, strings.TrimSpace(name))
			}
			table[kind] = append(table[kind], label)
		}
		// ROAD itself has names that are not in use, but lacks none that is.
		if len(unknown) > 0 &&
			slices.ContainsFunc(a.byID(kind), func(label int) bool { return !slices.Contains(table[kind], label) }) {
			slog.Warn("the annotations have unknown labels, which are left out; check their spelling",
				"list", "all_"+kinds[kind]+"_labels", "names", fmt.Sprintf("%.40q", unknown[:min(len(unknown), maxNamesShown)]))
		}
	}
	return t
}

func (t *labelTable) label(kind int, id labelID) (int, error) {
	if id >= labelID(len(t.byID[kind])) {
		return 0, fmt.Errorf("%s id %d, but all_%[1]s_labels has %[3]d names", kinds[kind], id, len(t.byID[kind]))
	}
	return t.byID[kind][id], nil
}

func (t *labelTable) box(raw rawBox) (Box, error) {
	var set rules.Set
	for group, ids := range raw.ids {
		for _, id := range ids {
			if label, err := t.label(group, id); err != nil {
				return Box{}, err
			} else if label != unused {
				set = set.With(label)
			}
		}
	}
	return Box{Corners: raw.corners, Track: raw.track, labels: t.sets.Share(set)}, nil
}

func (v *rawVideo) resolve(labels labelTable) (*Video, error) {
	video := v.Video
	for _, n := range slices.Sorted(maps.Keys(v.frames)) {
		raw := v.frames[n]
		if !raw.annotated {
			continue
		}
		video.Aspect = cmp.Or(video.Aspect, raw.aspect)
		frame := Frame{Number: n, Boxes: make([]Box, len(raw.boxes))}
		for i, b := range raw.boxes {
			var err error
			frame.Boxes[i], err = labels.box(b)
			if err != nil {
				return nil, fmt.Errorf("frames: %d: %s: %w", n, b.key, err)
			}
		}
		video.Frames = append(video.Frames, frame)
	}
	for kind, tubes := range v.tubes {
		if kind >= numGroups && len(labels.byID[kind]) == 0 {
			continue // a file that is cut down to the 41 labels
		}
		for _, raw := range tubes {
			t, err := v.resolveTube(raw, kind, labels)
			if err != nil {
				return nil, fmt.Errorf("tube %s: %w", raw.id, err)
			}
			if t.Label != unused && len(t.Frames) > 0 {
				video.Tubes = append(video.Tubes, t)
			}
		}
	}
	return &video, nil
}

func (v *rawVideo) resolveTube(raw rawTube, kind int, labels labelTable) (Tube, error) {
	label, err := labels.label(kind, raw.labelID)
	if err != nil || label == unused {
		return Tube{Label: unused}, err
	}
	t := Tube{ID: raw.id, Label: label, Frames: slices.Sorted(maps.Keys(raw.annos)),
		Boxes: make([][4]float64, len(raw.annos))}
	for i, n := range t.Frames {
		boxes := v.frames[n].boxes
		at, ok := slices.BinarySearchFunc(boxes, raw.annos[n],
			func(b rawBox, key string) int { return strings.Compare(b.key, key) })
		if !ok {
			return Tube{}, fmt.Errorf("frame %d has no box %q", n, raw.annos[n])
		}
		t.Boxes[i] = boxes[at].corners
	}
	return t, nil
}
