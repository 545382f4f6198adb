package tmix

import (
	"math"
	"slices"
)

// MaxComponents bounds the cost of a step.
const MaxComponents = 16

// Split tries a mixture with more components, to follow a curved or skewed
// density. It fits half of the points, and returns the new mixture only if that
// predicts the other half clearly better than m does.
func (m Mixture) Split(points []Point) (finer Mixture, ok bool) {
	var fitted, heldOut []Point
	for _, p := range points {
		if p.Group%2 == 0 {
			fitted = append(fitted, p)
		} else {
			heldOut = append(heldOut, p)
		}
	}
	for k, own := range m.share(fitted) {
		if len(finer)+len(m)-k < MaxComponents && len(own) >= 20*(len(m[k].Centre)+1) {
			finer = append(finer, m[k].halves(own)...)
		} else {
			finer = append(finer, m[k].refit(own, true))
		}
	}
	if len(finer) == len(m) {
		return m, false
	}
	finer.Normalise()
	for range 4 {
		finer = finer.Refit(fitted)
	}
	if finer.meanLogProb(heldOut) < m.Refit(fitted).meanLogProb(heldOut)+0.05 {
		return m, false
	}
	return finer.Refit(points), true
}

// halves cuts the points of c at the centre of one coordinate, the one that
// leaves the two parts smallest, and fits each part.
func (c Component) halves(points []Point) Mixture {
	var best Mixture
	bestFit := math.Inf(-1)
	for axis, middle := range c.Centre {
		var halves Mixture
		fit := 0.0
		for _, below := range [2]bool{true, false} {
			part := slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return p.U[axis] < middle != below })
			half := c.refit(part, false)
			halves = append(halves, half)
			fit += half.Weight * (math.Log(half.Weight+1e-300) - half.Shape.LogDiagonal())
		}
		if best == nil || fit > bestFit {
			best, bestFit = halves, fit
		}
	}
	return best
}

func (m Mixture) meanLogProb(points []Point) float64 {
	place, scratch := m.NewPlace(), make([]float64, len(m[0].Centre))
	sum := 0.0
	for _, p := range points {
		m.Locate(&place, p.U, scratch)
		sum += p.Weight * place.LogProb
	}
	return sum / totalWeight(points)
}
