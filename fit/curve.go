package fit

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/fit/expr"
)

// formulaBlock is the number of points at which a formula is evaluated at once
// when the points are not known in advance.
const formulaBlock = 128

// Curve is what a model expects as a function of one or more predictors. It is
// made by [Model.Curve], [Model.Batch], [Model.Surface] or [Model.Formula], and
// can serve any number of that Model's data sets.
type Curve struct {
	model   *Model
	slots   []int // of the state that it reads
	line    func(x float64, p []float64) float64
	batch   func(dst, x, p []float64)
	surface func(x, p []float64) float64

	formula func(x expr.Expr) expr.Expr
	program *expr.Program // of formula; its input is base slots of the state, then the points
	base    int

	primitive *Curve
}

// Curve declares a curve that is a Go func. p holds the values of params in
// order, vectors end to end; with no params it holds all that are declared so
// far. Curves share a parameter by both listing it.
//
// f is called from several goroutines at once, so it must not write to shared
// variables.
func (m *Model) Curve(f func(x float64, p []float64) float64, params ...*Param) *Curve {
	return m.curve(&Curve{line: f, slots: m.slotsOf(params)})
}

// Batch is like [Model.Curve] for a func that takes many points at once, in
// batches of any length, and writes the value at x[i] to dst[i]. What depends
// on the parameters alone, such as a normalisation, is then computed once per
// batch and not once per point.
func (m *Model) Batch(f func(dst, x, p []float64), params ...*Param) *Curve {
	return m.curve(&Curve{batch: f, slots: m.slotsOf(params)})
}

// Surface is like [Model.Curve] for several predictors: x holds one value from
// each of the data's Columns.
func (m *Model) Surface(f func(x, p []float64) float64, params ...*Param) *Curve {
	return m.curve(&Curve{surface: f, slots: m.slotsOf(params)})
}

// Formula declares a curve that is an expression, which runs on vector kernels
// and has exact gradients. f is handed vectors of any length and must treat
// each element alone.
func (m *Model) Formula(f func(x expr.Expr) expr.Expr) *Curve {
	c := m.curve(&Curve{formula: f, base: m.slots})
	if f == nil {
		return c
	}
	out := c.apply(expr.Params(c.base, formulaBlock).Named("x"))
	err := m.refuseForeign("a Formula", out)
	if err != nil {
		m.changed(err)
	} else if c.program, err = expr.Compile(c.base+formulaBlock, out); err != nil {
		m.changed(errorf(ErrModel, "Formula, tried on %d points: %w", formulaBlock, err))
	} else if m.slots != c.base {
		m.changed(errorf(ErrModel, "the func of a Formula declares parameters or funcs; declare them before it"))
	} else if c.mixesPoints() {
		m.changed(errorf(ErrModel, "a Formula's value at one point depends on other points, as after Sum; give such a vector to Model.Observe"))
	}
	c.slots = slices.DeleteFunc(slices.Clone(out.Slots()), func(slot int) bool { return slot >= c.base })
	return c
}

// mixesPoints tries whether the formula's middle value changes with the other points.
func (c *Curve) mixesPoints() bool {
	defer func() { _ = recover() }() // A user's operation need not take these values.
	const middle = formulaBlock / 2
	input, output := slices.Repeat([]float64{0.6}, c.base+formulaBlock), make([]float64, formulaBlock)
	c.program.Eval(output, input)
	before := output[middle]
	for i := range formulaBlock {
		input[c.base+i] += 1e-3 * math.Abs(float64(i-middle))
	}
	c.program.Eval(output, input)
	return math.Abs(output[middle]-before) > 1e-12*math.Abs(before)
}

func (m *Model) curve(c *Curve) *Curve {
	c.model = m
	if c.line == nil && c.batch == nil && c.surface == nil && c.formula == nil {
		m.changed(errorf(ErrModel, "a curve has a nil func"))
	}
	return c
}

// WithIntegral returns the same curve along with an antiderivative of it, which
// then replaces quadrature over bins and ranges. The antiderivative is checked
// against quadrature once a fit has ended.
func (c *Curve) WithIntegral(antiderivative *Curve) *Curve {
	if err := c.model.owns(antiderivative, 1); err != nil {
		c.model.changed(err)
		return c
	}
	with := *c
	with.primitive = antiderivative
	return &with
}

// At returns the curve's values at the points x, one slice per predictor, as a
// vector for use in expressions and in [Model.Observe].
func (c *Curve) At(x ...[]float64) expr.Expr {
	points, err := c.model.points(c, x)
	if err != nil {
		c.model.changed(err)
		return expr.Of(math.NaN())
	}
	if c.formula != nil {
		return c.apply(expr.Of(points))
	}
	return c.model.feed(len(x[0]), func(dst, state []float64, s *scratch) { c.eval(dst, points, state, s) })
}

// owns reports why c cannot be evaluated by m on so many predictors.
func (m *Model) owns(c *Curve, predictors int) error {
	switch {
	case c == nil || c.model != m && c.model != m.origin:
		return errorf(ErrModel, "the curve was not declared by this Model")
	case predictors > 1 && c.surface == nil:
		return errorf(ErrModel, "there are %d predictors, but the curve takes one; declare it with Surface", predictors)
	}
	return nil
}

// points checks the predictors of c and returns them point by point.
func (m *Model) points(c *Curve, columns [][]float64) ([]float64, error) {
	if err := m.owns(c, len(columns)); err != nil {
		return nil, err
	}
	return interleave(columns)
}

// apply returns the formula at x, with the length of x even if it is constant.
func (c *Curve) apply(x expr.Expr) expr.Expr {
	out := c.formula(x)
	if out.Len() != x.Len() {
		return out.Add(make([]float64, x.Len()))
	}
	return out
}

// eval writes the curve's values to dst. x holds the predictors point by point.
func (c *Curve) eval(dst, x, state []float64, s *scratch) {
	if c.formula != nil {
		c.evalFormula(dst, x, state, s)
		return
	}
	if c.batch != nil {
		c.evalBatch(dst, x, state, s)
		return
	}
	if c.line != nil && len(dst) > 0 && c.evalLine(dst, x, state, s) {
		return
	}
	// Fresh arguments for every call, since the func may write to them.
	for i := range dst {
		p := gather(&s.params, state, c.slots)
		if c.line != nil {
			dst[i] = c.line(x[i], p)
			continue
		}
		point := sized(&s.point, len(x)/len(dst))
		copy(point, x[i*len(point):])
		dst[i] = c.surface(point, p)
	}
}

// evalLine is the fast path of eval, on which all calls share one slice of
// parameters. It reports false if the func wrote to that slice.
func (c *Curve) evalLine(dst, x, state []float64, s *scratch) bool {
	f, p := c.line, gather(&s.params, state, c.slots)
	dst[0] = f(x[0], p)
	if !c.holds(p, state) {
		return false
	}
	x = x[:len(dst)]
	for i := 1; i < len(dst); i++ {
		dst[i] = f(x[i], p)
	}
	return c.holds(p, state)
}

func (c *Curve) holds(p, state []float64) bool {
	for i, slot := range c.slots {
		if p[i] != state[slot] {
			return false
		}
	}
	return true
}

// evalBatch hands the func copies, since it may write to them, and a cleared
// dst, since it may add to it.
func (c *Curve) evalBatch(dst, x, state []float64, s *scratch) {
	clear(dst)
	for first := 0; first < len(dst); first += blockSize {
		end := min(first+blockSize, len(dst))
		points := sized(&s.point, end-first)
		copy(points, x[first:])
		c.batch(dst[first:end:end], points, gather(&s.params, state, c.slots))
	}
}

func (c *Curve) evalFormula(dst, x, state []float64, s *scratch) {
	input, output := sized(&s.params, c.base+formulaBlock), sized(&s.point, formulaBlock)
	copy(input[:c.base], state)
	for first := 0; first < len(dst); first += formulaBlock {
		n := copy(input[c.base:], x[first:])
		for i := c.base + n; i < len(input); i++ {
			input[i] = x[first]
		}
		s.private(c.program).Eval(output, input)
		copy(dst[first:], output)
	}
}
