package sky

import (
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/sphere"
)

// sourceProposal returns the moves of one of k sources: small steps, and jumps
// to a spot or to anywhere.
func sourceProposal(spots []spot, k int) mh.Proposal {
	guides := []mh.Guide{{Weight: 0.1, Draw: drawSource, LogProb: sourcePrior}}
	if len(spots) > 0 {
		guides = append(guides, spotGuide(0.9, spots, k))
	}
	return mh.Mixture(
		mh.Weighted{Weight: 0.2, Proposal: mh.ProposalFunc(stepPosition)},
		mh.Weighted{Weight: 0.2, Proposal: mh.ProposalFunc(stepFlux)},
		mh.Weighted{Weight: 0.6, Proposal: mh.Guided(guides...)},
	)
}

// stepPosition takes shorter steps for a brighter source. It leaves the flux
// alone, so the way back has the same density.
func stepPosition(dst, x []float64, rng *rand.Rand) float64 {
	angle := 0.1 / math.Sqrt(0.3+300*x[2]) * math.Exp(1.5*rng.NormFloat64())
	dst[0], dst[1] = sphere.LonLat(sphere.Step(sphere.At(x[0], x[1]), angle, rng))
	return 0
}

// stepFlux is symmetric in the log of the flux, so in the flux it is not.
func stepFlux(dst, x []float64, rng *rand.Rand) float64 {
	step := 2 * math.Pow(0.02, rng.Float64()) * rng.NormFloat64()
	dst[2] = x[2] * math.Exp(step)
	return step
}

// shareFlux moves flux between two neighbours, and is given all sources. Moves of
// one source would take thousands of steps to part two that share a bright spot.
// The pair is chosen by position alone, and so as readily for the way back.
func shareFlux(dst, x []float64, rng *rand.Rand) float64 {
	k := len(x) / 3
	for range 8 {
		i, j := 3*rng.IntN(k), 3*rng.IntN(k)
		for range k {
			if j += 3; j == len(x) {
				j = 0
			}
			if j == i || math.Abs(x[i+1]-x[j+1]) > SiteRadius || !(Source{At: sphere.At(x[i], x[i+1])}).IsAt(sphere.At(x[j], x[j+1])) {
				continue
			}
			// The step is symmetric in the log of the fluxes' ratio, at a fixed sum.
			sum, ratio := x[i+2]+x[j+2], x[i+2]/x[j+2]*math.Exp(4*math.Pow(0.1, rng.Float64())*rng.NormFloat64())
			dst[i+2], dst[j+2] = sum*ratio/(1+ratio), sum/(1+ratio)
			return math.Log(dst[i+2] * dst[j+2] / (x[i+2] * x[j+2]))
		}
	}
	return math.Inf(-1) // no move
}
