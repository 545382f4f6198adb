package expr

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/fit/expr/internal/engine"
)

// A Dist is a distribution whose arguments may depend on parameters. If any of
// them is a vector, it stands for that many independent variables.
//
// Densities are normalised. They are 0 outside the support, and NaN where an
// argument is not allowed, such as a negative scale.
type Dist struct {
	law   *law
	args  []Expr
	shape Expr // the longest argument, or the mistake
}

// A law is a family of distributions. Its funcs take the arguments as a.
type law struct {
	name     string
	args     []argument
	lo, hi   float64 // bound the support for all arguments
	discrete bool
	// bounds, if set, returns tighter ones.
	bounds func(a []Expr) (lo, hi Expr)
	// logProb need only be right within the support and for allowed arguments.
	logProb func(x Expr, a []Expr) Expr
	// tails returns the probabilities up to x and above it, for x within the
	// support. Without it, they come from numericTails.
	tails        func(x Expr, a []Expr) (below, above Expr)
	numericTails func(x float64, a []float64) (below, above float64)
	draw         func(a []float64, rng *rand.Rand) float64
}

// An argument of a law has a name and a domain.
type argument struct {
	name string
	domain
}

type domain int

const (
	anyReal domain = iota
	scale          // positive; logProb takes its log, which checks it
	positive
	nonNegative
	probability
	count
)

func (d domain) String() string {
	return [...]string{"finite", "positive", "positive", "at least 0", "between 0 and 1", "a whole number, at least 0"}[d]
}

func (d domain) allows(v float64) bool {
	switch d {
	case scale, positive:
		return v > 0 && v < inf
	case nonNegative:
		return v >= 0 && v < inf
	case probability:
		return v >= 0 && v <= 1
	case count:
		return v >= 0 && v < inf && v == math.Trunc(v)
	}
	return math.Abs(v) < inf
}

var inf = math.Inf(1)

// find returns the place and the value of the first element of a constant that
// is not ok. It returns "" if there is none, or if e is not constant.
func (e Expr) find(ok func(float64) bool) (place string, i int) {
	if !e.isConst() {
		return "", 0
	}
	for i, v := range e.node.Values() {
		if ok(v) {
			continue
		} else if e.Len() == 0 {
			return fmt.Sprintf(" is %v", v), 0
		}
		return fmt.Sprintf("[%d] is %v", i, v), i
	}
	return "", 0
}

func (l *law) of(operands ...Operand) Dist {
	args := all(operands)
	d := Dist{l, args, longest(l.name, args...)}
	for k, a := range l.args {
		if place, _ := args[k].find(a.allows); place != "" && d.Err() == nil {
			d.shape = failf("%s: %s%s, but must be %v", l.name, a.name, place, a.domain)
		}
	}
	return d
}

// Err returns the first mistake made in building d, which wraps [ErrInvalid], or nil.
func (d Dist) Err() error { return d.checked().Err() }

// checked returns the longest argument, or the mistake.
func (d Dist) checked() Expr {
	if d.shape.node == nil {
		return failf("the zero Dist is no distribution; use a func such as expr.Normal")
	}
	return d.shape
}

// Len returns the length of the arguments that are vectors, or 0 if none is.
func (d Dist) Len() int { return d.shape.Len() }

// Args returns the arguments.
func (d Dist) Args() []Expr { return slices.Clone(d.args) }

// Discrete reports whether d is a distribution of whole numbers.
func (d Dist) Discrete() bool { return d.law != nil && d.law.discrete }

// Support returns bounds outside which the density is 0 for all parameters.
func (d Dist) Support() (lo, hi float64) {
	if d.Err() != nil {
		return -inf, inf
	}
	lo, hi = d.law.lo, d.law.hi
	lower, upper := d.law.support(d.args)
	if lower.isConst() {
		lo = slices.Min(lower.node.Values())
	}
	if upper.isConst() {
		hi = slices.Max(upper.node.Values())
	}
	return lo, hi
}

func (l *law) support(a []Expr) (lo, hi Expr) {
	if l.bounds != nil {
		return l.bounds(a)
	}
	return Of(l.lo), Of(l.hi)
}

// String returns the name of the distribution with its arguments.
func (d Dist) String() string {
	if d.Err() != nil {
		return "invalid"
	}
	args := make([]string, len(d.args))
	for k, a := range d.args {
		args[k] = a.String()
	}
	return d.law.name + "(" + strings.Join(args, ", ") + ")"
}

// guard returns e where margin is not negative, and outside elsewhere.
func guard(e, margin Expr, outside float64) Expr {
	if margin.isConst() && margin.Len() <= e.Len() && slices.Min(margin.node.Values()) >= 0 {
		return e
	}
	return each("density", engine.Node{Op: engine.Guard, Value: outside}, e, margin)
}

// inside returns e within the support, and below or above outside it.
func (l *law) inside(e, x Expr, a []Expr, below, above float64) Expr {
	if l.bounds == nil && l.lo == -inf && l.hi == inf {
		return e
	}
	lo, hi := l.support(a)
	if lo.node.Is(0) {
		e = guard(e, x, below)
	} else if !lo.node.Is(-inf) {
		e = guard(e, x.Sub(lo), below)
	}
	if !hi.node.Is(inf) {
		e = guard(e, hi.Sub(x), above)
	}
	return e
}

// allowed returns e where the arguments are in their domains, and NaN elsewhere.
func (l *law) allowed(e Expr, a []Expr) Expr {
	for k, arg := range l.args {
		if a[k].isConst() || a[k].is(engine.Logistic) {
			continue
		}
		if arg.domain > scale {
			e = guard(e, a[k], math.NaN())
		}
		if arg.domain == probability {
			e = guard(e, Of(1).Sub(a[k]), math.NaN())
		}
	}
	return e
}

// pointwise is logProb for any x and any arguments.
func (l *law) pointwise(x Expr, a []Expr) Expr {
	return l.allowed(l.inside(l.logProb(x, a), x, a, -inf, -inf), a)
}

// at returns f of the operand, or the mistake in d or in the operand.
func (d Dist) at(x Operand, f func(x Expr) Expr) Expr {
	if d.Err() != nil {
		return d.checked()
	}
	e := Of(x)
	if shape := longest(d.law.name, d.shape, e); shape.Err() != nil {
		return shape
	}
	return f(e)
}

// Pointwise returns the log density of each element of x.
func (d Dist) Pointwise(x Operand) Expr {
	return d.at(x, func(x Expr) Expr { return d.law.pointwise(x, d.args) })
}

// Prob returns the density of each element of x.
func (d Dist) Prob(x Operand) Expr { return Exp(d.Pointwise(x)) }

// LogProb returns the joint log density of the elements of x. Data that are
// impossible whatever the parameters, such as a negative count, are a mistake.
func (d Dist) LogProb(x Operand) Expr {
	return d.at(x, func(x Expr) Expr {
		if x.isConst() {
			if mistake := d.impossible(x); mistake != "" {
				return failf("%v cannot give the data: %s", d, mistake)
			}
		}
		return Sum(d.law.pointwise(x, d.args))
	})
}

// impossible describes an element of the data x that lies outside the support.
func (d Dist) impossible(x Expr) string {
	lo, hi := d.Support()
	if place, _ := x.find(func(v float64) bool { return lo <= v && v <= hi && math.Abs(v) < inf }); place != "" {
		return fmt.Sprintf("x%s, which is not a finite number from %v to %v", place, lo, hi)
	}
	if d.Discrete() {
		if place, _ := x.find(count.allows); place != "" {
			return "x" + place + ", which is not a whole number"
		}
	}
	if lower, upper := d.law.support(d.args); lower.Len()+upper.Len() > 0 {
		for _, margin := range []Expr{x.Sub(lower), upper.Sub(x)} {
			if place, i := margin.find(func(v float64) bool { return v >= 0 }); place != "" {
				return fmt.Sprintf("element %d lies outside its own bounds", i)
			}
		}
	}
	return ""
}
