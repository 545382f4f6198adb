package solve

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/markov/internal/sparse"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

// ReversibleGap returns the absolute spectral gap of a large reversible chain
// with the given stationary weights, by the Lanczos method. The error is about
// 1e-14. A gap below least gives ErrSlow.
func ReversibleGap(ctx context.Context, a *sparse.Matrix, weights []wide.Float, least float64) (float64, error) {
	const rounding = 1e-14
	n, total := a.Len(), wide.Sum(weights)
	root, v, previous := make([]float64, n), randomVector(n), make([]float64, n)
	s := sparse.New(n, len(a.Col)) // symmetric, with the eigenvalues of a
	for i := range n {
		for _, j := range a.Successors(i) {
			s.Add(int(j), math.Sqrt(a.At(i, int(j)))*math.Sqrt(a.At(int(j), i)))
		}
		s.EndRow()
		root[i] = weights[i].Div(total).Sqrt().Float64()
	}
	normalise := func(x []float64) float64 {
		vec.Axpy(x, -vec.Dot(root, x), root) // which takes out the eigenvalue 1
		norm := math.Sqrt(vec.Dot(x, x))
		vec.Scale(x, 1/norm, x)
		return norm
	}
	normalise(v)

	multiply, product := sparseOperator(ctx, s, nil), make([]float64, n)
	var diagonal, beside []float64
	norm, earlier := 0.0, math.Inf(1)
	for steps := 1; steps <= min(1<<14, fullEffort(a).sweeps); steps++ {
		if err := multiply(product, v); err != nil {
			return 0, err
		}
		vec.Scale(previous, -norm, previous)
		vec.Axpy(previous, 1, product)
		v, previous = previous, v
		along := vec.Dot(v, previous)
		vec.Axpy(v, -along, previous)
		norm = normalise(v)
		diagonal, beside = append(diagonal, along), append(beside, norm)

		// The estimate only falls, and is final once doubling the steps leaves it alone.
		exhausted := norm < rounding
		if !exhausted && (steps < 32 || steps&(steps-1) != 0) {
			continue
		}
		values := slices.Clone(diagonal)
		if !(gonum.Implementation{}).Dsterf(steps, values, slices.Clone(beside)) {
			break
		}
		gap := 1 - max(-values[0], values[steps-1])
		if gap < least {
			break
		}
		if exhausted || earlier-gap <= rounding+1e-7*gap {
			return gap, nil
		}
		earlier = gap
	}
	return 0, ErrSlow
}
