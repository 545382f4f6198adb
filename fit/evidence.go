package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/mh"
)

// Evidence is the probability of the data under a model: the mean of the
// likelihood over the prior. It prints as its logarithm with the error.
type Evidence struct {
	mh.Evidence
	// Posterior is the run that gave it, or nil if no parameter is free.
	Posterior *Posterior

	data     []float64 // sorted
	extended bool      // the number of events is part of the data
}

// DefaultEvidenceError is the standard error to which [Model.Evidence] finds the
// log evidence, unless its Method asks for another.
const DefaultEvidenceError = 0.02

// Evidence samples the posterior with [mh.Tempered] and returns the evidence.
// cfg.Method is that Tempered, or else the method that it wraps.
//
// Every free parameter needs a proper prior, such as a finite range; otherwise
// the error is [ErrImproperPrior]. Unlike a posterior, the evidence depends on how wide
// a vague prior is. A run that has not converged returns its estimate, if it has
// one, along with the error.
func (m *Model) Evidence(ctx context.Context, cfg mh.Config) (*Evidence, error) {
	if _, err := m.Prior(); err != nil {
		return nil, err
	}
	e := &Evidence{data: slices.Concat(m.Data()...)}
	slices.Sort(e.data)
	e.extended = slices.ContainsFunc(m.plan().datasets(), func(d *dataset) bool { return d.region != nil && d.region.extended })
	if m.Dim() == 0 {
		return m.simpleEvidence(e)
	}

	var method mh.Tempered
	switch given := cfg.Method.(type) {
	case mh.Tempered:
		method = given
	case *mh.Tempered:
		method = *cmp.Or(given, &method)
	default:
		method.Method = given
	}
	method.EvidenceError = cmp.Or(method.EvidenceError, DefaultEvidenceError)
	cfg.Method = method

	post, err := m.Sample(ctx, cfg)
	if post == nil {
		return nil, err
	}
	z, lack := post.Evidence()
	if lack != nil {
		return nil, cmp.Or(err, lack)
	}
	e.Evidence, e.Posterior = z, post
	return e, err
}

// simpleEvidence completes e for a model without free parameters.
func (m *Model) simpleEvidence(e *Evidence) (_ *Evidence, err error) {
	defer catch(&err)
	if slices.ContainsFunc(m.plan().datasets(), (*dataset).weighted) {
		return nil, errWeighted("an evidence")
	}
	if e.Log = m.LogProb(nil); math.IsNaN(e.Log) {
		return nil, errorf(ErrModel, "the likelihood is NaN at the fixed parameters; check that the curve is finite and not negative")
	}
	return e, nil
}

// Odds is a Bayes factor.
type Odds struct {
	Log   float64 // its natural logarithm
	Error float64 // the standard error of Log
}

// String returns the log of the factor with its error, and the odds.
func (o Odds) String() string {
	odds := fmt.Sprintf("%.3g to 1 for", math.Exp(o.Log))
	if o.Log < 0 {
		odds = fmt.Sprintf("%.3g to 1 against", math.Exp(-o.Log))
	}
	if math.Abs(o.Log) > 700 {
		return "ln B = " + mh.Evidence(o).String()
	}
	return fmt.Sprintf("ln B = %v (%s)", mh.Evidence(o), odds)
}

// BayesFactor returns the factor by which the data favour the first model over
// the second. Both must describe the same data; terms from [Model.LogLikelihood]
// cannot be checked for that, and must include their normalising constants.
func BayesFactor(first, second *Evidence) (Odds, error) {
	switch {
	case first == nil || second == nil:
		return Odds{}, errorf(ErrModel, "a Bayes factor needs two results of Model.Evidence, and one is nil")
	case !floats.EqualApprox(first.data, second.data, 1e-9):
		return Odds{}, errorf(ErrData, "the two models are not of the same data: they have %d and %d values, which differ", len(first.data), len(second.data))
	case first.extended != second.extended:
		return Odds{}, errorf(ErrData, "the number of events is data to only one of the two models; use Extended for both or for neither")
	}
	return Odds{first.Log - second.Log, math.Hypot(first.Error, second.Error)}, nil
}
