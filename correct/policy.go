package correct

import "math"

// Policy says what it costs to flip a label with score o at threshold θ.
// MD, AP and APxO are those of Giunchiglia et al., 2022.
type Policy string

const (
	// Likelihood charges |logit(o) − logit(θ)|. At θ = 0.5 it finds the most
	// probable admissible set, taking scores as independent probabilities.
	Likelihood Policy = "likelihood"
	// MD, minimal distance, charges 1.
	MD Policy = "md"
	// AP charges the label's average precision.
	AP Policy = "ap"
	// APxO charges the average precision times o if the label is predicted, and else times 1 − o.
	APxO Policy = "apxo"
)

// maxWeight exceeds the distance between any two logits.
const maxWeight = 28

// weigh sets the weight of flipping each label. An unscored label's is meaningless.
func (c *Corrector) weigh(b *box, scores []float32) {
	policy, precision, weights := c.options.Policy, c.options.Weights, b.weights[:len(scores)]
	switch policy {
	case Likelihood:
		for label, score := range scores {
			weights[label] = odds(score)
		}
		for label, ratio := range weights { // in one loop with the above, each label would wait for the one before
			weights[label] = math.Abs(math.Log(ratio) - c.thresholdLogit)
		}
	case MD:
		for label := range weights {
			weights[label] = 1
		}
	case AP:
		copy(weights, precision)
	case APxO:
		for label := range weights {
			confidence := clamp(scores[label], 0)
			if !b.on.Has(label) {
				confidence = 1 - confidence
			}
			weights[label] = precision[label] * confidence
		}
	}
}

func odds(score float32) float64 {
	o := clamp(score, 1e-6) // the logit of 0 or 1 is infinite
	return o / (1 - o)
}

// clamp keeps a score at least margin inside 0 to 1. It branches, because the
// built-in min and max are slower on floats.
func clamp(score float32, margin float64) float64 {
	switch o := float64(score); {
	case o < margin:
		return margin
	case o > 1-margin:
		return 1 - margin
	default:
		return o
	}
}
