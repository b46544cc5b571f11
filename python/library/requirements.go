package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"roadstream/correct"
	"roadstream/internal/formats/road"
	"roadstream/internal/logic/diagram"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/logic/words"
	"roadstream/internal/research/audit"
	"roadstream/rules"
)

type vocabulary struct {
	Names  []string `json:"names"`
	Groups []string `json:"groups"`
}

func listLabels(v *rules.Vocabulary) (listed vocabulary) {
	for label := range v.Len() {
		listed.Names, listed.Groups = append(listed.Names, v.Name(label)), append(listed.Groups, v.Group(label))
	}
	return listed
}

func loadVocabulary(_ context.Context, arguments struct{ Path string }) (vocabulary, error) {
	v, err := road.LoadVocabulary(arguments.Path)
	if err != nil {
		return vocabulary{}, err
	}
	return listLabels(v), nil
}

// written holds a file's contents, so that another process makes the same requirements of it.
type written struct {
	vocabulary // ROAD's, if there are no names
	Path       string
	Contents   []byte
}

func parseRequirements(_ context.Context, w written) (_ int64, err error) {
	v := rules.ROAD()
	if w.Names != nil {
		if v, err = rules.NewVocabulary(w.Names, w.Groups); err != nil {
			return 0, err
		}
	}
	r := v.Default()
	if w.Path != "" {
		r, err = v.Parse(bytes.NewReader(w.Contents), w.Path)
	} else if r.Len() == 0 {
		return 0, errors.New("none of ROAD-R's requirements fits these labels; give the path of your own")
	}
	if err != nil {
		return 0, fmt.Errorf("rules %s: %w", w.Path, err)
	}
	return keep(r), nil
}

type ofRules struct{ Rules held[*rules.Rules] }

func describe(_ context.Context, arguments ofRules) (map[string]any, error) {
	r, clauses := arguments.Rules.value, []map[string]any{}
	for _, warning := range r.Warnings() {
		slog.Warn(fmt.Sprintf("rules %s: %s", r.Name(), warning))
	}
	literals := labelset.Clauses(r)
	for i, clause := range r.Clauses() {
		clauses = append(clauses, map[string]any{
			"line": clause.Line(), "clause": clause.String(), "words": words.Clause(r.Vocabulary(), clause), "literals": literals[i],
		})
	}
	return map[string]any{"name": r.Name(), "labels": listLabels(r.Vocabulary()).Names, "clauses": clauses}, nil
}

// The count is text, since it may have hundreds of digits.
func count(ctx context.Context, arguments ofRules) (string, error) {
	sets, _, err := audit.Count(ctx, arguments.Rules.value)
	return sets.String(), err
}

func loadWeights(_ context.Context, arguments struct {
	ofRules
	Path string
},
) ([]float64, error) {
	return correct.LoadWeightsOf(arguments.Rules.value.Vocabulary(), arguments.Path)
}

type correctorOptions struct {
	ofRules
	Policy     correct.Policy
	Threshold  float64
	Weights    []float64
	Background bool
}

func newCorrector(ctx context.Context, o correctorOptions) (int64, error) {
	c, err := correct.NewContext(ctx, correct.Options{
		Rules: o.Rules.value, Policy: o.Policy, Threshold: o.Threshold, Weights: o.Weights, CorrectBackground: o.Background,
	})
	if err != nil {
		return 0, err
	}
	return keep(&corrector{c, o.Rules.value, o.Threshold}), nil
}

func compile(ctx context.Context, arguments ofRules) (int64, error) {
	d, err := diagram.Compile(ctx, labelset.Clauses(arguments.Rules.value))
	if err != nil {
		return 0, fmt.Errorf("rules %s: %w, and exact probabilities need one", arguments.Rules.value.Name(), err)
	}
	return keep(d), nil
}

func listNodes(_ context.Context, arguments struct{ Diagram held[*diagram.Diagram] }) ([][3]int, error) {
	return arguments.Diagram.value.Nodes(), nil
}
