// Package square has the few operations on small square matrices that tuning
// needs. They work on row-major slices and call gonum's LAPACK directly: the
// condition estimates and workspaces of gonum/mat would take longer than a
// whole warm-up in few dimensions.
package square

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/ergodic/ergodic/internal/vec"
)

// Matrix is an N by N matrix.
type Matrix struct {
	N    int
	Data []float64
}

// New returns a matrix of zeros.
func New(n int) Matrix { return Matrix{n, make([]float64, n*n)} }

// Diagonal returns the matrix with the given diagonal.
func Diagonal(d []float64) Matrix {
	m := New(len(d))
	for i, v := range d {
		m.Row(i)[i] = v
	}
	return m
}

// Identity returns the identity matrix.
func Identity(n int) Matrix {
	m := New(n)
	for i := range n {
		m.Row(i)[i] = 1
	}
	return m
}

// Row returns row i, without copying.
func (m Matrix) Row(i int) []float64 { return m.Data[i*m.N : (i+1)*m.N] }

// Clone returns a copy of m.
func (m Matrix) Clone() Matrix { return Matrix{m.N, append([]float64(nil), m.Data...)} }

// T returns the transpose of m.
func (m Matrix) T() Matrix {
	t := New(m.N)
	for i := range m.N {
		for j, v := range m.Row(i) {
			t.Data[j*m.N+i] = v
		}
	}
	return t
}

// Mul returns the product m b.
func (m Matrix) Mul(b Matrix) Matrix {
	p := New(m.N)
	for i := range m.N {
		vec.MatTVec(p.Row(i), b.Data, m.Row(i))
	}
	return p
}

// AddOuter adds w v v' to m.
func (m Matrix) AddOuter(w float64, v []float64) {
	for i, vi := range v {
		vec.Axpy(m.Row(i), w*vi, v)
	}
}

// Cholesky returns the lower triangle L with L L' = m, if m is positive definite.
func (m Matrix) Cholesky() (l Matrix, ok bool) {
	l = m.Clone()
	_, ok = lapack64.Potrf(blas64.Symmetric{N: m.N, Stride: m.N, Data: l.Data, Uplo: blas.Lower})
	for i := range m.N {
		clear(l.Row(i)[i+1:])
	}
	return l, ok && !math.IsNaN(l.LogDiagonal())
}

// Triangle returns the lower triangle L with L L' = m m'. It does not form that
// product, which would square the condition number.
func (m Matrix) Triangle() Matrix {
	q, l := m.Clone(), New(m.N)
	for i := range m.N { // modified Gram-Schmidt
		row := q.Row(i)
		norm := math.Sqrt(vec.Dot(row, row))
		l.Row(i)[i] = norm
		vec.Scale(row, 1/norm, row)
		for j := i + 1; j < m.N; j++ {
			l.Row(j)[i] = vec.Dot(q.Row(j), row)
			vec.Axpy(q.Row(j), -l.Row(j)[i], row)
		}
	}
	return l
}

// InverseTriangle returns the inverse of the lower triangle m.
func (m Matrix) InverseTriangle() Matrix {
	inv := m.Clone()
	lapack64.Trtri(blas64.Triangular{N: m.N, Stride: m.N, Data: inv.Data, Uplo: blas.Lower, Diag: blas.NonUnit})
	return inv
}

// LogDiagonal returns the log determinant of the triangle m.
func (m Matrix) LogDiagonal() float64 {
	sum := 0.0
	for i := range m.N {
		sum += math.Log(m.Row(i)[i])
	}
	return sum
}

// RowNorms returns the length of each row.
func (m Matrix) RowNorms() []float64 {
	norms := make([]float64, m.N)
	for i := range norms {
		norms[i] = math.Sqrt(vec.Dot(m.Row(i), m.Row(i)))
	}
	return norms
}

// Eigen returns the ascending eigenvalues of the symmetric m, and its
// eigenvectors as rows.
func (m Matrix) Eigen() (values []float64, vectors Matrix, ok bool) {
	if sum := vec.Sum(m.Data); math.IsNaN(sum - sum) {
		return nil, Matrix{}, false
	}
	vectors, values = m.Clone(), make([]float64, m.N)
	work := make([]float64, 3*m.N) // the unblocked algorithm, which is the faster one in Go
	ok = lapack64.Syev(lapack.EVCompute, blas64.Symmetric{N: m.N, Stride: m.N, Data: vectors.Data, Uplo: blas.Upper}, values, work, len(work))
	return values, vectors.T(), ok
}

// Block returns a copy of the rows and columns from..to-1.
func (m Matrix) Block(from, to int) Matrix {
	b := New(to - from)
	for i := range b.N {
		copy(b.Row(i), m.Row(from + i)[from:to])
	}
	return b
}

// LeftMul returns the row vector v m.
func (m Matrix) LeftMul(v []float64) []float64 {
	p := make([]float64, m.N)
	vec.MatTVec(p, m.Data, v)
	return p
}
