package mh

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Chain is one Metropolis-Hastings chain that the caller steps. It is a
// markov.Chain[[]float64]. It tunes and judges nothing; [Sample] does both.
type Chain struct {
	eval   *evaluator
	kernel *proposalKernel
	state  []float64
	steps  int
}

// NewChain returns a chain on t that stands at start and draws from src.
func NewChain(t Target, p Proposal, start []float64, src rand.Source) (c *Chain, err error) {
	if src == nil {
		return nil, errorf(ErrConfig, "the random source is nil; pass one such as rand.NewPCG(1, 2)")
	}
	var eval *evaluator
	guard(&err, func() {
		m := must(newModel(t))
		if err := m.checkStart(start); err != nil {
			abort(errorf(ErrConfig, "the start %w", err))
		}
		eval = m.newEvaluator()
		w := newWalker(eval, m.space, rand.New(src))
		kernel := newProposalKernel(w, p)
		startAt(w, eval, start)
		c = &Chain{eval: eval, kernel: kernel, state: slices.Clone(start)}
	})
	if eval != nil {
		err = eval.locate(err)
	}
	return c, err
}

// must aborts on an error.
func must[T any](v T, err error) T {
	if err != nil {
		abort(err)
	}
	return v
}

// Step makes one step; a rejected step repeats the point. After an error the
// chain stands at its last good point.
func (c *Chain) Step() (err error) {
	defer func() {
		if r := recover(); r != nil {
			err, c.eval.calling = c.eval.locate(errorOf(r)), nil
		}
	}()
	c.steps++
	c.kernel.step()
	c.eval.checkNaN(c.kernel.w.x, c.kernel.w.logp)
	return nil
}

// State returns the chain's point, which is valid until the next Step.
func (c *Chain) State() []float64 {
	copy(c.state, c.kernel.w.x)
	return c.state
}

// LogProb returns the log density at the chain's point.
func (c *Chain) LogProb() float64 { return c.kernel.w.logp }

// Acceptance returns the share of the steps so far that were accepted, or NaN
// before the first.
func (c *Chain) Acceptance() float64 {
	if c.steps == 0 {
		return math.NaN()
	}
	const versionAtStart = 2
	return float64(c.kernel.w.version-versionAtStart) / float64(c.steps)
}
