package mh

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/archive"
)

// Ensemble moves a crowd of walkers by their differences, as emcee does. It
// needs no gradient and no scales, but the default method is usually several
// times faster.
//
// Each of [Config.Chains] is an ensemble of its own, and a step moves all of its
// walkers once. The draws have a chain for every walker, with [Config.Draws]
// draws each. Walkers of one ensemble depend on each other, so R-hat compares
// whole ensembles, and the effective sample size must also hold for their means.
type Ensemble struct {
	// Walkers is the number in each ensemble, at least twice the number of
	// parameters and at least 4. 0 means three times as many, and at least 12.
	Walkers int
	// Stretch and Differential weigh the stretch move (Goodman and Weare 2010)
	// and the differential-evolution move (ter Braak 2006), whose length
	// warm-up tunes. If both are 0 they are 1 to 4. Stretch alone is emcee's default.
	Stretch, Differential float64
}

// MaxWalkers is the largest number of walkers in an [Ensemble].
const MaxWalkers = 10_000

func (m Ensemble) walkers(dim int) int { return cmp.Or(m.Walkers, max(12, 3*dim)) }

func (m Ensemble) plan(t targetTraits) (plan, error) {
	dim := t.model.space.Free()
	switch n := m.walkers(dim); {
	case n < max(4, 2*dim):
		return plan{}, errorf(ErrConfig, "Ensemble.Walkers is %d; %d parameters take at least %d, or 0 for the default", n, dim, max(4, 2*dim))
	case n > MaxWalkers:
		return plan{}, errorf(ErrTooLarge, "the Ensemble would have %d walkers for %d parameters, and the limit is %d", n, dim, MaxWalkers)
	case !(m.Stretch >= 0 && m.Differential >= 0) || math.IsInf(m.Stretch+m.Differential, 0):
		return plan{}, errorf(ErrConfig, "Ensemble.Stretch and Differential are %v and %v; they must be finite and not negative", m.Stretch, m.Differential)
	}
	return plan{climb: t.climbable(), unfunnel: true}, t.needSmooth("Ensemble")
}

// An ensembleAdapter scatters the walkers, tunes the length of the
// differential move and waits until the ensembles have forgotten their starts.
type ensembleAdapter struct {
	kernels []*ensembleKernel
	trace   *trace // of every walker
	length  int
}

func (m Ensemble) newAdapter(s setup) adapter {
	dim, stretch := s.walkers[0].space.Free(), 0.2
	if sum := m.Stretch + m.Differential; sum > 0 {
		stretch = m.Stretch / sum
	}
	a := &ensembleAdapter{length: 40 + 10*dim}
	for _, w := range s.walkers {
		a.kernels = append(a.kernels, newEnsembleKernel(w, m.walkers(dim), stretch, s.modes))
	}
	a.trace = newTrace(len(s.walkers)*a.followed(), dim, 128)
	return a
}

// followed returns how many walkers of each ensemble warm-up watches. They are
// enough to show a drift.
func (a *ensembleAdapter) followed() int { return min(a.kernels[0].walkers(), 16) }

func (a *ensembleAdapter) window() int         { return a.length }
func (a *ensembleAdapter) kernel(k int) kernel { return a.kernels[k] }

func (a *ensembleAdapter) tune(chain int) {
	k := a.kernels[chain]
	k.Tried, k.Taken = 0, 0
	k.step()
	if k.Sweeps++; k.Tried > 0 { // a Robbins-Monro step
		miss := float64(k.Taken)/float64(k.Tried) - (0.2 + 0.2/float64(len(k.trial)))
		k.Gamma = min(max(k.Gamma*math.Exp(miss/math.Sqrt(float64(10+k.Sweeps))), 1e-3), 2)
	}
	for i := range a.followed() {
		a.trace.add(chain*a.followed()+i, k.Members[i].Value, k.Members[i].U)
	}
}

func (a *ensembleAdapter) pool() tuning {
	from, to := a.trace.settled()
	if to-from < 12 {
		return tuning{tau: 1}
	}
	ess, tau := a.trace.mixing()
	spread := a.trace.spread()
	if k := a.kernels[0]; k.Spread != nil {
		checkWidening(k.free, k.Spread, spread)
	}
	a.kernels[0].Spread = spread
	a.trace.reset()
	a.length *= 2
	// The walkers all start alike, so only a window of several autocorrelation
	// times shows that they have left their starts behind.
	return tuning{ready: ess >= 4*float64(len(a.trace.paths)), tau: tau / float64(a.kernels[0].walkers())}
}

func (a *ensembleAdapter) freeze() {
	for _, k := range a.kernels {
		k.scatter()
	}
	a.trace.release()
}

func (a *ensembleAdapter) persist(ar *archive.Archive) {
	ar.Visit(&a.length)
	a.trace.persist(ar)
	for _, k := range a.kernels {
		ar.Visit(&k.ensembleState)
	}
}

func (a *ensembleAdapter) review(r *Result, minESS float64) []objection {
	k := a.kernels[0]
	r.Method = fmt.Sprintf("%d ensembles of %d walkers: %.0f%% stretch, %.0f%% differential moves",
		len(a.kernels), k.walkers(), 100*k.stretch, 100*(1-k.stretch))
	if r.Draws.NumChains() < len(a.kernels)*k.walkers() {
		return nil
	}
	for i, name := range k.free.w.space.Names() {
		// Where the walkers' own effective size is too small, the verdict says so.
		if ess := ensembleESS(r.Draws, i, k.walkers()); ess < minESS && r.Draws.BulkESS(i) >= minESS {
			return []objection{{shortfall: minESS / ess, text: fmt.Sprintf(
				"the walkers move together: by the ensembles' means %s has an effective sample size of %.0f "+
					"where %.0f is needed; run longer", name, ess, minESS)}}
		}
	}
	return nil
}

// ensembleESS returns the effective sample size of parameter i from the series
// of each ensemble's mean, which counts the correlations between walkers too.
// It takes the share of walkers above the median, so tails do no harm.
func ensembleESS(d *diag.Draws, i, walkers int) float64 {
	median, chains := d.Quantile(i, 0.5), d.Param(i)
	shares := make([][]float64, len(chains)/walkers)
	var all []float64
	for e := range shares {
		shares[e] = make([]float64, len(chains[e*walkers]))
		for _, chain := range chains[e*walkers : (e+1)*walkers] {
			for t, v := range chain {
				if v > median {
					shares[e][t]++
				}
			}
		}
		vec.Scale(shares[e], 1/float64(walkers), shares[e])
		all = append(all, shares[e]...)
	}
	return diag.BulkESS(shares) * 0.25 / stat.Variance(all, nil)
}
