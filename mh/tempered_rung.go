package mh

import (
	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/climb"
)

// A rung is one temperature: its replicas in all chains, and the adapter that
// tunes their kernels together.
type rung struct {
	rungPlan
	replicas []*replica // by chain
	adapter  adapter    // nil where the prior is drawn from
}

// A rungPlan is what it takes to make a rung again.
type rungPlan struct {
	Beta  float64
	Modes []climb.Peak // with which its adapter was made
	Ready bool         // its adapter has said so
}

// newRung returns a rung without an adapter. Unless it is the cold one, its
// replicas have yet to be seeded and placed.
func (a *temperedAdapter) newRung(beta float64, cold bool) *rung {
	r := &rung{rungPlan: rungPlan{Beta: beta}}
	for k, w := range a.setup.walkers {
		p := &replica{walker: w}
		d := &p.tempered
		*d = temperedDensity{target: a.ladders[k].eval, reference: &a.Reference, beta: beta}
		if a.prior != nil {
			e := a.prior.newEvaluator()
			if d.reference = e; beta == 0 {
				p.prior = drawerOf(e)
			}
		}
		if !cold {
			d.target, d.last, d.grad = a.model.newEvaluator(), cacheline.Floats(len(w.x)), cacheline.Floats(len(w.x))
			p.stream = newStream(0, 0)
			p.walker = newWalker(d, w.space, p.stream.Rand)
		}
		r.replicas = append(r.replicas, p)
	}
	return r
}

// renew brings the replicas up to date with the rung's beta and the reference.
func (r *rung) renew() {
	for _, p := range r.replicas {
		switch p.tempered.beta = r.Beta; {
		case p.cold():
			p.Version = 0
			p.refresh()
		case p.prior == nil:
			p.Levels.Reference = p.tempered.reference.logProb(p.x)
			p.place(p.x, p.standing)
		}
	}
}

// maxRungModes is the most modes of which a rung's own method is told. More would
// slow each of its steps, so they are left to the swaps and the cold rung's leaps.
const maxRungModes = 8

// startAdapter gives a rung a new adapter, unless it draws from the prior.
func (a *temperedAdapter) startAdapter(r *rung) {
	s := a.setup
	s.walkers, s.modes = nil, r.Modes
	for _, p := range r.replicas {
		s.walkers = append(s.walkers, p.walker)
	}
	if r.replicas[0].cold() && len(a.Modes) > 0 {
		a.leaper = newJumpAdapter(s)
	}
	if len(s.modes) > maxRungModes {
		s.modes = s.modes[:1]
	}
	if r.replicas[0].prior == nil {
		r.adapter = a.method.inner().newAdapter(s)
	}
}

func (a *temperedAdapter) coldSetup() setup {
	s := a.setup
	if len(a.Modes) > 0 {
		s.modes = a.Modes
	}
	return s
}

// outline pictures the reference. It needs modes.
func (a *temperedAdapter) outline() outline {
	if a.prior != nil {
		h := a.hunters[0]
		if o, ok := outlineOfPrior(h.free.w, h.prior, h.stream.Rand); ok {
			return o
		}
	}
	return outlineAround(a.model, a.Modes)
}

// arrange moves the ladder to new betas. Each takes over the old rung that is
// nearest to it, with its tuning unless afresh; where that rung is taken, a new
// one starts from the points of the next colder.
func (a *temperedAdapter) arrange(betas []float64, nearest []int, afresh bool) {
	for _, l := range a.ladders {
		l.settle()
	}
	var o outline
	if len(a.Modes) > 0 {
		o = a.outline()
	}
	old, last := a.rungs, len(betas)-1
	a.rungs = nil
	for i, beta := range betas {
		r := old[nearest[i]]
		ends := i == 0 || i == last && nearest[i] > 0
		if !ends && (nearest[i] == nearest[i-1] || nearest[i] == len(old)-1) {
			r = a.newRung(beta, false)
			for k, p := range r.replicas {
				colder := a.rungs[i-1].replicas[k]
				p.stream.pcg = newStream(a.setup.walkers[k].rng.Uint64(), 0).pcg
				p.place(colder.x, standing{Levels: colder.Levels})
			}
		}
		r.Beta = beta
		if r.renew(); afresh || r.adapter == nil {
			if r.Modes = a.coldSetup().modes; i > 0 && len(a.Modes) > 0 {
				r.Modes = o.heated(a.Modes, beta)
			}
			r.Ready = false
			a.startAdapter(r)
		}
		a.rungs = append(a.rungs, r)
	}
	a.linkLadders()
}

func (a *temperedAdapter) linkLadders() {
	for k, l := range a.ladders {
		l.replicas = nil
		for _, r := range a.rungs {
			l.replicas = append(l.replicas, r.replicas[k])
		}
	}
}

func (a *temperedAdapter) betas() (betas []float64) {
	for _, r := range a.rungs {
		betas = append(betas, r.Beta)
	}
	return betas
}

func (a *temperedAdapter) persistRungs(ar *archive.Archive) {
	var plans []rungPlan
	for _, r := range a.rungs {
		plans = append(plans, r.rungPlan)
	}
	ar.Visit(&plans)
	for i, plan := range plans {
		if ar.Loading() {
			a.rungs = append(a.rungs, a.newRung(plan.Beta, i == 0))
		}
		r := a.rungs[i]
		for _, p := range r.replicas {
			p.persist(ar)
		}
		if ar.Err() != nil {
			return
		}
		if ar.Loading() {
			r.rungPlan = plan
			a.startAdapter(r)
		}
		if r.adapter != nil {
			r.adapter.persist(ar)
		}
	}
	if a.linkLadders(); a.leaper != nil {
		a.leaper.persist(ar)
	}
}
