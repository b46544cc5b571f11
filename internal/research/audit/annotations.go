package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"roadstream/correct"
	"roadstream/internal/formats/road"
	"roadstream/rules"
)

// AnnotationsReport lists the true boxes that break a requirement. Either the box or the
// requirement is wrong, which is how Giunchiglia et al., 2022, found errors in ROAD.
type AnnotationsReport struct {
	Boxes    int      `json:"boxes"`
	Breaking []Breach `json:"breaking"` // in the order of videos and frames
	Broken   []Tally  `json:"broken"`   // the most often broken first
}

// Breach is a true box that breaks a requirement.
type Breach struct {
	Video  string     `json:"video"`
	Frame  int        `json:"frame"`
	Tube   string     `json:"tube"`
	Box    [4]float64 `json:"box"`
	Labels Names      `json:"labels"`
	Lines  []int      `json:"lines"` // of the requirements
}

// Tally is a requirement, and how many boxes break it.
type Tally struct {
	Requirement
	Boxes int `json:"boxes"`
}

// Annotations holds each box of the videos against the requirements.
func Annotations(ctx context.Context, r *rules.Rules, videos []*road.Video) (*AnnotationsReport, error) {
	// Rules that correction refuses would put the blame on every box.
	if _, err := correct.NewContext(ctx, correct.Options{Rules: r}); err != nil {
		return nil, err
	}
	report := &AnnotationsReport{Breaking: []Breach{}}
	brokenLines := map[rules.Set][]int{} // shared by all the boxes with one label set
	boxes := map[rules.Set]int{}
	for _, video := range videos {
		for _, frame := range video.Frames {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			for _, box := range frame.Boxes {
				labels := box.Set()
				lines, known := brokenLines[labels]
				if !known {
					for _, clause := range r.Broken(labels) {
						lines = append(lines, clause.Line())
					}
					lines = slices.Compact(lines)
					brokenLines[labels] = lines
				}
				report.Boxes++
				boxes[labels]++
				if len(lines) > 0 {
					report.Breaking = append(report.Breaking, Breach{video.Name, frame.Number, box.Track, box.Corners, Names{r.Vocabulary(), labels}, lines})
				}
			}
		}
	}
	report.Broken = tally(r, boxes)
	return report, nil
}

// tally takes the number of boxes with each label set.
func tally(r *rules.Rules, boxes map[rules.Set]int) []Tally {
	breaking := map[Requirement]int{} // not by line, which clauses may share
	for labels, n := range boxes {
		for _, requirement := range describe(r.Vocabulary(), r.Broken(labels)) {
			breaking[requirement] += n
		}
	}
	tallies := []Tally{}
	for _, requirement := range describe(r.Vocabulary(), r.Clauses()) {
		if n := breaking[requirement]; n > 0 {
			tallies = append(tallies, Tally{requirement, n})
		}
	}
	slices.SortStableFunc(tallies, func(a, b Tally) int { return cmp.Compare(b.Boxes, a.Boxes) })
	return tallies
}

// File is Annotations for those that were read from a path. An empty split is all of its videos.
func File(ctx context.Context, r *rules.Rules, annotations *road.Annotations, path, split string) (_ *AnnotationsReport, err error) {
	videos := annotations.Videos
	if split != "" {
		videos, err = annotations.Split(split)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	if !slices.ContainsFunc(videos, func(v *road.Video) bool { return len(v.Frames) > 0 }) {
		return nil, fmt.Errorf("%s has no annotated frames to check", path)
	}
	return Annotations(ctx, r, videos)
}
