package diag

import (
	"math"
	"slices"
)

// finding is the outcome of judging one parameter.
type finding struct {
	mixing
	constant bool
	problem  Problem // without a Symptom if there is none
}

func problem(s Symptom, chain int, format string, args ...any) Problem {
	return Problem{Symptom: s, Chain: chain, format: format, args: args}
}

func (a *analysis) judge(i int, t Thresholds) finding {
	f := finding{mixing: mixing{math.NaN(), math.NaN(), math.NaN()}}
	a.load(i)
	switch length := longest(a.d.whole); {
	case length > 0 && !a.finite():
		f.problem = a.d.firstNotFinite(i)
	case length < 2*minHalf:
		f.problem = problem(TooFewDraws, -1, "the longest chain has %d, and judging one takes %d", length, 2*minHalf)
	case len(a.value) == 1:
		f.constant = true
	default:
		f.mixing = a.mixing()
		if k := a.frozenChain(); k >= 0 {
			f.problem = problem(Stuck, k, "chain %d never leaves %.6g", k, a.value[a.level[a.d.whole[k].lo]])
		} else if !t.metBy(f.mixing) {
			f.problem = a.diagnose(f.mixing, t)
		}
	}
	return f
}

func (d *Draws) firstNotFinite(i int) Problem {
	for k, c := range d.chains {
		for row, v := range c.Values[i] {
			if !isFinite(v) && c.repeats(row) > 0 && massAt(c.Weights, row) > 0 {
				return problem(NotFinite, k, "row %d of chain %d is %g", row, k, v)
			}
		}
	}
	return problem(NotFinite, -1, "its draws overflow")
}

// moveRate returns the share of steps that change the parameter.
func (a *analysis) moveRate() float64 {
	moves, steps := a.moves, -1
	for _, s := range a.d.whole {
		steps += s.len()
		if s.len() > 0 && s.lo > 0 {
			moves -= count(a.level[s.lo] != a.level[s.lo-1])
			steps--
		}
	}
	return float64(moves) / float64(steps)
}

// discrete reports whether the chains keep returning to a few values, in which
// case staying put says nothing about proposals.
func (a *analysis) discrete() bool { return len(a.value) <= 20 && a.moves > 2*len(a.value) }

// frozenChain returns a chain that never moves although the others' rate says
// that it should have many times, or -1. R-hat can miss one among many.
func (a *analysis) frozenChain() int {
	rate := a.moveRate()
	for k, s := range a.d.whole {
		if s.len() < 2*minHalf || rate > 0 && rate*float64(s.len()) < 30 {
			continue
		}
		level := a.level[s.lo:s.hi]
		if slices.ContainsFunc(level, func(l int32) bool { return l != level[0] }) {
			continue
		}
		// A value that the other chains often take is no sign of trouble.
		if mass := a.below[level[0]+1] - a.below[level[0]]; !a.discrete() || mass < a.total()*0.9 {
			return k
		}
	}
	return -1
}

// longestStay returns the longest run of equal draws and its chain.
func (a *analysis) longestStay() (chain int, stay span) {
	for k, s := range a.d.whole {
		run := 0
		for t := s.lo + 1; t < s.hi; t++ {
			run = (run + 1) & -count(a.level[t] == a.level[t-1])
			if run >= stay.len() {
				chain, stay = k, span{t - run, t + 1}
			}
		}
	}
	return chain, stay
}

// diagnose finds out why a parameter misses the thresholds.
func (a *analysis) diagnose(m mixing, t Thresholds) Problem {
	rate := a.moveRate()
	if !a.discrete() {
		// Stays are about geometric, so one of 50 times their mean is no accident.
		k, stay := a.longestStay()
		if n := a.d.whole[k].len(); stay.len() >= n/10 && float64(stay.len())*rate > 50 {
			return problem(Stuck, k, "chain %d stays at %.6g for %d of its %d draws", k, a.value[a.level[stay.lo]], stay.len(), n)
		}
	}
	step := math.Inf(1)
	if rate > 0.6 {
		step = a.typicalStep()
	}
	small := step < 0.4
	if !(m.rhat < min(t.MaxRHat, 1.01)) {
		// Where a Metropolis chain takes small steps, they are the cause of its drift.
		if p := a.disagreement(m, small && rate < 1); p.Symptom != 0 {
			return p
		}
	}
	switch {
	case rate < 0.05 && !a.discrete():
		return problem(StepsTooLarge, -1, "only %.2g%% of the steps move", 100*rate)
	case small:
		return problem(StepsTooSmall, -1, "%.0f%% of the steps move, but by only %.2g standard deviations", 100*rate, step)
	}
	if a.weight != nil && a.total() < 0.1*float64(a.d.draws) && a.total() < 2*t.MinESS {
		return problem(UnevenWeights, -1, "the %d draws are worth %.0f of equal weight", a.d.draws, a.total())
	}
	// R-hat - 1 falls, and the ESS grows, about in proportion to the length.
	factor := max(t.MinESS/m.bulk, t.MinTailESS/m.tail, (m.rhat-1)/(t.MaxRHat-1))
	if !(factor > 1 && factor < 1e6) {
		return problem(TooFewDraws, -1, "there are %d", a.d.draws)
	}
	return problem(TooFewDraws, -1, "about %.0f times as many are needed", math.Ceil(factor))
}

// typicalStep returns the root mean square step in normal scores.
func (a *analysis) typicalStep() float64 {
	a.scoreRanks()
	squares := 0.0
	for _, s := range a.d.whole {
		for t := s.lo + 1; t < s.hi; t++ {
			step := a.table[a.level[t]] - a.table[a.level[t-1]]
			squares += step * step
		}
	}
	return math.Sqrt(squares / float64(a.d.draws))
}
