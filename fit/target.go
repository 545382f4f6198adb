package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/mh"
)

// Err returns the first mistake in the model or its data, or nil. [mh.Sample]
// asks it, so it also refuses weighted events, which only [Model.Fit] can use.
func (m *Model) Err() error { return m.posterior().Err() }

// Dim returns the number of free parameters. With the methods below it makes a
// Model an [mh.Target] over them, in the order of their declaration.
func (m *Model) Dim() int { return m.posterior().Dim() }

// Names returns the names of the free parameters; see [mh.Namer].
func (m *Model) Names() []string { return m.posterior().Names() }

// LogProb returns the log of prior times likelihood at the free parameters x,
// with all normalising constants. It is -Inf outside the parameters' ranges,
// and NaN where a curve is NaN or gives a negative expectation, or if the model
// has a mistake.
func (m *Model) LogProb(x []float64) float64 { return m.posterior().LogProb(x) }

// Clone returns a Target for use by one goroutine at a time, which allocates
// nothing per call. It is an [mh.GradTarget] unless the density depends on a Go
// func.
func (m *Model) Clone() mh.Target { return m.posterior().Clone() }

// Constraints returns the ranges and shapes of the free parameters; see
// [mh.Constrainer].
func (m *Model) Constraints() []mh.Constraint { return m.posterior().Constraints() }

// Start writes a random starting point to dst; see [mh.Starter].
func (m *Model) Start(dst []float64, rng *rand.Rand) { m.posterior().Start(dst, rng) }

// DerivedNames returns the names of the derived quantities; see [mh.Deriver].
func (m *Model) DerivedNames() []string { return m.posterior().DerivedNames() }

// Derive writes the derived quantities at the free parameters x to dst.
func (m *Model) Derive(dst, x []float64) { m.posterior().Derive(dst, x) }

// Prior returns the normalised prior, or an error wrapping [ErrImproperPrior] that
// names a parameter whose prior is not proper; see [mh.Bayesian].
func (m *Model) Prior() (mh.Prior, error) { return m.posterior().Prior() }

func (m *Model) posterior() target {
	p := m.plan()
	return target{plan: p, density: &p.posterior, workers: 1}
}

// A target is a density of a plan, in the form that package mh asks for.
type target struct {
	plan    *plan
	density *density
	workers int        // of each clone
	private *evaluator // of a clone; the original borrows one for each call
}

// gradTarget is a clone with an exact gradient.
type gradTarget struct{ *target }

func (t gradTarget) LogProbGrad(grad, x []float64) float64 {
	return t.private.logProb(t.density, grad, x)
}

func (t target) Clone() mh.Target {
	if t.plan.err != nil {
		return t
	}
	t.private = t.plan.newEvaluator(t.workers)
	if t.density.exact() {
		return gradTarget{&t}
	}
	return &t
}

// use calls f with an evaluator that nobody else is using.
func (t target) use(f func(e *evaluator)) {
	switch {
	case t.private != nil:
		f(t.private)
	case t.plan.err == nil:
		e := t.plan.borrow()
		f(e)
		t.plan.pool.Put(e)
	}
}

func (t target) Err() error {
	switch {
	case t.plan.err != nil:
		return t.plan.err
	case slices.ContainsFunc(t.plan.datasets(), (*dataset).weighted):
		return errWeighted("a posterior")
	}
	return t.plan.checkCount(false)
}

func (t target) Dim() int               { return t.plan.dim }
func (t target) Names() []string        { return slices.Clone(t.plan.names) }
func (t target) DerivedNames() []string { return slices.Clone(t.plan.derivedNames) }

func (t target) LogProb(x []float64) float64 {
	if t.private != nil {
		return t.private.logProb(t.density, nil, x)
	}
	logProb := math.NaN()
	t.use(func(e *evaluator) { logProb = e.logProb(t.density, nil, x) })
	return logProb
}

func (t target) Derive(dst, x []float64) {
	t.use(func(e *evaluator) { e.deriveAt(dst, x) })
}

func (t target) Start(dst []float64, rng *rand.Rand) {
	t.use(func(e *evaluator) { e.draw(dst, rng, true) })
}

func (t target) Draw(dst []float64, rng *rand.Rand) {
	t.use(func(e *evaluator) { e.draw(dst, rng, false) })
}

func (t target) Constraints() (all []mh.Constraint) {
	for _, v := range t.plan.bounded {
		switch v.shape {
		case ordered:
			all = append(all, mh.Ordered(v.first, v.size(), v.lo, v.hi))
		case simplex:
			all = append(all, mh.Simplex(v.first, v.size()))
		case periodic:
			all = append(all, mh.Periodic(v.first, v.lo, v.hi))
		case direction:
			all = append(all, mh.Direction(v.first))
		default:
			for i := range v.size() {
				all = append(all, mh.Bounded(v.first+i, v.lo, v.hi))
			}
		}
	}
	return all
}

func (t target) Prior() (mh.Prior, error) {
	p := t.plan
	if p.err != nil {
		return nil, p.err
	}
	for _, v := range p.variables {
		if v.improper != nil {
			return nil, v.improper
		}
		if v.formula != nil {
			if _, err := v.formula.Sampler(p.slots); err != nil {
				return nil, errorf(ErrImproperPrior, "the prior of %s cannot be drawn from: %w", v.name, err)
			}
		}
	}
	for _, d := range p.datasets() {
		if d.unscaled {
			return nil, errorf(ErrImproperPrior, "the unknown error of the points has the prior 1/σ; give Points.Sigma, or make the error a parameter with Model.Observe")
		}
	}
	prior, err := p.newDensity(p.variables, nil, nil)
	if err != nil {
		return nil, err
	}
	return target{plan: p, density: &prior, workers: 1}, nil
}
