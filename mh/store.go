package mh

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/mh/internal/archive"
)

// A chain is the run loop's side of one chain: its counters and its draws.
type chain struct {
	*walker
	eval   *evaluator
	stream *stream
	kernel kernel
	tally

	// A row holds the parameters, the derived quantities, the log density and
	// the kernel's records. columns holds the kept rows.
	row        []float64
	rowVersion int
	columns    [][]float64
	recorder   recorder

	workerAt int // the next among the chains of the worker that has this one first
	shown    gauges
	_        cacheline.Pad
}

type tally struct {
	Steps        int  // in warm-up, then from 0 again in sampling
	Moves        int  // steps that changed the point
	Kept, Tested int  // draws, and how many of them checkRepeatable has had
	Resting      bool // it has reached the end of the round
}

func newChain(m *model, seed uint64, index int) *chain {
	c := &chain{eval: m.newEvaluator(), stream: newStream(seed, uint64(index))}
	c.walker = newWalker(c.eval, m.space, c.stream.Rand)
	return c
}

// persist leaves out the kept draws.
func (c *chain) persist(a *archive.Archive) {
	a.Visit(&c.tally)
	c.walker.persist(a)
	c.eval.persist(a)
	c.stream.persist(a)
}

// useKernel readies the chain to keep the draws of k.
func (c *chain) useKernel(k kernel) {
	width := len(c.eval.model.params) + 1
	c.kernel = k
	if c.recorder, _ = k.(recorder); c.recorder != nil {
		width += len(c.recorder.statNames())
	}
	c.row, c.columns = cacheline.Floats(width), make([][]float64, width)
}

// reserve makes room for n draws in all.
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
	for j, v := range c.row {
		c.columns[j][c.Kept] = v
	}
	c.Kept++
}

// kept returns the chain's draws, without copying them.
func (c *chain) kept() diag.Chain {
	columns := make([][]float64, len(c.columns))
	for j, column := range c.columns {
		columns[j] = column[:c.Kept:c.Kept]
	}
	named := len(c.eval.model.params)
	kept := diag.Chain{Values: columns[:named], LogProb: columns[named]}
	if c.recorder != nil {
		kept.Stats = map[string][]float64{}
		for i, name := range c.recorder.statNames() {
			kept.Stats[name] = columns[named+1+i]
		}
	}
	if a, ok := c.kernel.(annotator); ok {
		a.annotate(&kept)
	}
	return kept
}

// retest evaluates some of the new draws again: a few in a hundred, and the
// highest, since a chain holds on to a value that is wrongly high.
func (c *chain) retest() {
	logp := c.columns[len(c.eval.model.params)][c.Tested:c.Kept]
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
	c.Tested = c.Kept
}
