// Special generates the kernels for exp, log, sin, log-gamma and their kin.
// The polynomials interpolate their functions at Chebyshev points.
package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	l "github.com/ergodic/ergodic/internal/vec/gen/lanes"
)

const (
	rounder   = 0x1.8p52               // adding it rounds to an integer, left in the low bits
	ln2Rest   = 2.3190468138462996e-17 // ln 2 less its nearest float64
	mantissa  = 1<<52 - 1
	minNormal = 0x1p-1022
)

func main() {
	l.Map("exp", "a", "x", 4, func(s l.Step) l.Value { return exp(l.Mul(s.Get("x"), s.Get("a"))) })
	l.Map("log", "", "x", 2, func(s l.Step) l.Value { return log(s, s.Get("x")) })
	l.Map("log1p", "", "x", 2, log1p)
	l.Sum("dotLog", "w x", 2, func(s l.Step) func(l.Value) {
		logs, w := log(s, s.Get("x")), s.Get("w")
		logs = l.And(logs, l.Compare(w, l.NotEqual, l.Const(0)))
		return func(sum l.Value) { l.AddProduct(sum, w, logs) }
	})
	product()
	l.Map("sin", "phase", "x", 2, sin)
	l.Map("logGamma", "", "x", 2, logGamma)
	l.Map("digamma", "", "x", 2, digamma)
	l.Generate("special")
}

// exp splits x into k ln 2 + r and returns 2^k exp(r).
func exp(x l.Value) l.Value {
	// With x as the second operand, NaN passes through the clamps.
	x = l.Binary(build.VMINPD, l.Copy(l.Const(710)), x)
	x = l.Binary(build.VMAXPD, l.Copy(l.Const(-746)), x)
	shifted := l.MulAdd(l.Copy(x), l.Copy(l.Const(math.Log2E)), l.Const(rounder+2*1023))
	k := l.Sub(shifted, l.Const(rounder+2*1023))
	r := l.AddProduct(l.AddProduct(x, k, l.Const(-math.Ln2)), k, l.Const(-ln2Rest))
	p := l.Polynomial(r, 1, 1, 0.5000000000000001, 0.16666666666666669, 0.041666666666624136,
		0.008333333333330063, 0.001388888891720967, 0.00019841269863050506,
		2.4801521302241082e-05, 2.7557268464831627e-06, 2.7620085455018414e-07, 2.510038319586702e-08)
	// Two factors of about 2^(k/2) reach the subnormals and infinity.
	half := l.Shift(build.VPSRLQ, shifted, 1)
	rest := l.Binary(build.VPSUBQ, shifted, half)
	return l.Mul(l.Mul(p, l.Shift(build.VPSLLQ, half, 52)), l.Shift(build.VPSLLQ, rest, 52))
}

// log handles any x. The main loop leaves unusual values to the slower one.
func log(s l.Step, x l.Value) l.Value {
	if s.Unrolled() {
		// One of these has its sign bit set unless x is positive, normal and finite.
		s.Leave(l.Or(l.Binary(build.VPSUBQ, x, l.Const(minNormal)), l.Binary(build.VPADDQ, x, l.Const(minNormal))))
		return logNormal(x, l.Const(0x1p52+1023))
	}
	tiny := l.Compare(x, l.Less, l.Const(minNormal))
	bias := l.Add(l.And(tiny, l.Const(54)), l.Const(0x1p52+1023))
	y := logNormal(l.Select(tiny, l.Mul(x, l.Const(0x1p54)), x), bias)
	y = l.Select(l.Compare(x, l.Less, l.Const(math.Inf(1))), y, x)
	y = l.Select(l.Compare(x, l.Equal, l.Const(0)), l.Const(math.Inf(-1)), y)
	return l.Or(y, l.Compare(x, l.Less, l.Const(0)))
}

// logNormal splits a positive normal x into 2^k (1+f), with 1+f between √½ and
// √2, and sums the series in s = f/(2+f). bias is 2^52 plus the exponent's bias.
func logNormal(x, bias l.Value) l.Value {
	low := math.Float64bits(math.Sqrt2 / 2)
	bits := l.Binary(build.VPADDQ, x, l.Bits(math.Float64bits(1)-low))
	k := l.Sub(l.Or(l.Shift(build.VPSRLQ, bits, 52), l.Const(0x1p52)), bias)
	m := l.Binary(build.VPADDQ, l.And(bits, l.Bits(mantissa)), l.Bits(low))
	f := l.Sub(m, l.Const(1))
	s := l.Div(f, l.Add(m, l.Const(1)))
	z := l.Mul(s, s)
	series := l.Polynomial(z, -0.666666666666667, -0.3999999999989945, -0.28571428626001427,
		-0.22222211130560726, -0.18182889433757515, -0.15331711346672997, -0.14616576421644387)
	excess := l.MulAdd(l.MulAdd(series, z, f), s, l.Mul(k, l.Const(-ln2Rest)))
	return l.AddProduct(l.Sub(f, excess), k, l.Const(math.Ln2))
}

// log1p corrects log(1+x) for the rounding of 1+x.
func log1p(s l.Step) l.Value {
	y := log(s, l.Add(s.Get("x"), l.Const(1)))
	x := s.Get("x")
	u := l.Add(x, l.Const(1))
	lost := l.Div(l.Sub(x, l.Sub(u, l.Const(1))), u)
	return l.Add(y, l.And(lost, l.Compare(lost, l.Equal, lost)))
}

// product multiplies the mantissas of c + x[i] and adds their biased exponents,
// for at most 1000 elements. The sign bit of unusual is set if any factor is
// not positive, normal and finite.
func product() {
	l.Function("product", l.Signature("c", "x", "(mantissa float64, exponent, unusual int64)"))
	mantissas, exponents, unusual := l.Accumulators(2, 1), l.Accumulators(2, 0), l.Accumulators(2, 0)
	smallest, one := l.Copy(l.Const(minNormal)), l.Copy(l.Const(1))
	l.Loop("c", "x", 2, func(s l.Step) {
		x := l.Add(s.Get("x"), s.Get("c"))
		s.Update(unusual, l.Into(build.VORPD, l.Or(l.Binary(build.VPSUBQ, x, smallest), l.Binary(build.VPADDQ, x, smallest))))
		s.Update(exponents, l.Into(build.VPADDQ, l.Shift(build.VPSRLQ, x, 52)))
		s.Update(mantissas, l.Into(build.VMULPD, l.Or(l.And(x, l.Bits(mantissa)), one)))
	})
	l.Return(l.Across(build.VMULPD, mantissas), l.Across(build.VPADDQ, exponents), l.Across(build.VORPD, unusual))
}

// sin returns sin(x + phase π) for a phase of 0 or ½ and moderate x.
func sin(s l.Step) l.Value {
	x, phase := s.Get("x"), s.Get("phase")
	shifted := l.Add(l.MulAdd(l.Copy(x), l.Copy(l.Const(1/math.Pi)), phase), l.Const(rounder))
	turns := l.Sub(l.Sub(shifted, l.Const(rounder)), phase)
	for _, part := range []float64{math.Pi, 1.2246467991473532e-16, -2.9947698097183397e-33} {
		l.AddProduct(x, turns, l.Const(-part))
	}
	z := l.Mul(x, x)
	p := l.Polynomial(z, -0.16666666666666666, 0.008333333333333316, -0.00019841269841254966, 2.7557319219160833e-06,
		-2.505210761669045e-08, 1.6058977292642743e-10, -7.643969663988074e-13, 2.7314368769379893e-15)
	return l.Binary(build.VXORPD, l.MulAdd(l.Mul(p, z), x, x), l.Shift(build.VPSLLQ, shifted, 63))
}

// gammaShift is how far x is raised before Stirling's series applies.
const gammaShift = 10

func logGamma(s l.Step) l.Value {
	x := s.Get("x")
	rising := x
	for k := 1.0; k < gammaShift; k++ {
		rising = l.Mul(rising, l.Add(x, l.Const(k)))
	}
	result := l.Sub(l.Copy(l.Const(math.Log(2*math.Pi)/2-0.5)), logNormal(rising, l.Const(0x1p52+1023)))
	logY := logNormal(l.Add(s.Get("x"), l.Const(gammaShift)), l.Const(0x1p52+1023))
	y := l.Add(s.Get("x"), l.Const(gammaShift))
	l.AddProduct(result, l.Sub(y, l.Const(0.5)), l.Sub(logY, l.Const(1)))
	t := l.Div(l.Copy(l.Const(1)), y)
	return l.AddProduct(result, t, l.Polynomial(l.Mul(t, t), 1./12, -1./360, 1./1260, -1./1680, 1./1188, -691./360360, 1./156))
}

func digamma(s l.Step) l.Value {
	x := s.Get("x")
	rising, slope := l.Add(x, l.Const(1)), l.Add(l.Add(x, x), l.Const(1))
	rising = l.Mul(rising, x)
	for k := 2.0; k < gammaShift; k++ {
		factor := l.Add(x, l.Const(k))
		l.MulAdd(slope, factor, rising)
		rising = l.Mul(rising, factor)
	}
	correction := l.Div(slope, rising)
	result := l.Sub(logNormal(l.Add(x, l.Const(gammaShift)), l.Const(0x1p52+1023)), correction)
	t := l.Div(l.Copy(l.Const(1)), l.Add(s.Get("x"), l.Const(gammaShift)))
	z := l.Mul(t, t)
	l.AddProduct(result, t, l.Const(-0.5))
	return l.AddProduct(result, z, l.Polynomial(z, -1./12, 1./120, -1./252, 1./240, -1./132, 691./32760, -1./12))
}
