package diag

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/internal/vec"
)

// loadPlain makes y the series of parameter i, scaled to about 1, and reports
// whether it has draws and all are finite.
func (a *analysis) loadPlain(i int) bool {
	a.y, a.weight = a.d.series(a.y, i), a.d.drawWeight()
	_, _, ok := rescale(a.y)
	return ok
}

// plain returns a statistic of the series that loadPlain makes, or NaN.
func (d *Draws) plain(i int, statistic func(*analysis) float64) float64 {
	d.mustHave(i)
	a := d.newAnalysis()
	defer a.release()
	if !a.loadPlain(i) {
		return math.NaN()
	}
	return statistic(a)
}

// GelmanRubin returns the classic potential scale reduction of parameter i,
// which compares whole chains' means. It is NaN for one chain, and blind to
// common drift and to unequal widths, so judge by [Draws.RHat].
func (d *Draws) GelmanRubin(i int) float64 {
	return d.plain(i, func(a *analysis) float64 {
		a.parts = centreSpans(a.parts, a.y, a.weight, d.splitChains())
		if d.halfGroup == nil {
			return scaleReduction(a.parts)
		}
		ensembles := make([]int, len(a.parts))
		for k := range ensembles {
			ensembles[k] = d.halfGroup[2*k] / 2
		}
		return scaleReduction(regroup(a.parts, ensembles))
	})
}

// splitChains returns the chains that are long enough to have halves.
func (d *Draws) splitChains() []span {
	return slices.DeleteFunc(slices.Clone(d.whole), func(s span) bool { return s.len() < 2 })
}

// SplitRHat returns the classic R-hat of the chains' halves, without ranks.
func (d *Draws) SplitRHat(i int) float64 {
	return d.plain(i, func(a *analysis) float64 {
		a.split()
		return a.rhat()
	})
}

// NestedRHat returns the R-hat for many short chains (Margossian et al. 2024).
// Chains with the same number in superchain, which has one for each chain,
// started from the same point. A chain may be as short as one draw.
func (d *Draws) NestedRHat(i int, superchain []int) (float64, error) {
	if err := d.checkIndex(i); err != nil {
		return math.NaN(), err
	}
	if len(superchain) != len(d.chains) {
		return math.NaN(), invalid("%d superchain numbers for %d chains; give one for each", len(superchain), len(d.chains))
	}
	ids := slices.Compact(slices.Sorted(slices.Values(superchain)))
	if len(ids) < 2 {
		return math.NaN(), invalid("all chains are in superchain %d; nested R-hat compares at least two", ids[0])
	}
	return d.plain(i, func(a *analysis) float64 {
		members := make([][]moments, len(ids))
		for k, p := range centreSpans(nil, a.y, a.weight, d.whole) {
			if p.mass > 0 {
				g, _ := slices.BinarySearch(ids, superchain[k])
				members[g] = append(members[g], p)
			}
		}
		means, variance := make([]float64, len(ids)), make([]float64, len(ids))
		for g, parts := range members {
			all, within, between := pool(parts)
			n, m := float64(all.n), float64(len(parts))
			means[g], variance[g] = all.mean, (within*n/max(n-m, 1)+between*m/max(m-1, 1))/all.mass
		}
		return math.Sqrt(1 + stat.Variance(means, nil)/stat.Mean(variance, nil))
	}), nil
}

// Geweke returns, for each chain, the difference between the means of parameter
// i in its first tenth and its last half, in standard errors. Scores far
// outside ±2 point to burn-in. A chain of under 60 draws scores NaN.
func (d *Draws) Geweke(i int) []float64 {
	scores := slices.Repeat([]float64{math.NaN()}, len(d.chains))
	d.plain(i, func(a *analysis) float64 {
		for k, s := range d.whole {
			early, earlyVariance := a.meanOf(span{s.lo, s.lo + s.len()/10})
			late, lateVariance := a.meanOf(span{s.hi - s.len()/2, s.hi})
			scores[k] = (early - late) / math.Sqrt(earlyVariance+lateVariance)
		}
		return 0
	})
	return scores
}

// meanOf returns the mean of a stretch of y and the variance of that mean.
func (a *analysis) meanOf(s span) (mean, variance float64) {
	m := a.errorTerms(s)
	squares := vec.Dot(s.of(a.y), s.of(a.y))
	if squares == 0 && s.len() >= minHalf {
		return m.mean, 0
	}
	return m.mean, a.timeWithin(a.y, []span{s}) * squares / (m.mass * m.mass)
}

// errorTerms turns a stretch of y into the terms w (y - mean), whose sum is the
// error of its mean, and returns the moments that it had.
func (a *analysis) errorTerms(s span) moments {
	y := s.of(a.y)
	m := centre(y, s.of(a.weight))
	if a.weight != nil {
		vec.Mul(y, y, s.of(a.weight))
	}
	return m
}

// loadAutocorrelation makes lags give the mean of the chains' autocorrelations
// of parameter i, in which longer chains count for more.
func (a *analysis) loadAutocorrelation(i int) error {
	name, spans := a.d.params[i].Name, a.d.splitChains()
	if finite := a.loadPlain(i); len(spans) == 0 {
		return invalid("%s has no autocorrelation, since no chain has two draws", name)
	} else if !finite {
		return a.d.notFiniteError(i)
	}
	draws := 0
	for _, s := range spans {
		draws += s.len()
	}
	var err error
	for _, s := range spans {
		a.errorTerms(s)
		y := s.of(a.y)
		if norm := floats.Norm(y, 2); norm > 0 {
			vec.Scale(y, math.Sqrt(float64(s.len())/float64(draws))/norm, y)
		} else if err == nil {
			err = fmt.Errorf("diag: %s has %w in chain %d, and so no autocorrelation", name, ErrConstant, slices.Index(a.d.whole, s))
		}
	}
	a.lags.reset(a.y, spans)
	return err
}

// Autocorrelation returns the autocorrelation of parameter i at lags 0 to
// maxLag, or as far as the longest chain allows, averaged over the chains. It
// is all NaN where [Draws.AutocorrTime] is, whose error says why.
func (d *Draws) Autocorrelation(i, maxLag int) []float64 {
	d.mustHave(i)
	a := d.newAnalysis()
	defer a.release()
	rho := slices.Repeat([]float64{math.NaN()}, max(min(maxLag, longest(d.whole)-1)+1, 0))
	if a.loadAutocorrelation(i) == nil {
		for lag := range rho {
			rho[lag] = a.lags.at(lag) / a.lags.at(0)
		}
	}
	return rho
}

// AutocorrTime returns the integrated autocorrelation time of parameter i: the
// number of steps per independent draw. Like emcee, it sums the autocorrelation
// up to five times the result. It does not see differences between chains, as
// [Draws.BulkESS] does.
//
// With ErrTooShort it still returns the estimate. If a chain has no variance,
// it returns NaN and an ErrConstant that names the chain.
func (d *Draws) AutocorrTime(i int) (float64, error) {
	if err := d.checkIndex(i); err != nil {
		return math.NaN(), err
	}
	a := d.newAnalysis()
	defer a.release()
	if err := a.loadAutocorrelation(i); err != nil {
		return math.NaN(), err
	}
	tau, length := 1.0, longest(d.whole)
	for lag := 1; lag < length; lag++ {
		if tau += 2 * a.lags.at(lag); float64(lag) >= 5*tau {
			break
		}
	}
	if tau < 0.5 {
		// An alternating autocorrelation must be summed in pairs.
		tau = a.timeWithin(a.y, a.lags.spans)
	}
	if !(float64(length) >= 50*max(tau, 1)) {
		return tau, fmt.Errorf("diag: %w: %s has an autocorrelation time of at least %.3g in %d draws; run 50 times that", ErrTooShort, d.params[i].Name, tau, length)
	}
	return tau, nil
}
