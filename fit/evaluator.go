package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/fit/expr"
)

// An evaluator computes a plan's densities for one goroutine at a time.
type evaluator struct {
	*plan
	state, stateGrad []float64
	scratch          []*scratch // one per worker
	samplers         map[*variable]*expr.Sampler
}

// scratch holds one worker's buffers, which grow on first use.
type scratch struct {
	params, point, mu            []float64
	nodes, heights, doubts, ends []float64
	rows                         []float64
	programs                     [][2]*expr.Program // shared programs, each with its clone
}

func (p *plan) newEvaluator(workers int) *evaluator {
	e := &evaluator{plan: p, scratch: make([]*scratch, workers)}
	e.state = sized(&e.state, p.slots)
	copy(e.state, p.template)
	for i := range e.scratch {
		e.scratch[i] = new(scratch)
	}
	return e
}

// borrow returns an evaluator from the pool, to be put back after use.
func (p *plan) borrow() *evaluator {
	if e, ok := p.pool.Get().(*evaluator); ok {
		return e
	}
	return p.newEvaluator(1)
}

// private returns the worker's own clone of a program.
func (s *scratch) private(program *expr.Program) *expr.Program {
	for _, pair := range s.programs {
		if pair[0] == program {
			return pair[1]
		}
	}
	clone := program.Clone()
	s.programs = append(s.programs, [2]*expr.Program{program, clone})
	return clone
}

// set moves the state to the free parameters x and runs the given feeds.
func (e *evaluator) set(x []float64, feeds []feed) {
	if e.dim == e.slots {
		copy(e.state, x)
		return
	}
	for _, v := range e.variables {
		copy(e.state[v.slot:], v.of(x))
	}
	for _, f := range feeds {
		f.fill(e.state[f.slot:f.slot+f.n], e.state, e.scratch[0])
	}
}

// logProb returns the density at x, and fills grad unless that is nil.
func (e *evaluator) logProb(d *density, grad, x []float64) float64 {
	if len(x) != e.dim {
		return math.NaN()
	}
	for _, v := range e.bounded {
		if v.violation(v.of(x)) != "" {
			clear(grad)
			return math.Inf(-1)
		}
	}
	e.set(x, d.feeds)
	return e.logProbHere(d, grad, x)
}

// logProbHere is logProb once the state has been set to x.
func (e *evaluator) logProbHere(d *density, grad, x []float64) float64 {
	sum := d.constant
	switch {
	case d.program == nil:
		clear(grad)
	case grad == nil:
		sum += e.scratch[0].private(d.program).Value(e.state)
	case e.dim == e.slots:
		sum += e.scratch[0].private(d.program).Grad(grad, e.state)
	default:
		stateGrad := sized(&e.stateGrad, e.slots)
		sum += e.scratch[0].private(d.program).Grad(stateGrad, e.state)
		for _, v := range e.variables {
			copy(v.of(grad), stateGrad[v.slot:])
		}
	}
	for _, v := range d.priors {
		sum += v.logDensity(grad, x)
	}
	for _, set := range d.sets {
		sum += set.logLikelihoodOf(set.cost(e))
	}
	return sum
}

// deriveAt writes the derived quantities at x to dst.
func (e *evaluator) deriveAt(dst, x []float64) {
	if e.derive != nil {
		e.set(x, e.derivedFeeds)
		e.scratch[0].private(e.derive).Eval(dst, e.state)
	}
}

// draw fills dst with a draw from each prior that is proper, and leaves the
// rest. For a start it prefers a point around the user's, and passes over draws
// that are too extreme to be of use.
func (e *evaluator) draw(dst []float64, rng *rand.Rand, start bool) {
	e.set(dst, nil)
	for _, v := range e.drawOrder {
		values := v.of(dst)
		switch {
		case start && v.start != nil:
			v.scatter(values, rng)
		case v.improper != nil:
			continue
		case v.formula == nil:
			v.drawPlain(values, rng)
		case e.sampler(v) != nil:
			e.sampler(v).Draw(values, e.state, rng)
		}
		if start && slices.ContainsFunc(values, extreme) && v.start == nil {
			copy(values, e.state[v.slot:])
		}
		v.settle(values)
		copy(e.state[v.slot:], values)
	}
}

// extreme reports whether x is of a size that only a very vague prior gives.
func extreme(x float64) bool { return !(math.Abs(x) > 1e-60 && math.Abs(x) < 1e60) }

// sampler returns the sampler of a variable's formula, or nil if it has none.
func (e *evaluator) sampler(v *variable) *expr.Sampler {
	s, ok := e.samplers[v]
	if !ok {
		if e.samplers == nil {
			e.samplers = map[*variable]*expr.Sampler{}
		}
		s, _ = v.formula.Sampler(e.slots) // plan.Prior reports the error
		e.samplers[v] = s
	}
	return s
}
