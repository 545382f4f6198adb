package solve

import (
	"context"
	"math"
	"math/cmplx"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/markov/internal/sparse"
)

// maxPower spreads out eigenvalues whose moduli differ by 1e-9 or so.
const maxPower = 1 << 26

// OuterGap returns 1 minus the largest modulus of an eigenvalue of s, with an
// error of about 1e-15, and the eigenvalues that have this modulus. If root is
// not nil, it is a unit eigenvector of s on both sides, which is left out.
//
// Arnoldi's method works on ever higher powers of s, until the largest
// eigenvalues stand apart from the rest.
func OuterGap(ctx context.Context, s *sparse.Matrix, root []float64) (gap float64, outer []complex128, err error) {
	n := s.Len()
	step := sparseOperator(ctx, s, root)
	start, spare := randomVector(n), make([]float64, n)
	var dense []float64 // the operator, once squaring is the cheaper way to it
	// The operator is (s / exp(logRadius))^power.
	apply, power, logRadius := step, 1, 0.0
	for {
		k, err := arnoldi(apply, start)
		if err != nil {
			return 0, nil, err
		}
		radius := k.radius()
		logRadius += math.Log(radius) / float64(power)
		if power == 1 && k.norm < 1e-14 { // every row is the same
			return 1, nil, nil
		}
		if radius < 1e-4*k.norm { // the estimates are mostly rounding
			return 0, nil, ErrSlow
		}
		if k.sure() {
			if k, err = arnoldi(step, k.outermost(1e-12*float64(power))); err != nil {
				return 0, nil, err
			}
			inner := func(v complex128) bool { return cmplx.Abs(v) < (1-1e-9)*math.Exp(logRadius) }
			return max(0, -math.Expm1(logRadius)), slices.DeleteFunc(k.found(1e-6), inner), nil
		}
		if power *= 4; power > maxPower {
			return 0, nil, ErrSlow
		}
		const speedUp = 32 // of a dense product over a sparse one, per multiplication
		if size := float64(n); dense == nil && speedUp*krylovSize*float64(power)*float64(len(s.Col)) < size*size*size*math.Log2(float64(power)) {
			shrink := math.Exp(-logRadius)
			apply = func(dst, x []float64) error {
				copy(dst, x)
				for range power {
					vec.Scale(spare, shrink, dst)
					if err := step(dst, spare); err != nil {
						return err
					}
				}
				return nil
			}
			continue
		}
		factor, raise := 1/radius, 4
		if dense == nil {
			dense, factor, raise = deflated(s, root), math.Exp(-logRadius), power
		}
		vec.Scale(dense, factor, dense)
		if dense, err = squareUpTo(ctx, dense, n, raise); err != nil {
			return 0, nil, err
		}
		apply = denseOperator(ctx, dense)
	}
}

// sparseOperator multiplies by s, and takes out any part along root.
func sparseOperator(ctx context.Context, s *sparse.Matrix, root []float64) operator {
	return func(dst, x []float64) error {
		for i := range dst {
			sum := 0.0
			cols, vals := s.Row(i)
			for k, j := range cols {
				sum += vals[k] * x[j]
			}
			dst[i] = sum
		}
		if root != nil {
			vec.Axpy(dst, -vec.Dot(root, dst), root)
		}
		return ctx.Err()
	}
}

// deflated returns the matrix of sparseOperator.
func deflated(s *sparse.Matrix, root []float64) []float64 {
	n := s.Len()
	a := make([]float64, n*n)
	s.Each(func(i, j int, v float64) { a[i*n+j] = v })
	for i, r := range root {
		vec.Axpy(a[i*n:][:n], -r, root)
	}
	return a
}

// squareUpTo raises a to a power of two. It overwrites a.
func squareUpTo(ctx context.Context, a []float64, n, power int) ([]float64, error) {
	square := slices.Clone(a)
	for ; power > 1; power /= 2 {
		if err := Product(ctx, square, a, a, n); err != nil {
			return nil, err
		}
		a, square = square, a
	}
	return a, nil
}
