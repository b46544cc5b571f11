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
			weights[label] = math.Abs(logit(score) - c.thresholdLogit)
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

func logit(score float32) float64 {
	o := clamp(score, 1e-6) // the logit of 0 or 1 is infinite
	return math.Log(o / (1 - o))
}

// clamp keeps a score at least margin inside 0 to 1.
func clamp(score float32, margin float64) float64 { return min(max(float64(score), margin), 1-margin) }
