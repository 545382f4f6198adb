package minimum

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// axisScale returns free coordinate j's error with the others held, or where
// the cost hardly bends, a distance over which it changes.
func (s *search) axisScale(j int) float64 {
	i := s.free[j]
	wanted := max(1e-2, 1e4*s.noise())
	h, longest := 1e-3*cmp.Or(math.Abs(s.x[i]), 1), math.Inf(1)
	if s.sigma[j] > 0 {
		h = s.sigma[j] * math.Sqrt(wanted)
	}
	for range 12 {
		p := s.Probe(s.x, i, h, true)
		a, b := shifted(s.Cost, s.x, i, p.A)-s.cost, shifted(s.Cost, s.x, i, p.B)-s.cost
		rise := math.Abs((a/p.A - b/p.B) / (p.A - p.B) * p.A * p.A)
		if !finite(rise) {
			h /= 10
			longest = h
			continue
		}
		stuck := h >= longest || math.Abs(p.A) < h/2 || math.Abs(a) > 1e3+math.Abs(s.cost)
		h = math.Abs(p.A)
		if rise < 100*wanted && (rise > wanted/100 || stuck) {
			return h / math.Sqrt(max(rise, wanted/100))
		}
		h = min(h*min(max(math.Sqrt(wanted/rise), 1e-2), 1e2), longest)
	}
	return h
}

// rescale sets each coordinate's sigma and a diagonal metric from the cost.
func (s *search) rescale() {
	k := len(s.free)
	s.metric = make([]float64, k*k)
	for j := range k {
		s.sigma[j] = s.axisScale(j)
		s.metric[j*k+j] = 2 / (s.sigma[j] * s.sigma[j])
	}
}

// gradient sets the model's gradient, by differences unless it is exact.
// One-sided differences are corrected by the model's curvature.
func (s *search) gradient(accurate bool) bool {
	if s.exactGradient() {
		return true
	}
	k, step := len(s.free), max(1e-5, 2*math.Sqrt(s.noise()))
	if accurate {
		step *= 100
	}
	for j, i := range s.free {
		p := s.Probe(s.x, i, step*s.sigma[j], accurate)
		s.q.Grad[j] = p.Slope(s.Cost, s.x, s.cost)
		if !accurate {
			s.q.Grad[j] -= s.q.Curv[j*k+j] * p.A / 2
		}
	}
	return finite(floats.Sum(s.q.Grad))
}

// quasiNewton gets near a minimum with gonum's L-BFGS, at far less cost per
// step than Newton's method. It stops at a bound or when progress is slow, and
// leaves a diagonal metric.
func (s *search) quasiNewton() {
	for range 10 {
		s.rescale()
		before := s.cost
		s.runLBFGS()
		if before-s.cost < 10 { // The scales still hold.
			return
		}
	}
	s.rescale()
}

// runLBFGS drives gonum's method itself, since optimize.Minimize would call the
// user's funcs from other goroutines.
func (s *search) runLBFGS() {
	const patience = 25 // evaluations without a gain
	k, origin := len(s.free), slices.Clone(s.x)
	best, lowest := slices.Clone(s.x), s.cost
	defer func() { s.x, s.cost = best, lowest }()
	here := optimize.Location{X: make([]float64, k), F: s.cost, Gradient: make([]float64, k)}
	differentiate := func() bool {
		ok := s.gradient(true)
		floats.MulTo(here.Gradient, s.q.Grad, s.sigma)
		return ok
	}
	if !differentiate() {
		return
	}
	method := optimize.LinesearchMethod{NextDirectioner: &optimize.LBFGS{Store: 20}, Linesearcher: &optimize.Bisection{}}
	op, err := method.Init(&here)
	for idle, evaluations := 0, 0; err == nil && idle < patience && evaluations < 200+30*k; evaluations++ {
		if op == optimize.MajorIteration && floats.Norm(here.Gradient, 2) < 1e-2 {
			return
		}
		if op&optimize.FuncEvaluation != 0 {
			inside := true
			for j, i := range s.free {
				s.x[i] = origin[i] + s.sigma[j]*here.X[j]
				inside = inside && s.x[i] == s.clamp(i, s.x[i])
			}
			here.F = math.Inf(1)
			if inside {
				if s.cost = s.Cost(s.x); finite(s.cost) {
					here.F = s.cost
				}
			}
			if idle++; here.F < lowest-1e-5 {
				idle, lowest = 0, here.F
				copy(best, s.x)
			}
		}
		if op&optimize.GradEvaluation != 0 && (math.IsInf(here.F, 1) || !differentiate()) {
			return
		}
		op, err = method.Iterate(&here)
	}
}
