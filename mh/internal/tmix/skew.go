package tmix

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
)

// A skew s takes a standard coordinate x to x + s(√(x²+1) - meanHypot), whose
// slope is 1+s far to the right and 1-s far to the left.
const (
	meanHypot   = 1.3545 // of √(x²+1) for a normal x, so that the mean stays
	skewnessPer = 1.7    // unit of s
	maxSkew     = 0.6    // more would make a wall of the short side
)

// skewAll skews x in place, and returns the log of the Jacobian.
func skewAll(x, skews []float64) (logJacobian float64) {
	slope := 1.0
	for i, s := range skews {
		if s != 0 {
			hypot := math.Sqrt(x[i]*x[i] + 1)
			slope *= 1 + s*x[i]/hypot
			x[i] += s * (hypot - meanHypot)
		}
	}
	return vec.LogOf(slope)
}

// unskewAll undoes skewAll, and returns what that would.
func unskewAll(y, skews []float64) (logJacobian float64) {
	slope := 1.0
	for i, s := range skews {
		if s != 0 {
			v, flat := y[i]+s*meanHypot, 1-s*s
			hypot := math.Sqrt(v*v + flat)
			slope *= flat / (1 - s*v/hypot)
			y[i] = (v - s*hypot) / flat
		}
	}
	return vec.LogOf(slope)
}

// reskew returns the skews, corrected by the skewness that is left in the
// unskewed points x as far as it stands out from its noise. All zeros give nil.
func reskew(skews []float64, points []Point, x table) []float64 {
	total, mean, sd := totalWeight(points), make([]float64, x.width), make([]float64, x.width)
	for i, p := range points {
		for j, v := range x.row(i) {
			v = min(max(v, -5), 5)
			x.row(i)[j], mean[j], sd[j] = v, mean[j]+p.Weight/total*v, sd[j]+p.Weight/total*v*v
		}
	}
	for j := range sd {
		sd[j] = math.Sqrt(max(sd[j]-mean[j]*mean[j], 1e-6))
	}
	var groupWeight [Groups]float64
	parts := newTable(Groups, x.width)
	for i, p := range points {
		groupWeight[p.Group] += p.Weight / total
		for j, v := range x.row(i) {
			v = (v - mean[j]) / sd[j]
			parts.row(p.Group)[j] += p.Weight / total * v * (v*v - 3)
		}
	}
	skewness, noise := poolGroups(parts.data, groupWeight)
	next, usual := make([]float64, x.width), vec.Sum(noise)/float64(x.width)
	copy(next, skews)
	for j, g := range skewness {
		next[j] = min(max(next[j]+signalShare(g*g, 3*max(noise[j], usual))*g/skewnessPer, -maxSkew), maxSkew)
	}
	if !slices.ContainsFunc(next, func(s float64) bool { return s != 0 }) {
		return nil
	}
	return next
}
