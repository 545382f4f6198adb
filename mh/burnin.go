package mh

import (
	"slices"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/mh/internal/archive"
)

// maxWatched is the most quantities that a watch follows.
const maxWatched = 2000

// A watch tells when the chains have forgotten their starts, over windows that
// double. It follows the quantities on which the run will be judged, since
// others, such as labelled components, may never agree.
type watch struct {
	walkers []*walker
	length  int
	trace   *trace      // nil within a block, whose Blocks keeps watch
	columns []int       // among the parameters, then the derived quantities
	rows    [][]float64 // by chain
	derived [][]float64 // likewise, if any are followed
}

func newWatch(walkers []*walker, length int) *watch {
	t := &watch{walkers: walkers, length: length}
	w := walkers[0]
	if w.root() != w {
		return t
	}
	derived := 0
	if e, ok := w.density.(*evaluator); ok && e.model.judged != nil {
		for _, name := range e.model.judged[:min(len(e.model.judged), maxWatched)] {
			t.columns = append(t.columns, slices.IndexFunc(e.model.params, func(p diag.Param) bool { return p.Name == name }))
		}
		derived = len(e.model.params) - len(w.x)
	} else {
		for i := 0; i < len(w.x); i += 1 + len(w.x)/maxWatched {
			t.columns = append(t.columns, i)
		}
	}
	t.trace = newTrace(len(walkers), len(t.columns), 256)
	for range walkers {
		t.rows = append(t.rows, cacheline.Floats(len(t.columns)))
		if slices.Max(t.columns) >= len(w.x) {
			t.derived = append(t.derived, cacheline.Floats(derived))
		}
	}
	return t
}

// observe records a step of chain k.
func (t *watch) observe(k int) {
	if t.trace == nil {
		return
	}
	w := t.walkers[k]
	if p := &t.trace.paths[k]; p.Steps%p.Every == 0 { // the trace passes over the other steps
		if t.derived != nil {
			e := w.density.(*evaluator)
			e.derive(t.derived[k], e.argument(w.x))
			e.calling = nil
		}
		for j, i := range t.columns {
			if i < len(w.x) {
				t.rows[k][j] = w.x[i]
			} else {
				t.rows[k][j] = t.derived[k][i-len(w.x)]
			}
		}
	}
	t.trace.add(k, w.logp, t.rows[k])
}

// close ends a window, and returns its effective size and the steps per
// effective draw.
func (t *watch) close() (ess, tau float64) {
	t.length = min(2*t.length, 1<<30)
	if t.trace == nil {
		return maxWatchESS, 1
	}
	defer t.trace.reset()
	if _, to := t.trace.settled(); to < 12 {
		return t.trace.mixing()
	}
	if varying := t.varying(); varying.dim > 0 {
		return varying.mixing()
	}
	return maxWatchESS, 1
}

// The effective sizes of a window at which the starts are forgotten, and at
// which no more tuning is worth waiting for.
const minWatchESS, maxWatchESS = 50, 400

// varying returns the trace without the quantities that have one value in all
// chains, as a discrete one may.
func (t *watch) varying() *trace {
	var columns []int
	for j, sd := range t.trace.spread() {
		if sd != 0 {
			columns = append(columns, 1+j)
		}
	}
	if len(columns) == t.trace.dim {
		return t.trace
	}
	v := &trace{dim: len(columns), paths: slices.Clone(t.trace.paths)}
	for k := range v.paths {
		v.paths[k].Values = nil
		for i := range v.paths[k].Rows {
			row := t.trace.paths[k].row(i)
			v.paths[k].Values = append(v.paths[k].Values, row[0])
			for _, j := range columns {
				v.paths[k].Values = append(v.paths[k].Values, row[j])
			}
		}
	}
	return v
}

func (t *watch) window() int { return t.length }

func (t *watch) freeze() {
	if t.trace != nil {
		t.trace.release()
	}
}

func (t *watch) persist(a *archive.Archive) {
	if a.Visit(&t.length); t.trace != nil {
		t.trace.persist(a)
	}
}

// A loneKernel learns nothing from other chains.
type loneKernel interface {
	kernel
	// tune is a step in warm-up.
	tune()
	persist(a *archive.Archive)
}

// burnIn is the adapter of loneKernels: it waits until the chains have forgotten
// their starts.
type burnIn struct {
	*watch
	name    string
	kernels []loneKernel
}

func newBurnIn(name string, s setup, window int, newKernel func(w *walker) loneKernel) *burnIn {
	b := &burnIn{watch: newWatch(s.walkers, window), name: name}
	for _, w := range s.walkers {
		b.kernels = append(b.kernels, newKernel(w))
	}
	return b
}

func (b *burnIn) tune(k int) {
	b.kernels[k].tune()
	b.observe(k)
}

func (b *burnIn) pool() tuning {
	ess, tau := b.close()
	return tuning{ready: ess >= minWatchESS, tau: tau}
}

func (b *burnIn) kernel(k int) kernel { return b.kernels[k] }

func (b *burnIn) review(r *Result, _ float64) []objection {
	r.Method = b.name
	return nil
}

func (b *burnIn) persist(a *archive.Archive) {
	b.watch.persist(a)
	for _, k := range b.kernels {
		k.persist(a)
	}
}
