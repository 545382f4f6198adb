package mh

import (
	"math"

	"github.com/ergodic/ergodic/diag"
)

// maxTailChecks bounds how often a run that has passed is prolonged for its tails.
const maxTailChecks = 2

// tailShortfall returns the factor by which a run that has passed should still
// grow, or at most 1.
//
// Much of the variance of a long-tailed quantity comes from its farthest
// hundredth. A run that has missed those values has the best diagnostics and
// the smallest errors, so it is the likeliest to stop. The longest tail must
// therefore have mixed at its 1% or 99% quantile too.
func tailShortfall(d *diag.Draws, minESS float64) float64 {
	longest, most, itsSkew := 0, 0.0, 0.0
	for i := range d.NumParams() {
		if skew, kurtosis := shapeOf(d, i); kurtosis > most {
			longest, most, itsSkew = i, kurtosis, skew
		}
	}
	if most < 1 {
		return 1
	}
	need := min(minESS, 1000) * min(most, 2.5)
	ess := math.Inf(1)
	if itsSkew < 1 {
		ess = d.QuantileESS(longest, 0.01)
	}
	if itsSkew > -1 {
		ess = min(ess, d.QuantileESS(longest, 0.99))
	}
	if factor := need / ess; factor > 1.1 {
		return min(factor, 4)
	}
	return 1
}

// shapeOf takes one pass over the chains as they lie, where gonum would take
// several over a joined copy.
func shapeOf(d *diag.Draws, i int) (skewness, excessKurtosis float64) {
	var n, m1, m2, m3, m4 float64
	first := d.Chain(0).Values[i]
	origin := first[0]
	scale := 1 / (math.Abs(first[len(first)/2]-origin) + math.Abs(first[len(first)-1]-origin))
	for k := range d.NumChains() {
		for _, v := range d.Chain(k).Values[i] {
			v = (v - origin) * scale
			n, m1, m2, m3, m4 = n+1, m1+v, m2+v*v, m3+v*v*v, m4+v*v*v*v
		}
	}
	m1, m2, m3, m4 = m1/n, m2/n, m3/n, m4/n
	variance := m2 - m1*m1
	return (m3 - 3*m1*m2 + 2*m1*m1*m1) / math.Pow(variance, 1.5), (m4-4*m1*m3+6*m1*m1*m2-3*m1*m1*m1*m1)/(variance*variance) - 3
}
