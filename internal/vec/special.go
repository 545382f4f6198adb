package vec

import "math"

// Exp sets dst = exp(x), to within 2 ulp.
func Exp(dst, x []float64) { ExpScaled(dst, 1, x) }

// ExpScaled sets dst = exp(a*x).
func ExpScaled(dst []float64, a float64, x []float64) {
	if n := len(dst); useAVX2 {
		expAVX2(first(dst, n), first(x, n), a, n)
		return
	}
	for i, v := range x[:len(dst)] {
		dst[i] = ExpOf(a * v)
	}
}

// Log sets dst = log(x), to within 2 ulp.
func Log(dst, x []float64) {
	if n := len(dst); useAVX2 {
		logAVX2(first(dst, n), first(x, n), n)
		return
	}
	Apply(dst, x, LogOf)
}

// Log1p sets dst = log(1+x), accurately also for small x.
func Log1p(dst, x []float64) {
	if n := len(dst); useAVX2 {
		log1pAVX2(first(dst, n), first(x, n), n)
		return
	}
	Apply(dst, x, math.Log1p)
}

// Sin sets dst = sin(x).
func Sin(dst, x []float64) { sine(dst, x, 0, math.Sin) }

// Cos sets dst = cos(x).
func Cos(dst, x []float64) { sine(dst, x, 0.5, math.Cos) }

func sine(dst, x []float64, phase float64, plain func(float64) float64) {
	if n := len(dst); useAVX2 && Dot(x[:n], x) < 1e18 {
		sinAVX2(first(dst, n), first(x, n), phase, n)
		return
	}
	Apply(dst, x, plain)
}

// LogGamma sets dst = log|Γ(x)|. The error is below 1e-13 times the larger of 1
// and the result.
func LogGamma(dst, x []float64) {
	if n := len(dst); useAVX2 && moderate(x[:n]) {
		logGammaAVX2(first(dst, n), first(x, n), n)
		return
	}
	Apply(dst, x, LogGammaOf)
}

// LogGammaOf returns log|Γ(x)|.
func LogGammaOf(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// Digamma sets dst to the derivative of log|Γ| at x.
func Digamma(dst, x []float64) {
	if n := len(dst); useAVX2 && moderate(x[:n]) {
		digammaAVX2(first(dst, n), first(x, n), n)
		return
	}
	Apply(dst, x, DigammaOf)
}

// DigammaOf returns the derivative of log|Γ| at x. gonum's is right to only
// about ten digits, and differences of digammas cancel several.
func DigammaOf(x float64) float64 {
	if x < 0 {
		return DigammaOf(1-x) - math.Pi/math.Tan(math.Pi*x)
	}
	shift := 0.0
	for ; x < 10; x++ {
		shift += 1 / x
	}
	t := 1 / x
	z := t * t
	series := 1./12 - z*(1./120-z*(1./252-z*(1./240-z*(1./132-z*(691./32760-z/12)))))
	return LogOf(x) - t/2 - z*series - shift
}

// moderate reports whether x(x+1)...(x+9) is a positive normal number throughout x.
func moderate(x []float64) bool { return Min(x) > 1e-300 && Dot(x, x) < 1e60 }

// Apply sets dst = f(x).
func Apply(dst, x []float64, f func(float64) float64) {
	for i, v := range x[:len(dst)] {
		dst[i] = f(v)
	}
}

// DotLog returns the sum of w[i]*log(x[i]), where terms with w[i] == 0 count 0.
func DotLog(w, x []float64) (sum float64) {
	if n := len(w); useAVX2 {
		return dotLogAVX2(first(w, n), first(x, n), n)
	}
	for i, v := range x[:len(w)] {
		if w[i] != 0 {
			sum += w[i] * LogOf(v)
		}
	}
	return sum
}

// SumLog returns the sum of log(x[i]). It takes the log of a product, so each
// term adds an absolute error of about 1e-16, however small the term.
func SumLog(x []float64) float64 { return sumLog(0, x) }

// SumLog1p returns the sum of log(1+x[i]), accurately also for small x.
func SumLog1p(x []float64) float64 {
	if sum := sumLog(1, x); !(math.Abs(sum) < 1e-3*float64(len(x))) {
		return sum
	}
	return sumEachLog(1, x)
}

// sumLog returns the sum of log(c+x[i]) for a c of 0 or 1.
func sumLog(c float64, x []float64) (sum float64) {
	const chunk = 992 // so many mantissas cannot overflow
	for len(x) > 0 {
		n := min(len(x), chunk)
		if mantissa, exponent, unusual := product(c, x[:n]); unusual < 0 {
			sum += sumEachLog(c, x[:n])
		} else {
			carry := math.Float64bits(mantissa)>>52 - 1023
			mantissa = math.Float64frombits(math.Float64bits(mantissa) - carry<<52)
			sum += LogOf(mantissa) + math.Ln2*float64(exponent+int64(carry)-1023*int64(n))
		}
		x = x[n:]
	}
	return sum
}

// product multiplies the mantissas of c+x[i] and adds their biased exponents.
// unusual is negative if any factor is not positive, normal and finite.
func product(c float64, x []float64) (mantissa float64, exponent, unusual int64) {
	if n := len(x); useAVX2 {
		return productAVX2(first(x, n), c, n)
	}
	const unit = 1 << 52
	mantissa = 1
	for _, v := range x {
		bits := int64(math.Float64bits(c + v))
		unusual |= (bits - unit) | (bits + unit)
		exponent += bits >> 52
		mantissa *= math.Float64frombits(uint64(bits&(unit-1) | 1023*unit))
	}
	return mantissa, exponent, unusual
}

// sumEachLog is sumLog term by term.
func sumEachLog(c float64, x []float64) (sum float64) {
	var buffer [128]float64
	for len(x) > 0 {
		logs := buffer[:min(len(x), len(buffer))]
		if c == 0 {
			Log(logs, x)
		} else {
			Log1p(logs, x)
		}
		sum += Sum(logs)
		x = x[len(logs):]
	}
	return sum
}
