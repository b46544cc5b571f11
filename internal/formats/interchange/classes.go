package interchange

import (
	"fmt"
	"log/slog"
	"slices"

	"roadstream/internal/logic/labelset"
	"roadstream/internal/perception/model/roaduser"
	"roadstream/internal/support/usage"
)

// numbering has each class's name at its number.
type numbering []string

func fromOne(names []string) numbering { return append(numbering{""}, names...) }

// fits says whether a file's class numbers, in ascending order, all lie among the names.
func (n numbering) fits(numbers []int) bool {
	lowest, highest := numbers[0], numbers[len(numbers)-1]
	return lowest >= 0 && highest < len(n) && (lowest > 0 || n[0] != "")
}

// showsTraffic says whether the numbers would include a road user, other than a cycle that nobody rides.
func (n numbering) showsTraffic(numbers []int) bool {
	classes := roaduser.Classes(n)
	return slices.ContainsFunc(numbers, func(number int) bool {
		return !slices.Contains([]roaduser.Class{roaduser.Other, roaduser.Bicycle, roaduser.Motorcycle}, classes[number])
	})
}

// numberingOf settles whether a file's classes count from 0 or from 1. Tools do both, even with the same names:
// Ultralytics numbers data.yaml from 0, and the results that it saves from 1.
func (r Reading) numberingOf(numbers []int) (numbering, error) {
	zero, one := numbering(r.Classes), fromOne(r.Classes)
	if r.Classes == nil {
		one = roaduser.COCO
		zero = slices.DeleteFunc(slices.Clone(one), func(name string) bool { return name == "" })
	}
	switch {
	case zero[0] == "": // the names have numbers of their own
		return zero, nil
	case r.FirstClass != nil:
		return []numbering{zero, one}[*r.FirstClass], nil
	case numbers[0] == 0:
		return zero, nil
	case !zero.fits(numbers):
		return one, nil
	// COCO's ids, and the numbers beside the names, hold unless the other reading makes sense too.
	case r.Classes == nil && !zero.showsTraffic(numbers):
		slog.Info("the classes are taken as COCO's ids, where 1 is a person; if they count from 0, give --first-class 0")
		return one, nil
	case r.Numbered && !one.showsTraffic(numbers):
		return zero, nil
	}
	n := numbers[0]
	return nil, usage.Errorf("its classes may count from 0 or from 1, so class %d is either %q or %q: "+
		"give --first-class 0 for the former, or --first-class 1 for the latter", n, zero[n], one[n])
}

// classNumbers lists the numbers that are in use, in ascending order.
func classNumbers(found []detection) []int {
	numbers := make([]int, len(found))
	for i, d := range found {
		numbers[i] = d.class
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// numberNames is for a file that calls its classes by name, with one for each detection.
func numberNames(found []detection, names []string) numbering {
	n := slices.Compact(slices.Sorted(slices.Values(names)))
	for i, name := range names {
		found[i].class, _ = slices.BinarySearch(n, name)
	}
	return n
}

// roadUsers gives each detection its agent, and leaves out those that have none.
// scored has every agent of the numbering.
func (n numbering) roadUsers(found []detection) (kept []detection, scored labelset.Mask, err error) {
	classes := roaduser.Classes(n)
	for _, class := range classes {
		if class != roaduser.Other {
			scored |= 1 << class.Agent()
		}
	}
	for _, d := range found {
		if !n.fits([]int{d.class}) {
			return nil, 0, fmt.Errorf("class %d has no name; give the names with --classes, and the first one's number "+
				"with --first-class", d.class)
		}
		if class := classes[d.class]; class != roaduser.Other {
			d.agent = class.Agent()
			kept = append(kept, d)
		}
	}
	if others := len(found) - len(kept); others > 0 {
		slog.Info("leaving out the boxes that are no road users", "boxes", others, "of", len(found))
	}
	return kept, scored, nil
}
