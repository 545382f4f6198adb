package minimum

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// leastEigenvalue separates strong correlation from degeneracy, for a curvature
// matrix with a unit diagonal. Rounding alone gives about 1e-16.
const leastEigenvalue = 3e-14

// submatrix returns the given rows and columns of the k by k matrix a.
func submatrix(dst, a []float64, k int, rows []int) []float64 {
	dst = dst[:0]
	for _, i := range rows {
		for _, j := range rows {
			dst = append(dst, a[i*k+j])
		}
	}
	return dst
}

// cholesky overwrites the n by n matrix a with U, where a = UᵀU.
func cholesky(a []float64, n int) (u blas64.Triangular, ok bool) {
	return lapack64.Potrf(blas64.Symmetric{N: n, Stride: max(n, 1), Data: a, Uplo: blas.Upper})
}

// solve overwrites b with the solution of a x = b and destroys a. It reports
// whether a is positive definite.
func solve(a, b []float64) bool {
	u, ok := cholesky(a, len(b))
	if ok && len(b) > 0 {
		x := blas64.Vector{N: len(b), Inc: 1, Data: b}
		blas64.Trsv(blas.Trans, u, x)
		blas64.Trsv(blas.NoTrans, u, x)
	}
	return ok
}

// A spectrum is the eigen-decomposition of a symmetric matrix whose rows and
// columns have been multiplied by scale.
type spectrum struct {
	scale   []float64
	values  []float64 // ascending
	vectors mat.Dense
}

// decompose returns the spectrum of the n by n matrix a, scaled to a unit
// diagonal if balance is set.
func decompose(a []float64, n int, balance bool) *spectrum {
	s := &spectrum{scale: make([]float64, n)}
	if n == 0 {
		return s
	}
	for i := range n {
		s.scale[i] = 1
		if d := math.Abs(a[i*n+i]); balance && d > 0 {
			s.scale[i] = 1 / math.Sqrt(d)
		}
	}
	scaled := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			scaled.SetSym(i, j, a[i*n+j]*s.scale[i]*s.scale[j])
		}
	}
	var eigen mat.EigenSym
	if finite(mat.Sum(scaled)) && eigen.Factorize(scaled, true) {
		s.values = eigen.Values(nil)
		eigen.VectorsTo(&s.vectors)
		return s
	}
	s.values = make([]float64, n) // as good as no curvature at all
	s.vectors.ReuseAs(n, n)
	for i := range n {
		s.vectors.Set(i, i, 1)
	}
	return s
}

func (s *spectrum) definite() bool { return len(s.values) == 0 || s.values[0] > leastEigenvalue }

// apply returns the scaled matrix with f applied to its eigenvalues.
func (s *spectrum) apply(f func(float64) float64) *mat.Dense {
	var weighted, product mat.Dense
	weighted.Apply(func(_, j int, v float64) float64 { return v * f(s.values[j]) }, &s.vectors)
	product.Mul(&weighted, s.vectors.T())
	return &product
}

// axis returns the step along eigenvector j over which the quadratic form, as
// a cost's second derivatives, changes the cost by 1.
func (s *spectrum) axis(j int) []float64 {
	step := make([]float64, len(s.scale))
	for i := range step {
		step[i] = s.scale[i] * s.vectors.At(i, j) * math.Sqrt(2/max(math.Abs(s.values[j]), leastEigenvalue))
	}
	return step
}

// involved returns the rows that take a large part in eigenvector j.
func (s *spectrum) involved(j int) (rows []int) {
	for i := range s.scale {
		if v := s.vectors.At(i, j); v*v > 0.01/float64(len(s.scale)) {
			rows = append(rows, i)
		}
	}
	return rows
}
