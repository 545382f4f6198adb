// Package wide has non-negative numbers with the precision of a float64 and an
// exponent that neither overflows nor underflows. Those of math/big allocate, and
// are too slow for elimination.
package wide

import (
	"math"

	"github.com/ergodic/ergodic/internal/vec"
)

const (
	stepBits = 512
	up       = 0x1p512
	down     = 0x1p-512
	high     = 0x1p256
	low      = 0x1p-256
)

// Float is M * 2^(512 E), with M zero or in [2^-256, 2^256).
type Float vec.Wide

// From converts a finite x >= 0.
func From(x float64) Float {
	if x >= low && x < high {
		return Float{x, 0}
	}
	return normal(x, 0).renormal()
}

func (a Float) renormal() Float { return normal(a.M, a.E) }

// normal moves m one step towards its range.
func normal(m float64, e int) Float {
	switch {
	case m >= high:
		return Float{m * down, e + 1}
	case m < low:
		return Float{m * up, e - 1}
	}
	return Float{m, e}
}

// Float64 returns the nearest float64, which may be 0 or +Inf.
func (a Float) Float64() float64 {
	if a.E == 0 {
		return a.M
	}
	return math.Ldexp(a.M, stepBits*max(-4, min(4, a.E)))
}

// IsZero reports whether a is exactly zero.
func (a Float) IsZero() bool { return a.M == 0 }

// Mul returns a * b.
func (a Float) Mul(b Float) Float { return normal(a.M*b.M, a.E+b.E) }

// Div returns a / b for b > 0.
func (a Float) Div(b Float) Float { return normal(a.M/b.M, a.E-b.E) }

// Sqrt returns the square root of a.
func (a Float) Sqrt() Float {
	if a.E&1 == 1 {
		return normal(math.Sqrt(a.M*up), a.E>>1)
	}
	return Float{math.Sqrt(a.M), a.E >> 1}
}

// Add returns a + b.
func (a Float) Add(b Float) Float {
	if a.M == 0 || b.M != 0 && b.E > a.E {
		a, b = b, a
	}
	switch a.E - b.E {
	case 0:
		return normal(a.M+b.M, a.E)
	case 1:
		return normal(a.M+b.M*down, a.E)
	}
	return a
}

// Axpy adds a*x to dst.
func Axpy(dst []Float, a Float, x []Float) {
	if a.M == 0 {
		return
	}
	x = x[:len(dst)]
	for i := vec.AxpyWide(dst, a, x); i < len(dst); i++ {
		d, v := &dst[i], x[i]
		if m := d.M + a.M*v.M; d.E == a.E+v.E && m >= low && m < high {
			d.M = m
		} else if v.M != 0 {
			*d = d.Add(a.Mul(v))
		}
	}
}

// Sum adds pairwise, so that the error grows with the logarithm of len(x).
func Sum(x []Float) (sum Float) {
	if len(x) > 64 {
		return Sum(x[:len(x)/2]).Add(Sum(x[len(x)/2:]))
	}
	for _, v := range x {
		if m := sum.M + v.M; sum.E == v.E && m < high {
			sum.M = m
		} else {
			sum = sum.Add(v)
		}
	}
	return sum
}

// Ratios returns each x[i] / unit as a float64.
func Ratios(x []Float, unit Float) []float64 {
	out := make([]float64, len(x))
	for i, v := range x {
		out[i] = v.Div(unit).Float64()
	}
	return out
}
