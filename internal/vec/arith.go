package vec

import "math"

// Fill sets every element of dst to c.
func Fill(dst []float64, c float64) {
	if n := len(dst); useAVX2 {
		fillAVX2(first(dst, n), c, n)
		return
	}
	for i := range dst {
		dst[i] = c
	}
}

// AxpyTo sets dst = a*x + y.
func AxpyTo(dst []float64, a float64, x, y []float64) {
	if n := len(dst); useAVX2 {
		axpyAVX2(first(dst, n), first(x, n), first(y, n), a, n)
		return
	}
	x, y = x[:len(dst)], y[:len(dst)]
	for i := range dst {
		dst[i] = a*x[i] + y[i]
	}
}

// Axpy adds a*x to dst.
func Axpy(dst []float64, a float64, x []float64) { AxpyTo(dst, a, x, dst) }

// Scale sets dst = a*x.
func Scale(dst []float64, a float64, x []float64) { Affine(dst, negativeZero, a, x) }

// negativeZero leaves whatever it is added to unchanged, even a zero's sign.
var negativeZero = math.Copysign(0, -1)

// Affine sets dst = c + a*x.
func Affine(dst []float64, c, a float64, x []float64) {
	if n := len(dst); useAVX2 {
		affineAVX2(first(dst, n), first(x, n), c, a, n)
		return
	}
	x = x[:len(dst)]
	for i := range dst {
		dst[i] = c + a*x[i]
	}
}

// Affine2 sets dst = c + a*x + b*y.
func Affine2(dst []float64, c, a, b float64, x, y []float64) {
	if n := len(dst); useAVX2 {
		affine2AVX2(first(dst, n), first(x, n), first(y, n), c, a, b, n)
		return
	}
	x, y = x[:len(dst)], y[:len(dst)]
	for i := range dst {
		dst[i] = c + a*x[i] + b*y[i]
	}
}

// Affine3 sets dst = c + a*x + b*y + d*z.
func Affine3(dst []float64, c, a, b, d float64, x, y, z []float64) {
	if n := len(dst); useAVX2 {
		affine3AVX2(first(dst, n), first(x, n), first(y, n), first(z, n), c, a, b, d, n)
		return
	}
	x, y, z = x[:len(dst)], y[:len(dst)], z[:len(dst)]
	for i := range dst {
		dst[i] = c + a*x[i] + b*y[i] + d*z[i]
	}
}

// Mul sets dst = x*y.
func Mul(dst, x, y []float64) {
	if n := len(dst); useAVX2 {
		mulAVX2(first(dst, n), first(x, n), first(y, n), n)
		return
	}
	x, y = x[:len(dst)], y[:len(dst)]
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

// MulAffine sets dst = c + a*x*y.
func MulAffine(dst []float64, c, a float64, x, y []float64) {
	if n := len(dst); useAVX2 {
		mulAffineAVX2(first(dst, n), first(x, n), first(y, n), c, a, n)
		return
	}
	x, y = x[:len(dst)], y[:len(dst)]
	for i := range dst {
		dst[i] = c + a*(x[i]*y[i])
	}
}

// MulAffine2 sets dst = c + a*x*y + b*z.
func MulAffine2(dst []float64, c, a, b float64, x, y, z []float64) {
	if n := len(dst); useAVX2 {
		mulAffine2AVX2(first(dst, n), first(x, n), first(y, n), first(z, n), c, a, b, n)
		return
	}
	x, y, z = x[:len(dst)], y[:len(dst)], z[:len(dst)]
	for i := range dst {
		dst[i] = c + a*(x[i]*y[i]) + b*z[i]
	}
}

// Div sets dst = x/y.
func Div(dst, x, y []float64) {
	if n := len(dst); useAVX2 {
		divAVX2(first(dst, n), first(x, n), first(y, n), n)
		return
	}
	x, y = x[:len(dst)], y[:len(dst)]
	for i := range dst {
		dst[i] = x[i] / y[i]
	}
}

// Ratio sets dst = x/y, or 0 where x is 0.
func Ratio(dst, x, y []float64) {
	if n := len(dst); useAVX2 {
		ratioAVX2(first(dst, n), first(x, n), first(y, n), n)
		return
	}
	x, y = x[:len(dst)], y[:len(dst)]
	for i := range dst {
		if x[i] == 0 {
			dst[i] = 0
		} else {
			dst[i] = x[i] / y[i]
		}
	}
}

// Sqrt sets dst = √x.
func Sqrt(dst, x []float64) {
	if n := len(dst); useAVX2 {
		sqrtAVX2(first(dst, n), first(x, n), n)
		return
	}
	x = x[:len(dst)]
	for i := range dst {
		dst[i] = math.Sqrt(x[i])
	}
}

// Abs sets dst = |x|.
func Abs(dst, x []float64) {
	if n := len(dst); useAVX2 {
		absAVX2(first(dst, n), first(x, n), n)
		return
	}
	x = x[:len(dst)]
	for i := range dst {
		dst[i] = math.Abs(x[i])
	}
}

// NegAbs sets dst = -|x|, or 0 where x is NaN.
func NegAbs(dst, x []float64) {
	if n := len(dst); useAVX2 {
		negAbsAVX2(first(dst, n), first(x, n), n)
		return
	}
	x = x[:len(dst)]
	for i := range dst {
		if dst[i] = -math.Abs(x[i]); math.IsNaN(dst[i]) {
			dst[i] = 0
		}
	}
}

// Max sets dst to the larger of x and y, or NaN where either is.
func Max(dst, x, y []float64) {
	if n := len(dst); useAVX2 {
		maxAVX2(first(dst, n), first(x, n), first(y, n), n)
		return
	}
	x, y = x[:len(dst)], y[:len(dst)]
	for i := range dst {
		dst[i] = max(x[i], y[i])
	}
}

// Where sets dst to x where test > 0, to y where test <= 0 and to NaN where test is.
func Where(dst, test, x, y []float64) {
	if n := len(dst); useAVX2 {
		whereAVX2(first(dst, n), first(test, n), first(x, n), first(y, n), n)
		return
	}
	test, x, y = test[:len(dst)], x[:len(dst)], y[:len(dst)]
	for i := range dst {
		switch {
		case test[i] > 0:
			dst[i] = x[i]
		case test[i] <= 0:
			dst[i] = y[i]
		default:
			dst[i] = test[i]
		}
	}
}
