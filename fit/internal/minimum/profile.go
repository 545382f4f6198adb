package minimum

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Quantity is a coordinate or, if Func is not nil, a function of all of them.
type Quantity struct {
	Index int
	Func  func(x []float64) float64
}

// At returns the quantity's value.
func (q Quantity) At(x []float64) float64 {
	if q.Func != nil {
		return q.Func(x)
	}
	return x[q.Index]
}

// Slopes returns the gradient of each of the n outputs of f at the solution, by row.
func (r *Solution) Slopes(n int, f func(dst, x []float64)) *mat.Dense {
	x, slopes := slices.Clone(r.X), mat.NewDense(n, len(r.X), nil)
	base, moved := make([]float64, n), make([]float64, n)
	f(base, x)
	for i := range x {
		p := r.Probe(x, i, max(1e-4*r.Sigma[i], 1e-8*math.Abs(x[i])), true)
		a, b := p.Weights()
		for _, side := range [][2]float64{{p.A, a}, {p.B, b}} {
			x[i] = r.X[i] + side[0]
			f(moved, x)
			for row := range n {
				slopes.Set(row, i, slopes.At(row, i)+side[1]*(moved[row]-base[row]))
			}
		}
		x[i] = r.X[i]
	}
	return slopes
}

// LowerError reports a point whose cost is below that of the solution.
type LowerError struct{ X []float64 }

func (*LowerError) Error() string { return "a lower minimum" }

// ErrProfile reports that a point of a profile could not be minimised.
var ErrProfile = errors.New("the other parameters have no minimum there")

// A Profile is the cost as a function of some quantities, minimised over all else.
type Profile struct {
	*Solution
	quantities []Quantity
	held       []int      // those that are coordinates
	scales     []float64  // the quantities' errors, roughly
	response   *mat.Dense // of the coordinates to the quantities; nil if unknown
	curvature  []float64  // of the other coordinates, if the quick search may rely on it
	// Best is the solution as a point of the profile.
	Best Point
}

// A Point is a point of a profile. Rise is +Inf if it cannot be reached.
type Point struct {
	Values []float64 // of the quantities
	X      []float64
	Rise   float64 // of the cost above the solution's
	// Limit is set if a crossing stopped here for want of room, below its level.
	Limit bool
}

// Profile prepares the profile of the quantities. cov may be nil.
func (r *Solution) Profile(cov *mat.SymDense, quantities ...Quantity) *Profile {
	k, n := len(r.X), len(quantities)
	p := &Profile{Solution: r, quantities: quantities, scales: make([]float64, n)}
	values := func(dst, x []float64) {
		for i, q := range quantities {
			dst[i] = q.At(x)
		}
	}
	p.Best = Point{Values: make([]float64, n), X: r.X}
	values(p.Best.Values, r.X)
	slopes := mat.NewDense(n, k, nil)
	for i, q := range quantities {
		if q.Func != nil {
			slopes = r.Slopes(n, values)
			break
		}
		slopes.Set(i, q.Index, 1)
	}
	var spread, variance, response mat.Dense
	if cov != nil {
		spread.Mul(slopes, cov)
		variance.Mul(&spread, slopes.T())
		if response.Solve(&variance, &spread) == nil {
			p.response = &response
		}
	}
	for i, q := range quantities {
		if q.Func == nil {
			p.held = append(p.held, q.Index)
		}
		p.scales[i] = floats.Norm(floats.MulTo(make([]float64, k), slopes.RawRowView(i), r.Sigma), 2)
		if p.response != nil {
			p.scales[i] = math.Sqrt(variance.At(i, i))
		}
		if !(p.scales[i] > 0) || !finite(p.scales[i]) {
			p.scales[i] = max(math.Abs(p.Best.Values[i]), 1e-3)
		}
	}
	if len(p.held) == n && r.Hessian != nil && cov != nil {
		var others []int
		mild := true // correlations, so that rough differences will do
		for i := range k {
			if !slices.Contains(p.held, i) {
				others = append(others, i)
				mild = mild && cov.At(i, i) > 0 && (r.Gradient != nil || cov.At(i, i)*r.Hessian[i*k+i] < 1e4)
			}
		}
		if mild {
			p.curvature = submatrix(nil, r.Hessian, k, others)
		}
	}
	return p
}

// At returns the point at which the quantities have the given values. The
// search starts from a point nearby.
func (p *Profile) At(values []float64, near Point) (Point, error) {
	point := Point{Values: values, Rise: math.Inf(1)}
	var s *search
	for _, predict := range []bool{true, false} {
		x := slices.Clone(near.X)
		for j, v := range values {
			if predict && p.response != nil {
				floats.AddScaled(x, v-near.Values[j], p.response.RawRowView(j))
			}
		}
		for i := range x {
			x[i] = p.clamp(i, x[i])
		}
		for j, q := range p.quantities {
			if q.Func == nil {
				if x[q.Index] = values[j]; values[j] != p.clamp(q.Index, values[j]) {
					return point, nil
				}
			}
		}
		if s = newSearch(p.Problem, x, p.held); finite(s.cost) {
			break
		}
	}
	if !finite(s.cost) {
		return point, nil
	}
	if len(p.held) < len(values) {
		if s = p.pull(s, values); s == nil {
			return point, nil
		}
	} else if !p.quickly(s) {
		s.minimise(1e-7)
	}
	point.X, point.Rise = s.x, s.cost-p.Value
	switch {
	case point.Rise < -10*Tolerance-10*p.noise:
		return point, &LowerError{s.x}
	case s.blocked && !s.converged():
		return point, ErrProfile
	}
	point.Rise = max(point.Rise, 0)
	return point, nil
}

// quickly minimises with the solution's Hessian, corrected by BFGS updates, and
// reports whether that was enough.
func (p *Profile) quickly(s *search) bool {
	if p.curvature == nil {
		return false
	}
	const nearly = 5e-4 // From here on the model's word is taken for the last step.
	k := len(s.free)
	copy(s.q.Curv, p.curvature)
	s.q.Noise = p.noise
	for j, i := range s.free {
		s.sigma[j], s.clipped[j] = p.Sigma[i], true
	}
	var lastX, lastGrad []float64
	s.descend(func() bool {
		if !s.gradient(false) {
			return false
		}
		if lastX != nil {
			step, change, expected := make([]float64, k), make([]float64, k), make([]float64, k)
			for j, i := range s.free {
				step[j], change[j] = s.x[i]-lastX[i], s.q.Grad[j]-lastGrad[j]
			}
			for j := range k {
				expected[j] = floats.Dot(s.q.Curv[j*k:(j+1)*k], step)
			}
			if found, supposed := floats.Dot(step, change), floats.Dot(step, expected); found > 0.01*supposed {
				for j := range k {
					floats.AddScaled(s.q.Curv[j*k:(j+1)*k], change[j]/found, change)
					floats.AddScaled(s.q.Curv[j*k:(j+1)*k], -expected[j]/supposed, expected)
				}
			}
		}
		lastX, lastGrad = append(lastX[:0], s.x...), append(lastGrad[:0], s.q.Grad...)
		return true
	}, 1e-6, nearly, 12)
	if !(s.drop < nearly) || !s.solveStep(0, true) {
		return false
	}
	s.cost -= s.predicted()
	for j, i := range s.free {
		s.x[i] = s.clamp(i, s.x[i]+s.step[j])
	}
	s.drop = 0
	return true
}

// pull minimises while springs draw the quantities that are functions to their
// values. Each minimum lies exactly on the profile, a little short of the
// springs' anchors, which are moved until it is in the right place. It returns
// nil if the values cannot be reached.
func (p *Profile) pull(s *search, values []float64) *search {
	anchors := slices.Clone(values)
	stretch := func(j int) func(x []float64) float64 {
		return func(x []float64) float64 { return 10 * (p.quantities[j].At(x) - anchors[j]) / p.scales[j] }
	}
	sprung := &Problem{Lo: p.Lo, Hi: p.Hi, Cost: func(x []float64) float64 {
		cost := p.Cost(x)
		for j := range values {
			cost += stretch(j)(x) * stretch(j)(x)
		}
		return cost
	}}
	if p.Score != nil {
		sprung.Score = func(q *Local, x []float64, probes []Probe) {
			p.Score(q, x, probes)
			slopes, k := make([]float64, len(probes)), len(probes)
			for j := range values {
				length := stretch(j)(x)
				for l, probe := range probes {
					slopes[l] = probe.Slope(stretch(j), x, length)
				}
				floats.AddScaled(q.Grad, 2*length, slopes)
				for l, slope := range slopes {
					floats.AddScaled(q.Curv[l*k:(l+1)*k], 2*slope, slopes)
				}
			}
		}
	}
	last := math.Inf(1)
	for range 50 {
		s = newSearch(sprung, s.x, p.held)
		s.minimise(1e-10)
		miss := 0.0
		for j, q := range p.quantities {
			gap := values[j] - q.At(s.x)
			anchors[j] += gap
			miss = max(miss, math.Abs(gap)/p.scales[j])
		}
		if miss < 1e-4 {
			s.cost = p.Cost(s.x)
			return s
		}
		if !(miss < 0.95*last) {
			break
		}
		last = miss
	}
	return nil
}
