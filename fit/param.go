package fit

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/fit/expr"
	"gonum.org/v1/gonum/stat/distuv"
)

// maxElements is the greatest length of a vector parameter.
const maxElements = 10_000_000

// Param is a scalar or vector parameter of a [Model]. It is an [expr.Expr], so
// it can be used in expressions as it stands. Its own methods return it, so
// that calls chain; on a vector they apply to every element.
//
// A new Param is free, unbounded and has a flat prior.
type Param struct {
	expr.Expr
	model        *Model
	name         string
	slot, n      int // the first slot and the number of them
	shape        shape
	lo, hi       float64
	start, fixed []float64 // nil, or one value per element
	prior        any       // nil, an expr.Dist, a Dirichlet or a logProber
	measured     []float64 // nil, or the means of a Gaussian constraint
	sigma        float64   // of the constraint
}

// A shape is the space in which a parameter lives.
type shape int

const (
	independent shape = iota
	ordered
	simplex
	periodic
	direction
)

// Param declares a scalar parameter.
func (m *Model) Param(name string) *Param { return m.declare(name, 0, independent) }

// Vector declares a vector of n parameters, named name[1] to name[n].
func (m *Model) Vector(name string, n int) *Param {
	return m.declare(name, m.length(name, n, 1), independent)
}

// Ordered declares a vector of n parameters that increase from first to last.
func (m *Model) Ordered(name string, n int) *Param {
	return m.declare(name, m.length(name, n, 2), ordered)
}

// Simplex declares a vector of n positive parameters that sum to one. Its prior
// is flat or a [Dirichlet].
func (m *Model) Simplex(name string, n int) *Param {
	p := m.declare(name, m.length(name, n, 2), simplex)
	p.lo, p.hi = 0, 1
	return p
}

// Periodic declares an angle or phase, for which lo and hi are the same point.
// Its prior is flat. A best fit may call funcs with values outside the range.
func (m *Model) Periodic(name string, lo, hi float64) *Param {
	p := m.Param(name).Range(lo, hi)
	if p.shape = periodic; notFinite(hi - lo) {
		p.mistake("a period must be finite")
	}
	return p
}

// Direction declares a point on the sphere: a longitude from 0 to 360 and a
// latitude, in degrees. Its prior is isotropic.
func (m *Model) Direction(name string) *Param { return m.declare(name, 2, direction) }

// length returns n, or after a mistake a length with which to carry on.
func (m *Model) length(name string, n, least int) int {
	if n < least || n > maxElements {
		m.changed(errorf(ErrModel, "%s has length %d; it needs %d to %d elements", name, n, least, maxElements))
		return least
	}
	return n
}

func (m *Model) declare(name string, n int, s shape) *Param {
	m.claim(name)
	slot, leaf := m.reserve(n)
	p := &Param{Expr: leaf.Named(name), model: m, name: name, slot: slot, n: max(n, 1), shape: s, lo: math.Inf(-1), hi: math.Inf(1)}
	m.params = append(m.params, p)
	return p
}

// size returns the number of elements, 1 for a scalar.
func (p *Param) size() int { return p.n }

func (p *Param) mistake(format string, args ...any) {
	p.model.changed(errorf(ErrModel, "parameter %s: "+format, append([]any{p.name}, args...)...))
}

// Range keeps the parameter between lo and hi, which may be infinite. Its prior
// is cut to the range and renormalised.
func (p *Param) Range(lo, hi float64) *Param {
	switch {
	case p.shape != independent && p.shape != ordered:
		p.mistake("a Simplex, Periodic or Direction cannot have a Range")
	case !(lo < hi):
		p.mistake("Range(%v, %v) is empty; put the lower bound first, or use Fix", lo, hi)
	}
	p.lo, p.hi = lo, hi
	p.model.changed(nil)
	return p
}

// Positive keeps the parameter above 0, within any range that it has.
func (p *Param) Positive() *Param { return p.Range(max(p.lo, 0), p.hi) }

// Start gives a rough value, or one per element. A best fit starts there and
// chains start around it. Without one, starts come from the prior or the range.
func (p *Param) Start(values ...float64) *Param {
	p.start = p.perElement("Start", values)
	return p
}

// Fix holds the parameter at a value, or at one per element.
func (p *Param) Fix(values ...float64) *Param {
	p.fixed = p.perElement("Fix", values)
	return p
}

// Free undoes [Param.Fix].
func (p *Param) Free() *Param {
	p.fixed = nil
	p.model.changed(nil)
	return p
}

func (p *Param) perElement(method string, values []float64) []float64 {
	p.model.changed(nil)
	if i := slices.IndexFunc(values, notFinite); i >= 0 {
		p.mistake("%s was given %v; it needs finite values", method, values[i])
	}
	switch len(values) {
	case 1:
		return slices.Repeat(values, p.size())
	case p.size():
		return slices.Clone(values)
	}
	p.mistake("%s was given %d values for %d elements", method, len(values), p.size())
	return nil
}

// Prior sets the prior: any continuous distribution of gonum's distuv, or an
// [expr.Dist], whose arguments may depend on other parameters. A prior of
// limited support, such as a gamma, also bounds the parameter.
//
// Priors count in the posterior and in a fit with [Options.Posterior], but not
// in a maximum-likelihood fit; see [Param.Constrain] for one that does.
func (p *Param) Prior(dist any) *Param {
	switch d := dist.(type) {
	case distuv.Bernoulli, distuv.Binomial, distuv.Categorical, distuv.Poisson:
		p.mistake("the prior %T is discrete, but parameters are continuous", d)
	case expr.Dist:
		if d.Err() == nil && d.Discrete() {
			p.mistake("the prior is discrete, but parameters are continuous")
		}
	case Dirichlet, logProber:
	default:
		p.mistake("a prior is a distuv distribution or an expr.Dist, not %T", dist)
	}
	p.prior = dist
	p.model.changed(nil)
	return p
}

// Dirichlet is a prior for a [Model.Simplex].
type Dirichlet struct {
	// Alpha holds the concentrations: one for all elements, or one for each.
	// They may depend on other parameters.
	Alpha expr.Operand
}

// Constrain says that the parameter has been measured as mean ± sigma. In a
// best fit this is one more data point, and in the posterior a normal prior.
// A second call replaces the first; give further measurements to [Model.Observe].
func (p *Param) Constrain(mean, sigma float64) *Param {
	if notFinite(mean) || notFinite(sigma) || sigma <= 0 {
		p.mistake("Constrain(%v, %v) needs a finite mean and a positive sigma; for an exact value use Fix", mean, sigma)
	}
	p.measured, p.sigma = slices.Repeat([]float64{mean}, p.size()), sigma
	p.model.changed(nil)
	return p
}

// wraps reports whether element i is periodic.
func (p *Param) wraps(i int) bool { return p.shape == periodic || p.shape == direction && i == 0 }

// limits returns the range of element i.
func (p *Param) limits(i int) (lo, hi float64) {
	switch {
	case p.shape != direction:
		return p.lo, p.hi
	case i == 0:
		return 0, 360
	}
	return -90, 90
}

// violation describes how values break the parameter's range or shape, or is "".
func (p *Param) violation(values []float64) string {
	if p.shape == direction && (values[0] < 0 || values[0] > 360 || math.Abs(values[1]) > 90) {
		return "is no longitude from 0 to 360 and latitude from -90 to 90"
	}
	sum := 0.0
	for i, v := range values {
		if v < p.lo || v > p.hi {
			return "lies outside its range"
		}
		if p.shape == ordered && i > 0 && v < values[i-1] {
			return "is not in increasing order"
		}
		sum += v
	}
	if p.shape == simplex && math.Abs(sum-1) > 1e-8 {
		return "does not sum to one"
	}
	return ""
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }
