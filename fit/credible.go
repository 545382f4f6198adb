package fit

import (
	"cmp"
	"math"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/names"
)

// index returns the column of the draws that has the given name.
func (p *Posterior) index(name string) (int, error) {
	if err := p.hasDraws(); err != nil {
		return 0, err
	}
	i, err := names.Find(p.Draws.Names(), name)
	if err != nil {
		return 0, errorf(ErrModel, "among the free and derived quantities, %w", err)
	}
	return i, nil
}

// Param returns the mean, standard deviation and other statistics of a free
// parameter or derived quantity, such as "tau" or "beta[2]".
func (p *Posterior) Param(name string) (diag.Row, error) {
	if _, err := p.index(name); err != nil {
		return diag.Row{}, err
	}
	alone, err := p.Draws.Select(name)
	if err != nil {
		return diag.Row{}, err
	}
	return alone.Summary()[0], nil
}

// Interval returns the credible interval of probability prob, such as [OneSigma]
// or 0.95. It is [diag.Draws.Interval], which is one-sided where the posterior
// is still high at a bound.
func (p *Posterior) Interval(name string, prob float64) (diag.Interval, error) {
	i, err := p.index(name)
	if err := cmp.Or(err, checkProb(prob, 0)); err != nil {
		return diag.Interval{}, err
	}
	return p.Draws.Interval(i, prob), nil
}

// UpperLimit returns the value that a quantity stays under with probability
// prob. If the posterior is still high at the upper bound, it is that bound which
// sets the limit and not the data, and the value comes with [ErrDegenerate].
func (p *Posterior) UpperLimit(name string, prob float64) (float64, error) {
	return p.limit(name, prob, true)
}

// LowerLimit is the counterpart of [Posterior.UpperLimit].
func (p *Posterior) LowerLimit(name string, prob float64) (float64, error) {
	return p.limit(name, prob, false)
}

func (p *Posterior) limit(name string, prob float64, upper bool) (float64, error) {
	i, err := p.index(name)
	if err := cmp.Or(err, checkProb(prob, 0.5)); err != nil {
		return math.NaN(), err
	}
	both := p.Draws.Interval(i, max(prob, OneSigma))
	below, open, end := prob, both.HiOpen, both.Hi
	if !upper {
		below, open, end = 1-prob, both.LoOpen, both.Lo
	}
	if open {
		err = errorf(ErrDegenerate, "the posterior of %s is still high at its bound of %g, so the data set no limit on that side", name, end)
	}
	return p.Draws.Quantile(i, below), err
}
