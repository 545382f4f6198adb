package mh

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/tmix"
)

// bestWalk returns the best random-walk step on a standard normal density.
func bestWalk(dim int) float64 { return 2.38 / math.Sqrt(float64(dim)) }

// poolSteps returns the present tuning with the chains' mean step lengths.
func (a *jumpAdapter) poolSteps() jumpTuning {
	mean := func(of func(k *jumpKernel) float64) float64 {
		sum := 0.0
		for _, k := range a.kernels {
			sum += math.Log(of(k))
		}
		return math.Exp(sum / float64(len(a.kernels)))
	}
	t := a.kernels[0].jumpTuning
	t.Nudge = mean(func(k *jumpKernel) float64 { return k.Nudge })
	t.Walk = mean(func(k *jumpKernel) float64 { return k.Walk })
	t.Axis = make([]float64, len(t.Axis))
	for i := range t.Axis {
		t.Axis[i] = mean(func(k *jumpKernel) float64 { return k.Axis[i] })
	}
	return t
}

// keepStepsFrom converts the step lengths from the units of an old fit.
func (t *jumpTuning) keepStepsFrom(old tmix.Mixture) {
	logShrink := make([]float64, len(t.Axis))
	for sign, fit := range []tmix.Mixture{old, t.Fit} {
		for _, c := range fit {
			for i, width := range c.Conditional {
				logShrink[i] += float64(1-2*sign) * c.Weight * math.Log(width)
			}
		}
	}
	for i, v := range logShrink {
		t.Axis[i] *= math.Exp(v)
	}
	shrink := math.Exp(vec.Sum(logShrink) / float64(len(logShrink)))
	walkShrink := math.Pow(shrink, float64(len(logShrink))/float64(t.Fit[0].WalkDim())) // a lead makes most of the change
	t.Walk = min(t.Walk*walkShrink, 2*bestWalk(t.Fit[0].WalkDim()))
	t.Nudge = min(t.Nudge*shrink, math.Pi/2)
}

// shares favours the moves that gain the most distance, and gives each at
// least floor. Jumps stick where the fit is poor, which their mean distance
// hides, so the more of them are rejected the more go to the other moves.
func (a *jumpAdapter) shares(floor float64) (share [numMoves]float64) {
	if a.Escorted {
		return [numMoves]float64{jumpMove: 1}
	}
	best := max(slices.Max(a.Reach[:]), 1e-150)
	for move, reach := range a.Reach {
		share[move] = math.Pow(reach/best, 2) + 1e-9
	}
	if a.JumpRate > 0.5 {
		share[nudgeMove] = 0
	}
	jumps := min(share[jumpMove]/vec.Sum(share[:]), 0.3+a.JumpRate)
	if a.conditional { // where stickiness cannot be measured
		jumps = min(jumps, a.JumpRate*1.2)
	}
	share[jumpMove] = 0
	vec.Scale(share[:], (1-jumps)/vec.Sum(share[:]), share[:])
	share[jumpMove] = jumps
	if a.Lured > 0 && (a.Stickiness > 15 || len(a.kernels[0].Fit) > 1) { // only a walk follows a ridge beyond the end of the fit
		share[walkMove] = max(share[walkMove], 0.35)
	}
	if a.kernels[0].Fit[0].Lead.Dim > 0 { // whose few coordinates gain little distance
		share[walkMove] = max(share[walkMove], 0.2)
	}
	for move := range share {
		share[move] = max(share[move], floor)
	}
	vec.Scale(share[:], 1/vec.Sum(share[:]), share[:])
	return share
}
