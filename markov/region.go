package markov

import (
	"context"
	"slices"

	"github.com/ergodic/ergodic/markov/internal/solve"
	"github.com/ergodic/ergodic/markov/internal/sparse"
)

// region is a set of states that the chain is sure to leave.
type region struct {
	solve.System
	m      *Matrix
	states []int
	place  []int32 // of each state of the chain in states, or -1
}

func (m *Matrix) region(inside func(state int) bool) *region {
	r := &region{m: m, states: where(m.Len(), inside), place: slices.Repeat([]int32{-1}, m.Len())}
	for k, i := range r.states {
		r.place[i] = int32(k)
	}
	r.Moves, r.Exit = m.p.Restrict(r.states, func(j int32) int32 { return r.place[j] })
	return r
}

// accumulate returns, for each start, the totals of several kinds of reward
// until the region is left. reward fills in those of a step from one state.
func (r *region) accumulate(ctx context.Context, kinds int, reward func(dst []float64, state int)) ([]float64, error) {
	r.Rewards = make([]float64, len(r.states)*kinds)
	for k, i := range r.states {
		reward(r.Rewards[k*kinds:][:kinds], i)
	}
	totals, err := solve.Accumulate(ctx, r.System)
	if err != nil {
		return nil, r.m.explain(err, r.states, Automatic)
	}
	return totals, nil
}

// withOutside returns the chain on the region and one more state, which stands
// for all the others and always steps to next.
func (r *region) withOutside(next int) *sparse.Matrix {
	outside := len(r.states)
	return sparse.Collect(outside+1, func(add func(int, int, float64)) {
		r.Moves.Each(add)
		for k, p := range r.Exit {
			add(k, outside, p)
		}
		add(outside, next, 1)
	})
}

// spread writes values for the region's states into dst, which has all states.
func (r *region) spread(dst, values []float64) {
	for k, i := range r.states {
		dst[i] = values[k]
	}
}

// meanTimes returns the mean time to leave the region from each state of the chain.
func (r *region) meanTimes(ctx context.Context) ([]float64, error) {
	totals, err := r.accumulate(ctx, 1, func(dst []float64, _ int) { dst[0] = 1 })
	if err != nil {
		return nil, err
	}
	times := make([]float64, r.m.Len())
	r.spread(times, totals)
	return times, nil
}
