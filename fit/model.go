package fit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/cacheline"
)

// Model holds parameters, their priors, and the likelihoods of one or more
// data sets. The zero Model is empty and ready to use.
//
// The methods that declare things return no error. The Model keeps the first
// mistake, and [Model.Fit], [Model.Sample] and [Model.Err] return it. Data are
// copied. A Model may be changed and used again, which leaves earlier results
// as they were; while it is not being changed it is safe for concurrent use.
type Model struct {
	declarations
	err     error
	planned atomic.Pointer[plan]
}

// declarations is all that a Model has been told.
//
// Every parameter, free or fixed, and every value that a Go func feeds to an
// expression has its slots in one vector, the state.
type declarations struct {
	slots   int
	scope   expr.Scope
	params  []*Param
	origin  *Model // for a toy, the Model that declared its curves
	feeds   []feed
	terms   []term
	own     []expr.Expr // the user's own terms of the log-likelihood
	derived []quantity
	taken   map[string]bool // names
}

// A feed is a Go func whose values are leaves of expressions.
type feed struct {
	slot, n int
	fill    func(dst, state []float64, s *scratch)
}

// A quantity is a named expression.
type quantity struct {
	name  string
	value expr.Expr
}

// changed drops the plan and keeps err if it is the first mistake.
func (m *Model) changed(err error) {
	m.planned.Store(nil)
	if m.err == nil {
		m.err = err
	}
}

// claim reserves the name of a parameter or derived quantity.
func (m *Model) claim(name string) {
	switch {
	case strings.TrimSpace(name) == "":
		m.changed(errorf(ErrModel, "a parameter or derived quantity has an empty name"))
	case m.taken[name]:
		m.changed(errorf(ErrModel, "the name %q is declared twice; to share a parameter, use the one *Param in both places", name))
	case m.taken == nil:
		m.taken = map[string]bool{name: true}
	default:
		m.taken[name] = true
	}
}

// reserve sets aside slots for a vector of length n, or for a scalar if n is 0,
// and returns the first of them and the leaf that reads them.
func (m *Model) reserve(n int) (int, expr.Expr) {
	slot := m.slots
	if slot == 0 {
		m.scope = expr.NewScope()
	}
	m.slots += max(n, 1)
	m.changed(nil)
	if n == 0 {
		return slot, m.scope.Mark(expr.Param(slot))
	}
	return slot, m.scope.Mark(expr.Params(slot, n))
}

// feed returns the leaf that takes its values from fill.
func (m *Model) feed(n int, fill func(dst, state []float64, s *scratch)) expr.Expr {
	slot, leaf := m.reserve(n)
	m.feeds = append(m.feeds, feed{slot, max(n, 1), fill})
	return leaf
}

// slotsOf returns the slots of params end to end, or those of every parameter
// so far if there are none.
func (m *Model) slotsOf(params []*Param) (slots []int) {
	if len(params) == 0 {
		params = m.params
	}
	for i, p := range params {
		if p == nil || p.model != m {
			m.changed(errorf(ErrModel, "parameter %d of a func's list was not declared by this Model", i))
			return nil
		}
		for j := range p.size() {
			slots = append(slots, p.slot+j)
		}
	}
	return slots
}

// expression returns v as an expression, and keeps any mistake in it.
func (m *Model) expression(where string, v expr.Operand) expr.Expr {
	e := expr.Of(v)
	if err := e.Err(); err != nil {
		m.changed(errorf(ErrModel, "%s: %w", where, err))
	} else if err := m.refuseForeign(where, e); err != nil {
		m.changed(err)
	}
	return e
}

// refuseForeign returns an error if one of the values reads a parameter that is not d's.
func (d *declarations) refuseForeign(where string, values ...expr.Expr) error {
	if slices.ContainsFunc(values, d.scope.Foreign) {
		return errorf(ErrModel, "%s uses a parameter of another Model; each Model must declare its own", where)
	}
	return nil
}

// Func turns a Go func of parameters into a value for [Model.Derived],
// [Model.LogLikelihood] or any expression. p holds the values of params in
// order, vectors end to end; with no params it holds all that are declared so
// far. A density that depends on a Go func has no exact gradient.
//
// f is called from several goroutines at once, so it must not write to shared
// variables.
func (m *Model) Func(f func(p []float64) float64, params ...*Param) expr.Expr {
	if f == nil {
		m.changed(errorf(ErrModel, "Func was given a nil func"))
	}
	slots := m.slotsOf(params)
	return m.feed(0, func(dst, state []float64, s *scratch) {
		dst[0] = f(gather(&s.params, state, slots))
	})
}

// LogLikelihood adds the user's own term to the log-likelihood: an expression,
// whose elements are summed, or a Go func wrapped in [Model.Func].
func (m *Model) LogLikelihood(term expr.Operand) {
	m.own = append(m.own, expr.Sum(m.expression("LogLikelihood", term)))
	m.changed(nil)
}

// Derived names a scalar or vector that is computed from the parameters, and
// returns it. A best fit reports it with its propagated error, and a posterior
// has a column for it. value is an expression or a Go func wrapped in
// [Model.Func].
func (m *Model) Derived(name string, value expr.Operand) expr.Expr {
	m.claim(name)
	e := m.expression("Derived "+strconv.Quote(name), value)
	m.derived = append(m.derived, quantity{name, e})
	m.changed(nil)
	return e
}

// add appends a data set, unless making it failed.
func (m *Model) add(kind string, t term, err error) {
	if err != nil {
		m.changed(fmt.Errorf("%w, in data set %d (%s)", err, len(m.terms), kind))
		return
	}
	m.terms = append(m.terms, t)
	m.changed(nil)
}

// snapshot returns a copy that later changes to d do not reach.
func (d declarations) snapshot() declarations {
	d.params = slices.Clone(d.params)
	for i, p := range d.params {
		frozen := *p
		d.params[i] = &frozen
	}
	d.feeds, d.terms = slices.Clip(d.feeds), slices.Clip(d.terms)
	d.own, d.derived = slices.Clip(d.own), slices.Clip(d.derived)
	d.taken = maps.Clone(d.taken)
	return d
}

// elementNames appends name, or name[1] to name[n] for a vector.
func elementNames(dst []string, name string, n int) []string {
	if n == 0 {
		return append(dst, name)
	}
	for i := range n {
		dst = append(dst, name+"["+strconv.Itoa(i+1)+"]")
	}
	return dst
}

// gather fills buf with the given slots of state and returns it.
func gather(buf *[]float64, state []float64, slots []int) []float64 {
	values := sized(buf, len(slots))
	for i, slot := range slots {
		values[i] = state[slot]
	}
	return values
}

// sized returns n elements of buf, which it grows if need be.
func sized(buf *[]float64, n int) []float64 {
	if len(*buf) < n {
		*buf = cacheline.Floats(n)
	}
	return (*buf)[:n:n]
}
