// Package funnel takes the funnel out of a density in which one coordinate sets
// the scale of others, as the spread of a hierarchical model does.
//
// It cuts the density across that axis at a series of places, and approximates
// each cut by a Gaussian. The other coordinates are then measured from the
// centre of their cut, in its widths. That is the model's non-centred form where
// the data say little, and its centred form where they say much.
package funnel

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/climb"
	"github.com/ergodic/ergodic/mh/internal/square"
)

// A Cut is the Gaussian of the other coordinates at one place on the axis: that
// of Centre + Shear (exp(LogScale) z) for a standard normal z. In a neck the
// first two settle and the third becomes linear, so all interpolate well.
type Cut struct {
	At, LogMass      float64
	Centre, LogScale []float64
	Shear            square.Matrix // a lower triangle with ones on its diagonal
}

func newCut(at float64, p *climb.Peak) Cut {
	c := Cut{At: at, LogMass: p.LogMass(), Centre: slices.Clone(p.At), Shear: p.Axes.T().Triangle()}
	for j := range c.Centre {
		scale := c.Shear.Row(j)[j]
		c.LogScale = append(c.LogScale, math.Log(scale))
		for i := j; i < c.Shear.N; i++ {
			c.Shear.Row(i)[j] /= scale
		}
	}
	return c
}

// Funnel is two or more cuts, in their order on the axis.
type Funnel struct {
	Axis int
	Cuts []Cut
}

// Warp is a Funnel as a change of coordinates from v, in which it is gone, to u.
// The coordinate of the axis is the same in both. A Warp has scratch state.
type Warp struct {
	Funnel
	// At the latest point:
	lo, hi     *Cut
	share      float64 // of hi, from 0 to 1
	between    bool    // the two; beyond the last, only the scales change
	logMass    float64
	scale, x   []float64    // x is the other coordinates of v, times scale
	ends       [2][]float64 // those of u, according to lo and to hi
	a, b, rate []float64
	_          cacheline.Pad
}

// NewWarp returns the Warp of f.
func NewWarp(f Funnel) *Warp {
	row := func() []float64 { return cacheline.Floats(len(f.Cuts[0].Centre)) }
	return &Warp{Funnel: f, scale: row(), x: row(), ends: [2][]float64{row(), row()}, a: row(), b: row(), rate: row()}
}

// others copies all coordinates of u but the axis to dst.
func others(dst, u []float64, axis int) { copy(dst[copy(dst, u[:axis]):], u[axis+1:]) }

// join is the inverse of others.
func join(u, rest []float64, axis int, at float64) {
	u[copy(u, rest[:axis])] = at
	copy(u[axis+1:], rest[axis:])
}

// locate finds the cuts around a place and the scales there, and returns the log of their product.
func (w *Warp) locate(at float64) float64 {
	i, _ := slices.BinarySearchFunc(w.Cuts[1:len(w.Cuts)-1], at, func(c Cut, at float64) int { return cmp.Compare(c.At, at) })
	w.lo, w.hi = &w.Cuts[i], &w.Cuts[i+1]
	share := (at - w.lo.At) / (w.hi.At - w.lo.At)
	w.share, w.logMass = min(max(share, 0), 1), w.lo.LogMass+share*(w.hi.LogMass-w.lo.LogMass)
	w.between = w.share == share
	vec.AxpyTo(w.rate, -1, w.lo.LogScale, w.hi.LogScale)
	vec.AxpyTo(w.a, share, w.rate, w.lo.LogScale)
	vec.Exp(w.scale, w.a)
	return vec.Sum(w.a)
}

// Forward writes the image of v to u, and returns the log of the Jacobian.
func (w *Warp) Forward(u, v []float64) (logJacobian float64) {
	logJacobian = w.locate(v[w.Axis])
	others(w.x, v, w.Axis)
	vec.Mul(w.x, w.x, w.scale)
	for end, c := range [2]*Cut{w.lo, w.hi} {
		vec.MatVec(w.ends[end], c.Shear.Data, w.x)
		vec.Axpy(w.ends[end], 1, c.Centre)
	}
	vec.Affine2(w.a, 0, 1-w.share, w.share, w.ends[0], w.ends[1])
	join(u, w.a, w.Axis, v[w.Axis])
	return logJacobian
}

// Inverse turns the image of a point into that point.
func (w *Warp) Inverse(u []float64) {
	w.locate(u[w.Axis])
	others(w.x, u, w.Axis)
	for i := range w.x {
		fromEarlier := func(c *Cut) float64 { return c.Centre[i] + vec.Dot(c.Shear.Row(i)[:i], w.x[:i]) }
		w.x[i] -= (1-w.share)*fromEarlier(w.lo) + w.share*fromEarlier(w.hi)
	}
	vec.Div(w.x, w.x, w.scale)
	join(u, w.x, w.Axis, u[w.Axis])
}

// Pull turns the gradient of a log density by u, at the point of the last
// Forward, into the gradient by v of that density plus the log Jacobian.
func (w *Warp) Pull(grad []float64) {
	others(w.a, grad, w.Axis)
	byShare := vec.Sum(w.rate)
	if w.between {
		vec.AxpyTo(w.b, -1, w.ends[0], w.ends[1])
		byShare += vec.Dot(w.a, w.b)
	}
	vec.MatTVec(w.ends[0], w.lo.Shear.Data, w.a)
	vec.MatTVec(w.ends[1], w.hi.Shear.Data, w.a)
	vec.Affine2(w.a, 0, 1-w.share, w.share, w.ends[0], w.ends[1]) // by x
	vec.Mul(w.b, w.x, w.rate)
	byShare += vec.Dot(w.a, w.b)
	vec.Mul(w.a, w.a, w.scale)
	join(grad, w.a, w.Axis, grad[w.Axis]+byShare/(w.hi.At-w.lo.At))
}

// Covers tells whether a peak of the density, in u, is a part of the funnel or
// is slight beside it.
func (w *Warp) Covers(p *climb.Peak) bool {
	v := slices.Clone(p.At)
	w.Inverse(v)
	whole := w.Peak()
	return p.LogMass() < whole.LogMass()-depth || w.between && vec.Dot(w.x, w.x) < 9+float64(len(v))
}

// profile returns even places along the axis, and the log of the mass at each,
// relative to the largest.
func (f Funnel) profile() (at, logMass []float64) {
	const places = 200
	w, top := NewWarp(f), topOf(f.Cuts)
	at = floats.Span(make([]float64, places), f.Cuts[0].At, f.Cuts[len(f.Cuts)-1].At)
	for _, place := range at {
		w.locate(place)
		logMass = append(logMass, w.logMass-top)
	}
	return at, logMass
}

// Sampler returns a func that draws a v from the density as the cuts have it,
// and returns its log density up to a constant.
func (f Funnel) Sampler() func(v []float64, rng *rand.Rand) (logDensity float64) {
	at, logMass := f.profile()
	below := make([]float64, len(at))
	vec.Exp(below, logMass)
	floats.CumSum(below, below)
	return func(v []float64, rng *rand.Rand) float64 {
		for i := range v {
			v[i] = rng.NormFloat64()
		}
		i, _ := slices.BinarySearch(below, rng.Float64()*below[len(below)-1])
		v[f.Axis] = 0
		logDensity := logMass[i] - vec.Dot(v, v)/2
		v[f.Axis] = at[i]
		return logDensity
	}
}

// Peak returns the Gaussian that approximates the density in v.
func (f Funnel) Peak() climb.Peak {
	at, weights := f.profile()
	vec.Exp(weights, weights)
	mean, sd := stat.PopMeanStdDev(at, weights)
	sd = math.Hypot(sd, at[1]-at[0])
	w := NewWarp(f)
	w.locate(mean)
	dim := len(w.x) + 1
	p := climb.Peak{At: make([]float64, dim), Height: w.logMass, Axes: square.Identity(dim), LogSize: math.Log(sd), Settled: true}
	p.At[f.Axis], p.Axes.Row(f.Axis)[f.Axis] = mean, sd
	return p
}

func topOf(cuts []Cut) float64 {
	return slices.MaxFunc(cuts, func(a, b Cut) int { return cmp.Compare(a.LogMass, b.LogMass) }).LogMass
}
