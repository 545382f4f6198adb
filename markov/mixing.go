package markov

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"
)

// MixingTime returns the least number of steps after which the total variation
// distance from equilibrium is at most epsilon from every start. The customary
// epsilon is 0.25.
func (m *Matrix) MixingTime(ctx context.Context, epsilon float64) (int, error) {
	if !(epsilon >= 1e-12 && epsilon < 1) {
		return 0, invalid("epsilon is %g; it must be at least 1e-12 and below 1", epsilon)
	}
	if err := cmp.Or(m.checkOneLaw(), m.checkAperiodic(), m.checkDense("Distance follows one start")); err != nil {
		return 0, err
	}
	laws, err := m.StationaryLaws(ctx, StationaryOptions{Method: Solved})
	if err != nil {
		return 0, err
	}
	n := m.Len()
	pi := make([]float64, n)
	for k, i := range laws[0].States {
		pi[i] = laws[0].P[k]
	}
	limit := epsilon + 1e-15 // an exact tie must not turn on rounding
	if 1-slices.Min(pi) <= limit {
		return 0, nil
	}
	// A law that has come close stays close, so only the others are followed.
	var far []float64 // the laws that are not yet close at time t
	keepUnmixed := func(laws []float64) (some bool) {
		kept := far[:0]
		for law := range slices.Chunk(laws, n) {
			if totalVariation(law, pi) > limit {
				kept = append(slices.Grow(kept, len(laws)-len(kept)), law...)
			}
		}
		if len(kept) > 0 {
			far = kept
		}
		return len(kept) > 0
	}

	powers := [][]float64{m.dense()} // for 1, 2, 4, ... steps
	t := 0
	for {
		last := powers[len(powers)-1]
		if !keepUnmixed(last) {
			break
		}
		t = 1 << (len(powers) - 1)
		if len(powers) == bits.UintSize-1 {
			return 0, fmt.Errorf("%w: the mixing time is over %d steps; SpectralGap gives its scale", ErrTooLarge, t)
		}
		if err := checkResult(len(powers)+1, n*n, "Distance follows one start"); err != nil {
			return 0, err
		}
		square := make([]float64, n*n)
		if err := compose(ctx, square, last, last, n); err != nil {
			return 0, err
		}
		powers = append(powers, square)
	}
	for bit := len(powers) - 3; bit >= 0; bit-- {
		later := powers[len(powers)-1][:len(far)] // the last power has served
		if err := compose(ctx, later, far, powers[bit], n); err != nil {
			return 0, err
		}
		if keepUnmixed(later) {
			t += 1 << bit
		}
	}
	return t + 1, nil
}
