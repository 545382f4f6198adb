package vec

import "math"

// ExpOf and LogOf follow the vector kernels. They are faster than math's, whose
// amd64 versions also overflow early and take every subnormal for about 1e-308.

// ln2High has so few digits that its product with an exponent is exact.
const (
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

// ExpOf returns exp(x), to within 2 ulp.
func ExpOf(x float64) float64 {
	const rounder = 0x1.8p52 + 1023 // leaves the biased exponent in the low bits
	if !(x > -708 && x < 709) {
		return extremeExp(x)
	}
	shifted := x*math.Log2E + rounder
	k := shifted - rounder
	r := (x - k*ln2High) - k*ln2Low
	r2 := r * r
	r4 := r2 * r2
	low := (0.5000000000000001 + r*0.16666666666666669) + r2*(0.041666666666624136+r*0.008333333333330063)
	middle := (0.001388888891720967 + r*0.00019841269863050506) + r2*(2.4801521302241082e-05+r*2.7557268464831627e-06)
	high := 2.7620085455018414e-07 + r*2.510038319586702e-08
	return (1 + (r + r2*(low+r4*(middle+r4*high)))) * math.Float64frombits(math.Float64bits(shifted)<<52)
}

func extremeExp(x float64) float64 {
	switch {
	case x < -746:
		return 0
	case x > 0 && x < 710:
		return ExpOf(x-1) * math.E
	}
	return math.Exp(x)
}

// LogOf returns log(x), to within 2 ulp.
func LogOf(x float64) float64 {
	if !(x >= 0x1p-1022 && x <= math.MaxFloat64) {
		if x > 0 && x < 1 {
			return LogOf(x*0x1p54) - 54*math.Ln2
		}
		return math.Log(x)
	}
	exponent := int64(math.Float64bits(x)-math.Float64bits(math.Sqrt2/2)) >> 52
	m, k := math.Float64frombits(math.Float64bits(x)-uint64(exponent)<<52), float64(exponent)
	f := m - 1
	s := f / (m + 1)
	z := s * s
	z2 := z * z
	low := (0.666666666666667 + z*0.3999999999989945) + z2*(0.28571428626001427+z*0.22222211130560726)
	high := (0.18182889433757515 + z*0.15331711346672997) + z2*0.14616576421644387
	return k*ln2High + (f - (s*(f-z*(low+z2*z2*high)) - k*ln2Low))
}
