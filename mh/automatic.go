package mh

import "github.com/ergodic/ergodic/mh/internal/archive"

// automatic is the Method that a nil Config.Method stands for.
type automatic struct{}

func (automatic) plan(t targetTraits) (plan, error) {
	if blocks := setApart(t.model.space, automatic{}); blocks != nil {
		return blocks.plan(t)
	}
	if t.gradient {
		return NUTS{}.plan(t)
	}
	return Metropolis{}.plan(t)
}

func (automatic) newAdapter(s setup) adapter {
	if blocks := setApart(s.walkers[0].space, automatic{}); blocks != nil {
		return blocks.newAdapter(s)
	}
	switch {
	case !s.walkers[0].density.hasGradient():
		return newJumpAdapter(s)
	case s.walkers[0].space.Free() > maxClimbDim:
		return newNUTSAdapter(NUTS{}, s)
	}
	return &chooser{jumps: newJumpAdapter(s), nuts: newNUTSAdapter(NUTS{}, s), severalModes: len(s.modes) > 1}
}

// The stages of a chooser.
const (
	tryingJumps = iota
	usingNUTS
	usingJumps
)

// A chooser picks between Student-t jumps and NUTS. An effective draw costs
// NUTS ten or more gradients, and jumps about 2/rate - 1 plain evaluations, so
// jumps win if enough of them are accepted, and are tried first. Where the
// target has several modes, NUTS keeps jumps between them.
type chooser struct {
	jumps        *jumpAdapter
	nuts         *nutsAdapter
	severalModes bool
	stage        int
}

func (c *chooser) current() adapter {
	if c.stage == usingNUTS {
		return c.nuts
	}
	return c.jumps
}

func (c *chooser) window() int { return c.current().window() }
func (c *chooser) tune(k int)  { c.current().tune(k) }

func (c *chooser) pool() tuning {
	t := c.current().pool()
	switch rate, windows := c.jumps.JumpRate, c.jumps.Windows; {
	case c.stage == tryingJumps && windows > 0:
		// The rate that jumps must show, as the fit gets the chance to improve.
		if rate < [...]float64{0.15, 0.35, 0.4}[min(windows, 3)-1] && c.jumps.Lured == 0 || windows > 1 && (t.tau > 14 || c.jumps.Stickiness > 8) {
			c.stage, t.ready = usingNUTS, false
		}
	case c.stage == usingNUTS && c.nuts.Windows > 1:
		// Edges and jumps of the density cut trajectories short.
		if totals := c.nuts.Totals; totals.AtEdge > totals.All/2 || totals.Diverged > totals.All/20 {
			c.stage, t.ready = usingJumps, false
		}
	}
	return t
}

func (c *chooser) freeze() {
	c.jumps.freeze()
	if c.stage == usingNUTS {
		c.nuts.freeze()
	}
}

func (c *chooser) mixes() bool { return c.stage == usingNUTS && c.severalModes }

func (c *chooser) kernel(k int) kernel {
	if c.mixes() {
		return nutsWithJumps{c.nuts.kernels[k], c.jumps.kernels[k]}
	}
	return c.current().kernel(k)
}

func (c *chooser) review(r *Result, minESS float64) []objection {
	objections := c.current().review(r, minESS)
	if c.mixes() {
		r.Method += ", mixed with Student-t jumps between the modes"
	}
	return objections
}

func (c *chooser) persist(a *archive.Archive) {
	a.Visit(&c.stage)
	c.jumps.persist(a)
	c.nuts.persist(a)
}

// nutsWithJumps tries a few jumps before each trajectory.
type nutsWithJumps struct {
	*nutsKernel
	jumps *jumpKernel
}

func (k nutsWithJumps) step() {
	for range 8 {
		k.jumps.settle(k.jumps.propose(jumpMove))
	}
	k.nutsKernel.step()
}
