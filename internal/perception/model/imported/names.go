package imported

import (
	"cmp"
	"fmt"
	"slices"

	"roadstream/internal/perception/model/classnames"
	"roadstream/internal/perception/model/roaduser"
)

// classNames names a model's classes, and says where the names are from. A count of 0 is not known.
func classNames(given string, metadata map[string]string, count int) (names []string, source string, err error) {
	coco80 := slices.DeleteFunc(slices.Clone(roaduser.COCO), func(name string) bool { return name == "" })
	own := cmp.Or(metadata["names"], metadata["rfdetr_inference"])
	var read classnames.Names
	switch {
	case given != "":
		source = "--classes"
		read, err = classnames.Read(given)
	case own != "":
		source = "the model's metadata"
		read, err = classnames.Parse(own)
		if metadata["names"] == "" && len(read.List) == count-1 { // a fine-tuned RF-DETR has one class to spare
			read.List = append(read.List, "")
		}
	case count == 0 || count == len(coco80):
		return coco80, "COCO, since the model has none", nil
	case count == len(roaduser.COCO):
		return roaduser.COCO, "COCO, since the model has none", nil
	default:
		return nil, "", fmt.Errorf("it has %d classes, and no names for them: give the names with --classes", count)
	}
	switch names = read.List; {
	case err != nil:
		return nil, "", fmt.Errorf("the class names in %s: %w", source, err)
	case len(names) == 0:
		return nil, "", fmt.Errorf("%s has no names", source)
	case count > 0 && len(names) != count:
		return nil, "", fmt.Errorf("%s has %d names (%s), but the model has %d classes: "+
			`name each one in the model's order, and call any that is unused "none"`,
			source, len(names), abridged(names), count)
	}
	return names, source, nil
}
