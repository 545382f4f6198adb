package markov

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/markov/internal/solve"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

// smallGap is where an eigenvalue's rounding starts to show in the gap.
const smallGap = 0.01

// SpectralGap returns 1 minus the second largest modulus of an eigenvalue. Its
// reciprocal is the relaxation time. It is 0 for a periodic chain and for one
// with several stationary laws. A tiny gap keeps its relative accuracy.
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
	gap, err := solve.ReversibleGap(ctx, m.p, solve.Balance(m.p, balanceTolerance))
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
	rates, err := m.decayRates(ctx)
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

	// Some power of the matrix has all of its slow eigenvalues next to 1.
	slow := slices.DeleteFunc(slices.Clone(rates), func(rate complex128) bool { return gapOf(rate) > 2*gap+1e-12 })
	power := 1
	for slices.ContainsFunc(slow, func(rate complex128) bool {
		return cmplx.Abs(1-cmplx.Pow(1-rate, complex(float64(power), 0))) > 0.25
	}) {
		if power++; power > 10*m.Len()+1000 {
			return max(gap, 0), nil
		}
	}
	fine, err := m.slowGap(ctx, power)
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

// gapOf returns 1 - |1 - rate| without cancellation.
func gapOf(rate complex128) float64 {
	re, im := real(rate), imag(rate)
	return (re*(2-re) - im*im) / (1 + cmplx.Abs(1-rate))
}

// decayRates returns the eigenvalues of I - P in order of modulus, but for the zero.
func (m *Matrix) decayRates(ctx context.Context) ([]complex128, error) {
	// Eigenvalues of a chain with drift are very ill-conditioned until it is
	// scaled by the root of a law that it keeps or nearly keeps.
	n := m.Len()
	chain, states := m, n
	if !m.IsIrreducible() { // a transient class, then its exit
		states--
		chain = newMatrix(m.transientRegion().Moves)
	}
	weights, err := chain.weights(ctx)
	if err != nil {
		return nil, err
	}
	a := mat.NewDense(states, states, nil)
	chain.p.Each(func(i, j int, p float64) {
		a.Set(i, j, -weights[i].Div(weights[j]).Sqrt().Mul(wide.From(p)).Float64())
	})
	for i := range states {
		a.Set(i, i, m.p.Leaving(i))
	}
	rates, err := eigenvalues(ctx, a, solve.Balance(chain.p, 1e-13) != nil)
	if err != nil {
		return nil, err
	}
	return rates[states+1-n:], nil
}

// slowGap finds a small gap from the largest eigenvalues of the inverse of
// I - P^power, which elimination gives to full relative accuracy.
func (m *Matrix) slowGap(ctx context.Context, power int) (float64, error) {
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
	times, err := eigenvalues(ctx, mat.NewDense(n, n, visits), false)
	if err != nil {
		return 0, err
	}
	gap, longest := 1.0, cmplx.Abs(times[n-1])
	for _, t := range times {
		if cmplx.Abs(t) >= max(2, 1e-6*longest) { // the others are fast, or rounding
			gap = min(gap, gapOf(1/t))
		}
	}
	return -math.Expm1(math.Log1p(-gap) / float64(power)), nil
}

// eigenvalues returns those of a in order of modulus. It overwrites a.
func eigenvalues(ctx context.Context, a *mat.Dense, symmetric bool) ([]complex128, error) {
	if err := ctx.Err(); err != nil {
		return nil, stopped(err)
	}
	// gonum's symmetric solver panics on a block of tiny entries, which the
	// scaling and a shift far below the rounding rule out.
	raw, scale := a.RawMatrix(), max(mat.Max(a), -mat.Min(a), math.SmallestNonzeroFloat64)
	for i := range raw.Data {
		raw.Data[i] /= scale
	}
	for i := range raw.Rows {
		raw.Data[i*raw.Stride+i] += 1e-30
	}
	var values []complex128
	var sym mat.EigenSym
	var general mat.Eigen
	switch {
	case symmetric && sym.Factorize(mat.NewSymDense(raw.Rows, raw.Data), false):
		for _, v := range sym.RawValues() {
			values = append(values, complex(v, 0))
		}
	case general.Factorize(a, mat.EigenNone):
		values = general.Values(nil)
	default:
		return nil, fmt.Errorf("%w: the eigenvalues could not be found; MixingTime needs none", ErrNotConverged)
	}
	cmplxs.ScaleReal(scale, values)
	slices.SortFunc(values, func(x, y complex128) int { return cmp.Compare(cmplx.Abs(x), cmplx.Abs(y)) })
	return values, nil
}
