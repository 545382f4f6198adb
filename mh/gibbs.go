package mh

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/mh/internal/archive"
)

// Gibbs is the Method of a [Block] whose law, given the other parameters, you
// can draw from. Every draw is accepted, so the sampler cannot tell if it follows
// the wrong law: compare a run with one that leaves the block's Method nil.
//
// Under [Tempered] the draw serves the target itself, and [Slice] takes its place
// at the other temperatures.
type Gibbs struct {
	// Draw writes new values of the block's parameters to dst, which arrives
	// with the present ones. x is the chain's point, with all the Target's
	// parameters; Draw must not write to it or keep it. Chains call Draw from
	// several goroutines at once.
	Draw func(dst, x []float64, rng *rand.Rand)
}

func (g Gibbs) plan(t targetTraits) (plan, error) {
	if g.Draw == nil {
		return plan{}, errorf(ErrConfig, "Gibbs.Draw is nil")
	}
	return plan{climb: !t.hasInit && t.climbable(), keepEvery: true}, nil
}

func (g Gibbs) newAdapter(s setup) adapter {
	if !is[*evaluator](s.walkers[0].root().density) {
		return Slice{}.newAdapter(s)
	}
	return newBurnIn("Gibbs", s, 30, func(w *walker) loneKernel {
		return &gibbsKernel{Gibbs: g, w: w, root: w.root(), dst: cacheline.Floats(len(w.x))}
	})
}

type gibbsKernel struct {
	Gibbs
	w, root *walker
	dst     []float64
}

func (k *gibbsKernel) step() {
	w := k.w
	copy(k.dst, w.x)
	k.Draw(k.dst, k.root.x, w.rng)
	if err := w.space.Explain(k.dst); err != nil {
		k.refuse(errorf(ErrProposal, "a Gibbs draw is out of range: %w", err))
	}
	logp := w.density.logProb(k.dst)
	if math.IsInf(logp, -1) {
		k.refuse(errorf(ErrProposal, "a Gibbs draw gave %v for %v, where the density is zero or NaN", k.dst, w.space.Names()))
	}
	w.moveTo(k.dst, logp)
}

func (k *gibbsKernel) refuse(err error) {
	abort(&PointError{Names: k.root.space.Names(), Point: slices.Clone(k.root.x), Err: err})
}

func (k *gibbsKernel) tune()                    { k.step() }
func (k *gibbsKernel) persist(*archive.Archive) {}
