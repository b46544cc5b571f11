package eval

import (
	"fmt"
	"strings"

	"roadstream/internal/formats/road"
	"roadstream/rules"
)

// Class is something that gets an AP: a label, or a duplex or triplet of labels.
type Class struct {
	Name  string
	Group string // agent, action, location, duplex or triplet
	Parts []int  // its labels
}

// Labels returns a class for each label, in model order.
func Labels(v *rules.Vocabulary) []Class {
	classes := make([]Class, v.Len())
	for label := range classes {
		classes[label] = Class{v.Name(label), v.Group(label), []int{label}}
	}
	return classes
}

// Classes returns the labels, and then the duplexes and triplets that the annotations list. A
// tube's Label indexes them.
func Classes(a *road.Annotations) ([]Class, error) {
	classes := Labels(a.Vocabulary)
	for _, list := range []struct {
		group string
		names []string
		parts int
	}{{"duplex", a.Duplexes, 2}, {"triplet", a.Triplets, 3}} {
		for _, name := range list.names {
			parts, err := parseParts(a.Vocabulary, name, list.parts)
			if err != nil {
				return nil, fmt.Errorf("%s_labels: %.60q: %w", list.group, name, err)
			}
			classes = append(classes, Class{name, list.group, parts})
		}
	}
	return classes, nil
}

// parseParts reads a name such as Ped-Stop-Pav.
func parseParts(v *rules.Vocabulary, name string, count int) (parts []int, err error) {
	for part := range strings.SplitSeq(name, "-") {
		label, known := v.Index(part)
		if !known {
			return nil, fmt.Errorf("unknown label %.40q", part)
		}
		parts = append(parts, label)
	}
	if len(parts) != count {
		return nil, fmt.Errorf("want %d labels joined by hyphens", count)
	}
	return parts, nil
}

// score is the product of the parts' scores, so NaN if any is unscored.
func (c *Class) score(b *Box) float32 {
	score := float32(1)
	for _, label := range c.Parts {
		score *= b.Scores[label]
	}
	return score
}

// in reports whether a set has all the parts.
func (c *Class) in(has func(label int) bool) bool {
	for _, label := range c.Parts {
		if !has(label) {
			return false
		}
	}
	return true
}
