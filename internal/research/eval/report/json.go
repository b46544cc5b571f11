package report

import (
	"encoding/json"

	"roadstream/internal/research/eval"
)

const (
	jsonVersion = 1
	decimals    = 3
)

// JSON returns every figure of the report. docs/research.md lists the keys.
func (r *Report) JSON() ([]byte, error) {
	var labels []row
	var groups, violations, policies object
	for _, g := range r.groups() {
		if len(labels) < r.labels() {
			labels = append(labels, g.Rows...)
		}
		groups.add(g.Name, scores(g.row, g.Rows))
	}
	for _, v := range r.Violations {
		violations.add(number(v.Threshold), object{
			{"percent_of_predictions", round(v.PercentOfPredictions(), decimals)},
			{"mean_per_prediction", round(v.MeanPerPrediction(), decimals+1)},
			{"percent_of_requirements", round(v.PercentOfRequirements(), decimals)},
			{"percent_background", round(v.PercentOfBackground(), decimals)},
			{"percent_of_labelled", round(v.PercentOfLabelled(), decimals)},
		})
	}
	for _, sweep := range r.Policies {
		policies.add(string(sweep.Policy), byIoU(eval.FrameIoUs, func(k int) any {
			var all object
			for i, threshold := range eval.Thresholds {
				all.add(number(threshold), round(sweep.MAP[i].At[k], decimals))
			}
			threshold, best := sweep.Best(k)
			return object{{"best_threshold", threshold}, {"tied_thresholds", sweep.Tied(k)}, {"frame_map", round(best, decimals)}, {"by_threshold", all}}
		}))
	}

	c := r.Coverage
	top := object{{"v", jsonVersion}, {"split", r.Split}, {"boxes", c.Boxes}, {"annotated_frames", c.Annotated}, {"covered_frames", c.Covered}}
	top = append(top, scores(r.overall(), labels)...)
	top.add("violations", violations)
	top.add("groups", groups)
	if policies != nil {
		top.add("policies", policies)
	}
	return indent(top)
}

// WeightsJSON returns each label's frame-AP at IoU 0.5, as correct.LoadWeights reads it.
func (r *Report) WeightsJSON() ([]byte, error) {
	var weights object
	for label := range r.labels() {
		weights.add(r.Classes[label].Name, round(r.Frame[label].At[0], decimals))
	}
	return indent(weights)
}

func scores(mean row, classes []row) object {
	byClass := func(figure func(row) any) (o object) {
		for _, class := range classes {
			o.add(class.Name, figure(class))
		}
		return o
	}
	return object{
		{"frame_map", byIoU(eval.FrameIoUs, func(k int) any { return round(mean.Frame.At[k], decimals) })},
		{"video_map", byIoU(eval.VideoIoUs, func(k int) any { return round(mean.Video.At[k], decimals) })},
		{"frame_ap", byIoU(eval.FrameIoUs, func(k int) any { return byClass(func(c row) any { return round(c.Frame.At[k], decimals) }) })},
		{"video_ap", byIoU(eval.VideoIoUs, func(k int) any { return byClass(func(c row) any { return round(c.Video.At[k], decimals) }) })},
		{"true_boxes", byClass(func(c row) any { return c.Frame.Truths })},
		{"true_tubes", byClass(func(c row) any { return c.Video.Truths })},
	}
}

func byIoU(ious eval.IoUs, figure func(k int) any) object {
	return object{{number(ious[0]), figure(0)}, {number(ious[1]), figure(1)}}
}

func indent(o object) ([]byte, error) {
	text, err := json.MarshalIndent(o, "", " ")
	return append(text, '\n'), err
}

// object is a JSON object that keeps its order, so that labels stand in the model's.
type object []member

type member struct {
	key   string
	value any
}

func (o *object) add(key string, value any) { *o = append(*o, member{key, value}) }

func (o object) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, m := range o {
		one, err := json.Marshal(map[string]any{m.key: m.value})
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, one[1:len(one)-1]...)
	}
	return append(text, '}'), nil
}
