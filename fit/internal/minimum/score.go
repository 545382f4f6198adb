package minimum

import (
	"cmp"
	"math"
)

// nearMinimum is the expected gain below which derivatives must be accurate.
const nearMinimum = 10

// score sets s.q to the Gauss-Newton or Fisher model at s.x. Far from the
// minimum, one-sided differences do at half the price.
func (s *search) score() bool {
	if s.drop >= nearMinimum && !s.struggling {
		if !s.scoreWith(false) {
			return false
		}
		if s.assess(); s.drop >= nearMinimum/100 {
			return true
		}
	}
	return s.scoreWith(true)
}

// scoreWith computes the model, and does so again while the result shows that
// a step was far from the right size.
func (s *search) scoreWith(accurate bool) bool {
	s.rough = !accurate
	k := len(s.free)
	probes, steps := make([]Probe, k), make([]float64, k)
	for j := range steps {
		steps[j] = s.differenceStep(j)
	}
	for attempt := 0; ; attempt++ {
		for j, i := range s.free {
			probes[j] = s.Probe(s.x, i, steps[j], accurate)
		}
		s.q.reset(k)
		s.Score(&s.q, s.x, probes)
		settled := true
		for j := range steps {
			used := steps[j]
			switch curvature := s.q.Curv[j*k+j]; {
			case !finite(curvature):
				steps[j] /= 100
			case curvature == 0 && attempt < 2: // the step may have been lost in rounding
				steps[j] *= 1000
			case curvature > 0:
				s.sigma[j] = math.Sqrt(2 / curvature)
				if ideal := s.differenceStep(j); attempt < 3 && (ideal < used/30 || attempt == 0 && ideal > 30*used) {
					steps[j] = ideal
				}
			}
			settled = settled && steps[j] == used
		}
		if settled || attempt == 4 {
			break
		}
	}
	s.exactGradient()
	return s.q.finite()
}

// differenceStep returns the step in free coordinate j that balances rounding
// against truncation. The expectations change by their own size over
// sigma·Signal, and are taken to bend over the coordinate's size, kept between
// sigma and that.
func (s *search) differenceStep(j int) float64 {
	const precision = 1e-15 // of an expectation
	size := math.Abs(s.x[s.free[j]])
	usual := max(size, s.typical[j]/1000)
	if s.sigma[j] == 0 {
		return math.Cbrt(precision) * cmp.Or(usual, 1)
	}
	whole := s.sigma[j] * max(s.q.Signal, 1)
	bend := min(max(size, s.sigma[j], whole/1e4), whole)
	step := math.Cbrt(precision*whole) * math.Cbrt(bend) * math.Cbrt(bend)
	if s.typical[j] > 0 { // A coordinate with little effect has a huge sigma.
		step = min(step, max(size, s.typical[j])/1000)
	}
	return step
}

// exactGradient replaces the model's gradient by the exact one, if there is one.
func (s *search) exactGradient() bool {
	if s.Gradient == nil {
		return false
	}
	s.Gradient(s.trial, s.x)
	for _, i := range s.free {
		if !finite(s.trial[i]) {
			return false
		}
	}
	for j, i := range s.free {
		s.q.Grad[j] = s.trial[i]
	}
	return true
}
