package mh

import "github.com/ergodic/ergodic/internal/cacheline"

// A conditional is the density of some of a walker's parameters while the others
// stand still. It has the values of the whole density. Nothing here costs more
// than the number of those parameters, unless the Target does.
type conditional struct {
	whole, part *walker
	params      []int
	gradient    bool
	seen        int   // the version of whole to which part corresponds
	mapped      []int // scratch
	_           cacheline.Pad
}

// follow brings the part up to date with the whole.
func (c *conditional) follow() {
	if c.seen == c.whole.version {
		return
	}
	for j, i := range c.params {
		c.part.x[j] = c.whole.x[i]
	}
	c.part.logp, c.seen = c.whole.logp, c.whole.version
	c.part.version++
}

func (c *conditional) logProb(x []float64) float64 { return c.whole.logProbWith(c.params, x) }
func (c *conditional) hasGradient() bool           { return c.gradient }

func (c *conditional) logProbGrad(grad, x []float64) float64 {
	w := c.whole
	if w.grad == nil {
		w.grad = cacheline.Floats(len(w.x))
	}
	w.substitute(c.params, x)
	logp := w.density.logProbGrad(w.grad, w.x)
	w.restore(c.params)
	for j, i := range c.params {
		grad[j] = w.grad[i]
	}
	return logp
}

func (c *conditional) moveTo(x []float64) { c.move(c.params, x, c.part.logp) }

func (c *conditional) move(params []int, values []float64, logp float64) {
	c.whole.moveBlock(params, values, logp)
	c.seen = c.whole.version
}

// inWhole returns the indices that some parameters of the part have in the whole.
func (c *conditional) inWhole(params []int) []int {
	c.mapped = c.mapped[:0]
	for _, j := range params {
		c.mapped = append(c.mapped, c.params[j])
	}
	return c.mapped
}

// root returns the walker of all the Target's parameters, of which w may be a part.
func (w *walker) root() *walker {
	if c, ok := w.density.(*conditional); ok {
		return c.whole.root()
	}
	return w
}

// auditor returns nil unless w stands on an Incremental target itself.
func (w *walker) auditor() *auditor {
	if e, ok := w.density.(*evaluator); ok {
		return e.auditor
	}
	return nil
}

// substitute puts values in the place of some parameters, until restore.
func (w *walker) substitute(params []int, values []float64) {
	if w.aside == nil {
		w.aside = cacheline.Floats(len(w.x))
	}
	for j, i := range params {
		w.aside[i], w.x[i] = w.x[i], values[j]
	}
}

func (w *walker) restore(params []int) {
	for _, i := range params {
		w.x[i] = w.aside[i]
	}
}

// logProbWith returns the log density at the walker's point with some
// parameters changed. A step that calls it must end with settle.
func (w *walker) logProbWith(params []int, values []float64) float64 {
	if c, ok := w.density.(*conditional); ok {
		return c.whole.logProbWith(c.inWhole(params), values)
	}
	if au := w.auditor(); au != nil {
		return au.logProbWith(w, params, values)
	}
	w.substitute(params, values)
	logp := w.density.logProb(w.x)
	w.restore(params)
	return logp
}

// moveBlock is moveTo for a point that differs in some parameters alone.
func (w *walker) moveBlock(params []int, values []float64, logp float64) {
	au := w.auditor()
	if au != nil {
		au.keep(w, params, values, logp)
	}
	for j, i := range params {
		w.x[i] = values[j]
	}
	w.logp = logp
	w.version++
	if c, ok := w.density.(*conditional); ok {
		c.move(c.inWhole(params), values, logp)
	} else if au == nil {
		w.density.moveTo(w.x)
	}
}

// settle ends an update of some parameters. It may correct the rounding of logp.
func (w *walker) settle() {
	if au := w.auditor(); au != nil {
		au.settle(w)
	}
}
