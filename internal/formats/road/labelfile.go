package road

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"roadstream/internal/support/textfile"
	"roadstream/rules"
)

const maxLabelFileBytes = 1 << 20

// LoadVocabulary reads labels in the order of their scores: a name on each line, a JSON list, a JSON
// object with a list for each group, or annotations.
func LoadVocabulary(path string) (*rules.Vocabulary, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxLabelFileBytes {
		return vocabularyOfAnnotations(path)
	}
	text, err := textfile.Read(path, maxLabelFileBytes)
	if err != nil {
		return nil, err
	}
	v, err := parseVocabulary(text)
	if errors.Is(err, errAnnotations) {
		return vocabularyOfAnnotations(path)
	}
	if err != nil {
		return nil, fmt.Errorf("labels %s: %w", path, err)
	}
	return v, nil
}

func vocabularyOfAnnotations(path string) (*rules.Vocabulary, error) {
	a, err := LoadAnnotationsAs(path, nil)
	if err != nil {
		return nil, err
	}
	return a.Vocabulary, nil
}

var errAnnotations = errors.New("the file holds annotations")

func parseVocabulary(text string) (*rules.Vocabulary, error) {
	var names []string
	switch start := strings.TrimSpace(text); {
	case strings.HasPrefix(start, "{"):
		return parseGroups(text)
	case strings.HasPrefix(start, "["):
		if err := textfile.DecodeJSON([]byte(text), &names); err != nil {
			return nil, err
		}
	default:
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if name := strings.TrimSpace(line); name != "" && name[0] != '#' {
				names = append(names, name)
			}
		}
		if len(names) == 1 {
			names = strings.Split(names[0], ",")
		}
	}
	for i, name := range names {
		names[i] = strings.Trim(name, " \t,\"'")
	}
	return rules.NewVocabulary(names, nil)
}

func parseGroups(text string) (*rules.Vocabulary, error) {
	var keys map[string]ignored
	if json.Unmarshal([]byte(text), &keys) == nil {
		if _, has := keys["db"]; has {
			return nil, errAnnotations
		}
	}
	var names, groups []string
	err := eachKeyOfFile(strings.NewReader(text), func(dec *json.Decoder, key string) error {
		var list []string
		if err := dec.Decode(&list); err != nil {
			return fmt.Errorf("want a list of names: %w", explain(err))
		}
		group := strings.TrimSuffix(key, "_labels")
		if kind := kindOf(group, "", ""); kind >= 0 && kind < numGroups {
			group = rules.Group(kind).String()
		}
		if !strings.Contains(group, "av_action") && group != "ego" { // which are the vehicle's own, and no box's
			names, groups = append(names, list...), append(groups, slices.Repeat([]string{group}, len(list))...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rules.NewVocabulary(names, groups)
}
