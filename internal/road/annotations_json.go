package road

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/bits"
	"os"
	"slices"
	"strings"

	"roadstream/rules"
)

const (
	maxAnnotationBytes = 4 << 30
	numGroups          = 3
	maxIDs             = 64 // in one group; ROAD's longest list has 22
)

// idLists are the keys of the lists that each group's ids index.
var idLists = [numGroups]string{"all_agent_labels", "all_action_labels", "all_loc_labels"}

// LoadAnnotations reads a file such as road_trainval_v1.0.json. It decodes a frame at a time, so it
// needs little more memory than its result.
func LoadAnnotations(path string) (*Annotations, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > maxAnnotationBytes {
		return nil, fmt.Errorf("%s: %d bytes is over the limit of 4 GiB for annotations", path, info.Size())
	}
	a, err := readAnnotations(io.LimitReader(file, maxAnnotationBytes))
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
		tubes  [numGroups][]rawTube
	}
	rawFrame struct {
		annotated bool
		boxes     []rawBox // by key
	}
	rawBox struct {
		key, track string
		corners    [4]float64
		ids        [numGroups]uint64
	}
	rawTube struct {
		id      string
		LabelID uint           `json:"label_id"`
		Annos   map[int]string `json:"annos"`
	}
)

func readAnnotations(src io.Reader) (*Annotations, error) {
	buffered := bufio.NewReaderSize(src, 1<<16)
	if start, _ := buffered.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = buffered.Discard(len(byteOrderMark))
	}
	dec := json.NewDecoder(buffered)

	var a Annotations
	var videos []*rawVideo
	var names [numGroups][]string
	err := eachKey(dec, func(key string) error {
		switch group := slices.Index(idLists[:], key); {
		case group >= 0:
			return dec.Decode(&names[group])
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
	labels := newLabelTable(names)
	for i, raw := range videos {
		v, err := raw.resolve(labels)
		if err != nil {
			return nil, fmt.Errorf("db: %s: %w", raw.Name, err)
		}
		a.Videos, videos[i] = append(a.Videos, v), nil
	}
	return &a, nil
}

// eachKey calls value to decode what follows each key of an object. Errors gain the path of keys.
func eachKey(dec *json.Decoder, value func(key string) error) error {
	if open, err := dec.Token(); err != nil {
		return explain(err)
	} else if open != json.Delim('{') {
		return fmt.Errorf("want a JSON object at byte %d", dec.InputOffset())
	}
	for dec.More() {
		token, err := dec.Token()
		if err != nil {
			return explain(err)
		}
		key, _ := token.(string)
		if err := value(key); err != nil {
			return fmt.Errorf("%s: %w", key, explain(err))
		}
	}
	_, err := dec.Token()
	return explain(err)
}

func explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the file ends too soon")
	}
	return err
}

// ignored takes any JSON value and keeps none of it.
type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

func (v *rawVideo) decode(dec *json.Decoder) error {
	return eachKey(dec, func(key string) error {
		switch group := slices.Index([]string{"agent_tubes", "action_tubes", "loc_tubes"}, key); {
		case group >= 0:
			return eachKey(dec, func(id string) error {
				t := rawTube{id: id}
				err := dec.Decode(&t)
				v.tubes[group] = append(v.tubes[group], t)
				return err
			})
		case key == "split_ids":
			return dec.Decode(&v.Splits)
		case key == "numf":
			return dec.Decode(&v.NumFrames)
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

func decodeFrame(dec *json.Decoder) (rawFrame, error) {
	var frame struct {
		Annotated int `json:"annotated"`
		Annos     map[string]struct {
			Box       []float64 `json:"box"`
			Agents    []uint    `json:"agent_ids"`
			Actions   []uint    `json:"action_ids"`
			Locations []uint    `json:"loc_ids"`
			Track     string    `json:"tube_uid"`
		} `json:"annos"`
	}
	if err := dec.Decode(&frame); err != nil {
		return rawFrame{}, err
	}
	boxes := make([]rawBox, 0, len(frame.Annos))
	for _, key := range slices.Sorted(maps.Keys(frame.Annos)) {
		anno := frame.Annos[key]
		b := rawBox{key: key, track: anno.Track}
		// Corners a little outside the frame occur; those far outside are in pixels.
		if len(anno.Box) != len(b.corners) || slices.Min(anno.Box) < -1 || slices.Max(anno.Box) > 2 {
			return rawFrame{}, fmt.Errorf("%s: box is %v, want x1, y1, x2, y2 from 0 to 1", key, anno.Box)
		}
		for i, c := range anno.Box {
			b.corners[i] = min(max(c, 0), 1)
		}
		for group, ids := range [numGroups][]uint{anno.Agents, anno.Actions, anno.Locations} {
			for _, id := range ids {
				if id >= maxIDs {
					return rawFrame{}, fmt.Errorf("%s: %s id %d is over the limit of %d", key, rules.Group(group), id, maxIDs-1)
				}
				b.ids[group] |= 1 << id
			}
		}
		boxes = append(boxes, b)
	}
	return rawFrame{annotated: frame.Annotated > 0, boxes: boxes}, nil
}

// labelTable maps each group's ids to labels in model order, or to unused.
type labelTable [numGroups][]int

const unused = -1

func newLabelTable(names [numGroups][]string) labelTable {
	var table labelTable
	for group, list := range names {
		for _, name := range list {
			label, ok := rules.Index(name)
			if !ok || label >= rules.NumLabels || rules.GroupOf(label) != rules.Group(group) {
				label = unused
			}
			table[group] = append(table[group], label)
		}
	}
	return table
}

func (t *labelTable) label(group int, id uint) (int, error) {
	if id >= uint(len(t[group])) {
		return 0, fmt.Errorf("%s id %d, but %s has %d names", rules.Group(group), id, idLists[group], len(t[group]))
	}
	return t[group][id], nil
}

func (t *labelTable) box(raw rawBox) (Box, error) {
	b := Box{Corners: raw.corners, Track: raw.track}
	for group, ids := range raw.ids {
		for ; ids != 0; ids &= ids - 1 {
			label, err := t.label(group, uint(bits.TrailingZeros64(ids)))
			if err != nil {
				return Box{}, err
			}
			if label != unused {
				b.labels |= 1 << label
			}
		}
	}
	return b, nil
}

func (v *rawVideo) resolve(labels labelTable) (*Video, error) {
	video := v.Video
	for _, n := range slices.Sorted(maps.Keys(v.frames)) {
		raw := v.frames[n]
		if !raw.annotated {
			continue
		}
		frame := Frame{Number: n, Boxes: make([]Box, len(raw.boxes))}
		for i, b := range raw.boxes {
			var err error
			if frame.Boxes[i], err = labels.box(b); err != nil {
				return nil, fmt.Errorf("frames: %d: %s: %w", n, b.key, err)
			}
		}
		video.Frames = append(video.Frames, frame)
	}
	for group, tubes := range v.tubes {
		for _, raw := range tubes {
			t, err := v.resolveTube(raw, group, labels)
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

func (v *rawVideo) resolveTube(raw rawTube, group int, labels labelTable) (Tube, error) {
	label, err := labels.label(group, raw.LabelID)
	if err != nil || label == unused {
		return Tube{Label: unused}, err
	}
	t := Tube{ID: raw.id, Label: label, Frames: slices.Sorted(maps.Keys(raw.Annos)), Boxes: make([][4]float64, len(raw.Annos))}
	for i, n := range t.Frames {
		boxes := v.frames[n].boxes
		at, ok := slices.BinarySearchFunc(boxes, raw.Annos[n], func(b rawBox, key string) int { return strings.Compare(b.key, key) })
		if !ok {
			return Tube{}, fmt.Errorf("frame %d has no box %q", n, raw.Annos[n])
		}
		t.Boxes[i] = boxes[at].corners
	}
	return t, nil
}
