package mh

import "math"

// Tempered is parallel tempering, for a target with separate modes and for the
// evidence of a model. It costs ten to a hundred times as much as its Method alone.
//
// Each chain is a ladder of replicas. The one on rung k samples
//
//	target^beta[k] * reference^(1-beta[k]),
//
// with beta falling from 1 to 0, and neighbours swap their points in strict
// alternation (Syed et al. 2022). The draws are those of the cold rung, where
// beta is 1. The reference is the prior of a [Bayesian] target, so that the
// likelihood alone is tempered and the run gives [Result.Evidence]. Any other
// target gets a wide Student-t, which warm-up widens as it finds more.
//
// Warm-up sets the number and spacing of the rungs. It also searches for modes
// that are too narrow for a hot replica to fall into, and the cold rung then
// jumps between all that are known. A run has not converged until enough points
// have travelled the whole ladder and the weight of each mode is known to
// 0.25/sqrt(MinESS). [Result.Tempering] has the figures.
//
// Where there are more cores than chains, the rungs of a chain move in
// parallel, with the same draws.
type Tempered struct {
	// Method moves the replicas, and is tuned for each rung; nil chooses one
	// for each. It can be any but Tempered and [Ensemble].
	Method Method
	// Rungs is the number of temperatures, up to [MaxRungs]; 0 tunes it.
	Rungs int
	// EvidenceError, if not 0, keeps the run going until the standard error of
	// the log evidence is below it. The target must have a proper prior.
	EvidenceError float64
	// Anytime swaps at deadlines on the clock, among the replicas that are not
	// in the middle of a move (Marie d'Avigneau, Singh and Murray 2021). Cores then
	// seldom wait for a slow evaluation, which can pay where the cost of the
	// likelihood varies widely and there are more cores than chains. The draws
	// are valid but not reproducible: they depend on timing.
	Anytime bool
}

// MaxRungs is the largest number of temperatures of [Tempered].
const MaxRungs = 256

func (m Tempered) inner() Method {
	if m.Method == nil {
		return automatic{}
	}
	return m.Method
}

func (m Tempered) plan(t targetTraits) (plan, error) {
	switch {
	case m.Rungs < 0 || m.Rungs == 1 || m.Rungs > MaxRungs:
		return plan{}, errorf(ErrConfig, "Tempered.Rungs is %d; it must be from 2 to %d, or 0 to have it tuned", m.Rungs, MaxRungs)
	case m.Anytime && m.Rungs == 2:
		return plan{}, errorf(ErrConfig, "Tempered.Anytime needs 3 Rungs or more, since one always sits out")
	case !(m.EvidenceError >= 0) || math.IsInf(m.EvidenceError, 0):
		return plan{}, errorf(ErrConfig, "Tempered.EvidenceError is %v; it must be finite and positive, or 0 for no demand", m.EvidenceError)
	}
	if err := temperable(m.inner()); err != nil {
		return plan{}, err
	}
	prior, lack := priorOf(t.model)
	if prior == nil && m.EvidenceError > 0 {
		return plan{}, errorf(ErrNoEvidence, "%s", lack)
	}
	p, err := m.inner().plan(t)
	p.straighten, p.unfunnel = false, false // the hot rungs reach the bounds, and have other shapes
	if err == nil && prior != nil && t.gradient && !prior.newEvaluator().hasGradient() {
		t.gradient = false
		if _, err := m.inner().plan(t); err != nil {
			return plan{}, errorf(ErrConfig, "the prior has no gradient, so the hot rungs of Tempered have none; make it a GradTarget: %w", err)
		}
	}
	return p, err
}

// temperable says why a method cannot move the replicas of a ladder.
func temperable(m Method) error {
	switch m.(type) {
	case Tempered, *Tempered:
		return errorf(ErrConfig, "Tempered cannot be nested in another method; put it outermost, once")
	case Ensemble, *Ensemble:
		return errorf(ErrConfig, "Tempered cannot wrap Ensemble, whose walkers have no single point to swap; leave Tempered.Method nil")
	}
	return nil
}

// priorOf returns the prior of m as a model of its own, or nil and the
// reason. It aborts if the prior does not suit m.
func priorOf(m *model) (*model, string) {
	prior := m.info.Prior
	if b, ok := m.target.(Bayesian); ok && prior == nil {
		var err error
		if prior, err = b.Prior(); err != nil {
			return nil, err.Error()
		}
	}
	if prior == nil {
		return nil, "the Target declares no proper prior; build it with Posterior, or set Info.Prior"
	}
	return priorModel(prior, m), ""
}
