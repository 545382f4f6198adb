package mh

import (
	"fmt"
	"math"
	"slices"

	"github.com/ergodic/ergodic/diag"
)

// lure returns the log of the factor on the target at a point of the given log weight.
func (a *jumpAdapter) lure(logWeight float64) float64 {
	return min(max(logWeight-a.LogMass-0.7, 0), 3)
}

func (a *jumpAdapter) measureStickiness() {
	from, to := a.trace.settled()
	logWeights := make([]float64, 0, len(a.kernels)*(to-from))
	for k := range a.trace.paths {
		for i := from; i < to; i++ {
			logWeights = append(logWeights, a.trace.paths[k].row(i)[1+a.trace.dim])
		}
	}
	slices.Sort(logWeights)
	usual := logWeights[len(logWeights)/2]
	a.Stickiness = math.Exp(logWeights[len(logWeights)*99/100] - usual)
	if !(math.Abs(a.LogMass-usual) < 4) || !a.Luring { // the draws' weights lie a little above the mass
		a.LogMass = usual + math.Log(max(a.JumpRate, 0.1))
	}
}

// stuckInTail objects to a run that has been in the tails too seldom. Where the
// fit is too thin, jumps rarely enter and rarely leave. A run that has not been
// there looks well mixed, so it must go on until even the stickiest draws have
// come and gone often.
func stuckInTail(d *diag.Draws, minESS float64) []objection {
	weights, need := statDraws(d, logWeightStat), min(minESS/2, 500)
	if weights == nil {
		return nil
	}
	if ess := weights.QuantileESS(0, 0.99); !(ess >= need) {
		return []objection{{shortfall: need / ess, text: fmt.Sprintf("the chains stick in a tail that the fitted proposal misses "+
			"(an effective sample size of %.0f there, where %.0f is needed); straighten curved ridges by other parameters, or give the Target a gradient", ess, need)}}
	}
	return nil
}
