package mh

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/ergodic/ergodic/internal/vec"
)

// checkGradient aborts if the gradient at the walker's point disagrees with
// finite differences. Many coordinates are tested in groups, and a group that
// fails is searched, so the cost stays linear in the dimension.
func checkGradient(free *freeView) {
	dim := free.w.space.Free()
	c := gradientCheck{free: free, u: make([]float64, dim), gu: make([]float64, dim), trial: make([]float64, dim), span: make([]float64, len(free.x))}
	free.position(c.u)
	if math.IsInf(free.Gradient(c.gu, c.u), -1) {
		return
	}
	c.x, c.gx, c.logp = slices.Clone(free.x), slices.Clone(free.gx), free.logp
	names := free.w.space.Names()
	if i := slices.IndexFunc(c.gx, func(g float64) bool { return math.IsNaN(g - g) }); i >= 0 {
		c.fail(errorf(ErrGradient, "component %d (%s) is %v where the log density is finite", i, names[i], c.gx[i]))
	}
	if value := free.w.density.logProb(c.x); !(math.Abs(value-c.logp) <= 1e-6+1e-10*math.Abs(value)) {
		c.fail(errorf(ErrDensity, "LogProb and LogProbGrad gave different values, %v and %v, for the same point; "+
			"both must keep the same constants, and a Target with a shared scratch buffer needs a Clone method or Workers set to 1", value, c.logp))
	}
	group := (dim + 127) / 128
	for from := 0; from < dim; from += group {
		to := min(from+group, dim)
		if _, _, wrong := c.compare(from, to); !wrong {
			continue
		}
		for i := from; i < to; i++ {
			if given, measured, wrong := c.compare(i, i+1); wrong {
				name := free.w.space.FreeName(i)
				j := slices.Index(names, name)
				c.fail(errorf(ErrGradient, "component %d (%s) is %.6g, but finite differences give %.6g", j, name, given/c.span[j], measured/c.span[j]))
			}
		}
	}
}

type gradientCheck struct {
	free         *freeView
	u, gu, trial []float64 // in free coordinates
	x, gx, span  []float64 // in the user's; span is the last difference
	logp         float64
}

func (c *gradientCheck) fail(err error) {
	abort(&PointError{Names: c.free.w.space.Names(), Point: c.x, Err: err})
}

// compare moves the coordinates from..to-1 together, and returns the change of
// the log density that the gradient gives and the one measured. The gradient is
// wrong only if steps of two lengths agree with each other and not with it, so
// scales, kinks and rounding raise no false alarm.
func (c *gradientCheck) compare(from, to int) (given, measured float64, wrong bool) {
	size, before := 1e-3, math.NaN()
	for try := range 30 {
		var noise float64
		given, measured, noise = c.difference(from, to, size)
		scale := math.Abs(given) + math.Abs(measured)
		switch {
		case scale < 1e4*noise && try < 6 && math.IsNaN(before):
			size *= 1e4
			continue
		case math.IsNaN(scale):
		case math.Abs(given-measured) <= 1e-4*scale+10*noise:
			return given, measured, false
		case math.Abs(8*measured-before) < 0.08*math.Abs(given-measured):
			return given, measured, !c.holdsOverLongSteps(from, to, math.Abs(given-measured)/size)
		}
		size, before = size/8, measured
	}
	return given, measured, false
}

// holdsOverLongSteps tells whether the gradient integrates to the change of the
// density over a long step, with far less than the given error per length. Short
// steps fail on a density that is rounded, as one in single precision is.
func (c *gradientCheck) holdsOverLongSteps(from, to int, shortError float64) bool {
	grad := make([]float64, len(c.u))
	slope := func(size float64) (sum float64) {
		c.free.Gradient(grad, c.moved(from, to, size))
		for i := from; i < to; i++ {
			sum += grad[i] * c.stride(from, i)
		}
		return sum
	}
	rounding := 0.0
	if float64(float32(c.logp)) == c.logp {
		rounding = 0x1p-23 * math.Abs(c.logp)
	}
	for _, size := range [...]float64{0.3, 0.03} {
		measured := c.free.Value(c.moved(from, to, size)) - c.free.Value(c.moved(from, to, -size))
		if math.Abs(quad.Fixed(slope, -size, size, 8, nil, 0)-measured) < size*shortError/8+rounding {
			return true
		}
		rounding = 0 // it would excuse too much on a shorter step
	}
	return false
}

// stride returns how far a step of size 1 moves coordinate i of a group.
func (c *gradientCheck) stride(from, i int) float64 {
	weight := 1 + float64((i-from)*7%11)/11 // so that errors do not cancel
	return weight * min(max(math.Abs(c.u[i]), 1), 1/math.Abs(c.gu[i]))
}

// moved returns the point a step of the given size away, until the next call.
func (c *gradientCheck) moved(from, to int, size float64) []float64 {
	copy(c.trial, c.u)
	for i := from; i < to; i++ {
		c.trial[i] += size * c.stride(from, i)
	}
	return c.trial
}

// difference returns NaN if a step leaves the support. noise is the rounding of
// the values, which grows with them on either side of a maximum.
func (c *gradientCheck) difference(from, to int, size float64) (given, measured, noise float64) {
	clear(c.span)
	for _, sign := range [2]float64{1, -1} {
		if math.IsInf(c.free.Value(c.moved(from, to, sign*size)), -1) {
			return math.NaN(), math.NaN(), math.NaN()
		}
		measured += sign * c.free.logp
		noise = max(noise, 1e-13*(1+math.Abs(c.free.logp)))
		vec.Axpy(c.span, sign, c.free.x)
	}
	return vec.Dot(c.gx, c.span), measured, noise
}
