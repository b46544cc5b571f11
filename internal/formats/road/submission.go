package road

import (
	"encoding/binary"
	"fmt"
	"math"
	"unicode/utf8"

	"roadstream/rules"
)

// The size in pixels of the frame that a submission's boxes refer to.
const (
	submissionWidth  = 1280
	submissionHeight = 960
)

// The opcodes of pickle's protocol 2, which every Python 3 reads.
const (
	opProtocol  = 0x80
	opStop      = '.'
	opPop       = '0'
	opMark      = '('
	opEmptyDict = '}'
	opEmptyList = ']'
	opSetItem   = 's'
	opSetItems  = 'u'
	opAppend    = 'a'
	opAppends   = 'e'
	opText      = 'X'
	opFloat     = 'G'
	opInt       = 'J'
	opRemember  = 'r'
	opRecall    = 'j'
)

// Submission encodes detections for the ROAD-R challenge, as a pickle of
// {video: {"00001.jpg": [{"bbox": […], "labels": […]}]}}. Its methods append to dst.
//
// A pickle is a program for a stack machine, so this needs no memory of the detections: it recalls
// a video's dict to add a frame, and a frame that comes again replaces the first, as in a dump.
// Between calls the stack holds the root, a video's dict, a frame's name and its list.
type Submission struct {
	videos map[string]uint32 // where each one's dict is in the memo
	video  string
	frame  int // 0 before the first
}

// The memo begins with the keys, so that Python keeps one copy of each.
const (
	bboxKey = iota
	labelsKey
	firstVideo
)

// Begin starts the pickle.
func (s *Submission) Begin(dst []byte) []byte {
	*s = Submission{videos: map[string]uint32{}}
	dst = append(dst, opProtocol, 2)
	dst = append(appendOp(appendText(dst, "bbox"), opRemember, bboxKey), opPop)
	dst = append(appendOp(appendText(dst, "labels"), opRemember, labelsKey), opPop)
	return append(dst, opEmptyDict)
}

// Frame makes this the frame that boxes are added to.
func (s *Submission) Frame(dst []byte, video string, frame int) ([]byte, error) {
	if video == s.video && frame == s.frame {
		return dst, nil
	}
	if !utf8.ValidString(video) {
		return dst, fmt.Errorf("the video name %q is not UTF-8, as a pickle needs", video)
	}
	dst = s.endFrame(dst)
	s.video, s.frame = video, frame
	place, known := s.videos[video]
	if !known {
		place = uint32(firstVideo + len(s.videos))
		s.videos[video] = place
		dst = append(appendText(dst, video), opEmptyDict)
		dst = append(appendOp(dst, opRemember, place), opSetItem)
	}
	dst = appendOp(dst, opRecall, place)
	return append(appendText(dst, fmt.Sprintf("%05d.jpg", frame)), opEmptyList), nil
}

// Scores adds a box for task 1. Its corners are in a dump's pixels.
func (s *Submission) Scores(dst []byte, box [4]float32, scores []float64) []byte {
	dst = beginBox(dst, box)
	for _, score := range scores {
		dst = appendFloat(dst, score)
	}
	return endBox(dst)
}

// Labels adds a box for task 2. Its corners are in a dump's pixels.
func (s *Submission) Labels(dst []byte, box [4]float32, labels rules.Set) []byte {
	dst = beginBox(dst, box)
	for label := range labels.All() {
		dst = appendOp(dst, opInt, uint32(label))
	}
	return endBox(dst)
}

// End finishes the pickle.
func (s *Submission) End(dst []byte) []byte { return append(s.endFrame(dst), opStop) }

func (s *Submission) endFrame(dst []byte) []byte {
	if s.frame == 0 {
		return dst
	}
	return append(dst, opSetItem, opPop)
}

func beginBox(dst []byte, box [4]float32) []byte {
	dst = append(dst, opEmptyDict, opMark)
	dst = append(appendOp(dst, opRecall, bboxKey), opEmptyList, opMark)
	for i := 0; i < len(box); i += 2 {
		dst = appendFloat(dst, float64(box[i])*submissionWidth/Width)
		dst = appendFloat(dst, float64(box[i+1])*submissionHeight/Height)
	}
	dst = append(dst, opAppends)
	return append(appendOp(dst, opRecall, labelsKey), opEmptyList, opMark)
}

func endBox(dst []byte) []byte { return append(dst, opAppends, opSetItems, opAppend) }

func appendOp(dst []byte, op byte, argument uint32) []byte {
	return binary.LittleEndian.AppendUint32(append(dst, op), argument)
}

func appendText(dst []byte, text string) []byte {
	return append(appendOp(dst, opText, uint32(len(text))), text...)
}

func appendFloat(dst []byte, v float64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, opFloat), math.Float64bits(v))
}
