package mh

import (
	"fmt"
	"math"

	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/tmix"
)

// The stages of a chooser.
const (
	tryingJumps = iota
	usingNUTS
	usingJumps
)

// A chooser picks between Student-t jumps and NUTS, or mixes them. An effective
// draw costs NUTS ten or more gradients, and jumps about 2/rate - 1 plain
// evaluations, so jumps win if enough of them are accepted, and are tried first.
// Failing that, a few before each trajectory may still pay, or join the modes.
type chooser struct {
	jumps        *jumpAdapter
	nuts         *nutsAdapter
	severalModes bool
	stage        int
	mixedJumps   int // before each trajectory
}

func (c *chooser) current() adapter {
	if c.stage == usingNUTS {
		return c.nuts
	}
	return c.jumps
}

func (c *chooser) window() int { return c.current().window() }

// watching tells whether the jumps learn from the draws of NUTS.
func (c *chooser) watching() bool {
	return c.stage == usingNUTS && (c.nuts.trace.dim <= tmix.MaxSplitDim || c.severalModes)
}

func (c *chooser) tune(k int) {
	if c.current().tune(k); c.watching() {
		c.jumps.watch(k)
	}
}

func (c *chooser) pool() tuning {
	t := c.current().pool()
	switch rate, windows := c.jumps.JumpRate, c.jumps.Windows; {
	case c.stage == tryingJumps && c.jumps.mayYetFit():
	case c.stage == tryingJumps && windows > 0:
		// The rate that jumps must show, as the fit gets the chance to improve.
		tooFew := rate < [...]float64{0.15, 0.35, 0.4}[min(windows, 3)-1] && c.jumps.Lured == 0
		if tooFew || windows > 1 && (t.tau > 14 || c.jumps.Stickiness > 8) {
			c.stage, t.ready = usingNUTS, false
		}
	case c.stage == usingNUTS:
		if c.watching() {
			c.jumps.poolWatched()
			t.tau = c.mix(t.tau)
		}
		// Edges and cliffs of the density cut trajectories short.
		if totals := c.nuts.Totals; c.nuts.Windows > 1 && (totals.AtEdge > totals.All/2 || totals.Diverged > totals.All/20) {
			c.stage, c.mixedJumps, t.ready = usingJumps, 0, false
			c.jumps.trace.reset()
		}
	}
	return t
}

// mix sets the number of jumps that makes an effective draw cheapest, given the
// steps per effective draw of NUTS alone, and returns those of the mixture.
func (c *chooser) mix(tau float64) (mixedTau float64) {
	const most, jumpCost = 8, 0.7 // in leapfrog steps
	if c.mixedJumps = 0; c.severalModes {
		c.mixedJumps = most
		return tau
	}
	if tau > 8 { // jumps would hide how slowly NUTS gets to the tails
		return tau
	}
	// A short window flatters NUTS on a target that is too far from Gaussian for jumps.
	tau = max(tau, 2)
	leapfrogs := float64(c.nuts.Totals.Leapfrogs) / float64(c.nuts.Totals.All)
	best, mixedTau := 0.95*tau*leapfrogs, tau
	for n := 1; n <= most; n++ {
		// Later jumps gain less, as they start where the earlier ones stuck.
		correlation := (tau - 1) / (tau + 1) * math.Pow(1-c.jumps.JumpRate, math.Pow(float64(n), 0.7))
		mixed := (1 + correlation) / (1 - correlation)
		if cost := mixed * (leapfrogs + 0.5 + jumpCost*float64(n)); cost < best {
			c.mixedJumps, best, mixedTau = n, cost, mixed
		}
	}
	return mixedTau
}

func (c *chooser) freeze() {
	c.jumps.freeze()
	if c.stage == usingNUTS {
		c.nuts.freeze()
	}
}

func (c *chooser) kernel(k int) kernel {
	if c.mixedJumps > 0 {
		return nutsWithJumps{c.nuts.kernels[k], c.jumps.kernels[k], c.mixedJumps}
	}
	return c.current().kernel(k)
}

func (c *chooser) review(r *Result, minESS float64) []objection {
	objections := c.current().review(r, minESS)
	if c.mixedJumps > 0 {
		r.Method += fmt.Sprintf(", mixed with Student-t jumps (%d a trajectory)", c.mixedJumps)
	}
	return objections
}

func (c *chooser) persist(a *archive.Archive) {
	a.Visit(&c.stage, &c.mixedJumps)
	c.jumps.persist(a)
	c.nuts.persist(a)
}

// nutsWithJumps tries a few jumps before each trajectory.
type nutsWithJumps struct {
	*nutsKernel
	jumps *jumpKernel
	tries int
}

func (k nutsWithJumps) step() {
	for range k.tries {
		k.jumps.settle(k.jumps.propose(jumpMove))
	}
	k.nutsKernel.step()
}
