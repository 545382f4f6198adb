package minimum

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Tolerance is the most that may be left to gain at a minimum: a hundredth of a
// standard error. Searches go much further where rounding lets them.
const Tolerance = 1e-4

// Status says how a search ended.
type Status int

const (
	Converged  Status = iota
	Undefined         // the cost is not finite at the start
	Blocked           // the cost falls towards a region where it is undefined
	Stalled           // the cost still falls, or is not smooth
	Saddle            // the Hessian is not positive definite
	Degenerate        // the cost does not change along some direction
	Runaway           // the cost does not rise on one side
)

// Solution is where a search ended.
type Solution struct {
	*Problem
	X      []float64
	Value  float64 // of the cost
	Status Status
	// Suspects are the coordinates to which a failure is due, if known.
	Suspects []int
	// Hessian and Scored are the measured curvature and that of Problem.Score.
	// Either may be nil, and for a converged search not both.
	Hessian, Scored []float64
	// Sigma is a rough error of each coordinate with the others held.
	Sigma []float64
	noise float64
}

// Approach takes cheap steps from x, and returns where they led and the
// cost there. With relative set it damps them by the sizes of the coordinates
// and not by the curvature, which takes another path than Find does.
func Approach(p *Problem, x []float64, relative bool) ([]float64, float64) {
	s := newSearch(p, x, nil)
	switch s.relative = relative; {
	case !finite(s.cost) || len(x) == 0:
	case p.Score == nil:
		s.quasiNewton()
	case relative:
		s.descend(s.score, 1e-3, 0.01, 200)
	default:
		s.descend(s.score, 1e-3, 0.01, 40)
	}
	return s.x, s.cost
}

// Find searches from x.
func Find(p *Problem, x []float64) *Solution {
	s := newSearch(p, x, nil)
	if !finite(s.cost) {
		return &Solution{Problem: p, X: s.x, Value: math.Inf(1), Status: Undefined}
	}
	for attempt := 0; ; attempt++ {
		solution := s.solution(s.minimise(max(p.Enough, 1e-16)))
		if s.reachBounds(solution) {
			solution = s.solution(s.minimise(max(p.Enough, 1e-16)))
		}
		before := s.cost
		s.judge(solution)
		if s.cost == before {
			return solution
		}
		if attempt == 10 { // Each look around has found a lower point.
			solution.Status = Stalled
			return solution
		}
	}
}

func (s *search) solution(scored *Local) *Solution {
	k := len(s.free)
	r := &Solution{Problem: s.Problem, X: slices.Clone(s.x), Value: s.cost, Sigma: make([]float64, k), noise: s.noise()}
	if s.measured {
		r.Hessian = slices.Clone(s.q.Curv)
	}
	if scored != nil {
		r.Scored = scored.Curv
	}
	for j, i := range s.free {
		if r.Sigma[j] = s.sigma[j]; s.metric != nil {
			r.Sigma[j] = math.Sqrt(2 / s.metric[j*k+j])
		}
		if !finite(r.Sigma[j]) || r.Sigma[j] == 0 {
			r.Sigma[j] = s.size(j, i)
		}
		r.Sigma[j] = min(r.Sigma[j], s.Hi[i]-s.Lo[i])
	}
	return r
}

// reachBounds moves coordinates onto bounds that they have all but reached, and
// reports whether there were any. Scoring never gets to one at which the variance
// of a count vanishes, such as an efficiency of 1.
func (s *search) reachBounds(r *Solution) (moved bool) {
	if r.Scored == nil {
		return false
	}
	for j, i := range s.free {
		bound := s.Lo[i]
		if s.Hi[i]-s.x[i] < s.x[i]-bound {
			bound = s.Hi[i]
		}
		scale := max(math.Abs(bound), s.typical[j])
		if width := s.Hi[i] - s.Lo[i]; finite(width) {
			scale = max(scale, width)
		}
		gap, sigma := math.Abs(bound-s.x[i]), math.Sqrt(2/r.Scored[j*len(s.free)+j])
		if !(gap > 0 && gap < 0.01*sigma && sigma < 1e-3*scale) {
			continue
		}
		copy(s.trial, s.x)
		s.trial[i] = bound
		if cost := s.Cost(s.trial); finite(cost) && cost <= s.cost+s.noise() {
			s.accept(cost)
			moved = true
		}
	}
	return moved
}

// OnBound reports whether coordinate i is on one of its bounds.
func (r *Solution) OnBound(i int) bool { return r.X[i] <= r.Lo[i] || r.X[i] >= r.Hi[i] }

// inner returns the coordinates that are not on a bound.
func (r *Solution) inner() (rows []int) {
	for i := range r.X {
		if !r.OnBound(i) {
			rows = append(rows, i)
		}
	}
	return rows
}

// judge sets the status of r, the search's solution. If it comes upon a lower
// point, it moves the search there instead.
func (s *search) judge(r *Solution) {
	k, inner := len(s.x), r.inner()
	fail := func(status Status, shape *spectrum, axis int) {
		r.Status = status
		for _, row := range shape.involved(axis) {
			if !slices.Contains(r.Suspects, inner[row]) {
				r.Suspects = append(r.Suspects, inner[row])
			}
		}
	}
	if k == 0 {
		return
	}
	if s.blocked && !s.converged() {
		r.Status = Blocked
		return
	}
	shape := decompose(submatrix(nil, s.q.Curv, k, inner), len(inner), true)
	if !shape.definite() && s.leave(inner, shape.axis(0), 1, 0.1, 0.01) {
		return
	}
	strict := shape
	if r.Scored != nil && r.Hessian != nil { // It shows exact degeneracy free of noise.
		strict = decompose(submatrix(nil, r.Scored, k, inner), len(inner), true)
	}
	for axis, value := range strict.values {
		if (value <= leastEigenvalue || value < 1e-11 && !s.converged()) && value > -1e-2 {
			fail(Degenerate, strict, axis)
		}
	}
	switch {
	case r.Status != Converged:
	case !shape.definite():
		fail(Saddle, shape, 0)
	case r.Scored == nil && len(inner) > 1 && shape.values[0] < 1e-3 && s.inValley(r, inner, shape):
		fail(Degenerate, shape, 0)
	case !s.converged():
		r.Status = Stalled
	default:
		for axis := range inner {
			if !s.risesAlong(inner, shape.axis(axis)) {
				fail(Runaway, shape, axis)
				return
			}
		}
		if r.Hessian == nil && r.Scored == nil {
			r.Status = Stalled
		}
	}
	slices.Sort(r.Suspects)
}

// spread returns a step in all coordinates from one in the given rows.
func (s *search) spread(rows []int, step []float64) []float64 {
	clear(s.step)
	for row, j := range rows {
		s.step[j] = step[row]
	}
	return s.step
}

// leave moves to the first multiple of step, either way, that lowers the cost.
func (s *search) leave(rows []int, step []float64, multiples ...float64) bool {
	step = s.spread(rows, step)
	for _, t := range multiples {
		for _, t := range []float64{t, -t} {
			if cost := s.try(step, t); cost < s.cost-Tolerance/2-10*s.noise() {
				s.accept(cost)
				return true
			}
		}
	}
	return false
}

// risesAlong reports whether the cost rises at all over a step either way that
// should raise it by 1. It does not on a plateau that stretches to infinity.
func (s *search) risesAlong(rows []int, step []float64) bool {
	if s.noise() > Tolerance || s.confirmed {
		return true
	}
	step = s.spread(rows, step)
	for _, t := range []float64{1, -1} {
		cost := s.try(step, t)
		if cost < s.cost-10*Tolerance {
			s.accept(cost)
			return false
		}
		// A step that the box cuts short proves nothing, unless it dwarfs the box.
		telling := true
		for j, i := range s.free {
			if s.stopped(i) && step[j] != 0 && math.Abs(step[j]) < 100*(s.Hi[i]-s.Lo[i]) {
				telling = false
			}
		}
		if cost < s.cost+0.01 && telling {
			return false
		}
	}
	return true
}

// stopped reports whether a bound stopped coordinate i of s.trial.
func (s *search) stopped(i int) bool { return s.trial[i] <= s.Lo[i] || s.trial[i] >= s.Hi[i] }

// inValley reports whether the weakest direction is a valley with a level
// floor. If that is curved, noise can pass for a small positive curvature.
func (s *search) inValley(r *Solution, inner []int, shape *spectrum) bool {
	shares := mat.Col(nil, 0, &shape.vectors)
	floats.Mul(shares, shares)
	i, step := inner[floats.MaxIdx(shares)], s.spread(inner, shape.axis(0))
	t := min(0.3, 0.3*s.size(i, i)/math.Abs(step[i]), 1000*r.Sigma[i]/math.Abs(step[i]))
	for _, t := range []float64{t, -t} {
		s.try(step, t)
		if s.stopped(i) {
			continue
		}
		floor := newSearch(s.Problem, s.trial, []int{i})
		if floor.minimise(1e-11); floor.cost-s.cost < max(0.02*t*t, 1e-9) {
			return true
		}
	}
	return false
}

// Covariance returns twice the inverse of curvature, a matrix of r. Coordinates
// on a bound take part if that leaves it positive definite, and are otherwise
// held, with zeros for their entries. It returns nil if there is no inverse.
func (r *Solution) Covariance(curvature []float64) *mat.SymDense {
	k := len(r.X)
	if curvature == nil || k == 0 {
		return nil
	}
	rows := make([]int, k)
	for i := range rows {
		rows[i] = i
	}
	shape := decompose(curvature, k, true)
	if inner := r.inner(); len(inner) < k && (shape.values[0] < 1e-6 || !r.bendsOnBounds(curvature)) {
		rows, shape = inner, decompose(submatrix(nil, curvature, k, inner), len(inner), true)
	}
	if !shape.definite() {
		return nil
	}
	cov := mat.NewSymDense(k, nil)
	if len(rows) > 0 {
		inverse := shape.apply(func(v float64) float64 { return 2 / v })
		for a, i := range rows {
			for b, j := range rows {
				cov.SetSym(i, j, inverse.At(a, b)*shape.scale[a]*shape.scale[b])
			}
		}
	}
	return cov
}

// bendsOnBounds reports whether the curvature of each coordinate on a bound is
// more than the noise in measuring it, and the cost rises as it says. The Fisher
// information of a count does not, where its variance vanishes.
func (r *Solution) bendsOnBounds(curvature []float64) bool {
	for i, sigma := range r.Sigma {
		if !r.OnBound(i) {
			continue
		}
		bend := curvature[i*len(r.X)+i]
		if bend*sigma*sigma < 1e-4 {
			return false
		}
		x, step := slices.Clone(r.X), math.Sqrt(2/bend)
		if x[i] >= r.Hi[i] {
			step = -step
		}
		if x[i] += step; x[i] > r.Lo[i] && x[i] < r.Hi[i] && r.Cost(x) < r.Value+0.1 {
			return false
		}
	}
	return true
}
