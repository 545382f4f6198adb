package mh

import (
	"math"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/space"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/archive"
)

// fastSlowTuning is what the chains share.
type fastSlowTuning struct {
	// The fast walker holds the fast coordinates less Shear (slow - Origin),
	// so that a slow move takes them along their correlation.
	Shear, Origin []float64
	FastSteps     int // after each slow one
	DragSteps     int // within each slow one
}

// A fastSlowKernel moves a chain through two walkers, one for the slow free
// coordinates and one for the fast.
type fastSlowKernel struct {
	*fastSlowTuning
	free                   *freeView
	version                int // of the chain's walker, when the two were set
	slow, fast             *walker
	slowKernel, fastKernel *jumpKernel
	u, offset              []float64

	// While dragging, the fast walker's density is blended from those at the
	// slow point and at goal.
	goal          []float64
	blend         float64
	at, tried     [2]float64 // the two values at its point, and at the last one tried
	home, dragged []float64  // its point before and after
	draggedValue  float64
	_             cacheline.Pad
}

func newFastSlowKernel(w *walker, numSlow int, t *fastSlowTuning) *fastSlowKernel {
	dim := w.space.Free()
	names := make([]string, dim)
	for i := range names {
		names[i] = w.space.FreeName(i)
	}
	k := &fastSlowKernel{
		fastSlowTuning: t, free: newFreeView(w), u: cacheline.Floats(dim), offset: cacheline.Floats(numSlow),
		home: cacheline.Floats(dim - numSlow), dragged: cacheline.Floats(dim - numSlow),
	}
	k.slow = newWalker(slowDensity{k: k}, must(space.New(names[:numSlow], nil)), w.rng)
	k.fast = newWalker(fastDensity{k: k}, must(space.New(names[numSlow:], nil)), w.rng)
	return k
}

func (k *fastSlowKernel) persist(a *archive.Archive) {
	a.Visit(&k.version)
	k.slow.persist(a)
	k.fast.persist(a)
}

// shear adds sign times the shear at the slow point to fast, and writes it to dst.
func (k *fastSlowKernel) shear(dst []float64, sign float64, slow, fast []float64) {
	vec.AxpyTo(k.offset, -1, k.Origin, slow)
	vec.MatVec(dst, k.Shear, k.offset)
	vec.AxpyTo(dst, sign, dst, fast)
}

func (k *fastSlowKernel) value(slow, fast []float64) float64 {
	k.shear(k.u[copy(k.u, slow):], 1, slow, fast)
	return k.free.Value(k.u)
}

// setValue tells a walker that its density has changed to the given value.
func setValue(w *walker, logp float64) {
	w.logp = logp
	w.version++
}

// follow sets the two walkers from the chain's, if something else has moved that.
func (k *fastSlowKernel) follow() {
	if k.version != k.free.w.version {
		value := k.free.position(k.u)
		k.shear(k.fast.x, -1, k.u[:copy(k.slow.x, k.u)], k.u[len(k.slow.x):])
		setValue(k.fast, value)
		k.version = k.free.w.version
	}
}

func (k *fastSlowKernel) step() { k.cycle(k.slowKernel, k.fastKernel) }

// cycle makes one slow step and then the fast ones.
func (k *fastSlowKernel) cycle(slow, fast kernel) {
	k.follow()
	setValue(k.slow, k.fast.logp)
	slow.step()
	for range k.FastSteps {
		fast.step()
	}
	if !math.IsInf(k.value(k.slow.x, k.fast.x), -1) {
		k.free.accept()
		k.version = k.free.w.version
	}
}

// drag takes the fast walker through densities that blend from the slow point's
// to goal's, where its value is there. It returns the log ratio with which to
// accept goal and the dragged point (Neal 2005), and puts the walker back.
func (k *fastSlowKernel) drag(goal []float64, there float64) (logRatio float64) {
	fast, here := k.fast, k.fast.logp
	copy(k.home, fast.x)
	k.goal, k.at = goal, [2]float64{here, there}
	logRatio = there - here
	for i := range k.DragSteps {
		k.blend = float64(i+1) / float64(k.DragSteps+1)
		setValue(fast, k.blended(k.at))
		k.fastKernel.axis = fast.rng.IntN(len(fast.x)) // the steps must be the same backwards
		k.fastKernel.step()
		logRatio += k.at[1] - k.at[0]
	}
	copy(k.dragged, fast.x)
	copy(fast.x, k.home)
	setValue(fast, here)
	k.draggedValue, k.blend = k.at[1], 0
	return logRatio / float64(k.DragSteps+1)
}

func (k *fastSlowKernel) blended(values [2]float64) float64 {
	return (1-k.blend)*values[0] + k.blend*values[1]
}

// noGradient is part of a density that has none.
type noGradient struct{}

func (noGradient) hasGradient() bool                  { return false }
func (noGradient) logProbGrad(_, _ []float64) float64 { panic("mh: the density has no gradient") }

// slowDensity gives, for a candidate, the value that makes the Metropolis test
// that of dragging.
type slowDensity struct {
	noGradient
	k *fastSlowKernel
}

func (d slowDensity) logProb(slow []float64) float64 {
	there := d.k.value(slow, d.k.fast.x)
	if math.IsInf(there, -1) {
		return there
	}
	return d.k.drag(slow, there) + d.k.fast.logp
}

func (d slowDensity) moveTo([]float64) {
	copy(d.k.fast.x, d.k.dragged)
	setValue(d.k.fast, d.k.draggedValue)
}

type fastDensity struct {
	noGradient
	k *fastSlowKernel
}

func (d fastDensity) logProb(fast []float64) float64 {
	k := d.k
	if k.tried[0] = k.value(k.slow.x, fast); k.blend == 0 || math.IsInf(k.tried[0], -1) {
		return k.tried[0]
	}
	k.tried[1] = k.value(k.goal, fast)
	return k.blended(k.tried)
}

func (d fastDensity) moveTo([]float64) { d.k.at = d.k.tried }
