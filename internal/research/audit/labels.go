package audit

import (
	"context"
	"fmt"
	"strings"

	"roadstream/correct"
	"roadstream/internal/logic/words"
	"roadstream/rules"
)

// ParseLabels reads names between commas or spaces, such as "Ped,Red".
func ParseLabels(v *rules.Vocabulary, text string) (rules.Set, error) {
	var set rules.Set
	for item := range strings.SplitSeq(text, ",") {
		names := strings.Fields(item)
		if _, isOneName := v.Index(item); isOneName {
			names = []string{item}
		}
		for _, name := range names {
			label, known := v.Index(name)
			if !known {
				return set, fmt.Errorf("unknown label %.40q; %s", name, suggest(v, name))
			}
			set = set.With(label)
		}
	}
	if set.Len() == 0 {
		return set, fmt.Errorf("%q names no label", text)
	}
	return set, nil
}

func suggest(v *rules.Vocabulary, name string) string {
	var all, alike []string
	for label := range v.Len() {
		all = append(all, v.Name(label))
		if strings.EqualFold(name, v.Name(label)) || v == rules.ROAD() && strings.EqualFold(name, rules.Words(label)) {
			alike = append(alike, v.Name(label))
		}
	}
	if len(alike) > 0 {
		return "did you mean " + words.List(alike, "or") + "?"
	}
	return fmt.Sprintf("the labels are %.600s", strings.Join(all, " "))
}

// LabelsReport is the verdict on one label set.
type LabelsReport struct {
	Labels Names         `json:"labels"`
	Broken []Requirement `json:"broken"`

	// Nearest is an admissible set that takes the fewest changes.
	Nearest Names `json:"nearest"`
	Add     Names `json:"add"`
	Remove  Names `json:"remove"`
}

// Labels judges the set in which exactly these labels, at least one, are on.
func Labels(ctx context.Context, r *rules.Rules, labels rules.Set) (*LabelsReport, error) {
	corrector, err := correct.NewContext(ctx, correct.Options{Rules: r, Policy: correct.MD})
	if err != nil {
		return nil, err
	}
	v := r.Vocabulary()
	scores := make([]float32, v.Len())
	for label := range labels.All() {
		scores[label] = 1
	}
	result, err := corrector.CorrectContext(ctx, scores)
	if err != nil {
		return nil, err
	}
	var add, remove rules.Set
	for label := range result.Flipped.All() {
		if labels.Has(label) {
			remove = remove.With(label)
		} else {
			add = add.With(label)
		}
	}
	return &LabelsReport{
		Labels: Names{v, labels}, Broken: describe(v, r.Broken(labels)),
		Nearest: Names{v, result.Labels}, Add: Names{v, add}, Remove: Names{v, remove},
	}, nil
}
