// Package classnames reads the names of a detector's classes, in the forms that people and tools keep them in.
package classnames

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"roadstream/internal/support/textfile"
)

const (
	mostClasses   = 100_000
	largestConfig = 16 << 20
)

// Names are a detector's classes, in order.
type Names struct {
	List     []string
	Numbered bool // their source says that each one's number is its place in List
}

// Read reads a file of names, or a list of them.
func Read(given string) (Names, error) {
	names, err := read(given)
	if err == nil && len(names.List) == 0 {
		err = fmt.Errorf("%q has no names", given)
	}
	return names, err
}

func read(given string) (Names, error) {
	_, missing := os.Stat(given)
	if missing != nil && (strings.Contains(given, ",") || !strings.ContainsAny(given, "./")) {
		return listedNames(given)
	}
	text, err := textfile.Read(given, largestConfig)
	if err != nil {
		return Names{}, err
	}
	if slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(given))) {
		return Parse(text)
	}
	return listedNames(text)
}

var numbered = regexp.MustCompile(`^"?(\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)"?[\s:,;.=]+(\S.*)$`)

// noName is an empty line, a comment or a fence of Markdown.
var noName = regexp.MustCompile("^($|#|```)")

// listedNames reads a name on each line, perhaps after its number, or else one line of names.
func listedNames(text string) (Names, error) {
	bare := func(s string) string { return strings.Trim(strings.TrimSpace(s), " \t,;\"'[]") }
	names := slices.DeleteFunc(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }),
		func(line string) bool { return noName.MatchString(bare(line)) })
	if len(names) == 1 {
		names = strings.Split(strings.NewReplacer(";", ",", "\t", ",").Replace(strings.TrimRight(names[0], " \t,;")), ",")
	}
	var unnumbered []string
	byNumber, stray := map[string]string{}, ""
	for _, line := range names {
		parts := numbered.FindStringSubmatch(strings.TrimSpace(line))
		switch {
		case parts != nil && byNumber[parts[1]] == "":
			byNumber[parts[1]] = bare(parts[2])
		case len(byNumber) > 0: // those before the numbers are a title or a header
			stray = line
		}
		unnumbered = append(unnumbered, bare(line))
	}
	switch {
	case 2*len(byNumber) < len(names) || len(byNumber) == 1 && len(names) > 1: // a name may begin with a number
		return Names{List: unnumbered}, nil
	case stray != "":
		return Names{}, fmt.Errorf("%.40q lacks a number of its own, which the other names have", stray)
	}
	return inOrder(byNumber)
}

// Parse reads YAML, JSON or a Python literal: a list of names, or a map from numbers to names,
// by itself or as in Ultralytics' data.yaml, transformers' config.json and RF-DETR's metadata.
func Parse(text string) (Names, error) {
	var node yaml.Node
	var value any
	var err error
	if json.Unmarshal([]byte(text), &value) == nil { // YAML lacks some of JSON's escapes
		err = node.Encode(value)
	} else {
		err = yaml.Unmarshal([]byte(text), &node)
	}
	if err != nil {
		return Names{}, err
	}
	var config map[string]yaml.Node
	isMap := node.Decode(&config) == nil
	if isMap {
		for _, key := range []string{"names", "id2label", "class_id_to_name"} {
			if inner, ok := config[key]; ok {
				node = inner
			}
		}
	}
	var list []string
	if node.Decode(&list) == nil {
		return Names{List: list, Numbered: isMap}, nil
	}
	var byNumber map[string]string
	if node.Decode(&byNumber) != nil {
		return Names{}, errNoNames
	}
	return inOrder(byNumber)
}

var errNoNames = errors.New("expected a list of names or a map from class numbers to names, " +
	`by itself or under "names" or "id2label"`)

// inOrder leaves a number that is skipped without a name.
func inOrder(byNumber map[string]string) (Names, error) {
	var names []string
	for key, name := range byNumber {
		number, whole := textfile.WholeNumber(key)
		if !whole || number < 0 || number >= mostClasses {
			return Names{}, errNoNames
		}
		names = append(names, make([]string, max(0, number+1-len(names)))...)
		names[number] = name
	}
	return Names{List: names, Numbered: true}, nil
}
