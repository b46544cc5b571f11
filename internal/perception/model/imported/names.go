package imported

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"roadstream/internal/perception/model/roaduser"
	"roadstream/internal/support/textfile"
)

const (
	mostClasses   = 100_000
	largestConfig = 16 << 20
)

// classNames names a model's classes, and says where the names are from. A count of 0 is not known.
func classNames(given string, metadata map[string]string, count int) (names []string, source string, err error) {
	coco80 := slices.DeleteFunc(slices.Clone(roaduser.COCO), func(name string) bool { return name == "" })
	switch {
	case given != "":
		source = "--classes"
		names, err = ReadNames(given)
	case metadata["names"] != "":
		source = "the model's metadata"
		names, err = structuredNames(metadata["names"])
	case metadata["rfdetr_inference"] != "":
		source = "the model's metadata"
		names, err = structuredNames(metadata["rfdetr_inference"])
		if len(names) == count-1 { // a fine-tuned head has one class to spare
			names = append(names, "")
		}
	case count == 0 || count == len(coco80):
		return coco80, "COCO, since the model has none", nil
	case count == len(roaduser.COCO):
		return roaduser.COCO, "COCO, since the model has none", nil
	default:
		return nil, "", fmt.Errorf("it has %d classes, and no names for them: give the names with --classes", count)
	}
	switch {
	case err != nil:
		return nil, "", fmt.Errorf("the class names in %s: %w", source, err)
	case len(names) == 0:
		return nil, "", fmt.Errorf("%s has no names", source)
	case count > 0 && len(names) != count:
		return nil, "", fmt.Errorf("%s has %d names (%s), but the model has %d classes: "+
			`name each one in the model's order, and call any that is unused "none"`, source, len(names), abridged(names), count)
	}
	return names, source, nil
}

// ReadNames reads a file of names, or a list of them.
func ReadNames(given string) ([]string, error) {
	_, missing := os.Stat(given)
	if missing != nil && (strings.Contains(given, ",") || !strings.ContainsAny(given, "./")) {
		return listedNames(given)
	}
	text, err := textfile.Read(given, largestConfig)
	if err != nil {
		return nil, err
	}
	if slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(given))) {
		return structuredNames(text)
	}
	return listedNames(text)
}

var numbered = regexp.MustCompile(`^"?(\d+)"?[\s:,;.=]+(\S.*)$`)

// listedNames reads a name on each line, perhaps after its number, or else one line of names.
func listedNames(text string) ([]string, error) {
	bare := func(s string) string { return strings.Trim(strings.TrimSpace(s), " \t,;\"'[]") }
	names := slices.DeleteFunc(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }),
		func(line string) bool { return bare(line) == "" || strings.HasPrefix(bare(line), "#") })
	if len(names) == 1 {
		names = strings.Split(strings.NewReplacer(";", ",", "\t", ",").Replace(strings.TrimRight(names[0], " \t,;")), ",")
	}
	byNumber := map[string]string{}
	for i, name := range names {
		if parts := numbered.FindStringSubmatch(strings.TrimSpace(name)); parts != nil {
			byNumber[parts[1]] = bare(parts[2])
		}
		names[i] = bare(name)
	}
	if len(byNumber) == len(names) {
		return inOrder(byNumber)
	}
	return names, nil
}

// structuredNames reads YAML, JSON or a Python literal: a list of names, or a map from numbers to names,
// by itself or as in Ultralytics' data.yaml, transformers' config.json and RF-DETR's metadata.
func structuredNames(text string) ([]string, error) {
	var node yaml.Node
	var value any
	var err error
	if json.Unmarshal([]byte(text), &value) == nil { // YAML lacks some of JSON's escapes
		err = node.Encode(value)
	} else {
		err = yaml.Unmarshal([]byte(text), &node)
	}
	if err != nil {
		return nil, err
	}
	var config map[string]yaml.Node
	if node.Decode(&config) == nil {
		for _, key := range []string{"names", "id2label", "class_id_to_name"} {
			if inner, ok := config[key]; ok {
				node = inner
			}
		}
	}
	var list []string
	if node.Decode(&list) == nil {
		return list, nil
	}
	var byNumber map[string]string
	if node.Decode(&byNumber) != nil {
		return nil, errNoNames
	}
	return inOrder(byNumber)
}

var errNoNames = errors.New(`expected a list of names or a map from class numbers to names, by itself or under "names" or "id2label"`)

// inOrder leaves a number that is skipped without a name.
func inOrder(byNumber map[string]string) (names []string, _ error) {
	for key, name := range byNumber {
		number, err := strconv.Atoi(key)
		if err != nil || number < 0 || number >= mostClasses {
			return nil, errNoNames
		}
		names = append(names, make([]string, max(0, number+1-len(names)))...)
		names[number] = name
	}
	return names, nil
}
