package minimum

import (
	"math"
	"slices"
)

// minimise runs the whole search, and leaves the Hessian in s.q if it can be
// measured. It returns the scoring model of the final point, if there is one.
func (s *search) minimise(tolerance float64) (scored *Local) {
	if len(s.free) == 0 || !finite(s.cost) {
		s.drop = 0
		return nil
	}
	if s.Score == nil {
		s.quasiNewton()
		s.descend(s.hessian, 1e-6, max(tolerance, 1e-11), 200)
		return nil
	}
	s.metric, s.measured, s.confirmed = nil, false, false
	for range 40 {
		from := slices.Clone(s.x)
		if !s.descend(s.score, 1e-3, tolerance, 60) {
			break
		}
		s.leap(from)
	}
	if (s.rough || math.IsInf(s.drop, 1)) && !s.scoreWith(true) {
		return nil
	}
	if s.assess(); s.drop < tolerance && s.solveStep(0, true) { // One more step needs no new model.
		if cost := s.try(s.step, 1); cost <= s.cost+s.noise() {
			s.accept(cost)
		}
	}
	scored = s.q.clone()
	if s.noise() > 1e-4 {
		return scored // The residuals are rounding error, and so is all that the Hessian adds.
	}
	// Scoring can stop at a saddle, or crawl where its curvature is far from the
	// true one. The Hessian settles both.
	drop, cost, blocked := s.drop, s.cost, s.blocked
	s.metricFrom(scored)
	s.confirmed = drop < Tolerance // until a measurement disagrees
	s.descend(s.hessian, 1e-6, max(tolerance, Tolerance/10), 100)
	if s.cost < cost {
		s.confirmed = false
		hessian := s.q.clone()
		if s.scoreWith(true) {
			scored = s.q.clone()
		}
		s.q = *hessian
	}
	if !s.measured && s.cost > cost-Tolerance {
		s.q, s.drop, s.blocked = *scored.clone(), drop, blocked
	}
	return scored
}

// leap speeds up a crawl along a curved valley. It extrapolates the way come
// since from, by factors in coordinates that kept their sign, and returns to
// the valley's floor, for as long as that gains.
func (s *search) leap(from []float64) {
	for reach, leaps := 2.0, 0; reach > 0.4 && leaps < 20; leaps++ {
		for i, x := range s.x {
			s.trial[i] = s.clamp(i, x+reach*(x-from[i]))
			if x*from[i] > 0 {
				s.trial[i] = s.clamp(i, x*math.Pow(x/from[i], reach))
			}
		}
		ahead := newSearch(s.Problem, s.trial, s.held)
		if finite(ahead.cost) {
			ahead.descend(ahead.score, 1e-3, 0.01, 15)
		}
		if !(ahead.cost < s.cost) {
			reach /= 2
			continue
		}
		from, s.x, s.cost, s.drop = s.x, ahead.x, ahead.cost, math.Inf(1)
		clear(s.sigma)
	}
}
