// Package retinanet runs 3D-RetinaNet, the detector of Singh et al., "ROAD: The
// ROad event Awareness Dataset for Autonomous Driving" (TPAMI 2022), from its
// checkpoints as they are published.
package retinanet

import (
	"fmt"
	"regexp"
	"strings"

	"roadstream/internal/perception/model/checkpoint"
)

const (
	clipFrames     = 8
	anchorsPerCell = 9
	labelCount     = 41
	egoActions     = 7
)

// The backbones that need naming. The others are C2D and the recurrentUnits.
const (
	i3d      = "I3D"
	slowFast = "SlowFast"
)

// family is the dataset that a checkpoint was trained for. Classes begin with
// agentness and the labels; ROAD's go on with duplexes and triplets.
type family struct {
	name    string
	classes int
	ego     bool
}

var families = []family{{"ROAD", 149, true}, {"ROAD-R", 1 + labelCount, false}}

// architecture is what a checkpoint's names and shapes say about its network.
type architecture struct {
	backbone string
	depth    int
	family   family
	// repeatsSlow says that SlowFast repeats each slow frame, and does not pool the fast ones in pairs.
	repeatsSlow bool
}

func (a architecture) String() string {
	return fmt.Sprintf("3D-RetinaNet %s-%d (%s)", a.backbone, a.depth, a.family.name)
}

// looksAhead says whether a frame's features depend on later frames.
func (a architecture) looksAhead() bool { return a.backbone == i3d || a.backbone == slowFast }

// blocks is the length of each of the four layers (He et al., CVPR 2016).
func (a architecture) blocks() [4]int {
	if a.depth == 101 {
		return [4]int{3, 4, 23, 3}
	}
	return [4]int{3, 4, 6, 3}
}

var (
	neverRead   = regexp.MustCompile(`^anchors\.|^backbone\.ego_lateral\.|\.num_batches_tracked$`)
	spareResNet = regexp.MustCompile(`^backbone\.(conv1|bn1|layer[1-4])\.`)
)

// ignores says whether a tensor is one that checkpoints carry and inference never reads.
func (a architecture) ignores(name string) bool {
	return neverRead.MatchString(name) || a.backbone == slowFast && spareResNet.MatchString(name)
}

func identify(weights checkpoint.Weights) (architecture, error) {
	const classifier = "cls_heads.6.weight"
	last, ok := weights[classifier]
	if !ok {
		return architecture{}, fmt.Errorf("not a 3D-RetinaNet: it has no tensor %q", classifier)
	}
	a := architecture{backbone: backboneOf(weights), depth: depthOf(weights, "backbone.layer3.")}
	if a.backbone == slowFast {
		a.depth = depthOf(weights, slowFastPrefix+"slow_res3.")
	}
	for _, a.family = range families {
		if len(last.Shape) > 0 && last.Shape[0] == anchorsPerCell*a.family.classes {
			a.repeatsSlow = a.family.ego
			return a, nil
		}
	}
	return a, fmt.Errorf("tensor %q has shape %s, which fits neither ROAD's 149 classes nor ROAD-R's 42",
		classifier, formatShape(last.Shape))
}

func backboneOf(weights checkpoint.Weights) string {
	for _, kind := range []struct{ backbone, mark string }{
		{slowFast, slowFastPrefix}, {"RCN", ".rcu."}, {"RCLSTM", ".clstm."}, {"RCGRU", ".cgru."},
	} {
		for name := range weights {
			if strings.Contains(name, kind.mark) {
				return kind.backbone
			}
		}
	}
	for name, tensor := range weights {
		if strings.HasSuffix(name, ".conv1.weight") && len(tensor.Shape) == 5 && tensor.Shape[2] == 3 {
			return i3d
		}
	}
	return "C2D"
}

// depthOf takes the nearer depth, so that a stray or missing block is reported as just that.
func depthOf(weights checkpoint.Weights, thirdStage string) int {
	blocks := 0
	for name := range weights {
		if strings.HasPrefix(name, thirdStage) && strings.HasSuffix(name, ".conv1.weight") {
			blocks++
		}
	}
	if blocks > (6+23)/2 {
		return 101
	}
	return 50
}
