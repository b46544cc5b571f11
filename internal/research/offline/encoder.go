package offline

import (
	"roadstream/correct"
	"roadstream/internal/formats/road"
)

// An encoder appends corrected boxes in one format.
//
// Correction compares in single precision, where 0.30000001 is not over a threshold of 0.3. So that
// a reader in double precision sees the same labels, such a score is written as the threshold.
type encoder struct {
	Job
	in      *road.Reader
	changed []bool
	pickle  road.Submission // unless the format is Dump
}

func (e *encoder) box(dst []byte, line *road.Line, result *correct.Result) ([]byte, error) {
	if e.Format == Dump {
		return e.dumpLine(dst, line, result), nil
	}
	return e.submitted(dst, line, result)
}

func (e *encoder) dumpLine(dst []byte, line *road.Line, result *correct.Result) []byte {
	changed := e.changed[:0]
	for _, score := range line.Scores {
		changed = append(changed, score == float32(e.Threshold))
	}
	e.changed = changed
	for label := range result.Flipped.All() {
		changed[label] = true
	}
	return e.in.AppendAsRead(dst, line.Scores, changed)
}

func (e *encoder) submitted(dst []byte, line *road.Line, result *correct.Result) ([]byte, error) {
	dst, err := e.pickle.Frame(dst, line.Video, line.Frame)
	if err != nil {
		return dst, err
	}
	if e.Format == Task2 {
		// The empty set is not admissible, so background is left out, as the challenge's baseline does.
		if result.Labels.Len() > 0 {
			dst = e.pickle.Labels(dst, line.Box, result.Labels)
		}
		return dst, nil
	}
	scores := make([]float64, len(line.Scores))
	for label, score := range line.Scores {
		if score == float32(e.Threshold) {
			scores[label] = e.Threshold
		} else if !unscored(score) {
			scores[label] = float64(score)
		}
	}
	return e.pickle.Scores(dst, line.Box, scores), nil
}
