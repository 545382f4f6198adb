package solve

import (
	"cmp"
	"context"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/internal/vec"
)

const (
	krylovSize = 96    // vectors in Arnoldi's basis
	settled    = 1e-13 // the relative residual of an eigenvalue that has been found
)

// An operator sets dst to a matrix times x.
type operator func(dst, x []float64) error

// ritz estimates an eigenvalue. Its vector is in terms of Arnoldi's basis.
type ritz struct {
	value    complex128
	residual float64
	vector   []complex128
}

// krylov holds the estimates from one run of Arnoldi's method, the largest first.
type krylov struct {
	basis     [][]float64
	estimates []ritz
	norm      float64 // of the operator on the basis
}

func randomVector(n int) []float64 {
	x, rng := make([]float64, n), rand.New(rand.NewPCG(1, 1))
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

// arnoldi projects an operator, whose norm is about 1 or more, on what it makes
// of a start. gonum has only dense eigenvalues, which take minutes for
// thousands of states.
func arnoldi(apply operator, start []float64) (*krylov, error) {
	k, h := &krylov{}, mat.NewDense(krylovSize+1, krylovSize, nil)
	next, rest := slices.Clone(start), math.Sqrt(vec.Dot(start, start))
	for j := 0; j < krylovSize && rest > 0; j++ {
		vec.Scale(next, 1/rest, next)
		k.basis, next = append(k.basis, next), make([]float64, len(start))
		if err := apply(next, k.basis[j]); err != nil {
			return nil, err
		}
		if k.norm = max(k.norm, math.Sqrt(vec.Dot(next, next))); !(k.norm <= math.MaxFloat64) {
			return nil, ErrSlow
		}
		for range 2 { // the second pass takes out the rounding of the first
			for i, q := range k.basis {
				along := vec.Dot(q, next)
				vec.Axpy(next, -along, q)
				h.Set(i, j, h.At(i, j)+along)
			}
		}
		if rest = math.Sqrt(vec.Dot(next, next)); rest < 1e-15*max(1, k.norm) {
			rest = 0
		}
		h.Set(j+1, j, rest)
	}
	size := len(k.basis)
	var eigen mat.Eigen
	if size == 0 || !eigen.Factorize(h.Slice(0, size, 0, size), mat.EigenRight) {
		return nil, ErrSlow
	}
	var vectors mat.CDense
	eigen.VectorsTo(&vectors)
	for j, value := range eigen.Values(nil) {
		r := ritz{value, rest * cmplx.Abs(vectors.At(size-1, j)), make([]complex128, size)}
		for i := range size {
			r.vector[i] = vectors.At(i, j)
		}
		k.estimates = append(k.estimates, r)
	}
	slices.SortFunc(k.estimates, func(a, b ritz) int { return cmp.Compare(cmplx.Abs(b.value), cmplx.Abs(a.value)) })
	return k, nil
}

func (k *krylov) radius() float64 { return cmplx.Abs(k.estimates[0].value) }

// sure reports whether the largest eigenvalue has been found, and no other
// estimate is vague enough to hide a larger one.
func (k *krylov) sure() bool {
	return !slices.ContainsFunc(k.estimates, func(r ritz) bool {
		return cmplx.Abs(r.value)+r.residual > (1+settled)*k.radius()
	})
}

// found returns the eigenvalues with a small relative residual, the largest last.
func (k *krylov) found(residual float64) (values []complex128) {
	for _, r := range slices.Backward(k.estimates) {
		if r.residual <= residual*cmplx.Abs(r.value) {
			values = append(values, r.value)
		}
	}
	return values
}

// outermost returns a mixture of the eigenvectors whose eigenvalues are within a
// relative margin of the largest in modulus.
func (k *krylov) outermost(margin float64) []float64 {
	x := make([]float64, len(k.basis[0]))
	for _, r := range k.estimates {
		if cmplx.Abs(r.value) >= (1-margin)*k.radius() && imag(r.value) >= 0 {
			for i, q := range k.basis {
				vec.Axpy(x, real(r.vector[i]), q)
			}
		}
	}
	return x
}

func denseOperator(ctx context.Context, a []float64) operator {
	return func(dst, x []float64) error {
		for i := range dst {
			dst[i] = vec.Dot(a[i*len(x):][:len(x)], x)
		}
		return ctx.Err()
	}
}

// Largest returns some of the largest eigenvalues of an n by n matrix, in order
// of modulus and ending with the largest of all. It overwrites a.
func Largest(ctx context.Context, a []float64, n int) ([]complex128, error) {
	scale := max(slices.Max(a), -slices.Min(a))
	for i := range a {
		a[i] /= scale
	}
	k, err := arnoldi(denseOperator(ctx, a), randomVector(n))
	if err != nil {
		return nil, err
	}
	if !k.sure() {
		return nil, ErrSlow
	}
	values := k.found(settled)
	for i := range values {
		values[i] *= complex(scale, 0)
	}
	return values, nil
}
