package minimum

import (
	"cmp"
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
)

// A search moves the free coordinates of x downhill. Its model, metric and
// steps are indexed like free.
type search struct {
	*Problem
	x          []float64
	cost       float64
	free, held []int

	q       Local
	drop    float64   // what a Newton step on q would gain; +Inf if unknown
	sigma   []float64 // each coordinate's error with the others held; 0 if unknown
	typical []float64 // each coordinate's size at the start
	// metric is a positive-definite guess at the curvature, or nil. It shapes
	// the steps of finite differences.
	metric []float64
	// measured is set if q holds a Hessian that finite differences agreed on.
	measured bool
	// confirmed is set if, moreover, it equals the scoring curvature within 1%.
	confirmed bool
	// relative damps steps by the coordinates' sizes instead of the curvature.
	relative bool
	// blocked is set if the last step was shortened by an undefined cost.
	blocked bool
	// struggling is set if the last step gained far less than the model promised.
	struggling bool
	// rough is set if the scoring model comes from one-sided differences.
	rough bool

	step, trial, damping, work, rhs []float64
	moving                          []int
	clipped                         []bool
}

// newSearch starts at a copy of x, with all coordinates free but those held.
func newSearch(p *Problem, x []float64, held []int) *search {
	// A profile makes many short searches, so the slices share one allocation.
	n, k := len(x), len(x)-len(held)
	floats, ints := make([]float64, 2*n+6*k+2*k*k), make([]int, 2*k)
	take := func(n int) (part []float64) {
		part, floats = floats[:n:n], floats[n:]
		return part
	}
	s := &search{
		Problem: p, held: held, free: ints[:0:k], moving: ints[k:], clipped: make([]bool, k), drop: math.Inf(1),
		x: take(n), trial: take(n), q: Local{Grad: take(k), Curv: take(k * k)}, work: take(k * k),
		sigma: take(k), typical: take(k)[:0], step: take(k), damping: take(k), rhs: take(k),
	}
	copy(s.x, x)
	for i, v := range x {
		if !slices.Contains(held, i) {
			s.free, s.typical = append(s.free, i), append(s.typical, math.Abs(v))
		}
	}
	s.cost = p.Cost(s.x)
	return s
}

// noise returns the rounding error of the cost.
func (s *search) noise() float64 { return max(s.q.Noise, 4*epsilon*(math.Abs(s.cost)+10)) }

// pinned reports whether free coordinate j is on a bound that the slope presses it against.
func (s *search) pinned(j int) bool {
	i, g := s.free[j], s.q.Grad[j]
	return s.x[i] <= s.Lo[i] && g >= 0 || s.x[i] >= s.Hi[i] && g <= 0
}

// solveStep sets s.step to the minimum of the damped model. Coordinates that
// would leave the box stop short of it or, if they did so on the last step too,
// on it; the others adjust. It reports whether the damped model has a minimum.
func (s *search) solveStep(lambda float64, inBox bool) bool {
	k := len(s.free)
	clear(s.step)
	s.moving = s.moving[:0]
	for j := range k {
		if !s.pinned(j) && (s.q.Grad[j] != 0 || s.q.Curv[j*k+j] != 0) {
			s.moving = append(s.moving, j)
		}
	}
	for {
		n := len(s.moving)
		s.work, s.rhs = submatrix(s.work, s.q.Curv, k, s.moving), s.rhs[:0]
		for row, j := range s.moving {
			s.work[row*n+row] += lambda*s.damping[j] + 4*epsilon*math.Abs(s.work[row*n+row])
			s.rhs = append(s.rhs, -s.q.Grad[j]-vec.Dot(s.q.Curv[j*k:(j+1)*k], s.step))
		}
		if !solve(s.work, s.rhs) {
			return false
		}
		// Stop the coordinate that meets its bound first.
		first, earliest := -1, 1.0
		for row, j := range s.moving {
			i := s.free[j]
			if to := s.clamp(i, s.x[i]+s.rhs[row]); inBox && to != s.x[i]+s.rhs[row] {
				if part := (to - s.x[i]) / s.rhs[row]; part <= earliest {
					first, earliest = row, part
				}
			}
		}
		if first < 0 {
			for row, j := range s.moving {
				s.step[j] = s.rhs[row]
			}
			return true
		}
		j := s.moving[first]
		s.step[j] = s.rhs[first] * earliest * (1 + 1e-9) // move clamps it exactly
		if !s.clipped[j] {
			s.step[j] *= 0.9
		}
		s.moving = slices.Delete(s.moving, first, first+1)
	}
}

// predicted returns what the model expects s.step to gain.
func (s *search) predicted() (gain float64) {
	k := len(s.free)
	for j, p := range s.step {
		gain -= p * (s.q.Grad[j] + vec.Dot(s.q.Curv[j*k:(j+1)*k], s.step)/2)
	}
	return gain
}

// try returns the cost at s.trial, which it sets to x + t·step within the box.
func (s *search) try(step []float64, t float64) float64 {
	copy(s.trial, s.x)
	for j, i := range s.free {
		s.trial[i] = s.clamp(i, s.x[i]+t*step[j])
	}
	if cost := s.Cost(s.trial); finite(cost) {
		return cost
	}
	return math.Inf(1)
}

// accept moves to s.trial.
func (s *search) accept(cost float64) {
	s.x, s.trial, s.cost = s.trial, s.x, cost
}

// assess sets s.drop, and reports whether the Newton step is too small to
// change any coordinate in its first nine digits.
func (s *search) assess() (negligible bool) {
	s.drop = math.Inf(1)
	if !s.solveStep(0, false) {
		return false
	}
	s.drop = math.Abs(s.predicted())
	for j, i := range s.free {
		if math.Abs(s.step[j]) > 3e-9*math.Abs(s.x[i]) {
			return false
		}
	}
	return s.drop < 1e-8
}

func (s *search) updateDamping() {
	k := len(s.free)
	largest := 0.0
	for j, i := range s.free {
		curvature := math.Abs(s.q.Curv[j*k+j])
		if s.metric != nil {
			curvature = s.metric[j*k+j]
		}
		// Remembering the curvature keeps a coordinate from running away on a plateau.
		s.damping[j] = max(curvature, s.damping[j]/2)
		largest = max(largest, curvature*s.size(j, i)*s.size(j, i))
	}
	for j, i := range s.free {
		if s.relative {
			s.damping[j] = largest / (s.size(j, i) * s.size(j, i))
		}
	}
}

// size returns the magnitude of free coordinate j, which is x[i].
func (s *search) size(j, i int) float64 {
	return cmp.Or(max(math.Abs(s.x[i]), s.typical[j]/1000), 1)
}

// descend takes damped Newton steps in the manner of Levenberg and Marquardt,
// on models that refresh writes to s.q, until less than tolerance is left to
// gain or nothing more is gained. It leaves the model of the final point, and
// reports whether it ran out of iterations instead.
func (s *search) descend(refresh func() bool, lambda, tolerance float64, iterations int) (unfinished bool) {
	const patience = 20
	clear(s.damping)
	checkpoint, unresolved, lastDrop := s.cost, 0, math.Inf(1)
	for iteration := 1; ; iteration++ {
		if !refresh() {
			s.drop, s.blocked = math.Inf(1), true
			return false
		}
		if negligible := s.assess(); negligible || s.drop < tolerance {
			return false
		}
		if iteration >= iterations {
			return true
		}
		// Below the cost's rounding error, progress shows only in the gradient.
		if s.drop < 10*s.noise() && s.drop > 0.9*lastDrop {
			if unresolved++; unresolved > 1 {
				return false
			}
		}
		lastDrop = s.drop
		if iteration%patience == 0 {
			if checkpoint-s.cost < 1e-7 {
				return false
			}
			checkpoint = s.cost
		}
		s.updateDamping()
		var moved bool
		if lambda, moved = s.advance(lambda); !moved {
			return false
		}
	}
}

// advance raises the damping until a step lowers the cost, takes that step, and
// returns the damping for the next.
func (s *search) advance(lambda float64) (next float64, moved bool) {
	s.blocked = false
	for growth := 2.0; lambda < 1e30; lambda, growth = max(lambda*growth, 1e-15), min(2*growth, 16) {
		if !s.solveStep(lambda, true) {
			continue
		}
		predicted := s.predicted()
		if !(predicted > 0) {
			continue
		}
		cost := s.try(s.step, 1)
		gain, hidden := s.cost-cost, predicted < 2*s.noise()
		s.blocked = s.blocked || math.IsInf(cost, 1)
		if hidden && gain < -2*s.noise() {
			break
		}
		if !hidden && gain < 1e-4*predicted {
			continue
		}
		for j := range s.clipped {
			s.clipped[j] = !slices.Contains(s.moving, j)
		}
		s.accept(cost)
		s.struggling = gain < 1e-3*s.drop
		switch ratio := gain / predicted; {
		case hidden || ratio > 0.9 && growth == 2:
			lambda /= 10
		case ratio > 0.5:
			lambda /= 2
		case ratio < 0.25:
			lambda = max(2*lambda, 1e-15)
		}
		return lambda, true
	}
	return lambda, false
}

func (q *Local) clone() *Local {
	return &Local{slices.Clone(q.Grad), slices.Clone(q.Curv), q.Signal, q.Noise}
}

// converged reports whether what is left to gain is negligible.
func (s *search) converged() bool { return s.drop < Tolerance+10*s.noise() }
