package markov

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/markov/internal/solve"
	"github.com/ergodic/ergodic/markov/internal/sparse"
)

// MeanPassageMatrix returns the mean passage time from each state (row) to each
// state (column), as [Matrix.MeanPassageTimes] defines it.
func (m *Matrix) MeanPassageMatrix(ctx context.Context) (*mat.Dense, error) {
	if err := m.checkDense("MeanPassageTimes gives one column"); err != nil {
		return nil, err
	}
	n := m.Len()
	if m.IsIrreducible() {
		times, err := solve.PassageTimes(ctx, m.p)
		if err != nil {
			return nil, stopped(err)
		}
		return mat.NewDense(n, n, times), nil
	}
	all, back := mat.NewDense(n, n, slices.Repeat([]float64{math.Inf(1)}, n*n)), m.p.Transpose()
	for _, k := range m.structure().recurrent {
		if err := m.passagesInto(ctx, all, back, k); err != nil {
			return nil, err
		}
	}
	recurrent := m.Recurrent()
	for _, j := range m.Transient() {
		if err := ctx.Err(); err != nil {
			return nil, stopped(err)
		}
		isTarget := m.mark([]int{j})
		canMiss := back.Reach(recurrent, isTarget)
		canMiss[j] = false
		times, err := m.passageTimes(ctx, isTarget, canMiss)
		if err != nil {
			return nil, err
		}
		all.SetCol(j, times)
	}
	return all, nil
}

// passagesInto fills in the times to all states of the recurrent class k at
// once. back is the transposed matrix.
func (m *Matrix) passagesInto(ctx context.Context, all *mat.Dense, back *sparse.Matrix, k int) error {
	s := m.structure()
	members, place := s.members()
	targets, size := members[k], len(members[k])
	within, err := solve.PassageTimes(ctx, m.closedClass(k))
	if err != nil {
		return stopped(err)
	}
	if !isWeight(2 * slices.Max(within)) { // too long to be added up as rewards
		for _, j := range targets {
			times, err := m.MeanPassageTimes(ctx, j)
			if err != nil {
				return err
			}
			all.SetCol(j, times)
		}
		return nil
	}
	// A start that is sure to end here pays for its steps, and then for the way
	// from where it enters.
	canMiss := back.Reach(where(m.Len(), func(i int) bool { return s.isRecurrent(i) && int(s.Of[i]) != k }), nil)
	r := m.region(func(i int) bool { return !s.isRecurrent(i) && !canMiss[i] })
	outside, err := r.accumulate(ctx, size, func(dst []float64, i int) {
		vec.Fill(dst, 1)
		cols, vals := m.p.Row(i)
		for at, j := range cols {
			if s.isRecurrent(int(j)) {
				vec.Axpy(dst, vals[at], within[int(place[j])*size:][:size])
			}
		}
	})
	if err != nil {
		return err
	}
	set := func(starts []int, times []float64) {
		for row, i := range starts {
			for col, j := range targets {
				all.Set(i, j, times[row*size+col])
			}
		}
	}
	set(targets, within)
	set(r.states, outside)
	return nil
}
