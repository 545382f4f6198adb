package space

import (
	"math"

	"github.com/ergodic/ergodic/internal/vec"
)

// An interval maps the real line onto (lo, hi), by the exponential where one
// end is finite and by the logistic function where both are.
type interval struct{ lo, hi float64 }

// holdsZero tells whether the map is shifted to take 0 to 0. Without the shift,
// a value of 1e-9 between bounds of ±1e9 would lose all its digits.
func (v interval) holdsZero() bool { return v.lo < 0 && v.hi > 0 }

func (v interval) toUser(u float64) float64 {
	lo, hi := v.lo, v.hi
	openBelow, openAbove := lo < -math.MaxFloat64, hi > math.MaxFloat64
	switch {
	case openBelow && openAbove:
		return u
	case v.holdsZero():
		if openAbove {
			return -lo * math.Expm1(u)
		}
		if openBelow {
			return -hi * math.Expm1(-u)
		}
		if u > 0 {
			return -hi * (math.Expm1(-u) / (1 - hi/lo*vec.ExpOf(-u)))
		}
		return -lo * (math.Expm1(u) / (1 - lo/hi*vec.ExpOf(u)))
	case openAbove:
		return lo + vec.ExpOf(u)
	case openBelow:
		return hi - vec.ExpOf(-u)
	case u > 0:
		e := vec.ExpOf(-u)
		return hi - (hi-lo)*(e/(1+e))
	}
	e := vec.ExpOf(u)
	return lo + (hi-lo)*(e/(1+e))
}

func (v interval) toFree(x float64) float64 {
	openBelow, openAbove := math.IsInf(v.lo, -1), math.IsInf(v.hi, 1)
	if openBelow && openAbove {
		return x
	}
	fromEnd := func(end float64) float64 {
		switch {
		case math.IsInf(end, 0):
			return 0
		case !v.holdsZero():
			return math.Log(math.Abs(x - end))
		case x/end > 0.5:
			return math.Log((end - x) / end)
		}
		return math.Log1p(-x / end)
	}
	return fromEnd(v.lo) - fromEnd(v.hi)
}

// slope returns dx/du at x, and the derivative of its logarithm by u.
func (v interval) slope(x float64) (slope, logSlopeRate float64) {
	openBelow, openAbove := v.lo < -math.MaxFloat64, v.hi > math.MaxFloat64
	switch {
	case openBelow && openAbove:
		return 1, 0
	case openAbove:
		return x - v.lo, 1
	case openBelow:
		return v.hi - x, -1
	}
	above := (v.hi/2 - x/2) / (v.hi/2 - v.lo/2)
	return (x - v.lo) * above, 2*above - 1
}

// logProduct takes the logarithm of a product with few calls of math.Log.
type logProduct struct{ log, product float64 }

func (p *logProduct) times(v float64) {
	if next := p.product * v; 1e-280 < next && next < 1e280 {
		p.product = next
		return
	}
	p.log += vec.LogOf(p.product)
	p.product = v
}

func (p *logProduct) value() float64 {
	if p.product == 1 {
		return p.log
	}
	return p.log + vec.LogOf(p.product)
}
