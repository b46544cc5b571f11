package words

import (
	"strings"

	"roadstream/rules"
)

// Named returns the labels of a group that a user means by a name, by a label's words, or by some of them.
func Named(group rules.Group, text string) (names []string) {
	named, isName := rules.Index(text)
	for label := range rules.NumLabels {
		name := rules.Name(label)
		inWords := strings.Contains(" "+rules.Words(label)+" ", " "+strings.ToLower(text)+" ")
		if rules.GroupOf(label) == group && (isName && label == named || strings.EqualFold(name, text) || inWords) {
			names = append(names, name)
		}
	}
	return names
}

// Choices lists a group's labels, each with its words.
func Choices(group rules.Group) string {
	var all []string
	for label := range rules.NumLabels {
		if rules.GroupOf(label) == group {
			all = append(all, rules.Name(label)+" ("+rules.Words(label)+")")
		}
	}
	return strings.Join(all, ", ")
}
