package markov

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/markov/internal/solve"
)

const (
	smallGap  = 0.01 // where an eigenvalue's rounding starts to show in the gap
	fewStates = 200  // up to which all eigenvalues cost little more than the outermost
)

// SpectralGap returns 1 minus the second largest modulus of an eigenvalue. Its
// reciprocal is the relaxation time. It is 0 for a periodic chain and for one
// with several stationary laws. A tiny gap keeps its relative accuracy,
// which is about nine digits for a class of over 200 states.
//
// Past [MaxDenseStates] the chain must be irreducible and reversible. Its gap is
// then found by iteration, to six digits or more, and must be over 1e-8.
func (m *Matrix) SpectralGap(ctx context.Context) (float64, error) {
	if m.checkOneLaw() != nil || !m.IsAperiodic() {
		return 0, nil
	}
	if err := m.checkDense("for a chain that is reducible or not reversible, Distance shows the rate of mixing from one start"); err != nil {
		if !m.IsIrreducible() || !m.IsReversible() {
			return 0, err
		}
		return m.iteratedGap(ctx)
	}
	// The spectrum is the union of those of the classes.
	s, gap := m.structure(), 1.0
	for k := range s.Closed {
		part := m
		if !m.IsIrreducible() {
			part = m.classAlone(k)
		}
		g, err := part.classGap(ctx)
		if err != nil {
			return 0, err
		}
		gap = min(gap, g)
	}
	return gap, nil
}

func (m *Matrix) iteratedGap(ctx context.Context) (float64, error) {
	gap, err := solve.ReversibleGap(ctx, m.p, solve.Balance(m.p, balanceTolerance), 1e-8)
	switch {
	case errors.Is(err, solve.ErrSlow):
		return 0, fmt.Errorf("%w: the gap is too small to find by iteration; merge states until at most %d are left", ErrNotConverged, MaxDenseStates)
	case err != nil:
		return 0, stopped(err)
	}
	return gap, nil
}

// classAlone returns the chain on class k, followed by one absorbing state if
// the class is transient.
func (m *Matrix) classAlone(k int) *Matrix {
	s := m.structure()
	if s.Closed[k] {
		return newMatrix(m.closedClass(k))
	}
	r := m.region(func(i int) bool { return int(s.Of[i]) == k })
	return newMatrix(r.withOutside(len(r.states)))
}

func (m *Matrix) classGap(ctx context.Context) (float64, error) {
	if m.Len() == 1 {
		return 1, nil
	}
	s, err := m.scaled(ctx)
	if err != nil {
		return 0, err
	}
	if m.Len() > fewStates {
		gap, err := m.outerGap(ctx, s)
		if !errors.Is(err, solve.ErrSlow) {
			return gap, err
		}
	}
	return m.fullGap(ctx, s)
}

// outerGap finds the gap from the outermost eigenvalues alone, or gives
// solve.ErrSlow.
func (m *Matrix) outerGap(ctx context.Context, s *scaledClass) (gap float64, err error) {
	const rounding, plainGap = 1e-13, 1e-5
	power, lanczos := 1, s.reversible && s.root != nil
	if lanczos {
		gap, err = solve.ReversibleGap(ctx, m.p, s.weights, plainGap)
		for i := range m.Len() {
			if m.p.At(i, i) < 2*plainGap { // an eigenvalue may be near -1
				power = 2
			}
		}
	} else {
		var outer []complex128
		if gap, outer, err = solve.OuterGap(ctx, s.Matrix, s.root); err == nil && gap < plainGap {
			if power = m.powerNearOne(outer); power == 0 || len(outer) == 0 {
				return 0, solve.ErrSlow
			}
		}
	}
	estimated := err == nil
	switch {
	case ctx.Err() != nil:
		return 0, stopped(ctx.Err())
	case estimated && gap >= plainGap:
		return gap, nil
	case !estimated && !lanczos:
		return 0, err
	}
	fine, err := m.slowGap(ctx, power, solve.Largest)
	switch {
	case ctx.Err() != nil:
		return 0, stopped(ctx.Err())
	case err != nil:
		return 0, err
	case estimated && math.Abs(fine-gap) > rounding+1e-7*gap, fine > 2*plainGap:
		return 0, solve.ErrSlow
	}
	return fine, nil
}

// fullGap finds the gap from all eigenvalues.
func (m *Matrix) fullGap(ctx context.Context, s *scaledClass) (float64, error) {
	rates, err := m.decayRates(ctx, s)
	if err != nil {
		return 0, err
	}
	gap := 1.0
	for _, rate := range rates {
		gap = min(gap, gapOf(rate))
	}
	if gap >= smallGap {
		return gap, nil
	}

	var slow []complex128
	for _, rate := range rates {
		if gapOf(rate) <= 2*gap+1e-12 {
			slow = append(slow, 1-rate)
		}
	}
	power := m.powerNearOne(slow)
	if power == 0 {
		return max(gap, 0), nil
	}
	fine, err := m.slowGap(ctx, power, func(ctx context.Context, a []float64, n int) ([]complex128, error) {
		return eigenvalues(ctx, mat.NewDense(n, n, a), false)
	})
	if err != nil {
		return 0, err
	}
	// The first estimate is the better conditioned, so where it has digits it must agree.
	rounding := 1e-15 * float64(16+m.Len()) * cmplx.Abs(rates[len(rates)-1])
	if gap > 1e6*rounding && math.Abs(fine-gap) > rounding {
		return gap, nil
	}
	return fine, nil
}

// powerNearOne returns a power that takes all the slow eigenvalues next to 1, or 0.
func (m *Matrix) powerNearOne(slow []complex128) int {
	for power := 1; power <= 10*m.Len()+1000; power++ {
		if !slices.ContainsFunc(slow, func(v complex128) bool { return cmplx.Abs(1-cmplx.Pow(v, complex(float64(power), 0))) > 0.25 }) {
			return power
		}
	}
	return 0
}

// gapOf returns 1 - |1 - rate| without cancellation.
func gapOf(rate complex128) float64 {
	re, im := real(rate), imag(rate)
	return (re*(2-re) - im*im) / (1 + cmplx.Abs(1-rate))
}

// slowGap finds a small gap from the largest eigenvalues of the inverse of
// I - P^power, which elimination gives to full relative accuracy. largest
// returns them in order of modulus.
func (m *Matrix) slowGap(ctx context.Context, power int, largest func(ctx context.Context, a []float64, n int) ([]complex128, error)) (float64, error) {
	if power > 1 {
		p, err := m.Power(ctx, power)
		if err != nil {
			return 0, err
		}
		if m, err = New(p); err != nil {
			return 0, err
		}
	}
	pi, err := m.stationary(ctx)
	if err != nil {
		return 0, err
	}
	// On functions that vanish at one state, the inverse is N (I - 1 pi), where
	// N counts the visits before that state. The likeliest keeps N small.
	home := floats.MaxIdx(pi)
	r := m.region(func(i int) bool { return i != home })
	n := len(r.states)
	r.Rewards = make([]float64, n*n)
	for k := range n {
		r.Rewards[k*n+k] = 1
	}
	visits, err := solve.AccumulateExactly(ctx, r.System)
	if err != nil {
		return 0, m.explain(err, r.states, Automatic)
	}
	pi = slices.Delete(pi, home, home+1)
	for row := range slices.Chunk(visits, n) {
		time := vec.Sum(row)
		if !isWeight(time) {
			return 0, nil // the gap is below the range of float64
		}
		vec.Axpy(row, -time, pi)
	}
	times, err := largest(ctx, visits, n)
	if err != nil {
		return 0, err
	}
	gap, longest := 1.0, cmplx.Abs(times[len(times)-1])
	for _, t := range times {
		if cmplx.Abs(t) >= max(2, 1e-6*longest) { // the others are fast, or rounding
			gap = min(gap, gapOf(1/t))
		}
	}
	return -math.Expm1(math.Log1p(-gap) / float64(power)), nil
}
