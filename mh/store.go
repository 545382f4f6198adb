package mh

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/mh/internal/checkpoint"
)

// A chain is the run loop's side of one chain: its counters and its draws.
type chain struct {
	*walker
	eval   *evaluator
	stream *stream
	kernel kernel
	tally

	// A row holds the parameters, the derived quantities, the log density and
	// the kernel's records. columns holds the row of one draw in 2^halvings.
	row        []float64
	rowVersion int
	columns    [][]float64
	halvings   int
	recorder   recorder
	tap        tap

	workerAt int // the next among the chains of the worker that has this one first
	shown    gauges
	_        cacheline.Pad
}

type tally struct {
	Steps   int  // in warm-up, then from 0 again in sampling
	Moves   int  // steps that changed the point
	Kept    int  // draws
	Tested  int  // rows that retest has had
	Resting bool // it has reached the end of the round
}

func newChain(m *model, seed uint64, index int) *chain {
	c := &chain{eval: m.newEvaluator(), stream: newStream(seed, uint64(index))}
	c.walker = newWalker(c.eval, m.space, c.stream.Rand)
	return c
}

// useKernels readies the chains to keep the draws of the frozen kernels.
func (r *run) useKernels() {
	for k, c := range r.chains {
		c.kernel = r.adapter.kernel(k)
		layout := checkpoint.Layout{Walkers: 1}
		if c.recorder, _ = c.kernel.(recorder); c.recorder != nil {
			layout.Stats = c.recorder.statNames()
		}
		if crowd, ok := c.kernel.(crowd); ok {
			layout.Walkers = crowd.walkers()
		}
		if r.layout.Walkers == 0 {
			r.layout = layout
		}
		c.recorder = r.refit(c.recorder, layout)
		c.row = cacheline.Floats(r.layout.Width(len(r.model.params)))
		if c.columns == nil {
			c.columns = make([][]float64, len(c.row))
		}
	}
}

// rows returns the number of draws in the columns.
func (c *chain) rows() int { return checkpoint.RowsOf(c.Kept, c.halvings) }

// reserve makes room for n rows in all.
func (c *chain) reserve(n int) {
	for j, column := range c.columns {
		if len(column) < n {
			c.columns[j] = make([]float64, n)
			copy(c.columns[j], column)
		}
	}
}

// sample makes one step, and keeps it if its turn has come.
func (c *chain) sample(thin int) {
	before := c.version
	c.kernel.step()
	if c.version != before {
		c.Moves++
	}
	c.eval.checkNaN(c.x, c.logp)
	if (c.Steps+1)%thin == 0 {
		c.keep()
	}
}

func (c *chain) keep() {
	dim, named := len(c.x), len(c.eval.model.params)
	if c.rowVersion != c.version {
		copy(c.row, c.x)
		if named > dim {
			c.eval.derive(c.row[dim:named:named], c.eval.argument(c.x))
			c.eval.calling = nil
		}
		c.row[named], c.rowVersion = c.logp, c.version
	}
	if c.recorder != nil {
		c.recorder.record(c.row[named+1:])
	}
	if row := c.Kept >> c.halvings; row<<c.halvings == c.Kept {
		for j, v := range c.row {
			c.columns[j][row] = v
		}
	}
	if c.tap.open {
		c.tap.take(c.row)
	}
	c.Kept++
}

// halve drops every other row.
func (c *chain) halve() {
	c.halvings++
	for _, column := range c.columns {
		for i := range c.rows() {
			column[i] = column[2*i]
		}
	}
	c.Tested = checkpoint.RowsOf(c.Tested, 1)
}

// retest evaluates some of the new draws again: a few in a hundred, and the
// highest, since a chain holds on to a value that is wrongly high.
func (c *chain) retest() {
	logp := c.columns[len(c.eval.model.params)][c.Tested:c.rows()]
	if len(logp) == 0 {
		return
	}
	x := make([]float64, len(c.x))
	test := func(i int) {
		for j := range x {
			x[j] = c.columns[j][c.Tested+i]
		}
		c.eval.checkRepeatable(x, logp[i])
	}
	test(max(0, slices.Index(logp, slices.Max(logp))))
	for i, stride := 0, int(math.Max(40, float64(len(logp))/64)); i < len(logp); i += stride {
		test(i)
	}
	c.Tested = c.rows()
}
