package diag

import (
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/ergodic/ergodic/internal/text"
)

// Interval is a credible interval or, from a best fit, a confidence interval.
type Interval struct {
	Lo, Hi float64
	Prob   float64 // the probability between them, or the confidence level

	// LoOpen and HiOpen mark an end that the data do not set, such as a bound of
	// the parameter or an infinity.
	LoOpen, HiOpen bool
}

// MarshalJSON writes an end that is infinite or NaN as null.
func (v Interval) MarshalJSON() ([]byte, error) {
	type plain Interval
	return json.Marshal(struct {
		Lo, Hi text.Number
		plain
	}{text.Number(v.Lo), text.Number(v.Hi), plain(v)})
}

// String gives the interval with digits that follow its width.
func (v Interval) String() string {
	scale := (v.Hi - v.Lo) / 4
	switch {
	case v.LoOpen && v.HiOpen:
		return "unconstrained"
	case v.LoOpen:
		return "< " + Format(v.Hi, scale)
	case v.HiOpen:
		return "> " + Format(v.Lo, scale)
	}
	return Format(v.Lo, scale) + " to " + Format(v.Hi, scale)
}

// interval calls find on the distribution of parameter i, if it can have one.
func (d *Draws) interval(i int, p float64, find func(a *analysis) Interval) Interval {
	a := d.distribution(i)
	defer a.release()
	v := Interval{Lo: math.NaN(), Hi: math.NaN()}
	if len(a.value) > 0 && p >= 0 && p <= 1 {
		v = find(a)
	}
	v.Prob = p
	return v
}

// EqualTail returns the interval of probability p that leaves as much of
// parameter i below as above.
func (d *Draws) EqualTail(i int, p float64) Interval {
	return d.interval(i, p, func(a *analysis) Interval { return a.equalTail(p) })
}

func (a *analysis) equalTail(p float64) Interval {
	return Interval{Lo: a.quantile((1 - p) / 2), Hi: a.quantile((1 + p) / 2)}
}

// UpperLimit returns the one-sided interval under which parameter i lies with
// probability p.
func (d *Draws) UpperLimit(i int, p float64) Interval {
	return d.interval(i, p, func(a *analysis) Interval { return a.upperLimit(i, p) })
}

// LowerLimit returns the one-sided interval over which parameter i lies with
// probability p.
func (d *Draws) LowerLimit(i int, p float64) Interval {
	return d.interval(i, p, func(a *analysis) Interval { return a.lowerLimit(i, p) })
}

func (a *analysis) upperLimit(i int, p float64) Interval {
	lo, _ := a.d.params[i].Bounds()
	return Interval{Lo: min(lo, a.value[0]), Hi: a.quantile(p), LoOpen: true}
}

func (a *analysis) lowerLimit(i int, p float64) Interval {
	_, hi := a.d.params[i].Bounds()
	return Interval{Lo: a.quantile(1 - p), Hi: max(hi, a.value[len(a.value)-1]), HiOpen: true}
}

// HDI returns the highest-density interval: the narrowest that holds a share p
// of the draws of parameter i. If the density peaks at a hard bound, the
// interval reaches that bound.
func (d *Draws) HDI(i int, p float64) Interval {
	return d.interval(i, p, func(a *analysis) Interval {
		if lo, hi := d.params[i].Bounds(); isFinite(lo) || isFinite(hi) {
			if density, err := a.density(i); err == nil { // else there is no peak to reach
				switch mode, hard := density.Mode(), density.axis.hardEnds; {
				case hard[0] && mode == lo:
					return a.upperLimit(i, p)
				case hard[1] && mode == hi:
					return a.lowerLimit(i, p)
				}
			}
		}
		return a.narrowest(p)
	})
}

func (a *analysis) narrowest(p float64) Interval {
	best := Interval{Lo: a.value[0], Hi: a.value[len(a.value)-1]}
	need, end := p*a.total(), 0
	for k, lo := range a.value {
		for end = max(end, k); end < len(a.value) && a.below[end+1]-a.below[k] <= need; {
			end++
		}
		if end == len(a.value) {
			break
		}
		if a.value[end]-lo < best.Hi-best.Lo {
			best.Lo, best.Hi = lo, a.value[end]
		}
	}
	return best
}

// Interval returns the interval of probability p that a paper would quote for
// parameter i, by GetDist's convention. Where the density is still high at a
// hard bound, it is a one-sided limit, or open at both ends if so at both.
// Otherwise it is the equal-tail interval if the density is about the same at
// its ends, and if not, the range of the highest smoothed density.
//
// The ends of this and every other interval are NaN if a draw is, or if p is not
// between 0 and 1.
func (d *Draws) Interval(i int, p float64) Interval {
	return d.interval(i, p, func(a *analysis) Interval {
		tails := a.equalTail(p)
		density, err := a.density(i)
		if err != nil { // a constant or infinite draw, which quantiles can take
			return tails
		}
		y, ax := density.Y, density.axis
		peak, z := floats.Max(y), mathext.NormalQuantile((1+p)/2)
		high := peak * math.Exp(-z*z/2) // a Gaussian's density at its limits
		atLo, atHi := ax.hardEnds[0] && y[0] > high, ax.hardEnds[1] && y[len(y)-1] > high
		switch {
		case atLo && atHi || ax.wraps && floats.Min(y) > high:
			return Interval{Lo: ax.lo, Hi: ax.hi, LoOpen: true, HiOpen: true}
		case atLo:
			return a.upperLimit(i, p)
		case atHi:
			return a.lowerLimit(i, p)
		case ax.wraps:
			return a.narrowest(p)
		case math.Abs(density.At(tails.Lo)-density.At(tails.Hi)) < 0.05*peak:
			return tails
		}
		return density.highest(p)
	})
}

// highest returns the range of the region of highest density with probability prob.
func (p *Density) highest(prob float64) Interval {
	n := len(p.X)
	mass := make([]float64, n)
	for j, y := range p.Y {
		mass[j] = y * cellWidth(j, n, false) * (p.axis.hi - p.axis.lo) / float64(n-1)
	}
	level := levelsEnclosing(p.Y, mass, prob)[0]
	first, last := slices.IndexFunc(p.Y, func(y float64) bool { return y >= level }), n-1
	for p.Y[last] < level {
		last--
	}
	crossing := func(in, out int) float64 {
		if out < 0 || out == n {
			return p.X[in]
		}
		return p.X[in] + (p.X[out]-p.X[in])*(p.Y[in]-level)/(p.Y[in]-p.Y[out])
	}
	return Interval{Lo: crossing(first, first-1), Hi: crossing(last, last+1)}
}
