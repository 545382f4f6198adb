package mh

import (
	"math"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/tmix"
)

// The moves of the self-tuned Metropolis method. All but the jump first draw a
// component of the fit by its share in the present point, and use its shape.
const (
	jumpMove     = iota // an independent draw from the fit
	nudgeMove           // part of the way to such a draw: t-preconditioned Crank-Nicolson
	walkMove            // a random-walk step
	axisWalkMove        // a random-walk step of one coordinate
	axisJumpMove        // one coordinate drawn afresh, given the others
	numMoves
)

// jumpTuning is what warm-up learns.
type jumpTuning struct {
	Fit   tmix.Mixture
	Share [numMoves]float64 // of the steps; they sum to 1
	Nudge float64           // an angle: π/2 forgets the present point, and more overshoots the centre
	Walk  float64           // per whitened coordinate
	Axis  []float64         // in conditional widths
}

// A jumpKernel makes Metropolis-Hastings steps in free coordinates.
type jumpKernel struct {
	jumpTuning
	free *freeView

	here, there jumpPoint
	version     int // of the walker, when here was set
	axis        int // the coordinate last moved alone; they take turns
	scratch     []float64
	_           cacheline.Pad
}

type jumpPoint struct {
	U     []float64
	Value float64
	tmix.Place
}

func newJumpKernel(w *walker) *jumpKernel {
	dim := w.space.Free()
	k := &jumpKernel{free: newFreeView(w), scratch: cacheline.Floats(dim)}
	k.here.U, k.there.U, k.Axis = cacheline.Floats(dim), cacheline.Floats(dim), cacheline.Floats(dim)
	return k
}

func (k *jumpKernel) persist(a *archive.Archive) {
	a.Visit(&k.jumpTuning, &k.here, &k.there, &k.version, &k.axis)
}

func (k *jumpKernel) setTuning(t jumpTuning) {
	if len(t.Fit) != len(k.Fit) {
		k.here.Place, k.there.Place = t.Fit.NewPlace(), t.Fit.NewPlace()
	}
	t.Axis = append(k.Axis[:0], t.Axis...)
	k.jumpTuning, k.version = t, 0
}

func (k *jumpKernel) step() { k.settle(k.propose(k.choose())) }

// The log of the density over that of the fit tells how long jumps take to leave a point.
const logWeightStat = "jump_log_weight"

func (k *jumpKernel) logWeight() float64     { return k.here.Value - k.here.LogProb }
func (k *jumpKernel) statNames() []string    { return []string{logWeightStat} }
func (k *jumpKernel) record(stats []float64) { stats[0] = k.logWeight() }

func (k *jumpKernel) choose() (move int) { return pick(k.Share[:], k.free.w.rng.Float64()) }

// follow sets here from the walker, if something else has moved that.
func (k *jumpKernel) follow() {
	if w := k.free.w; k.version != w.version {
		k.here.Value, k.version = k.free.position(k.here.U), w.version
		k.Fit.Locate(&k.here.Place, k.here.U, k.scratch)
	}
}

// propose sets there and returns the log of its acceptance ratio.
func (k *jumpKernel) propose(move int) (logRatio float64) {
	w, here, there := k.free.w, &k.here, &k.there
	k.follow()
	if move == jumpMove {
		c := k.Fit.Pick(w.rng)
		k.Fit[c].Draw(there.Z[c], w.rng)
		k.spreadFrom(c)
		k.Fit.Weigh(&there.Place, k.scratch)
		logRatio = here.LogProb - there.LogProb
	} else {
		c := here.Owner(w.rng)
		switch move {
		case nudgeMove:
			logRatio = k.Fit[c].Nudge(there.Z[c], here.Z[c], k.scratch, k.Nudge, w.rng)
			k.spreadFrom(c)
		case walkMove:
			logRatio = k.Fit[c].Walk(there.Z[c], here.Z[c], k.scratch, k.Walk*k.stray(), w.rng)
			k.spreadFrom(c)
		default:
			logRatio = k.moveAxis(c, move == axisJumpMove)
		}
		k.Fit.Weigh(&there.Place, k.scratch)
		logRatio += there.LogShare(c) - here.LogShare(c)
	}
	there.Value = k.free.Value(there.U)
	return logRatio + there.Value - here.Value
}

func (k *jumpKernel) settle(logRatio float64) {
	if w := k.free.w; w.accepts(logRatio) {
		k.free.accept()
		k.here, k.there, k.version = k.there, k.here, w.version
	}
}

// spreadFrom sets all coordinates of there from those of component c.
func (k *jumpKernel) spreadFrom(c int) {
	k.Fit[c].Colour(k.there.U, k.there.Z[c])
	for other := range k.Fit {
		if other != c {
			k.Fit[other].Whiten(k.there.Z[other], k.there.U, k.scratch)
		}
	}
}

// stray returns 1 for most steps and otherwise a factor that may be very small
// or large, which forgives a scale that is wrong in some part of the target.
func (k *jumpKernel) stray() float64 {
	if rng := k.free.w.rng; rng.Float64() < 0.2 {
		return math.Exp(2 * rng.NormFloat64())
	}
	return 1
}

func (k *jumpKernel) moveAxis(c int, afresh bool) (logRatio float64) {
	rng, here, there := k.free.w.rng, &k.here, &k.there
	if k.axis++; k.axis >= len(here.U) {
		k.axis = 0
	}
	width := k.Fit[c].Conditional[k.axis]
	var shift float64
	if afresh { // from a Cauchy density around the fit's conditional centre
		const scale = 0.8
		from := vec.Dot(here.Z[c], k.Fit[c].Columns.Row(k.axis)) * width / scale
		to := rng.NormFloat64() / rng.NormFloat64()
		shift, logRatio = (to-from)*scale*width, math.Log((1+to*to)/(1+from*from))
	} else {
		shift = width * k.Axis[k.axis] * k.stray() * rng.NormFloat64()
	}
	copy(there.U, here.U)
	there.U[k.axis] += shift
	shift = there.U[k.axis] - here.U[k.axis]
	for c := range k.Fit {
		vec.AxpyTo(there.Z[c], shift, k.Fit[c].Columns.Row(k.axis), here.Z[c])
	}
	return logRatio
}
