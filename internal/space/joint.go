package space

import (
	"math"

	"github.com/ergodic/ergodic/internal/vec"
)

// In an ordered run the first value maps as any bounded one does, and each
// later one lies in the gap between the value before it and the upper bound.

func (c Constraint) orderedToUser(x, u []float64, jacobian *logProduct) {
	first := interval{c.Lo, c.Hi}
	x[0] = first.toUser(u[0])
	slope, _ := first.slope(x[0])
	jacobian.times(slope)
	for i := 1; i < len(x); i++ {
		gap := interval{0, c.Hi - x[i-1]}
		step := gap.toUser(u[i])
		x[i] = x[i-1] + step
		slope, _ = gap.slope(step)
		jacobian.times(slope)
	}
}

func (c Constraint) orderedToFree(u, x []float64) {
	u[0] = interval{c.Lo, c.Hi}.toFree(x[0])
	for i := 1; i < len(x); i++ {
		u[i] = math.Log(x[i] - x[i-1])
		if !math.IsInf(c.Hi, 1) {
			u[i] -= math.Log(c.Hi - x[i])
		}
	}
}

func (c Constraint) orderedPull(gu, gx, x []float64) {
	carried := 0.0 // derivative by x[i] through the later values and their Jacobian
	for i := len(x) - 1; i > 0; i-- {
		total, room := gx[i]+carried, c.Hi-x[i-1]
		slope, rate := interval{0, room}.slope(x[i] - x[i-1])
		gu[i] = total*slope + rate
		carried = total*(1-(x[i]-x[i-1])/room) - 1/room
	}
	slope, rate := interval{c.Lo, c.Hi}.slope(x[0])
	gu[0] = (gx[0]+carried)*slope + rate
}

// The free coordinates of a simplex are the logs of the ratios to its last element.

func simplexToUser(x, u []float64, jacobian *logProduct) {
	top := 0.0
	for _, v := range u {
		top = max(top, v)
	}
	sum := vec.ExpOf(-top)
	x[len(u)] = sum
	for i, v := range u {
		x[i] = vec.ExpOf(v - top)
		sum += x[i]
	}
	for i := range x {
		x[i] /= sum
		jacobian.times(x[i])
	}
}

func simplexToFree(u, x []float64) {
	for i := range u {
		u[i] = math.Log(x[i]) - math.Log(x[len(u)])
	}
}

func simplexPull(gu, gx, x []float64) {
	mean := float64(len(x))
	for i, v := range x {
		mean += gx[i] * v
	}
	for i := range gu {
		gu[i] = x[i]*(gx[i]-mean) + 1
	}
}
