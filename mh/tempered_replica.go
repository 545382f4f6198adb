package mh

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/archive"
)

// levels are the logs of the Target and of the reference at a point.
type levels struct {
	Target, Reference float64
}

// at returns the log of the tempered density.
func (v levels) at(beta float64) float64 {
	if beta == 1 || math.IsInf(v.Target, -1) {
		return v.Target
	}
	return beta*v.Target + (1-beta)*v.Reference
}

// gain is what tempering scales: the log likelihood, if the reference is a prior.
func (v levels) gain() float64 { return v.Target - v.Reference }

// A temperedDensity lies between the Target and the reference. It is zero
// wherever the Target is, also at beta 0.
type temperedDensity struct {
	target    *evaluator
	reference density
	beta      float64

	last, grad []float64 // the point last evaluated, and scratch
	lastLevels levels
}

func (d *temperedDensity) hasGradient() bool {
	return d.target.hasGradient() && d.reference.hasGradient()
}

func (d *temperedDensity) moveTo(x []float64) { d.target.moveTo(x) }

func (d *temperedDensity) logProb(x []float64) float64 {
	v := levels{Target: math.Inf(-1)}
	if reference := d.reference.logProb(x); !math.IsInf(reference, -1) {
		v = levels{d.target.logProb(x), reference}
	}
	return d.remember(x, v)
}

func (d *temperedDensity) logProbGrad(grad, x []float64) float64 {
	v := levels{Target: math.Inf(-1)}
	if reference := d.reference.logProbGrad(d.grad, x); !math.IsInf(reference, -1) {
		v = levels{d.target.logProbGrad(grad, x), reference}
		vec.Scale(grad, d.beta, grad)
		vec.Axpy(grad, 1-d.beta, d.grad)
	}
	return d.remember(x, v)
}

func (d *temperedDensity) remember(x []float64, v levels) float64 {
	copy(d.last, x)
	d.lastLevels = v
	return v.at(d.beta)
}

// A replica is one chain's walker on one rung. The cold one is the chain's own.
type replica struct {
	*walker
	tempered temperedDensity
	stream   *stream // nil on the cold rung
	prior    Prior   // not nil on a rung that draws from it
	standing
	_ cacheline.Pad
}

// standing is what a replica knows of its point. It travels with the point.
type standing struct {
	Levels  levels
	Version int  // of the walker, when Levels was set
	FromHot bool // the point has been on the hottest rung since it was last cold
}

func (r *replica) cold() bool { return r.stream == nil }

func (r *replica) persist(a *archive.Archive) {
	if a.Visit(&r.standing); !r.cold() {
		r.walker.persist(a)
		r.stream.persist(a)
		r.tempered.target.persist(a)
		persistUser(a, r.tempered.target.target)
	}
}

// place puts the replica at x, where it has the given standing.
func (r *replica) place(x []float64, s standing) {
	r.moveTo(x, s.Levels.at(r.tempered.beta))
	r.standing, r.Version = s, r.version
}

// refresh brings the levels up to date after a move.
func (r *replica) refresh() {
	d := &r.tempered
	switch {
	case r.Version == r.version:
	case r.cold():
		if r.Levels = (levels{r.logp, d.reference.logProb(r.x)}); math.IsInf(r.Levels.Reference, -1) {
			abort(d.target.errorAt(r.x, errorf(ErrConfig, "the prior is zero where the Target is not; "+
				"the Target's LogProb must be the log prior plus the log likelihood, as Posterior makes it")))
		}
	default:
		if !slices.Equal(d.last, r.x) {
			d.logProb(r.x)
		}
		r.Levels = d.lastLevels
	}
	r.Version = r.version
}

// redraw puts the replica at a new draw from the prior. The likelihood may be
// zero there, and counts as zero outside the Target's constraints.
func (r *replica) redraw() {
	r.prior.Draw(r.x, r.rng)
	r.Levels = levels{Target: math.Inf(-1)}
	if sum := vec.Sum(r.x); math.IsNaN(sum) {
		abort(r.tempered.target.errorAt(r.x, errorf(ErrDensity, "the prior's Draw gave NaN")))
	} else if !math.IsInf(sum, 0) && r.space.Contains(r.x) {
		r.tempered.logProb(r.x)
		r.Levels = r.tempered.lastLevels
	}
}

// absorb takes over the counts of a helper that evaluates on e's behalf.
func (e *evaluator) absorb(helper *evaluator) {
	if helper != e {
		e.calls, e.nans = e.calls+helper.calls, e.nans+helper.nans
		helper.calls, helper.nans = 0, 0
	}
}
