package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/fit/expr"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// logProber is the least that a prior in the manner of distuv offers.
type logProber interface{ LogProb(x float64) float64 }

// invertible is a logProber that can be cut to a range and drawn from.
type invertible interface {
	logProber
	CDF(x float64) float64
	Quantile(p float64) float64
}

// logistic mends gonum's Logistic, whose LogProb ignores Mu and S.
type logistic struct{ distuv.Logistic }

func (l logistic) LogProb(x float64) float64 {
	z := math.Abs(x-l.Mu) / l.S
	return -z - 2*math.Log1p(math.Exp(-z)) - math.Log(l.S)
}

// A variable is a free parameter with its prior made ready for use. Its range
// is narrowed to the prior's support.
type variable struct {
	*Param
	first int // index among the free parameters

	// The log prior is constant, plus density at each element if that is not
	// nil, plus formula if that is not nil. The prior is flat if both are nil.
	constant float64
	density  logProber
	formula  *expr.Dist

	below, above float64 // density's CDF at the ends of the range
	improper     error
}

func newVariable(p *Param, first int) (*variable, error) {
	own := *p
	v := &variable{Param: &own, first: first}
	prior := p.prior
	if p.measured != nil && p.Len() > 0 {
		prior = expr.Normal(p.measured, p.sigma)
	} else if p.measured != nil {
		prior = distuv.Normal{Mu: p.measured[0], Sigma: p.sigma}
	}
	switch d := prior.(type) {
	case distuv.Logistic:
		prior = logistic{d}
	case *distuv.Logistic:
		prior = logistic{*d}
	case distuv.Normal:
		if p.size() > 1 { // worth the vector kernels
			prior = expr.Normal(d.Mu, d.Sigma)
		}
	}
	if _, ok := prior.(Dirichlet); prior != nil && ok != (v.shape == simplex) {
		return nil, errorf(ErrModel, "parameter %s: a Simplex and a Dirichlet prior go only with each other", v.name)
	}
	if prior != nil && v.wraps(0) {
		return nil, errorf(ErrModel, "parameter %s: a Periodic or Direction has a flat prior; give a measurement of it to Model.Observe", v.name)
	}
	var err error
	switch d := prior.(type) {
	case Dirichlet: // Gamma variates divided by their sum; see logFormula.
		err = v.useFormula(expr.Gamma(d.Alpha, 1))
	case expr.Dist:
		err = v.useFormula(d)
	case logProber:
		err = v.useDensity(d)
	default:
		v.useFlat()
	}
	if v.shape == ordered {
		v.constant += logFactorial(float64(v.size()))
	}
	return v, err
}

func (v *variable) useFlat() {
	switch width := v.hi - v.lo; {
	case v.shape == simplex:
		v.constant = logFactorial(float64(v.size() - 1))
	case v.shape == direction:
		v.constant = -math.Log(4 * math.Pi) // per steradian
	case math.IsInf(width, 0):
		v.improper = errorf(ErrImproperPrior, "%s is flat on an unbounded range; give it a finite Range or a Prior", v.name)
	default:
		v.constant = -float64(v.size()) * math.Log(width)
	}
}

// narrow cuts the range to a prior's support.
func (v *variable) narrow(lo, hi float64) error {
	if lo >= v.hi || hi <= v.lo {
		return errorf(ErrModel, "parameter %s: its prior lives on [%v, %v], outside its range [%v, %v]", v.name, lo, hi, v.lo, v.hi)
	}
	if lo > v.lo {
		v.lo = lo
	}
	if hi < v.hi {
		v.hi = hi
	}
	return nil
}

func (v *variable) useFormula(d expr.Dist) error {
	if err := d.Err(); err != nil {
		return errorf(ErrModel, "prior of %s: %w", v.name, err)
	}
	if d.Len() > 0 && d.Len() != v.size() {
		return errorf(ErrModel, "parameter %s has %d elements, but its prior has %d", v.name, v.size(), d.Len())
	}
	lo, hi := d.Support()
	if err := v.narrow(lo, hi); err != nil {
		return err
	}
	if v.shape != simplex && (v.lo > lo || v.hi < hi) {
		d = d.Cut(v.lo, v.hi)
	}
	if err := d.LogProb(v.Expr).Err(); err != nil {
		return errorf(ErrModel, "prior of %s: %w", v.name, err)
	}
	if v.shape == ordered && d.Len() > 0 {
		v.improper = errorf(ErrImproperPrior, "the ordered vector %s has another prior on each element, which cannot be normalised; give all the same one", v.name)
	}
	v.formula = &d
	return nil
}

// logFormula returns the part of the log prior that comes from v.formula.
func (v *variable) logFormula() expr.Expr {
	log := v.formula.LogProb(v.Expr)
	if v.shape == simplex {
		total := expr.Sum(v.formula.Args()[0].Add(make([]float64, v.size())))
		return log.Add(1, expr.LogGamma(total))
	}
	return log
}

func (v *variable) useDensity(d logProber) (err error) {
	v.density = d
	q, ok := d.(invertible)
	if !ok {
		v.improper = errorf(ErrImproperPrior, "the prior of %s, a %T, needs the methods CDF and Quantile", v.name, d)
		return nil
	}
	invalid := func() error {
		return errorf(ErrModel, "parameter %s: the prior %T%+v is not a valid distribution; set all its fields", v.name, d, d)
	}
	defer func() { // distuv panics on some invalid fields
		if recover() != nil {
			err = invalid()
		}
	}()
	if !(q.Quantile(0.25) < q.Quantile(0.9)) || math.IsNaN(q.LogProb(q.Quantile(0.9))) {
		return invalid()
	}
	lo, hi := q.Quantile(0), q.Quantile(1)
	if err := v.narrow(lo, hi); err != nil {
		return err
	}
	v.below, v.above = 0, 1
	if v.lo > lo && !math.IsInf(v.lo, 0) {
		v.below = q.CDF(v.lo)
	}
	if v.hi < hi && !math.IsInf(v.hi, 0) {
		v.above = q.CDF(v.hi)
	}
	if mass := v.above - v.below; mass > 1e-10 {
		v.constant = -float64(v.size()) * math.Log(mass)
	} else {
		v.improper = errorf(ErrImproperPrior, "the range of %s holds too little of its prior to be normalised; move one or the other", v.name)
	}
	return nil
}

// of returns the variable's elements of the free parameters x.
func (v *variable) of(x []float64) []float64 { return x[v.first : v.first+v.size()] }

// logDensity returns the part of the log prior that comes from v.density, and
// adds its gradient to grad unless that is nil.
func (v *variable) logDensity(grad, x []float64) (sum float64) {
	for i, value := range v.of(x) {
		sum += v.density.LogProb(value)
		if grad != nil {
			grad[v.first+i] += v.slope(value)
		}
	}
	return sum
}

// slope returns the derivative of v.density's LogProb.
func (v *variable) slope(x float64) float64 {
	switch d := v.density.(type) {
	case interface{ ScoreInput(float64) float64 }:
		return d.ScoreInput(x)
	case distuv.Gamma:
		return (d.Alpha-1)/x - d.Beta
	case distuv.Beta:
		return (d.Alpha-1)/x - (d.Beta-1)/(1-x)
	case distuv.LogNormal:
		return -(1 + (math.Log(x)-d.Mu)/(d.Sigma*d.Sigma)) / x
	case distuv.StudentsT:
		return -(d.Nu + 1) * (x - d.Mu) / (d.Nu*d.Sigma*d.Sigma + (x-d.Mu)*(x-d.Mu))
	}
	h := 1e-5 * min(math.Abs(x)+1e-3, x-v.lo, v.hi-x)
	return (v.density.LogProb(x+h) - v.density.LogProb(x-h)) / (2 * h)
}

// drawPlain fills dst with a draw from a proper prior that has no formula.
func (v *variable) drawPlain(dst []float64, rng *rand.Rand) {
	for i := range dst {
		u := (float64(rng.Uint64()>>12) + 0.5) / (1 << 52) // never 0 or 1
		switch {
		case v.shape == simplex:
			dst[i] = -math.Log(u)
		case v.shape == direction && i == 1:
			dst[i] = math.Asin(2*u-1) * 180 / math.Pi
		case v.density == nil:
			lo, hi := v.limits(i)
			dst[i] = lo + u*(hi-lo)
		default:
			dst[i] = v.density.(invertible).Quantile(v.below + u*(v.above-v.below))
		}
	}
}

// settle gives dst the variable's shape and moves it off the bounds, where
// rounding may have left it.
func (v *variable) settle(dst []float64) {
	switch v.shape {
	case ordered:
		slices.Sort(dst)
	case simplex:
		floats.Scale(1/floats.Sum(dst), dst)
	}
	for i, x := range dst {
		lo, hi := v.limits(i)
		dst[i] = min(max(x, math.Nextafter(lo, hi)), math.Nextafter(hi, lo))
	}
}

// scatter fills dst with a random point around the user's start.
func (v *variable) scatter(dst []float64, rng *rand.Rand) {
	for i, x := range v.start {
		reach := math.Abs(x) / 4
		if x == 0 {
			reach = 0.25
		}
		lo, hi := v.limits(i)
		lo, hi = max(x-reach, (x+lo)/2), min(x+reach, (x+hi)/2)
		dst[i] = lo + rng.Float64()*(hi-lo)
	}
}

func logFactorial(n float64) float64 {
	l, _ := math.Lgamma(n + 1)
	return l
}
