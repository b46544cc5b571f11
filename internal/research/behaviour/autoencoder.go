package behaviour

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"roadstream/internal/perception/nn/learn"
	"roadstream/internal/perception/nn/mlp"
)

// spread is the deviation at which features enter the autoencoder: about that of the paper's world. At
// 1, the KL term would outweigh the error, and every state would decode to the mean.
const spread = 6

// autoencoder is variational (Kingma and Welling, ICLR 2014), with one dimension fewer than the states.
type autoencoder struct{ encoder, decoder mlp.Net }

// trainAutoencoder takes standardised states.
func trainAutoencoder(ctx context.Context, random *rand.Rand, states []State, steps int) (autoencoder, error) {
	features := len(states[0])
	latent := features - 1
	// The decoder's last input stays 0, since a matrix cannot have a side of 1.
	a := autoencoder{mlp.New(random, features, 32, 32, 2*latent), mlp.New(random, latent+1, 32, 32, features)}
	inputs, noise := mlp.Zeros(batch, features), mlp.Zeros(batch, latent)
	g := learn.NewGraph()
	code := g.Net(a.encoder, g.Input(inputs))
	rebuilt := g.Net(a.decoder, sample(code, noise))
	squaredError := learn.RowLoss(rebuilt, func(row int, values, slopes []float32) (sum float64) {
		for k, x := range inputs.Row(row) {
			off := spread * (values[k] - x)
			sum, slopes[k] = sum+float64(off*off), 2*spread*off
		}
		return sum
	})
	divergence := learn.RowLoss(code, func(_ int, values, slopes []float32) (sum float64) {
		for k := range latent {
			mean, logVariance := values[k], values[latent+k]
			variance := deviationOf(logVariance) * deviationOf(logVariance)
			sum, slopes[k], slopes[latent+k] = sum+float64(mean*mean+variance-logVariance-1)/2, mean, (variance-1)/2
		}
		return sum
	})
	trainer := g.Minimise(learn.Add(learn.Sum(squaredError), learn.Sum(divergence)))
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		for row := range batch {
			copy(inputs.Row(row), narrow(states[random.IntN(len(states))]))
		}
		for i := range noise.Data {
			noise.Data[i] = float32(random.NormFloat64())
		}
		trainer.Step(0.01 * min(1, 5*float64(steps-step)/float64(steps))) // settling, so that the last batch does not decide
	}
	return a, ctx.Err()
}

func deviationOf(logVariance float32) float32 {
	return float32(math.Exp(float64(min(logVariance, 20)) / 2))
}

// sample draws from each row's means and log variances.
func sample(code learn.Node, noise mlp.Matrix) learn.Node {
	latent := noise.Columns
	each := func(do func(mean, logVariance, out int, noise float32)) {
		for i, n := range noise.Data {
			row, k := i/latent, i%latent
			do(2*latent*row+k, 2*latent*row+latent+k, (latent+1)*row+k, n)
		}
	}
	return learn.Custom([]int{noise.Rows, latent + 1}, func(out []float32, in [][]float32) {
		each(func(mean, logVariance, at int, n float32) { out[at] = in[0][mean] + n*deviationOf(in[0][logVariance]) })
	}, func(slopes []float32, _ int, in [][]float32, above []float32) {
		each(func(mean, logVariance, at int, n float32) {
			slopes[mean], slopes[logVariance] = above[at], above[at]*n*deviationOf(in[0][logVariance])/2
		})
	}, code)
}

// squaredError is that of a state's reconstruction.
func (a autoencoder) squaredError(s State) (sum float64) {
	code := a.encoder.Apply(narrow(s))
	for k, x := range a.decoder.Apply(append(code[:len(s)-1], 0)) {
		sum += (float64(x) - s[k]) * (float64(x) - s[k])
	}
	return sum
}

func narrow(s State) []float32 {
	x := make([]float32, len(s))
	for i := range s {
		x[i] = float32(s[i])
	}
	return x
}

// otsu returns the cut that best parts numbers into two groups (Otsu, 1979). It needs no knowledge of the truth.
func otsu(numbers []float64) (cut float64) {
	sorted := slices.Sorted(slices.Values(numbers))
	var all, below, best float64
	for _, x := range sorted {
		all += x
	}
	cut = sorted[len(sorted)-1]
	for i, x := range sorted[:len(sorted)-1] {
		below += x
		low, high := float64(i+1), float64(len(sorted)-i-1)
		gap := (all-below)/high - below/low
		if apart := low * high * gap * gap; apart > best {
			cut, best = x, apart
		}
	}
	return cut
}
