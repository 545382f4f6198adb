package markov

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/markov/internal/solve"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

func (m *Matrix) transientRegion() *region {
	s := m.structure()
	return m.region(func(i int) bool { return !s.isRecurrent(i) })
}

// AbsorptionProbabilities returns the probability that the chain ends in each
// recurrent class, with a row for each start and a column for each of
// [Matrix.RecurrentClasses].
func (m *Matrix) AbsorptionProbabilities(ctx context.Context) (*mat.Dense, error) {
	s := m.structure()
	classes := len(s.recurrent)
	if err := checkResult(m.Len(), classes, "HittingProbabilities gives one column"); err != nil {
		return nil, err
	}
	column := make([]int, len(s.Closed))
	for c, k := range s.recurrent {
		column[k] = c
	}
	ends := mat.NewDense(m.Len(), classes, nil)
	for i, k := range s.Of {
		if s.Closed[k] || classes == 1 {
			ends.Set(i, column[k], 1)
		}
	}
	if classes == 1 {
		return ends, nil
	}
	r := m.transientRegion()
	totals, err := r.accumulate(ctx, classes, func(dst []float64, i int) {
		cols, vals := m.p.Row(i)
		for k, j := range cols {
			if s.isRecurrent(int(j)) {
				dst[column[s.Of[j]]] += vals[k]
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for k, i := range r.states {
		row := totals[k*classes:][:classes]
		normalise(row) // so that a certain end is exactly 1
		ends.SetRow(i, row)
	}
	return ends, nil
}

// AbsorptionTime returns for each start the mean and variance of the number of
// steps until the chain is in a recurrent class.
func (m *Matrix) AbsorptionTime(ctx context.Context) (mean, variance []float64, err error) {
	r := m.transientRegion()
	if mean, err = r.meanTimes(ctx); err != nil {
		return nil, nil, err
	}
	// The second moment gives the variance, but cancels when the time is nearly
	// certain. The sum of each step's own variance does not, but suffers from
	// the rounding of very long means. It is taken where the first confirms it.
	finite := func(x float64) float64 { return min(x, math.MaxFloat64) }
	totals, err := r.accumulate(ctx, 2, func(dst []float64, i int) {
		dst[0] = finite(mean[i])
		cols, vals := m.p.Row(i)
		for k, j := range cols {
			surprise := finite(mean[j]) - finite(mean[i]) + 1
			dst[1] = finite(dst[1] + vals[k]*surprise*surprise)
		}
	})
	if err != nil {
		return nil, nil, err
	}
	variance = make([]float64, m.Len())
	for k, i := range r.states {
		second, bySteps := 2*totals[2*k]-mean[i], totals[2*k+1]
		switch byMoments := second - mean[i]*mean[i]; {
		case !isWeight(second):
			variance[i] = math.Inf(1)
		case byMoments < second/16 && math.Abs(bySteps-byMoments) <= 1e-10*second:
			variance[i] = bySteps
		default:
			variance[i] = max(0, byMoments)
		}
	}
	return mean, variance, nil
}

// AbsorptionPMF returns, for t from 0 to steps, the probability that the chain
// started at from is first in a recurrent class at step t.
func (m *Matrix) AbsorptionPMF(ctx context.Context, from, steps int) ([]float64, error) {
	return m.arrivals(ctx, from, steps, 0, m.Recurrent())
}

// ExpectedVisits returns the mean number of visits to each state, the one at
// time 0 included: a row of the fundamental matrix. It is +Inf for a recurrent
// state that can be reached.
func (m *Matrix) ExpectedVisits(ctx context.Context, from int) ([]float64, error) {
	if err := m.checkStates(from); err != nil {
		return nil, err
	}
	s, reached := m.structure(), m.p.Reach([]int{from}, nil)
	visits := make([]float64, m.Len())
	for i := range visits {
		if reached[i] && s.isRecurrent(i) {
			visits[i] = math.Inf(1)
		}
	}
	if s.isRecurrent(from) {
		return visits, nil
	}
	// If the chain starts afresh after each absorption, by way of one more
	// state, the visits are in proportion to its stationary law.
	r := m.region(func(i int) bool { return reached[i] && !s.isRecurrent(i) })
	weights, err := solve.Stationary(ctx, r.withOutside(int(r.place[from])))
	if err != nil {
		return nil, m.explain(err, r.states, Automatic)
	}
	r.spread(visits, wide.Ratios(weights, weights[len(r.states)]))
	return visits, nil
}
