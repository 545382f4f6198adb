package solve

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

// leastFlow is the smallest stationary flow through an eliminated state at
// which float64 is trusted. An underflow changes a flow by under 1e-323, and
// the law by that times a passage time, which the reciprocal flows bound.
const leastFlow = 1e-280

// stationary eliminates an irreducible chain.
func (p *plan) stationary(ctx context.Context) ([]wide.Float, error) {
	least := math.Inf(1)
	x, err := stationaryIn(ctx, p, plain{}, func(flow float64) { least = min(least, flow) })
	if err != nil {
		return nil, err
	}
	if total := vec.Sum(x); least >= leastFlow*total && total <= math.MaxFloat64 {
		return widen(x), nil
	}
	return stationaryIn(ctx, p, extended{}, func(wide.Float) {})
}

func widen(x []float64) []wide.Float {
	w := make([]wide.Float, len(x))
	for i, v := range x {
		w[i] = wide.From(v)
	}
	return w
}

// stationaryIn gives the last state weight 1 and each earlier one the weight
// that balances the flow into it, which it reports to see.
func stationaryIn[T any](ctx context.Context, p *plan, ar arithmetic[T], see func(flow T)) ([]T, error) {
	x := make([]T, p.a.Len())
	last := p.States[len(x)-1]
	var local []T
	e := elimination[T]{plan: p, ar: ar}
	return x, e.run(ctx, func(factors block[T], states []int32, pivots int) {
		local = slices.Grow(local[:0], len(states))[:len(states)]
		for k, s := range states {
			local[k] = x[s] // still zero for the pivots
		}
		w := block[T]{local, len(local)}
		ar.mulAdd(w, w.at(0, pivots), factors.at(pivots, 0), 1, pivots, len(states)-pivots)
		for k := pivots - 1; k >= 0; k-- {
			if states[k] == last {
				local[k] = ar.from(1)
			} else {
				see(local[k])
				local[k] = ar.div(local[k], factors.data[k*factors.stride+k])
			}
			x[states[k]] = local[k]
			ar.mulAdd(w, w.at(0, k), factors.at(k, 0), 1, k, 1)
		}
	})
}

// inRange runs a job in float64 and, if that was not safe, in wide numbers.
func inRange(quick func() ([]float64, error), sure func() ([]wide.Float, error)) ([]float64, error) {
	x, err := quick()
	if err == nil && (plain{}).safe(x) || err != nil && !errors.Is(err, errRange) {
		return x, err
	}
	w, err := sure()
	return wide.Ratios(w, wide.From(1)), err
}

// accumulate solves s by elimination.
func (p *plan) accumulate(ctx context.Context, s System) ([]float64, error) {
	return inRange(
		func() ([]float64, error) { return accumulateIn(ctx, p, plain{}, s) },
		func() ([]wide.Float, error) { return accumulateIn(ctx, p, extended{}, s) })
}

func accumulateIn[T any](ctx context.Context, p *plan, ar arithmetic[T], s System) ([]T, error) {
	width := s.width()
	x := block[T]{make([]T, len(s.Rewards)), width}
	local := block[T]{stride: width}
	e := elimination[T]{plan: p, ar: ar, exit: s.Exit, rewards: s.Rewards, extra: 1 + width}
	return x.data, e.run(ctx, func(factors block[T], states []int32, pivots int) {
		local.data = local.data[:0]
		for k := range pivots {
			local.data = append(local.data, factors.row(k, len(states)+1, len(states)+1+width)...)
		}
		for _, j := range states[pivots:] {
			local.data = append(local.data, x.row(int(j), 0, width)...)
		}
		ar.mulAdd(local, factors.at(0, pivots), local.at(pivots, 0), pivots, width, len(states)-pivots)
		backSubstitute(ar, local, factors, pivots, width)
		for k, j := range states[:pivots] {
			copy(x.row(int(j), 0, width), local.row(k, 0, width))
		}
	})
}
