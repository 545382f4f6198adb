package solve

import (
	"context"
	"runtime"

	"github.com/ergodic/ergodic/internal/parallel"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

// block is the top left corner of a row-major matrix.
type block[T any] struct {
	data   []T
	stride int
}

// at returns the block that starts at row i and column j.
func (b block[T]) at(i, j int) block[T] {
	return block[T]{b.data[min(i*b.stride+j, len(b.data)):], b.stride}
}

// row returns columns lo to hi of row i.
func (b block[T]) row(i, lo, hi int) []T { return b.data[i*b.stride+lo : i*b.stride+hi] }

// arithmetic is what elimination needs of its numbers, which are never
// negative. Every job is tried in float64, and redone in wide numbers if their
// range may have been exceeded.
type arithmetic[T any] interface {
	from(x float64) T
	div(x, y T) T
	// load sets dst[place[j]-1] to the value of each column j with a positive place.
	load(dst []T, place, cols []int32, vals []float64)
	// scatter adds src[k] to dst[at[k]].
	scatter(dst []T, at []int32, src []T)
	// normalise divides row by the sum of its first n entries and returns that sum.
	normalise(row []T, n int) T
	// mulAdd adds a b to the m by n block c, where a has k columns.
	mulAdd(c, a, b block[T], m, n, k int)
	// substitute replaces the m by n block a by a (I - u)⁻¹, reading only what
	// lies above the diagonal of u.
	substitute(a, u block[T], m, n int)
}

type plain struct{}

func (plain) from(x float64) float64   { return x }
func (plain) div(x, y float64) float64 { return x / y }

func (plain) load(dst []float64, place, cols []int32, vals []float64) {
	for k, v := range vals[:len(cols)] {
		if at := place[cols[k]]; at > 0 {
			dst[at-1] = v
		}
	}
}

func (plain) scatter(dst []float64, at []int32, src []float64) {
	for k, v := range src[:len(at)] {
		dst[at[k]] += v
	}
}

func (plain) normalise(row []float64, n int) float64 {
	sum := vec.Sum(row[:n])
	vec.Scale(row, 1/sum, row)
	return sum
}

func (plain) mulAdd(c, a, b block[float64], m, n, k int) {
	const workPerCore = 1 << 21
	if m*n*k < 2*workPerCore {
		vec.MulAdd(c.data, c.stride, a.data, a.stride, b.data, b.stride, m, n, k)
		return
	}
	shareRows(m, min(m*n*k/workPerCore, m/24), func(lo, hi int) {
		vec.MulAdd(c.at(lo, 0).data, c.stride, a.at(lo, 0).data, a.stride, b.data, b.stride, hi-lo, n, k)
	})
}

// shareRows splits rows among the cores, into at most so many parts.
func shareRows(rows, parts int, job func(lo, hi int)) {
	parts = max(1, min(parts, runtime.GOMAXPROCS(0)))
	parallel.For(parts, func(part int) { job(rows*part/parts, rows*(part+1)/parts) })
}

func (plain) substitute(a, u block[float64], m, n int) {
	var t [leaf][leaf]float64
	for k := range n - 1 {
		copy(t[k][k+1:], u.row(k, k+1, n))
	}
	for i := range m {
		x := a.row(i, 0, n)
		x[1] += x[0] * t[0][1]
		if n > 2 {
			x[2] += x[0]*t[0][2] + x[1]*t[1][2]
		}
		if n > 3 {
			x[3] += x[0]*t[0][3] + x[1]*t[1][3] + x[2]*t[2][3]
		}
	}
}

type extended struct{}

func (extended) from(x float64) wide.Float      { return wide.From(x) }
func (extended) div(x, y wide.Float) wide.Float { return x.Div(y) }

func (extended) load(dst []wide.Float, place, cols []int32, vals []float64) {
	for k, j := range cols {
		if at := place[j]; at > 0 {
			dst[at-1] = wide.From(vals[k])
		}
	}
}

func (extended) scatter(dst []wide.Float, at []int32, src []wide.Float) {
	for k, j := range at {
		dst[j] = dst[j].Add(src[k])
	}
}

func (extended) normalise(row []wide.Float, n int) wide.Float {
	sum := wide.Sum(row[:n])
	for j, v := range row {
		row[j] = v.Div(sum)
	}
	return sum
}

func (e extended) mulAdd(c, a, b block[wide.Float], m, n, k int) {
	const workPerCore = 1 << 17
	if m*n*k < 2*workPerCore || m == 1 {
		e.mulAddRows(c, a, b, m, n, k)
		return
	}
	shareRows(m, m*n*k/workPerCore, func(lo, hi int) { e.mulAddRows(c.at(lo, 0), a.at(lo, 0), b, hi-lo, n, k) })
}

func (extended) mulAddRows(c, a, b block[wide.Float], m, n, k int) {
	const width = 128 // so that a panel's part of b stays in the cache
	for lo := 0; lo < n; lo += width {
		hi := min(lo+width, n)
		for i := range m {
			for l, v := range a.row(i, 0, k) {
				wide.Axpy(c.row(i, lo, hi), v, b.row(l, lo, hi))
			}
		}
	}
}

func (extended) substitute(a, u block[wide.Float], m, n int) {
	for i := range m {
		x := a.row(i, 0, n)
		for k := range n - 1 {
			wide.Axpy(x[k+1:], x[k], u.row(k, k+1, n))
		}
	}
}

// Product sets dst = a b, for row-major matrices with n columns and a square b.
func Product(ctx context.Context, dst, a, b []float64, n int) error {
	const rows = 384 // between looks at the context
	clear(dst)
	for lo := 0; lo < len(a); lo += rows * n {
		if err := ctx.Err(); err != nil {
			return err
		}
		plain{}.mulAdd(block[float64]{dst[lo:], n}, block[float64]{a[lo:], n}, block[float64]{b, n}, min(rows, (len(a)-lo)/n), n, n)
	}
	return nil
}
