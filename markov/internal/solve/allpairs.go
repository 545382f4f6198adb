package solve

import (
	"context"
	"slices"

	"github.com/ergodic/ergodic/markov/internal/sparse"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

// PassageTimes returns the mean passage times between all states of an
// irreducible chain, row-major. It takes cubic time and never subtracts.
func PassageTimes(ctx context.Context, a *sparse.Matrix) ([]float64, error) {
	times, err := passageTimesIn(ctx, plain{}, a)
	// An underflow changes a time by under 1e-315 times the longest one squared.
	if err != nil || slices.Max(times) < 1e140 {
		return times, err
	}
	w, err := passageTimesIn(ctx, extended{}, a)
	return wide.Ratios(w, wide.From(1)), err
}

func passageTimesIn[T any](ctx context.Context, ar arithmetic[T], a *sparse.Matrix) ([]T, error) {
	n := a.Len()
	chain := block[T]{make([]T, n*(n+1)), n + 1}
	a.Each(func(i, j int, p float64) { chain.data[i*chain.stride+j] = ar.from(p) })
	for i := range n {
		chain.data[i*chain.stride+n] = ar.from(1)
	}
	times := block[T]{make([]T, n*n), n}
	work := make(stack[T], 0, 3*n*strideFor(n+1)/2)
	return times.data, halve(ctx, ar, times, chain, n, &work)
}

// halve fills times for a chain of n states whose last column is the mean
// length of a step. The times to either half come from the chain that is
// watched on that half alone.
func halve[T any](ctx context.Context, ar arithmetic[T], times, chain block[T], n int, work *stack[T]) error {
	if n == 1 {
		return nil
	}
	stride := strideFor(n + 1)
	f := front[T]{ar, block[T]{work.push(n * stride), stride}, n, n, n + 1}
	defer work.pop(n * stride)
	for _, half := range [2]struct{ gone, pivots, kept int }{{0, n / 2, n / 2}, {n / 2, n - n/2, 0}} {
		gone, pivots, kept := half.gone, half.pivots, half.kept
		for i := range n { // rotated so that the pivots come first
			src, dst := chain.row((gone+i)%n, 0, n+1), f.row(i, 0, n+1)
			copy(dst, src[gone:n])
			copy(dst[n-gone:], src[:gone])
			dst[n] = src[n]
		}
		if err := f.eliminate(ctx, pivots); err != nil {
			return err
		}
		within, into := times.at(kept, kept), times.at(gone, kept)
		if err := halve(ctx, ar, within, f.at(pivots, pivots), n-pivots, work); err != nil {
			return err
		}
		for i := range pivots {
			row := into.row(i, 0, n-pivots)
			for j := range row {
				row[j] = f.data[i*stride+n]
			}
		}
		ar.mulAdd(into, f.at(0, pivots), within, pivots, n-pivots, n-pivots)
		backSubstitute(ar, into, f.block, pivots, n-pivots)
	}
	return nil
}
