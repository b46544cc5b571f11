package watch

import (
	"fmt"
	"slices"
	"strings"

	"roadstream/internal/logic/labelset"
	"roadstream/internal/logic/words"
	"roadstream/rules"
)

// Choice is a list of labels of which any one will do. It has an item for each that was written, since
// a word such as "crossing" stands for several.
type Choice [][]string

// allows is true of anything if the choice is empty.
func (c Choice) allows(labels ...string) bool {
	return len(c) == 0 || slices.ContainsFunc(c, func(item []string) bool { return overlap(item, labels) })
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(label string) bool { return slices.Contains(b, label) })
}

func (c *Choice) read(list string, named func(string) ([]string, error)) error {
	for text := range strings.SplitSeq(list, ",") {
		labels, err := named(strings.Join(strings.Fields(text), " "))
		if err != nil {
			return err
		}
		*c = append(*c, labels)
	}
	return nil
}

// AgentNamed returns the label of an agent, given that or its words.
func AgentNamed(text string) (string, error) {
	text = strings.TrimSpace(text)
	for label := range labelset.Agents.All() {
		if strings.EqualFold(text, rules.Name(label)) || strings.EqualFold(text, rules.Words(label)) {
			return rules.Name(label), nil
		}
	}
	return "", fmt.Errorf("%.40q is not an agent: choose from %s", text, words.Choices(rules.Agent))
}

func agentsNamed(text string) ([]string, error) {
	if strings.EqualFold(text, "vehicle") {
		return []string{"Car", "Mobike", "MedVeh", "LarVeh", "Bus", "EmVeh"}, nil
	}
	agent, err := AgentNamed(text)
	if err != nil {
		return nil, fmt.Errorf("%w, or vehicle for any with a motor, or none alone for our own car", err)
	}
	return []string{agent}, nil
}

func labelsOf(group rules.Group) func(string) ([]string, error) {
	return func(text string) ([]string, error) {
		labels := words.Named(group, text)
		if len(labels) == 0 {
			return nil, fmt.Errorf("there is no %s %.40q: choose from %s", group, text, words.Choices(group))
		}
		return labels, nil
	}
}

func egoNamed(text string) (actions []string, err error) {
	text = strings.ToLower(text)
	for _, action := range rules.EgoActions() {
		said := words.Seen(action)
		firstWord, _, _ := strings.Cut(said, " ")
		// A car that turns or overtakes is moving too.
		if text == strings.ToLower(action) || text == said || text == firstWord || text == "moving" && action != "AV-Stop" {
			actions = append(actions, action)
		}
	}
	if len(actions) == 0 {
		return nil, fmt.Errorf("the own vehicle has no action %.40q: choose from %s, or a name: %s",
			text, words.Seen(rules.EgoActions()...), strings.Join(rules.EgoActions(), ", "))
	}
	return actions, nil
}
