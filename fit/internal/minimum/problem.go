// Package minimum finds the minimum of a cost on the scale of -2 ln L inside a
// box, its curvature there, and its profiles. On that scale a change of 1 is one
// standard error, so every tolerance and step is free of units.
package minimum

import "math"

const epsilon = 0x1p-52

// Problem is a cost to minimise between bounds, which may be infinite.
type Problem struct {
	Lo, Hi []float64
	// Cost is NaN or +Inf where it is undefined.
	Cost func(x []float64) float64
	// Gradient, if not nil, is exact.
	Gradient func(grad, x []float64)
	// Score, if not nil, adds to q the cost's gradient and its Gauss-Newton or
	// Fisher curvature in the probed coordinates, and sets Signal and Noise.
	Score func(q *Local, x []float64, probes []Probe)
	// Enough is the gain below which Find stops; with 0, rounding stops it.
	Enough float64
}

// Local is a quadratic model of the cost in k of the coordinates.
type Local struct {
	Grad []float64
	Curv []float64 // k by k, second derivatives
	// Signal is the norm of the expectations in units of their errors.
	Signal float64
	// Noise is the rounding error of the cost.
	Noise float64
}

func (q *Local) reset(k int) {
	if len(q.Grad) != k {
		q.Grad, q.Curv = make([]float64, k), make([]float64, k*k)
	}
	clear(q.Grad)
	clear(q.Curv)
}

func (q *Local) finite() bool {
	sum := 0.0
	for i, g := range q.Grad {
		sum += g + q.Curv[i*len(q.Grad)+i]
	}
	return finite(sum)
}

// Probe is a finite difference along one coordinate, with the offsets A and,
// unless it is zero, B.
type Probe struct {
	Index int
	A, B  float64
}

// Weights returns a and b such that the derivative of f is a·(f(A)-f(0)) + b·(f(B)-f(0)).
func (p Probe) Weights() (a, b float64) {
	if p.B == 0 {
		return 1 / p.A, 0
	}
	return p.B / (p.B - p.A) / p.A, p.A / (p.A - p.B) / p.B
}

// Probe returns a difference with a step of about h that stays inside the box.
// It is of second order if accurate is set.
func (p *Problem) Probe(x []float64, i int, h float64, accurate bool) Probe {
	below, above := x[i]-p.Lo[i], p.Hi[i]-x[i]
	h = max(min(h, max(below, above)/2.5), 4*epsilon*math.Abs(x[i]))
	a, b := h, -h
	switch {
	case min(below, above) > h:
	case above > below:
		b = 2 * h
	default:
		a, b = -h, -2*h
	}
	if !accurate {
		b = 0
	}
	// These offsets survive rounding.
	return Probe{i, (x[i] + a) - x[i], (x[i] + b) - x[i]}
}

// Slope returns the derivative of f, which is f0 at x.
func (p Probe) Slope(f func(x []float64) float64, x []float64, f0 float64) float64 {
	a, b := p.Weights()
	slope := a * (shifted(f, x, p.Index, p.A) - f0)
	if p.B != 0 {
		slope += b * (shifted(f, x, p.Index, p.B) - f0)
	}
	return slope
}

// shifted returns f with coordinate i of x moved by offset.
func shifted(f func(x []float64) float64, x []float64, i int, offset float64) float64 {
	old := x[i]
	x[i] += offset
	value := f(x)
	x[i] = old
	return value
}

func (p *Problem) clamp(i int, v float64) float64 { return min(max(v, p.Lo[i]), p.Hi[i]) }

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
