package vec

import "math"

// Sum returns the sum of x.
func Sum(x []float64) float64 {
	if n := len(x); useAVX2 {
		return sumAVX2(first(x, n), n)
	}
	var a, b, c, d float64
	for ; len(x) >= 4; x = x[4:] {
		a, b, c, d = a+x[0], b+x[1], c+x[2], d+x[3]
	}
	for _, v := range x {
		a += v
	}
	return (a + b) + (c + d)
}

// Dot returns the sum of x[i]*y[i].
func Dot(x, y []float64) float64 {
	if n := len(x); useAVX2 {
		return dotAVX2(first(x, n), first(y, n), n)
	}
	var a, b, c, d float64
	for y = y[:len(x)]; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		a, b, c, d = a+x[0]*y[0], b+x[1]*y[1], c+x[2]*y[2], d+x[3]*y[3]
	}
	for i, v := range x {
		a += v * y[i]
	}
	return (a + b) + (c + d)
}

// Min returns the least element of x that is not NaN, or +Inf if there is none.
func Min(x []float64) float64 {
	if n := len(x); useAVX2 {
		return minAVX2(first(x, n), n)
	}
	least := math.Inf(1)
	for _, v := range x {
		if v < least {
			least = v
		}
	}
	return least
}

// MatVec sets dst = a x for the row-major len(dst) by len(x) matrix a.
func MatVec(dst, a, x []float64) {
	if rows, cols := len(dst), len(x); useAVX2 && rows*cols > 0 {
		matVecAVX2(first(dst, rows), first(a, rows*cols), first(x, cols), rows, cols)
		return
	}
	for n := len(x); len(dst) >= 4; dst, a = dst[4:], a[4*n:] {
		a0, a1, a2, a3 := a[:n], a[n:][:n], a[2*n:][:n], a[3*n:][:n]
		var s0, s1, s2, s3 float64
		for j, v := range x {
			s0, s1, s2, s3 = s0+a0[j]*v, s1+a1[j]*v, s2+a2[j]*v, s3+a3[j]*v
		}
		dst[0], dst[1], dst[2], dst[3] = s0, s1, s2, s3
	}
	for i := range dst {
		dst[i] = Dot(x, a[i*len(x):])
	}
}

// MatTVec sets dst = aᵀx for the row-major len(x) by len(dst) matrix a.
func MatTVec(dst, a, x []float64) {
	if rows, cols := len(x), len(dst); useAVX2 && rows*cols > 0 {
		matTVecAVX2(first(dst, cols), first(a, rows*cols), first(x, rows), rows, cols)
		return
	}
	clear(dst)
	n := len(dst)
	for ; len(x) >= 4; x, a = x[4:], a[4*n:] {
		a0, a1, a2, a3 := a[:n], a[n:][:n], a[2*n:][:n], a[3*n:][:n]
		x0, x1, x2, x3 := x[0], x[1], x[2], x[3]
		for j := range dst {
			dst[j] += (x0*a0[j] + x1*a1[j]) + (x2*a2[j] + x3*a3[j])
		}
	}
	for i, v := range x {
		Axpy(dst, v, a[i*n:])
	}
}
