package mh

import (
	"fmt"

	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/tmix"
)

// The stages of a chooser.
const (
	tryingJumps = iota
	usingNUTS
	usingJumps
	usingBoth
)

// A chooser picks between Student-t jumps and NUTS, or mixes them. An effective
// draw costs NUTS ten or more gradients, and jumps about 2/rate - 1 plain
// evaluations, so jumps win if enough of them are accepted, and are tried first.
// Failing that, NUTS finds the shape of the target, from which the jumps may get
// a better fit. They then do most of the work, or join the modes, and
// trajectories in between reach what the fit misses.
type chooser struct {
	jumps        *jumpAdapter
	nuts         *nutsAdapter
	severalModes bool
	choice
}

type choice struct {
	Stage        int
	Leapfrogs    float64 // per trajectory
	TauNUTS      float64 // its steps per effective draw
	Share        float64 // of the steps that are trajectories, while using both
	MixedWindows int
}

func (c *chooser) current() adapter {
	if c.Stage == usingNUTS {
		return c.nuts
	}
	return c.jumps
}

func (c *chooser) window() int { return c.current().window() }

// watching tells whether the jumps learn from the draws of NUTS.
func (c *chooser) watching() bool {
	return c.Stage == usingNUTS && (c.nuts.trace.dim <= tmix.MaxSplitDim || c.jumps.kernels[0].Fit[0].WalkDim() <= 6 || c.severalModes)
}

func (c *chooser) tune(k int) {
	if nuts := c.nuts.kernels[k]; c.Stage == usingBoth && nuts.free.w.rng.Float64() < c.Share {
		c.jumps.tuneBy(k, nuts)
	} else if c.current().tune(k); c.watching() {
		c.jumps.watch(k)
	}
}

func (c *chooser) pool() tuning {
	t := c.current().pool()
	switch rate, windows := c.jumps.JumpRate, c.jumps.Windows; {
	case c.Stage == tryingJumps && windows > 0:
		// The rate that jumps must show, as the fit gets the chance to improve.
		tooFew := rate < [...]float64{0.15, 0.35, 0.4}[min(windows, 3)-1] && c.jumps.Lured == 0
		if tooFew || windows > 1 && (t.tau > 14 || c.jumps.Stickiness > 8) {
			c.Stage, t.ready = usingNUTS, false
		}
	case c.Stage == usingNUTS:
		t = c.afterNUTS(t)
	case c.Stage == usingBoth:
		t = c.afterBoth(t)
	}
	return t
}

func (c *chooser) afterNUTS(t tuning) tuning {
	if c.MixedWindows > 0 { // jumps have had their second chance
		return t
	}
	watched, totals := c.watching(), c.nuts.Totals
	if watched {
		c.jumps.poolWatched()
	}
	c.Leapfrogs, c.TauNUTS = float64(totals.Leapfrogs)/float64(max(totals.All, 1)), t.tau
	// Alone, NUTS never gets ready on separate modes, and is slow to on a long ridge.
	overdue := c.nuts.Windows > 5 && (c.severalModes || c.jumps.JumpRate > 0.3)
	// In many dimensions a fit is dear, and repays itself only where NUTS is slow.
	promising := c.jumps.JumpRate > 0.05 && (c.nuts.trace.dim <= tmix.MaxSplitDim || c.Leapfrogs*t.tau > 40)
	switch {
	case c.nuts.Windows > 1 && (totals.AtEdge > totals.All/2 || totals.Diverged > totals.All/20):
		c.Stage = usingJumps // edges and cliffs of the density cut trajectories short
	case watched && (overdue || t.ready && (c.severalModes || promising)):
		c.useBoth()
	default:
		return t
	}
	c.jumps.trace.reset()
	return tuning{tau: t.tau}
}

func (c *chooser) useBoth() {
	c.Stage = usingBoth
	c.jumps.escort()
	c.setShare()
}

func (c *chooser) afterBoth(t tuning) tuning {
	c.MixedWindows++
	c.setShare()
	if c.jumps.JumpRate < 0.12 && !c.severalModes && !c.jumps.Reshaped {
		c.Stage = usingNUTS
		return tuning{ready: true, tau: c.TauNUTS}
	}
	t.ready = t.ready && c.MixedWindows > 1 || c.MixedWindows > 8
	return t
}

// setShare gives NUTS the share of the time that rejected jumps have of theirs.
func (c *chooser) setShare() {
	const jumpCost = 0.7 // in leapfrog steps
	rate := min(max(c.jumps.JumpRate, 0.1), 0.8)
	odds := (1 - rate) / rate * jumpCost / max(c.Leapfrogs, 1)
	c.Share = odds / (1 + odds)
}

func (c *chooser) freeze() {
	if c.Stage == usingNUTS && c.severalModes { // warm-up was cut short
		c.useBoth()
	}
	c.jumps.freeze()
	if c.Stage == usingNUTS || c.Stage == usingBoth {
		c.nuts.freeze()
	}
}

func (c *chooser) kernel(k int) kernel {
	if c.Stage == usingBoth {
		return escortedKernel{c.jumps.kernels[k], c.nuts.kernels[k], c.Share}
	}
	return c.current().kernel(k)
}

func (c *chooser) review(r *Result, minESS float64) []objection {
	if c.Stage != usingBoth {
		return c.current().review(r, minESS)
	}
	objections := c.nuts.reviewTrajectories(r)
	r.Method += fmt.Sprintf(", mixed with %.0f%% Student-t jumps%s", 100*(1-c.Share), describeFit(c.jumps.kernels[0].Fit))
	return append(objections, stuckInTail(r.Draws, minESS)...)
}

func (c *chooser) persist(a *archive.Archive) {
	a.Visit(&c.choice)
	c.jumps.persist(a)
	c.nuts.persist(a)
}

// An escortedKernel jumps, or in a share of its steps follows a trajectory.
type escortedKernel struct {
	*jumpKernel
	nuts  *nutsKernel
	share float64
}

func (k escortedKernel) step() {
	if k.free.w.rng.Float64() < k.share {
		k.nuts.step()
		k.follow()
	} else {
		k.jumpKernel.step()
	}
}
