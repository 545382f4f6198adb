package mh

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"
)

// NUTS is the No-U-Turn sampler, for a [GradTarget] of any dimension.
//
// Warm-up learns the step size and the metric, and chooses between a diagonal,
// a low-rank and a dense one. A step that is too long for its place, as in the
// neck of a funnel, is split as far as needed. The draws' Stats record each
// step's "energy", "divergent" and "tree_depth", which count in the verdict.
type NUTS struct {
	// MaxDepth bounds a trajectory to 2^MaxDepth steps; 0 means 10.
	MaxDepth int
	// Acceptance is the mean acceptance rate to which the step size is tuned;
	// 0 means 0.8.
	Acceptance float64
}

func (n NUTS) maxDepth() int       { return cmp.Or(n.MaxDepth, 10) }
func (n NUTS) acceptance() float64 { return cmp.Or(n.Acceptance, 0.8) }

func (n NUTS) plan(t targetTraits) (plan, error) {
	if err := t.needSmooth("NUTS"); err != nil {
		return plan{}, err
	}
	switch {
	case !t.gradient:
		return plan{}, errorf(ErrConfig, "NUTS needs a gradient; use GradFunc or a model of fit/expr, or leave Method nil")
	case n.MaxDepth < 0 || n.MaxDepth > 20:
		return plan{}, errorf(ErrConfig, "NUTS.MaxDepth is %d; it must be from 1 to 20, or 0 for the default", n.MaxDepth)
	case !(n.Acceptance >= 0 && n.Acceptance < 1):
		return plan{}, errorf(ErrConfig, "NUTS.Acceptance is %v; it must be between 0 and 1, or 0 for the default", n.Acceptance)
	}
	return plan{climb: t.dim <= maxClimbDim, approach: t.dim > maxClimbDim, gradient: true, straighten: true}, nil
}

func (n NUTS) newAdapter(s setup) adapter { return newNUTSAdapter(n, s) }

// reviewTrajectories is the part of a review that needs no records of the steps.
func (a *nutsAdapter) reviewTrajectories(r *Result) (objections []objection) {
	k, totals := a.kernels[0], a.totals()
	r.Method = fmt.Sprintf("NUTS: %v, step %.2g, %.0f gradients a trajectory", &k.metric, k.stepSize, float64(totals.Leapfrogs)/float64(max(totals.All, 1)))
	r.Divergences += totals.Diverged
	if totals.Diverged > totals.All/1000 {
		objections = append(objections, objection{final: totals.Diverged > 10+totals.All/300, text: fmt.Sprintf(
			"%d of %d trajectories diverged even with steps split %d-fold, so part of the posterior is out of reach; "+
				"write a hierarchical model non-centred, and look for jumps in the density", totals.Diverged, totals.All, maxSplit)})
	}
	return objections
}

func (a *nutsAdapter) review(r *Result, minESS float64) []objection {
	k, totals, objections := a.kernels[0], a.totals(), a.reviewTrajectories(r)
	// Trajectories that are cut short or exchange little energy explore the
	// tails slowly, which the parameters may not show. The energy does.
	need, symptom := min(minESS, 100), ""
	if totals.Saturated > totals.All/5 {
		need = minESS / 2
		symptom = fmt.Sprintf("%d of %d trajectories reached the greatest tree depth, %d", totals.Saturated, totals.All, k.maxDepth)
	}
	energy := statDraws(r.Draws, "energy")
	if energy == nil {
		return objections
	}
	if bfmi := energyExchange(energy.Param(0)); bfmi < 0.3 {
		need, symptom = minESS/2, fmt.Sprintf("the energy changes little from step to step (E-BFMI %.2f)", bfmi)
	}
	if symptom != "" {
		r.Notes = append(r.Notes, symptom)
	}
	if ess := energy.BulkESS(0); !(ess >= need) {
		objections = append(objections, objection{shortfall: need / ess, text: fmt.Sprintf(
			"%s: the energy has an effective sample size of %.0f where %.0f is needed; run longer, or write the model so that its scales vary less",
			cmp.Or(symptom, "the tails are explored slowly"), ess, need)})
	}
	return objections
}

// energyExchange returns the smallest E-BFMI among the chains.
func energyExchange(energy [][]float64) float64 {
	least := math.Inf(1)
	for _, e := range energy {
		jumps := 0.0
		for i := 1; i < len(e); i++ {
			jumps += (e[i] - e[i-1]) * (e[i] - e[i-1])
		}
		least = min(least, jumps/float64(len(e)-1)/stat.Variance(e, nil))
	}
	return least
}
