package solve

import (
	"context"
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

// accumulate solves s by elimination.
func (p *plan) accumulate(ctx context.Context, s System) ([]float64, error) {
	x, err := accumulateIn(ctx, p, plain{}, s)
	if err == nil && !s.inRange(x) {
		var w []wide.Float
		w, err = accumulateIn(ctx, p, extended{}, s)
		x = wide.Ratios(w, wide.From(1))
	}
	if err != nil {
		return nil, err
	}
	width := s.width()
	for i := range s.Exit { // drop the times
		copy(x[i*width:][:width], x[i*(width+1):])
	}
	return x[:len(s.Rewards)], nil
}

// inRange reports whether a solution in float64, with the mean time to the exit
// after each row, is untouched by overflow and underflow. Underflows change a
// row of the matrix by under 1e-315, and a total by at most that times the
// longest time and the largest total.
func (s System) inRange(x []float64) bool {
	width := s.width()
	largest := slices.Repeat([]float64{1}, width+1)
	for row := range slices.Chunk(x, width+1) {
		for kind, v := range row {
			largest[kind] = max(largest[kind], v)
		}
	}
	for i := range s.Exit {
		for kind, v := range x[i*(width+1):][:width] {
			if v >= 1e-295*largest[width]*largest[kind] && v <= math.MaxFloat64 {
				continue
			}
			// A zero is exact if no step leads from zeros to a reward.
			earns := func(j int32) bool { return x[int(j)*(width+1)+kind] != 0 }
			if v != 0 || s.Rewards[i*width+kind] != 0 || slices.ContainsFunc(s.Moves.Successors(i), earns) {
				return false
			}
		}
	}
	return true
}

// accumulateIn returns each state's totals, followed by its mean time to the exit.
func accumulateIn[T any](ctx context.Context, p *plan, ar arithmetic[T], s System) ([]T, error) {
	width := s.width() + 1
	x := block[T]{make([]T, len(s.Exit)*width), width}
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
