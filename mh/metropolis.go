package mh

import (
	"math"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/space"
	"github.com/ergodic/ergodic/mh/internal/archive"
)

// Metropolis is the Metropolis-Hastings method, which needs no gradient.
//
// With a nil Proposal it tunes itself, for up to [MaxTunedDim] parameters.
// Warm-up finds the modes, fits Student-t densities to the target, and learns
// how to mix jumps from that fit with random-walk and one-parameter moves.
// Discrete and periodic parameters and directions are left to [Slice]. Any other
// Proposal is used as given.
type Metropolis struct {
	Proposal Proposal
}

// MaxTunedDim is the largest number of parameters for which [Metropolis] tunes
// its own proposal. Its steps cost the square of that number, and few
// posteriors of more than a hundred parameters converge without gradients.
const MaxTunedDim = 500

func (m Metropolis) plan(t targetTraits) (plan, error) {
	if m.Proposal != nil {
		if _, err := build(m.Proposal, t.dim, newStream(0, 0).Rand); err != nil {
			return plan{}, errorf(ErrConfig, "%w", err)
		}
		return plan{climb: !t.hasInit && t.climbable(), scatter: m.Proposal, keepEvery: true}, nil
	}
	if blocks := setApart(t.model.space, m); blocks != nil {
		return blocks.plan(t)
	}
	if t.dim > MaxTunedDim {
		return plan{}, errorf(ErrTooLarge, "Metropolis tunes itself for up to %d parameters, not %d; "+
			"give the Target a gradient (fit/expr writes it for you), or split it into blocks", MaxTunedDim, t.dim)
	}
	return plan{climb: true, gradient: t.gradient, straighten: true, unfunnel: true}, nil
}

func (m Metropolis) newAdapter(s setup) adapter {
	if blocks := setApart(s.walkers[0].space, m); m.Proposal == nil && blocks != nil {
		return blocks.newAdapter(s)
	}
	if m.Proposal == nil {
		return newJumpAdapter(s)
	}
	return newBurnIn("Metropolis with a fixed proposal", s, 200, func(w *walker) loneKernel { return newProposalKernel(w, m.Proposal) })
}

// A proposalKernel makes Metropolis-Hastings steps in the user's parameters.
type proposalKernel struct {
	w         *walker
	proposal  Proposal
	from, dst []float64
}

func newProposalKernel(w *walker, p Proposal) *proposalKernel {
	p, err := build(p, len(w.x), w.rng)
	if err != nil {
		abort(errorf(ErrConfig, "%w", err))
	}
	return &proposalKernel{w, fitted(p, w.space), cacheline.Floats(len(w.x)), cacheline.Floats(len(w.x))}
}

// propose fills dst and returns its log density and Hastings term.
func (k *proposalKernel) propose() (logp, logRatio float64) {
	w := k.w
	for i, v := range w.x {
		k.from[i], k.dst[i] = v, v
	}
	logRatio = k.proposal.Propose(k.dst, k.from, w.rng)
	inside := w.space.Contains(k.dst)
	for i, v := range k.dst {
		if !(math.Abs(v) < space.Largest) {
			if inside = false; math.IsNaN(v) {
				k.refuse(errorf(ErrProposal, "it proposed NaN for %s", w.space.Names()[i]))
			}
		}
	}
	if !inside {
		if i := w.space.Fractional(k.dst); i >= 0 {
			k.refuse(errorf(ErrProposal, "it proposed %v for %s, which is discrete", k.dst[i], w.space.Names()[i]))
		}
	}
	if !inside || logRatio < -math.MaxFloat64 {
		return math.Inf(-1), 0
	}
	logp = w.density.logProb(k.dst)
	if !(logRatio <= math.MaxFloat64) && !math.IsInf(logp, -1) {
		k.refuse(errorf(ErrProposal, "its log ratio is %v for the candidate %v; it must be log q(x|dst) - log q(dst|x)", logRatio, k.dst))
	}
	return logp, logRatio
}

func (k *proposalKernel) refuse(err error) {
	abort(&PointError{Names: k.w.space.Names(), Point: append([]float64(nil), k.w.x...), Err: err})
}

func (k *proposalKernel) step() {
	if logp, logRatio := k.propose(); k.w.accepts(logp - k.w.logp + logRatio) {
		k.w.moveTo(k.dst, logp)
	}
}

func (k *proposalKernel) tune()                      { k.step() }
func (k *proposalKernel) persist(a *archive.Archive) { persistProposal(a, k.proposal) }
