package correct

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"roadstream/internal/support/textfile"
	"roadstream/rules"
)

// LoadWeights reads a JSON object that gives every label its average precision
// in percent, as in {"Ped": 40.97, …}. It returns them as Options.Weights takes
// them: in model order, from 0 to 1.
func LoadWeights(path string) ([]float64, error) { return LoadWeightsOf(rules.ROAD(), path) }

// LoadWeightsOf is LoadWeights for other labels.
func LoadWeightsOf(labels *rules.Vocabulary, path string) ([]float64, error) {
	text, err := textfile.Read(path, 16<<20)
	if err != nil {
		return nil, fmt.Errorf("weights: %w", err)
	}
	weights, err := parseWeights(text, labels)
	if err != nil {
		return nil, fmt.Errorf("weights %s: %w", path, err)
	}
	return weights, nil
}

func parseWeights(text string, labels *rules.Vocabulary) ([]float64, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	weights, given, err := decodeWeights(decoder, labels)
	if err != nil {
		line := 1 + strings.Count(text[:decoder.InputOffset()], "\n")
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	var missing []string
	for label := range weights {
		if !given.Has(label) {
			missing = append(missing, labels.Name(label))
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("no value for %s", strings.Join(missing, ", "))
	}
	if slices.Max(weights) == 0 {
		return nil, errors.New("every value is 0, so the weights cannot tell one flip from another; " +
			"use the policy md or likelihood")
	}
	return weights, nil
}

// decodeWeights goes token by token, to notice a repeated label and to name the
// label of a value that is not JSON, such as the NaN that Python writes.
func decodeWeights(decoder *json.Decoder, labels *rules.Vocabulary) (weights []float64, given rules.Set, err error) {
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return nil, given, errors.New(`expected a JSON object of percentages, such as {"Ped": 40.97, …}`)
	}
	weights = make([]float64, labels.Len())
	for previous := "the opening brace"; ; {
		token, err := decoder.Token()
		if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
			return nil, given, fmt.Errorf("after %s, JSON needs a comma and a label in double quotes, "+
				"or no comma and the closing brace", previous)
		} else if err != nil {
			return nil, given, fmt.Errorf("after %s: %w", previous, err)
		}
		name, isKey := token.(string)
		if !isKey {
			break
		}
		label, known := labels.Index(name)
		if !known {
			return nil, given, fmt.Errorf("unknown label %.40q", name)
		}
		if given.Has(label) {
			return nil, given, fmt.Errorf("%s is given twice", name)
		}
		var percent *float64
		if err := decoder.Decode(&percent); err != nil || percent == nil {
			return nil, given, fmt.Errorf("the value of %s is not a number", name)
		}
		if *percent < 0 || *percent > 100 {
			return nil, given, fmt.Errorf("%s is %v, not a percentage from 0 to 100", name, *percent)
		}
		weights[label], given, previous = *percent/100, given.With(label), name
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, given, errors.New("text follows the closing brace")
	}
	return weights, given, nil
}
