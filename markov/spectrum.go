package markov

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/markov/internal/solve"
	"github.com/ergodic/ergodic/markov/internal/sparse"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

// scaledClass has the eigenvalues of a class. Those of a chain with drift are
// very ill-conditioned until it is scaled by the root of a law that it keeps or
// nearly keeps.
type scaledClass struct {
	*sparse.Matrix
	weights    []wide.Float
	root       []float64 // the eigenvector for 1; nil for a transient class
	reversible bool      // so that the matrix is symmetric
}

// scaled takes a chain from classAlone.
func (m *Matrix) scaled(ctx context.Context) (*scaledClass, error) {
	chain := m
	if !m.IsIrreducible() {
		chain = newMatrix(m.transientRegion().Moves)
	}
	weights, err := chain.weights(ctx)
	if err != nil {
		return nil, err
	}
	p := chain.p
	s := &scaledClass{&sparse.Matrix{Start: p.Start, Col: p.Col, Val: make([]float64, 0, len(p.Val))}, weights, nil, solve.Balance(p, 1e-13) != nil}
	p.Each(func(i, j int, v float64) {
		s.Val = append(s.Val, weights[i].Div(weights[j]).Sqrt().Mul(wide.From(v)).Float64())
	})
	if m.IsIrreducible() {
		for _, w := range weights {
			s.root = append(s.root, w.Sqrt().Float64())
		}
	}
	return s, nil
}

// decayRates returns the eigenvalues of I - P in order of modulus, but for the zero.
func (m *Matrix) decayRates(ctx context.Context, s *scaledClass) ([]complex128, error) {
	states := s.Len()
	a := mat.NewDense(states, states, nil)
	s.Each(func(i, j int, v float64) { a.Set(i, j, -v) })
	for i := range states {
		a.Set(i, i, m.p.Leaving(i))
	}
	rates, err := eigenvalues(ctx, a, s.reversible)
	if err != nil {
		return nil, err
	}
	return rates[states+1-m.Len():], nil
}

// eigenvalues returns those of a in order of modulus. It overwrites a. gonum
// cannot be interrupted, so a cancelled call leaves it to finish on its own.
func eigenvalues(ctx context.Context, a *mat.Dense, symmetric bool) ([]complex128, error) {
	if err := ctx.Err(); err != nil {
		return nil, stopped(err)
	}
	done := make(chan []complex128, 1)
	go func() { done <- denseEigenvalues(a, symmetric) }()
	select {
	case <-ctx.Done():
		return nil, stopped(ctx.Err())
	case values := <-done:
		if values == nil {
			return nil, fmt.Errorf("%w: the eigenvalues could not be found; MixingTime needs none", ErrNotConverged)
		}
		return values, nil
	}
}

func denseEigenvalues(a *mat.Dense, symmetric bool) []complex128 {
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
	}
	cmplxs.ScaleReal(scale, values)
	slices.SortFunc(values, func(x, y complex128) int { return cmp.Compare(cmplx.Abs(x), cmplx.Abs(y)) })
	return values
}
