package mh

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Guide is a density from which [Guided] draws candidates, with its weight.
// Chains call the funcs from several goroutines at once.
type Guide struct {
	Weight float64
	// Draw writes a random point to dst.
	Draw func(dst []float64, rng *rand.Rand)
	// LogProb returns the log of the density that Draw follows, with its
	// normalising constant, at any point. It must not write to x.
	LogProb func(x []float64) float64
}

// Guided returns the proposal that jumps to a draw from one of the guides,
// wherever the chain is. Guides made from the data lead to peaks that are too
// narrow to be found by chance.
//
// The Hastings ratio is that of the whole mixture, unlike that of a [Mixture].
// So with the prior among the guides, a chain can jump to a peak from places
// where the peak's own guide has no density.
func Guided(guides ...Guide) Proposal {
	g := &guided{guides: slices.Clone(guides)}
	var err error
	for i, guide := range guides {
		if g.weights = append(g.weights, guide.Weight); guide.Draw == nil || guide.LogProb == nil {
			err = fmt.Errorf("guide %d of the Guided proposal lacks Draw or LogProb; it needs both", i)
		}
	}
	if err == nil {
		err = normalise(g.weights, "Guided proposal")
	}
	return blueprint(func(int, *rand.Rand) (Proposal, error) { return g, err })
}

type guided struct {
	guides  []Guide
	weights []float64
}

func (g *guided) Propose(dst, x []float64, rng *rand.Rand) float64 {
	g.guides[pick(g.weights, rng.Float64())].Draw(dst, rng)
	return g.logProb(x) - g.logProb(dst)
}

func (g *guided) logProb(x []float64) float64 {
	top, sum := math.Inf(-1), 0.0
	for i, weight := range g.weights {
		if weight == 0 {
			continue
		}
		if logq := g.guides[i].LogProb(x); logq > top {
			top, sum = logq, sum*math.Exp(top-logq)+weight
		} else if !math.IsInf(logq, -1) {
			sum += weight * math.Exp(logq-top)
		}
	}
	return top + math.Log(sum)
}
