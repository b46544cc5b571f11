// Package configfile reads a YAML file of settings, so that every mistake names its line.
package configfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"

	"roadstream/internal/support/textfile"
	"roadstream/internal/support/usage"
)

const maxBytes = 1 << 20

// A Value is a part of a file. Its methods say what it has to be.
type Value struct {
	path string
	key  string // that it is under
	line int
	node *yaml.Node
}

// Read returns the whole of a file.
func Read(path string) (Value, error) {
	text, err := textfile.Read(path, maxBytes)
	if err != nil {
		return Value{}, usage.Errorf("%w", err)
	}
	text = textfile.WithLineFeeds(text)
	file := Value{path: path, key: "the file", line: 1}
	root, problem := parse(text)
	if problem != "" {
		// The library gives no line for some problems, and that of the enclosing block for others.
		lines := strings.SplitAfter(text, "\n")
		file.line += sort.Search(len(lines)-1, func(last int) bool {
			_, found := parse(strings.Join(lines[:last+1], ""))
			return found == problem
		})
		return file, file.Errorf("this is not valid YAML: %s", problem)
	}
	if root == nil {
		return file, file.Errorf("the file has no settings")
	}
	return file.child(file.key, root), nil
}

var libraryPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

func parse(text string) (root *yaml.Node, problem string) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, ""
		case err != nil:
			return nil, libraryPrefix.ReplaceAllString(err.Error(), "")
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, "a second document begins; remove the --- above it"
		default:
			root = document.Content[0]
		}
	}
}

func (v Value) child(key string, node *yaml.Node) Value {
	child := Value{path: v.path, key: key, line: node.Line, node: node}
	if node.Kind == yaml.AliasNode {
		child.node = node.Alias
	}
	return child
}

// Key is the one that the value, or its list, is under.
func (v Value) Key() string { return v.key }

// Errorf is for a mistake in the value.
func (v Value) Errorf(format string, arguments ...any) error {
	return v.Locate(usage.Errorf(format, arguments...))
}

// Locate puts the value's file and line before an error.
func (v Value) Locate(err error) error { return Error{fmt.Errorf("%s:%d: %w", v.path, v.line, err)} }

// An Error begins with its file and line.
type Error struct{ error }

func (e Error) Unwrap() error { return e.error }

// HasKeys reports whether the value is a mapping.
func (v Value) HasKeys() bool { return v.node.Kind == yaml.MappingNode }

// Fields returns a mapping's values in order. It refuses a key that is unknown or repeated.
func (v Value) Fields(known ...string) ([]Value, error) {
	if !v.HasKeys() {
		return nil, v.Errorf("%s must have lines of the form KEY: VALUE", v.key)
	}
	var fields []Value
	for pair := range slices.Chunk(v.node.Content, 2) {
		field := v.child(pair[0].Value, pair[1])
		field.line = pair[0].Line
		if !slices.Contains(known, field.key) {
			return nil, field.Errorf("unknown key %q; the nearest is %q", field.key, nearest(field.key, known))
		}
		if first := slices.IndexFunc(fields, func(f Value) bool { return f.key == field.key }); first >= 0 {
			return nil, field.Errorf("%s is already given on line %d", field.key, fields[first].line)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// Items returns a list's values. Any other value is a list of one.
func (v Value) Items() (items []Value) {
	if v.node.Kind != yaml.SequenceNode {
		return []Value{v}
	}
	for _, node := range v.node.Content {
		items = append(items, v.child(v.key, node))
	}
	return items
}

// nearest prefers a key that begins like the word, and then the one that is fewest edits away.
func nearest(word string, known []string) string {
	word = strings.ToLower(word)
	distance := func(key string) int {
		if strings.HasPrefix(word, key) || strings.HasPrefix(key, word) {
			return min(edits(word, key), 2)
		}
		return edits(word, key)
	}
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}

// edits counts the letters to add, drop, change or swap with a neighbour.
func edits(a, b string) int {
	var before, previous, row []int
	for i := range len(a) + 1 {
		before, previous, row = previous, row, make([]int, len(b)+1)
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = previous[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(before[j-2], previous[j], row[j-1])
			default:
				row[j] = 1 + min(previous[j-1], previous[j], row[j-1])
			}
		}
	}
	return row[len(b)]
}
