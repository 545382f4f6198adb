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
// Any other Proposal is used as given.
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
		return plan{climb: !t.hasInit && t.dim <= maxClimbDim, scatter: m.Proposal, keepEvery: true}, nil
	}
	if t.dim > MaxTunedDim {
		return plan{}, errorf(ErrTooLarge, "Metropolis tunes itself for up to %d parameters, not %d; "+
			"give the Target a gradient (fit/expr writes it for you), or split it into blocks", MaxTunedDim, t.dim)
	}
	return plan{climb: true, gradient: t.gradient}, nil
}

func (m Metropolis) newAdapter(s setup) adapter {
	if m.Proposal == nil {
		return newJumpAdapter(s)
	}
	a := &burnIn{trace: newTrace(len(s.walkers), len(s.walkers[0].x), 256), length: 200}
	for _, w := range s.walkers {
		a.kernels = append(a.kernels, newProposalKernel(w, m.Proposal))
	}
	return a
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
	return &proposalKernel{w, p, cacheline.Floats(len(w.x)), cacheline.Floats(len(w.x))}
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

// burnIn is the warm-up of a kernel that has nothing to tune: it waits until
// the chains have forgotten their starts.
type burnIn struct {
	kernels []*proposalKernel
	trace   *trace
	length  int
}

func (b *burnIn) window() int { return b.length }

func (b *burnIn) tune(k int) {
	b.kernels[k].step()
	w := b.kernels[k].w
	b.trace.add(k, w.logp, w.x)
}

func (b *burnIn) pool() tuning {
	ess, tau := b.trace.mixing()
	b.trace.reset()
	b.length *= 2
	return tuning{ready: ess >= 50, tau: tau}
}

func (b *burnIn) freeze()             {}
func (b *burnIn) kernel(k int) kernel { return b.kernels[k] }

func (b *burnIn) review(r *Result, _ float64) []objection {
	r.Method = "Metropolis with a fixed proposal"
	return nil
}

func (b *burnIn) persist(a *archive.Archive) {
	a.Visit(&b.length)
	b.trace.persist(a)
	for _, k := range b.kernels {
		persistProposal(a, k.proposal)
	}
}
