package mh

import (
	"math"
	"slices"
)

// approach takes a walker of many parameters most of the way to the mass, where
// a climb would cost too much and NUTS, which keeps energy errors small, would
// crawl. Each coordinate follows the sign of its gradient with a step of its own
// (Rprop), which assumes no scale. It stops while still some way down, since the
// top of a hierarchical model is no place to start.
func approach(free *freeView) {
	const stretch, maxStretches = 10, 60
	dim := free.w.space.Free()
	u, grad, lastGrad, step := make([]float64, dim), make([]float64, dim), make([]float64, dim), make([]float64, dim)
	best := free.position(u)
	for i, v := range u {
		step[i] = max(1, math.Abs(v)) / 20
	}
	top := slices.Clone(u)
	for range maxStretches {
		before := best
		for range stretch {
			value := free.Gradient(grad, u)
			if value > best {
				best = value
				copy(top, u)
			}
			for i, g := range grad {
				switch {
				case math.IsInf(value, -1) || math.IsNaN(g):
					u[i], step[i], grad[i] = top[i], step[i]/4, 0
				case g*lastGrad[i] < 0:
					step[i], grad[i] = step[i]/3, 0
				case g != 0:
					step[i] *= 1.3
					u[i] += math.Copysign(step[i], g)
				}
			}
			grad, lastGrad = lastGrad, grad
		}
		if best-before < 10*float64(dim) || math.IsInf(free.Value(top), -1) {
			return
		}
		free.accept()
	}
}
