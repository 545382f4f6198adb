package diag

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/ergodic/ergodic/internal/vec"
)

// RHat returns the rank-normalised, split and folded R-hat of unweighted
// chains. See [Draws.RHat].
func RHat(chains [][]float64) float64 { return ofChains(chains, (*Draws).RHat) }

// BulkESS returns the bulk effective sample size of unweighted chains. See
// [Draws.BulkESS].
func BulkESS(chains [][]float64) float64 { return ofChains(chains, (*Draws).BulkESS) }

// TailESS returns the tail effective sample size of unweighted chains. See
// [Draws.TailESS].
func TailESS(chains [][]float64) float64 { return ofChains(chains, (*Draws).TailESS) }

func ofChains(values [][]float64, statistic func(*Draws, int) float64) float64 {
	chains := make([]Chain, len(values))
	for k := range chains {
		chains[k].Values = values[k : k+1]
	}
	d, err := New(Named("x"), chains...)
	if err != nil {
		return math.NaN()
	}
	return statistic(d, 0)
}

// RHat returns the rank-normalised, split and folded R-hat of parameter i. It
// nears 1 as the halves of all chains come to agree in location and width, and
// should be under 1.01. It is NaN for a constant.
func (d *Draws) RHat(i int) float64 {
	return d.analyse(i, func(a *analysis) float64 {
		a.splitScores()
		return a.foldRHat(a.rhat())
	})
}

// BulkESS returns the number of independent draws that would fix the centre of
// parameter i as well as these do. Like every ESS, it is NaN for a constant and
// if no chain has 12 draws.
func (d *Draws) BulkESS(i int) float64 {
	return d.analyse(i, func(a *analysis) float64 {
		a.splitScores()
		return a.ess()
	})
}

// TailESS returns the smaller of the effective sample sizes for the 5% and 95%
// quantiles of parameter i.
func (d *Draws) TailESS(i int) float64 { return d.analyse(i, (*analysis).tailESS) }

// MeanESS returns the effective sample size for the mean of parameter i.
func (d *Draws) MeanESS(i int) float64 {
	return d.analyse(i, func(a *analysis) float64 {
		_, ess := a.meanError()
		return ess
	})
}

// QuantileESS returns the effective sample size for the p quantile of
// parameter i.
func (d *Draws) QuantileESS(i int, p float64) float64 {
	return d.analyse(i, func(a *analysis) float64 { return a.quantileESS(p) })
}

// MCSE returns the Monte Carlo standard error of the mean of parameter i: how
// much the mean would vary between runs like this one.
func (d *Draws) MCSE(i int) float64 {
	return d.analyse(i, func(a *analysis) float64 {
		mcse, _ := a.meanError()
		return mcse
	})
}

// SDMCSE returns the Monte Carlo standard error of the standard deviation of
// parameter i.
func (d *Draws) SDMCSE(i int) float64 { return d.analyse(i, (*analysis).sdError) }

// QuantileMCSE returns the Monte Carlo standard error of the p quantile of
// parameter i.
func (d *Draws) QuantileMCSE(i int, p float64) float64 {
	return d.analyse(i, func(a *analysis) float64 {
		ess := a.quantileESS(p)
		if math.IsNaN(ess) {
			return ess
		}
		// One sigma either way in the true probability under the estimate.
		lo := mathext.InvRegIncBeta(ess*p+1, ess*(1-p)+1, 0.1586553) * a.total()
		hi := mathext.InvRegIncBeta(ess*p+1, ess*(1-p)+1, 0.8413447) * a.total()
		return (a.value[a.levelAt(math.Ceil(hi)-0.5)] - a.value[a.levelAt(math.Floor(lo)-0.5)]) / 2
	})
}

// splitScores splits the series of normal scores.
func (a *analysis) splitScores() {
	a.scoreRanks()
	a.lookUp()
	a.split()
}

// foldRHat returns the larger of the bulk R-hat and the folded one. Two values
// either side of the median fold to a constant, which leaves the bulk.
func (a *analysis) foldRHat(bulk float64) float64 {
	a.scoreFolded()
	a.lookUp()
	a.split()
	if folded := a.rhat(); folded > bulk {
		return folded
	}
	return bulk
}

// mixing holds the three figures by which a parameter is judged.
type mixing struct{ rhat, bulk, tail float64 }

func (a *analysis) mixing() (m mixing) {
	a.splitScores()
	m.rhat = a.rhat()
	m.bulk = a.ess()
	m.rhat = a.foldRHat(m.rhat)
	m.tail = a.tailESS()
	return m
}

func (a *analysis) tailESS() float64 { return min(a.quantileESS(0.05), a.quantileESS(0.95)) }

// quantileESS returns the ESS of the indicator of draws up to the p quantile.
// Where that is every draw, as with few distinct values, the greatest are left out.
func (a *analysis) quantileESS(p float64) float64 {
	q := a.quantile(p)
	if math.IsNaN(q) || len(a.value) < 2 {
		return math.NaN()
	}
	limit := min(a.levelsUpTo(q), len(a.value)-1)
	if a.weight == nil {
		a.bits.set(a.level, int32(limit), a.d.halves)
		slow := false
		ess := effectiveSize(func(lag int) float64 {
			if slow = lag > maxBitLag; slow {
				return math.NaN() // ends the sum
			}
			return a.bits.next(lag)
		}, a.bits.parts)
		if !slow {
			return ess
		}
	}
	for k := range a.value {
		a.table[k] = float64(count(k < limit))
	}
	return a.tableESS()
}

func (a *analysis) tableESS() float64 {
	a.lookUp()
	a.split()
	return a.ess()
}

func (a *analysis) meanError() (mcse, ess float64) {
	if !a.finite() {
		return math.NaN(), math.NaN()
	}
	unit := a.standardise()
	_, variance := a.tableMoments()
	ess = a.tableESS()
	return unit * math.Sqrt(variance*a.total()/(a.total()-1)/ess), ess
}

func (a *analysis) sdError() float64 {
	if !a.finite() {
		return math.NaN()
	}
	unit := a.standardise()
	table := a.table[:len(a.value)]
	vec.Mul(table, table, table)
	variance, varianceOfSquares := a.tableMoments()
	return unit * math.Sqrt(max(varianceOfSquares, 0)/a.tableESS()/variance/4)
}
