package diag

import (
	"math"
	"slices"
)

// burnInSteps is the resolution of a suggested burn-in: steps per chain.
const burnInSteps = 200

// SuggestBurnIn returns the fraction of each chain that is best dropped, for
// [Draws.DropFraction]. It is the least after which, for every parameter, each
// chain has arrived where its second half lies and dropping more would not make
// the mean more precise. It is at most 0.5, and chains that need that much may
// not have settled at all: judge what is left by [Draws.Verdict].
func (d *Draws) SuggestBurnIn() float64 {
	steps, chains := make([]int, len(d.params)), d.splitChains()
	d.unweighted().eachParam(func(a *analysis, i int) {
		if a.load(i) && len(a.value) > 1 {
			a.scoreRanks()
			a.lookUp()
			steps[i] = max(bestTruncation(a.y, chains), lastArrival(a.y, chains))
		}
	})
	if slices.ContainsFunc(d.chains, func(c Chain) bool { return c.Unordered }) {
		return 0
	}
	return float64(slices.Max(steps)) / burnInSteps
}

// bestTruncation applies White's marginal standard error rule to all chains
// together, and returns the first step that comes within 5% of the best.
func bestTruncation(y []float64, chains []span) int {
	var n, sum, squares float64
	cost := make([]float64, burnInSteps)
	for step := burnInSteps - 1; step >= 0; step-- {
		for _, s := range chains {
			at := func(step int) int { return s.lo + int(int64(s.len())*int64(step)/burnInSteps) }
			for _, v := range y[at(step):at(step+1)] {
				n, sum, squares = n+1, sum+v, squares+v*v
			}
		}
		cost[step] = (squares - sum*sum/n) / (n * n)
	}
	cost = cost[:burnInSteps/2+1]
	best := slices.Min(cost)
	return max(slices.IndexFunc(cost, func(c float64) bool { return c <= 1.05*best }), 0)
}

// lastArrival returns the step by which every chain has come within the range
// of its second half. It catches a few wild first draws, which ranks hide.
func lastArrival(y []float64, chains []span) (step int) {
	for _, s := range chains {
		lo, hi := extent(y[s.hi-s.len()/2 : s.hi])
		t := slices.IndexFunc(s.of(y), func(v float64) bool { return v >= lo && v <= hi })
		step = max(step, int(math.Ceil(float64(t)*burnInSteps/float64(s.len()))))
	}
	return min(step, burnInSteps/2)
}

// unweighted returns the draws as the sampler made them, without importance weights.
func (d *Draws) unweighted() *Draws {
	if !d.weighted {
		return d
	}
	chains := slices.Clone(d.chains)
	for k := range chains {
		chains[k].Weights = nil
	}
	return assemble(d.params, d.index, chains)
}
