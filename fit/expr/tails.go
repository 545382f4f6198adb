package expr

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// CDF returns, for each element of x, the probability of a value up to it.
//
// For the normal, log-normal, Cauchy, exponential, uniform and Bernoulli
// distributions its gradient is exact. For the others it comes from finite
// differences, and has about eight digits.
func (d Dist) CDF(x Operand) Expr {
	return d.at(x, func(x Expr) Expr {
		below, _ := d.law.bothTails(x, d.args)
		return below
	})
}

// bothTails is tails for any x and any law.
func (l *law) bothTails(x Expr, a []Expr) (below, above Expr) {
	switch {
	case x.node.Is(-inf):
		return Of(0), Of(1)
	case x.node.Is(inf):
		return Of(1), Of(0)
	case l.tails != nil:
		below, above = l.tails(x, a)
	default:
		below = numeric(l.args, func(x float64, a []float64) float64 { p, _ := l.numericTails(x, a); return p })(x, a...)
		above = numeric(l.args, func(x float64, a []float64) float64 { _, p := l.numericTails(x, a); return p })(x, a...)
	}
	return l.allowed(l.inside(below, x, a, 0, 1), a), l.allowed(l.inside(above, x, a, 1, 0), a)
}

func allow(arguments []argument, a []float64) bool {
	for k, arg := range arguments {
		if !arg.allows(a[k]) {
			return false
		}
	}
	return true
}

// numeric returns f as an operation that is differentiated by central differences.
func numeric(arguments []argument, f func(x float64, a []float64) float64) func(x Expr, a ...Expr) Expr {
	value := func(args []float64) float64 {
		if math.IsNaN(args[0]) || !allow(arguments, args[1:]) {
			return math.NaN()
		}
		return f(args[0], args[1:])
	}
	return func(x Expr, a ...Expr) Expr {
		var operands []Operand
		var varying []int
		for k, e := range append([]Expr{x}, a...) {
			if operands = append(operands, e); !e.isConst() {
				varying = append(varying, k)
			}
		}
		return Define(func(grad, args []float64) float64 {
			for _, k := range varying {
				v, room := args[k], math.Abs(args[k])
				if k == 0 {
					room = max(room, 1e-3)
				} else if arguments[k-1].domain == probability {
					room = min(v, 1-v)
				}
				h := 1e-5 * room
				args[k] = v + h
				up := value(args)
				args[k] = v - h
				grad[k] = (up - value(args)) / (2 * h)
				args[k] = v
			}
			return value(args)
		})(operands...)
	}
}

// Cut returns d restricted to the values from lo to hi, both included, and
// normalised there. A bound may be infinite. Normal(0, 1).Cut(0, math.Inf(1))
// is the half-normal distribution.
func (d Dist) Cut(lo, hi float64) Dist {
	if d.Err() != nil {
		return Dist{shape: d.checked()}
	}
	base, cut := d.law, *d.law
	cut.name = fmt.Sprintf("%s[%v, %v]", base.name, lo, hi)
	cut.lo, cut.hi = max(lo, base.lo), min(hi, base.hi)
	start := cut.lo // the greatest value that is cut off
	if base.discrete {
		cut.lo, cut.hi = math.Ceil(cut.lo), math.Floor(cut.hi)
		start = cut.lo - 1
	}
	if !(start < cut.hi) || !d.canReach(start, cut.hi) {
		return Dist{shape: failf("%v has no probability from %v to %v", d, lo, hi)}
	}
	if base.bounds != nil {
		cut.bounds = func(a []Expr) (lo, hi Expr) {
			lo, hi = base.bounds(a)
			return Max(lo, cut.lo), Min(hi, cut.hi)
		}
	}
	from, to := Of(start), Of(cut.hi)
	cut.logProb = func(x Expr, a []Expr) Expr { return base.logProb(x, a).Sub(Log(base.mass(from, to, a))) }
	cut.tails = func(x Expr, a []Expr) (below, above Expr) {
		whole := base.mass(from, to, a)
		return base.mass(from, x, a).Div(whole), base.mass(x, to, a).Div(whole)
	}
	cut.draw = func(a []float64, rng *rand.Rand) float64 {
		for range 200 {
			if x := base.draw(a, rng); cut.lo <= x && x <= cut.hi {
				return x
			}
		}
		return cut.quantile(rng.Float64(), a)
	}
	d.law = &cut
	return d
}

// canReach reports whether d may have probability above lo and up to hi.
func (d Dist) canReach(lo, hi float64) bool {
	place, _ := d.law.mass(Of(lo), Of(hi), d.args).find(positive.allows)
	return place == ""
}

// mass returns the probability above lo and up to hi, from the smaller tails.
func (l *law) mass(lo, hi Expr, a []Expr) Expr {
	belowLo, aboveLo := l.bothTails(lo, a)
	belowHi, aboveHi := l.bothTails(hi, a)
	switch {
	case belowLo.node.Is(0):
		return belowHi
	case aboveHi.node.Is(0):
		return aboveLo
	}
	return Where(belowLo.Sub(0.5), aboveLo.Sub(aboveHi), belowHi.Sub(belowLo))
}

// quantile inverts the distribution function by bisection.
func (l *law) quantile(p float64, a []float64) float64 {
	args := make([]Expr, len(a))
	for k, v := range a {
		args[k] = Of(v)
	}
	below, _ := l.bothTails(Param(0), args)
	cdf, err := Compile(1, below)
	if err != nil {
		return math.NaN()
	}
	// Halving the range of ranks among all float64s takes 64 steps at any scale.
	const top = 0x7ff0_0000_0000_0000
	unrank := func(r int64) float64 { return math.Copysign(math.Float64frombits(uint64(max(r, -r))), float64(r)) }
	lo, hi, x := int64(-top), int64(top), []float64{0}
	for lo+1 < hi {
		mid := lo>>1 + hi>>1 + lo&hi&1
		switch x[0] = unrank(mid); {
		case cdf.Value(x) > p:
			hi = mid
		case cdf.Value(x) <= p:
			lo = mid
		default:
			return math.NaN()
		}
	}
	return unrank(hi)
}
