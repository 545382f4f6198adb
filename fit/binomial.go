package fit

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/vec"
	"gonum.org/v1/gonum/stat/distuv"
)

// Trials are counts of successes, as in a measurement of efficiency.
type Trials struct {
	X       []float64   // the predictor
	Columns [][]float64 // in place of X, one slice for each of several predictors
	Passed  []float64   // the successes at each point
	Total   []float64   // the trials at each point
}

// Binomial adds trials whose probability of success is a curve.
func (m *Model) Binomial(data Trials, c *Curve) {
	d, err := m.binomial(data, c)
	m.add("Binomial", d, err)
}

func (m *Model) binomial(data Trials, c *Curve) (*dataset, error) {
	d, err := m.newDataset(c, data.X, data.Columns)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(checkLength("Passed", data.Passed, d.n), checkLength("Total", data.Total, d.n), checkCounts("Passed", data.Passed),
		check("Total", data.Total, "a whole number of zero or more", func(n float64) bool { return n >= 0 && n == math.Floor(n) }))
	if err != nil {
		return nil, err
	}
	for i, k := range data.Passed {
		if k > data.Total[i] {
			return nil, errorf(ErrData, "Passed[%d] is %v, which is more than Total[%d], %v", i, k, i, data.Total[i])
		}
	}
	return d.with(newBinomial(slices.Clone(data.Passed), slices.Clone(data.Total))), nil
}

// binomial is the family of successes in trials; mu is their probability.
type binomial struct {
	passed, failed, total []float64
	saturated             []float64 // each point's k ln p + (n-k) ln(1-p) at p = k/n
}

func newBinomial(passed, total []float64) *binomial {
	b := &binomial{passed, make([]float64, len(total)), total, make([]float64, len(total))}
	for i, n := range total {
		b.failed[i] = n - passed[i]
		b.saturated[i] = xLogY(passed[i], passed[i]/n) + xLogY(b.failed[i], b.failed[i]/n)
	}
	return b
}

func (b *binomial) values() []float64 { return b.passed }

func (b *binomial) best(i int) float64 {
	return b.saturated[i] + logFactorial(b.total[i]) - logFactorial(b.passed[i]) - logFactorial(b.failed[i])
}

func (b *binomial) deviance(mu []float64, first int) float64 {
	end := first + len(mu)
	sum := vec.Sum(b.saturated[first:end]) - vec.DotLog(b.passed[first:end], mu)
	for i, p := range mu {
		if !(p >= 0 && p <= 1) {
			return math.NaN()
		}
		mu[i] = 1 - p
	}
	return 2 * (sum - vec.DotLog(b.failed[first:end], mu))
}

func (b *binomial) standardise(scale, residual, mu []float64, first int) {
	for i, p := range mu {
		k, n := b.passed[first+i], b.total[first+i]
		if n == 0 {
			scale[i], residual[i] = 0, 0
			continue
		}
		mayVanish := k == 0 && p < 0.5 || k == n && p >= 0.5
		scale[i], residual[i] = standardiseCount(k, n*p, n*p*(1-p), !mayVanish)
		scale[i] *= n
	}
}

func (b *binomial) logLikelihood(mu expr.Expr) expr.Expr {
	return expr.Binomial(b.total, mu).LogProb(b.passed)
}

func (b *binomial) draw(mu []float64, rng *rand.Rand) family {
	for i, p := range mu {
		if n := b.total[i]; n == 0 || p == 0 || p == 1 {
			mu[i] = n * p
		} else {
			mu[i] = distuv.Binomial{N: n, P: p, Src: rng}.Rand()
		}
	}
	return newBinomial(mu, b.total)
}
