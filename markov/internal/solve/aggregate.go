package solve

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ergodic/ergodic/markov/internal/sparse"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

// partition groups the states of a chain, so that the mass of each group can be
// set at once where sweeps would take for ever to move it (Koury, McAllister
// and Stewart 1984).
type partition struct {
	of    []int32
	count int
}

// refine splits the groups further. Within a well-mixed part of the chain two
// runs soon differ by a constant factor, so the cuts go where their ratio jumps.
func (p *partition) refine(x [][2]float64, cuts int) {
	type state struct {
		group, index int32
		ratio        float64
	}
	if p.of == nil {
		p.of = make([]int32, len(x))
	}
	states := make([]state, len(x))
	for i, v := range x {
		states[i] = state{p.of[i], int32(i), math.Log(v[1] / v[0])}
	}
	slices.SortFunc(states, func(a, b state) int { return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.ratio, b.ratio)) })
	jumps := make([]float64, len(x))
	for k, s := range states[1:] {
		if s.group == states[k].group {
			jumps[k+1] = s.ratio - states[k].ratio
		}
	}
	least := max(tolerance, slices.Sorted(slices.Values(jumps))[max(0, len(x)-1-cuts)])
	p.count = 0
	for k, s := range states {
		if k == 0 || s.group != states[k-1].group || jumps[k] > least {
			p.count++
		}
		p.of[s.index] = int32(p.count - 1)
	}
}

// factors returns, for each run, the factors on the groups that balance the
// flows between them and keep the total mass.
func (p *partition) factors(ctx context.Context, a *sparse.Matrix, x [][2]float64) ([][2]float64, error) {
	n := p.count
	flows, mass := make([][2]float64, n*n), make([][2]float64, n)
	for i, v := range x {
		row := flows[int(p.of[i])*n:][:n]
		mass[p.of[i]][0] += v[0]
		mass[p.of[i]][1] += v[1]
		cols, vals := a.Row(i)
		for k, j := range cols {
			if to := p.of[j]; to != p.of[i] {
				row[to][0] += v[0] * vals[k]
				row[to][1] += v[1] * vals[k]
			}
		}
	}
	factors := make([][2]float64, n)
	for run := range 2 {
		coarse := sparse.New(n, n)
		for from := range n {
			for to, flow := range flows[from*n:][:n] {
				p := flow[run] / mass[from][run]
				if !(p <= 2) || flow[run] > 0 && flow[run] < tiniest {
					return nil, ErrSlow
				}
				coarse.Add(to, p)
			}
			coarse.EndRow()
		}
		if len(coarse.Components().Closed) > 1 { // by underflow
			return nil, ErrSlow
		}
		weights, err := Eliminate(ctx, coarse)
		if err != nil {
			return nil, err
		}
		for group, share := range wide.Ratios(weights, wide.Sum(weights)) {
			factors[group][run] = share / mass[group][run]
		}
	}
	return factors, nil
}

// rebalance sets the flow that waits at each state to what the last sweep would
// have left, had the groups been in balance.
func (p *partition) rebalance(ctx context.Context, a *sparse.Matrix, waiting, x [][2]float64, held func(i int) float64) error {
	factors, err := p.factors(ctx, a, x)
	if err != nil {
		return err
	}
	for i, v := range x {
		f := factors[p.of[i]]
		w0, w1, h := f[0]*v[0], f[1]*v[1], held(i)
		waiting[i] = [2]float64{h * w0, h * w1}
		cols, vals := a.Row(i)
		for k := 0; k < len(cols) && int(cols[k]) < i; k++ {
			waiting[cols[k]][0] += w0 * vals[k]
			waiting[cols[k]][1] += w1 * vals[k]
		}
	}
	return nil
}
