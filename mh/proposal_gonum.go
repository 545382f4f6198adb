package mh

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/gonum/stat/samplemv"
)

// Independent returns the proposal that draws from a multivariate
// distribution, wherever the chain is. It should have heavier tails than the
// target. newDist is called once per chain, and its result must draw from src.
func Independent(newDist func(src rand.Source) distmv.RandLogProber) Proposal {
	return blueprint(func(dim int, rng *rand.Rand) (Proposal, error) {
		dist := newDist(rng)
		return flatProposal(func(dst, x []float64, _ *rand.Rand) float64 {
			dist.Rand(dst)
			return dist.LogProb(x) - dist.LogProb(dst)
		}), checkDim("the distribution of the Independent proposal", dist, dim)
	})
}

// IndependentEach is [Independent] with one univariate distribution per parameter.
func IndependentEach(newDists func(src rand.Source) []distuv.RandLogProber) Proposal {
	return blueprint(func(dim int, rng *rand.Rand) (Proposal, error) {
		dists := newDists(rng)
		if len(dists) != dim {
			return nil, fmt.Errorf("the IndependentEach proposal has %d distributions for %d parameters", len(dists), dim)
		}
		return flatProposal(func(dst, x []float64, _ *rand.Rand) (logRatio float64) {
			for i, dist := range dists {
				dst[i] = dist.Rand()
				logRatio += dist.LogProb(x[i]) - dist.LogProb(dst[i])
			}
			return logRatio
		}), nil
	})
}

// Gonum returns a proposal of gonum's samplemv package as a Proposal.
// newProposal is called once per chain, and its result must draw from src.
func Gonum(newProposal func(src rand.Source) samplemv.MHProposal) Proposal {
	return blueprint(func(dim int, rng *rand.Rand) (Proposal, error) {
		p := newProposal(rng)
		return flatProposal(func(dst, x []float64, _ *rand.Rand) float64 {
			p.ConditionalRand(dst, x)
			return p.ConditionalLogProb(x, dst) - p.ConditionalLogProb(dst, x)
		}), checkDim("the samplemv proposal", p, dim)
	})
}

// checkDim checks what a user's factory has made, as far as it tells its dimension.
func checkDim(what string, made any, dim int) error {
	if made == nil {
		return fmt.Errorf("%s is nil", what)
	}
	if d, ok := made.(interface{ Dim() int }); ok && d.Dim() != dim {
		return fmt.Errorf("%s has dimension %d, but there are %d parameters", what, d.Dim(), dim)
	}
	return nil
}
