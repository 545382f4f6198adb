package mh

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/climb"
	"github.com/ergodic/ergodic/mh/internal/tmix"
)

// rungBarrier is the best barrier between two rungs. About half of their swaps
// are then accepted.
const rungBarrier = 0.6

// A profile is the barrier along a ladder: the sum of the rejection rates that
// infinitely many rungs would have.
type profile struct {
	betas    []float64 // falling from 1 to 0
	barriers []float64 // between each of them and the next
}

// barrierOf returns the barrier between two rungs that reject a share of their
// swaps, if their log likelihoods are Gaussian.
func barrierOf(rejection float64) float64 {
	return 2 / math.SqrtPi * math.Erfinv(min(max(rejection, 1e-3), 0.999))
}

// gaussianProfile returns the profile between two Gaussians whose variances
// differ by the given factors.
func gaussianProfile(factors []float64) profile {
	const perDecade, decades = 4, 60
	var p profile
	for j := range perDecade*decades + 1 {
		p.betas = append(p.betas, math.Pow(10, -float64(j)/perDecade))
	}
	p.betas = append(p.betas, 0)
	for j, beta := range p.betas[1:] {
		middle, variance := (beta+p.betas[j])/2, 0.0
		for _, f := range factors {
			slope := (f - 1) / (middle*f + 1 - middle)
			variance += slope * slope / 2
		}
		p.barriers = append(p.barriers, (p.betas[j]-beta)*math.Sqrt((variance+0.01)/math.Pi))
	}
	return p
}

func (p profile) total() float64 { return vec.Sum(p.barriers) }

// bestRungs returns the number of rungs that suits the profile.
func (p profile) bestRungs() int {
	return min(max(int(math.Ceil(p.total()/rungBarrier)), 2)+1, MaxRungs)
}

// suits tells whether the profile's own rungs are near enough to n evenly
// spaced ones.
func (p profile) suits(n int) bool {
	have := len(p.betas)
	return 4*max(have-n, n-have) <= have+2 && slices.Max(p.barriers) < max(1.6*p.total()/float64(have-1), rungBarrier)
}

// spaced returns n betas with equal barriers between them and, for each, the
// index of the nearest of the profile's own.
func (p profile) spaced(n int) (betas []float64, nearest []int) {
	betas, nearest = make([]float64, n), make([]int, n)
	betas[0], nearest[n-1] = 1, len(p.barriers)
	reached := floats.CumSum(make([]float64, len(p.barriers)), p.barriers)
	for k := 1; k < n-1; k++ {
		at := p.total() * float64(k) / float64(n-1)
		j, _ := slices.BinarySearch(reached, at)
		left := (reached[j] - at) / p.barriers[j] // the share of interval j that is hotter
		if cold, hot := p.betas[j], p.betas[j+1]; hot > 0 {
			betas[k] = hot * math.Pow(cold/hot, left)
		} else { // a high barrier before the reference may hide many decades
			betas[k] = max(cold*math.Pow(max(left, 0.05), max(1, 3*p.barriers[j]-1)), 1e-200)
		}
		betas[k] = min(betas[k], betas[k-1]*(1-1e-9))
		nearest[k] = j + int(math.Round(1-left))
	}
	return betas, nearest
}

// varianceFactors returns how much wider the reference is than a mode, along
// each of a set of directions, as ratios of variances.
func (o outline) varianceFactors(mode *climb.Peak) []float64 {
	shape, factors := mode.Axes.T().Triangle(), make([]float64, len(o.width))
	for i, width := range o.width {
		factors[i] = min(max(math.Pow(width/shape.Row(i)[i], 2), 1), 1e50)
	}
	return factors
}

// heated returns the modes as they are at beta, if they and the reference are
// Gaussian. It leaves out those that have merged with others or lost their weight.
func (o outline) heated(modes []climb.Peak, beta float64) (kept []climb.Peak) {
	all := make([]climb.Peak, len(modes))
	for i := range modes {
		all[i] = o.heat(modes[i], beta)
	}
	slices.SortStableFunc(all, func(a, b climb.Peak) int { return cmp.Compare(b.LogMass(), a.LogMass()) })
	var shapes []tmix.Component
	z, scratch := make([]float64, len(o.width)), make([]float64, len(o.width))
	for _, mode := range all {
		covers := func(c tmix.Component) bool { c.Whiten(z, mode.At, scratch); return vec.Dot(z, z) < 6 }
		if len(kept) == 0 || mode.LogMass() > all[0].LogMass()-7 && !slices.ContainsFunc(shapes, covers) {
			kept, shapes = append(kept, mode), append(shapes, tmix.NewComponent(1, 1, mode.At, mode.Axes.T().Triangle()))
		}
	}
	return kept
}

// heat multiplies the mode to the power beta by the reference to the power
// 1 - beta. It works along the mode's axes, where the mode has unit precision.
func (o outline) heat(mode climb.Peak, beta float64) climb.Peak {
	dim := len(mode.At)
	axes := mode.Axes.Clone() // in widths of the reference
	for i := range dim {
		floats.Div(axes.Row(i), o.width)
	}
	precision := axes.Mul(axes.T())
	vec.Scale(precision.Data, 1-beta, precision.Data)
	for i := range dim {
		precision.Row(i)[i] += beta
	}
	root, ok := precision.Cholesky()
	if !ok {
		return mode
	}
	turn := root.InverseTriangle()
	gap, pull, shift := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	floats.Div(floats.SubTo(gap, o.centre, mode.At), o.width)
	vec.MatVec(pull, axes.Data, gap)
	vec.Scale(pull, 1-beta, pull)
	vec.MatVec(shift, turn.Data, pull)

	hot := climb.Peak{At: make([]float64, dim), Axes: turn.Mul(mode.Axes), LogSize: mode.LogSize - root.LogDiagonal(), Summit: mode.Summit}
	vec.MatTVec(hot.At, hot.Axes.Data, shift)
	vec.Axpy(hot.At, 1, mode.At)
	hot.Height = beta*mode.Height - (1-beta)*vec.Dot(gap, gap)/2 + vec.Dot(shift, shift)/2
	return hot
}
