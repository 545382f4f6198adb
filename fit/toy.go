package fit

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
)

// Toy returns a copy of the model whose data are simulated at the free
// parameters x, ready to be fitted or sampled with x as its start. The
// measurements behind Gaussian constraints are simulated too. Results of the
// copy take the original's curves.
func (m *Model) Toy(x []float64, src rand.Source) (*Model, error) { return m.plan().toy(x, src, true) }

// Toy is [Model.Toy] at the best fit.
func (r *Result) Toy(src rand.Source) (*Model, error) { return r.goal.toy(r.Values(), src, true) }

// Data returns the observed values of each data set, in the order in which they
// were added: measurements, counts, successes or events.
func (m *Model) Data() [][]float64 {
	data := make([][]float64, len(m.terms))
	for i, t := range m.terms {
		data[i] = t.values()
	}
	return data
}

func (p *plan) toy(x []float64, src rand.Source, withConstraints bool) (_ *Model, err error) {
	defer catch(&err)
	if err := p.checkSimulation(src); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkLength("x", x, p.dim), checkFinite("x", x)); err != nil {
		return nil, err
	}
	for _, v := range p.variables {
		if why := v.violation(v.of(x)); why != "" {
			return nil, errorf(ErrModel, "parameter %s: the value %v %s", v.name, v.of(x), why)
		}
	}
	e, rng := p.newEvaluator(1), rand.New(src)
	e.set(x, p.feeds)
	toy := &Model{declarations: p.snapshot()}
	if toy.terms, err = e.simulate(rng); err != nil {
		return nil, err
	}
	for _, param := range toy.params {
		values := e.state[param.slot : param.slot+param.size()]
		param.start = slices.Clone(values)
		if param.measured != nil && withConstraints {
			param.measured = slices.Clone(values)
			for i := range values {
				param.measured[i] += param.sigma * rng.NormFloat64()
			}
		}
	}
	return toy, nil
}

func (p *plan) checkSimulation(src rand.Source) error {
	switch {
	case p.err != nil:
		return p.err
	case src == nil:
		return errorf(ErrModel, "the random source is nil; pass one such as rand.NewPCG(1, 2)")
	case len(p.own) > 0 || len(p.terms) == 0:
		return errorf(ErrModel, "only data sets can be simulated, not a term from LogLikelihood; state it with Observe")
	}
	return nil
}

// simulate returns the plan's terms with data drawn at e's state.
func (e *evaluator) simulate(rng *rand.Rand) ([]term, error) {
	terms := make([]term, len(e.terms))
	for i, t := range e.terms {
		var err error
		if terms[i], err = t.simulate(e, rng); err != nil {
			return nil, fmt.Errorf("%w, in data set %d", err, i)
		}
	}
	return terms, nil
}
