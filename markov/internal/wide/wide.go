// Package wide has non-negative numbers with the precision of a float64 and an
// exponent that neither overflows nor underflows. math/big has them too, at
// some fifty times the cost.
package wide

import "math"

const (
	stepBits = 512
	up       = 0x1p512
	down     = 0x1p-512
	high     = 0x1p256
	low      = 0x1p-256
)

// Float is m * 2^(512 e), with m zero or in [2^-256, 2^256).
type Float struct {
	m float64
	e int
}

// From converts a finite x >= 0.
func From(x float64) Float {
	if x >= low && x < high {
		return Float{x, 0}
	}
	return normal(x, 0).renormal()
}

func (a Float) renormal() Float { return normal(a.m, a.e) }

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
	if a.e == 0 {
		return a.m
	}
	return math.Ldexp(a.m, stepBits*max(-4, min(4, a.e)))
}

// IsZero reports whether a is exactly zero.
func (a Float) IsZero() bool { return a.m == 0 }

// Mul returns a * b.
func (a Float) Mul(b Float) Float { return normal(a.m*b.m, a.e+b.e) }

// Div returns a / b for b > 0.
func (a Float) Div(b Float) Float { return normal(a.m/b.m, a.e-b.e) }

// Sqrt returns the square root of a.
func (a Float) Sqrt() Float {
	if a.e&1 == 1 {
		return normal(math.Sqrt(a.m*up), a.e>>1)
	}
	return Float{math.Sqrt(a.m), a.e >> 1}
}

// Add returns a + b.
func (a Float) Add(b Float) Float {
	if a.m == 0 || b.m != 0 && b.e > a.e {
		a, b = b, a
	}
	switch a.e - b.e {
	case 0:
		return normal(a.m+b.m, a.e)
	case 1:
		return normal(a.m+b.m*down, a.e)
	}
	return a
}

// Axpy adds a*x to dst.
func Axpy(dst []Float, a Float, x []Float) {
	if a.m == 0 {
		return
	}
	for i, v := range x[:len(dst)] {
		d := &dst[i]
		if m := d.m + a.m*v.m; d.e == a.e+v.e && m >= low && m < high {
			d.m = m
		} else if v.m != 0 {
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
		if m := sum.m + v.m; sum.e == v.e && m < high {
			sum.m = m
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
