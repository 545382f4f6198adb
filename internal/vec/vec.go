// Package vec holds the library's vector kernels.
package vec

import "math"

// Exp sets dst[i] = exp(x[i]).
func Exp(dst, x []float64) {
	for i, v := range x[:len(dst)] {
		dst[i] = math.Exp(v)
	}
}

// Log sets dst[i] = log(x[i]).
func Log(dst, x []float64) {
	for i, v := range x[:len(dst)] {
		dst[i] = math.Log(v)
	}
}

// Sum returns the sum of x.
func Sum(x []float64) (s float64) {
	for _, v := range x {
		s += v
	}
	return s
}

// Dot returns the sum of x[i]*y[i].
func Dot(x, y []float64) (s float64) {
	for i, v := range x {
		s += v * y[i]
	}
	return s
}

// SumLog returns the sum of log(x[i]).
func SumLog(x []float64) (s float64) {
	for _, v := range x {
		s += math.Log(v)
	}
	return s
}

// DotLog returns the sum of w[i]*log(x[i]), where terms with w[i] == 0 count 0.
func DotLog(w, x []float64) (s float64) {
	for i, v := range w {
		if v != 0 {
			s += v * math.Log(x[i])
		}
	}
	return s
}

// Axpy adds a*x to dst.
func Axpy(dst []float64, a float64, x []float64) { AxpyTo(dst, a, x, dst) }

// AxpyTo sets dst = a*x + y.
func AxpyTo(dst []float64, a float64, x, y []float64) {
	for i := range dst {
		dst[i] = a*x[i] + y[i]
	}
}

// Mul sets dst[i] = x[i]*y[i].
func Mul(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

// Scale sets dst = a*x.
func Scale(dst []float64, a float64, x []float64) {
	for i := range dst {
		dst[i] = a * x[i]
	}
}

// MatVec sets dst = a x for the row-major len(dst) by len(x) matrix a.
func MatVec(dst, a, x []float64) {
	for i := range dst {
		dst[i] = Dot(x, a[i*len(x):])
	}
}

// MatTVec sets dst = aᵀx for the row-major len(x) by len(dst) matrix a.
func MatTVec(dst, a, x []float64) {
	clear(dst)
	for i, v := range x {
		Axpy(dst, v, a[i*len(dst):])
	}
}
