package mh

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/climb"
)

// maxRevisions bounds how often warm-up changes the ladder, and maxFinds how
// often new modes prolong the hunt.
const maxRevisions, maxFinds = 14, 6

// A temperedAdapter tunes the ladders of all chains. Between windows it lets each
// rung's adapter learn, then takes in new modes, widens the reference and moves
// the rungs.
type temperedAdapter struct {
	method  Tempered
	setup   setup
	model   *model
	prior   *model // nil without a proper one,
	noPrior string // and then why
	workers int    // in all

	rungs   []*rung // cold first; nil until the first window
	ladders []*ladder
	jobs    []func(i int) // by chain: the parts of a step of warm-up
	hunters []*hunter     // nil if the modes cannot be climbed to
	leaper  *jumpAdapter  // likewise; it fits the modes for the cold rung
	trace   *trace        // of the cold rung, if the reference follows it
	temperedLessons
}

type temperedLessons struct {
	Modes            []climb.Peak // heaviest first
	Reference        wideReference
	Steps            []int // by chain, in this window
	Length           int
	Revisions, Finds int
	Calls            int     // per step, in the last window
	CallsBefore      int     // of the first chain, before this window
	Tau              float64 // of the cold rung, in the last window
	Frozen           bool
}

func (m Tempered) newAdapter(s setup) adapter {
	chains := len(s.walkers)
	a := &temperedAdapter{method: m, setup: s, model: s.walkers[0].density.(*evaluator).model}
	a.prior, a.noPrior = priorOf(a.model)
	a.Steps, a.Length = make([]int, chains), max(50, 200/chains)
	a.workers = cmp.Or(s.workers, runtime.GOMAXPROCS(0))
	each := max(1, s.workers/chains)
	if s.workers == 0 {
		each = (a.workers + chains - 1) / chains
	}
	if len(a.model.space.Special()) == 0 {
		a.Modes = s.modes
	}
	for k, w := range s.walkers {
		l := newLadder(w, each, m.Anytime)
		if len(a.Modes) > 0 {
			l.hunter = newHunter(a.model, a.prior, a.Modes, a.quota())
			a.hunters = append(a.hunters, l.hunter)
		}
		a.ladders, a.jobs = append(a.ladders, l), append(a.jobs, func(i int) { a.tunePart(k, i) })
	}
	if a.prior == nil {
		a.trace = newTrace(chains, a.model.space.Dim(), 128)
	}
	return a
}

// quota returns each hunter's share of the probes.
func (a *temperedAdapter) quota() int { return huntQuota(a.model.space.Free())/len(a.Steps) + 1 }

// begin sets up the first ladder. newAdapter cannot, because it is also called
// to restore a run, and must leave the chains' random streams alone.
func (a *temperedAdapter) begin() {
	if a.rungs != nil {
		return
	}
	for k, h := range a.hunters {
		h.stream.pcg = newStream(a.setup.walkers[k].rng.Uint64(), 0).pcg
	}
	if a.prior == nil {
		var e extent
		for _, w := range a.setup.walkers {
			e.include(w.x)
		}
		e.includeModes(a.setup.walkers[0], a.Modes)
		a.Reference.cover(e)
	}
	factors := slices.Repeat([]float64{100}, a.model.space.Dim())
	if len(a.Modes) > 0 {
		factors = a.outline().varianceFactors(&a.Modes[0])
	}
	guess := gaussianProfile(factors)
	betas, _ := guess.spaced(cmp.Or(a.method.Rungs, guess.bestRungs()))
	a.rungs = []*rung{a.newRung(1, true)}
	a.rungs[0].renew()
	a.arrange(betas, make([]int, len(betas)), true)
	a.openWindow()
}

func (a *temperedAdapter) window() int { a.begin(); return a.Length }

func (a *temperedAdapter) tune(k int) {
	l := a.ladders[k]
	if a.Frozen {
		l.step()
		return
	}
	defer l.settle()
	if a.Steps[k]++; a.Steps[k] == a.Length/4 {
		clear(l.Swaps) // the replicas were still settling on their rungs
	}
	l.swap(nil)
	if l.hunter != nil && !l.hunter.done() {
		copy(l.x, l.replicas[a.Steps[k]/2%len(l.replicas)].x)
		l.scan(len(l.replicas)+1, a.jobs[k])
	} else {
		l.scan(len(l.replicas), a.jobs[k])
	}
	if cold := l.replicas[0]; a.trace != nil {
		a.trace.add(k, cold.logp, cold.x)
	}
}

// tunePart moves chain k's replica on rung i. The job after the last is the hunt.
func (a *temperedAdapter) tunePart(k, i int) {
	l := a.ladders[k]
	switch {
	case i == len(a.rungs):
		l.hunter.step(l.x)
	case l.replicas[i].prior != nil:
		l.replicas[i].redraw()
	default:
		if i == 0 && a.leaper != nil {
			a.leaper.tune(k)
			a.leaper.tune(k)
		}
		a.rungs[i].adapter.tune(k)
		l.replicas[i].refresh()
	}
}

func (a *temperedAdapter) pool() tuning {
	defer a.openWindow()
	steps, chains := slices.Min(a.Steps), len(a.ladders)
	if a.Frozen || steps < 12 {
		return tuning{ready: a.Frozen, tau: max(a.Tau, 1)}
	}
	a.Calls = (a.ladders[0].eval.calls - a.CallsBefore) / steps
	new(crew).run(a.workers, len(a.rungs), a.poolRung)
	trips := a.traffic().Trips
	// The more the rungs' adapters have still to learn, the more round trips must
	// show that the ladder works all the same.
	tripsNeeded := 1
	if !a.rungs[0].Ready {
		tripsNeeded = 40
	} else if slices.ContainsFunc(a.rungs, func(r *rung) bool { return !r.Ready }) {
		tripsNeeded = 6
	}
	switch {
	case a.revise():
		a.Revisions++
		a.Length += a.Length / 4
	case a.hunted() && trips >= tripsNeeded*chains:
		// Steps that tune do not keep the densities exactly, so a last window
		// with frozen kernels lets the whole ladder settle.
		a.freeze()
		a.Length = max(4*len(a.rungs), int(min(4*a.Tau, float64(a.Length))))
	default:
		a.Length += a.Length / 2
	}
	return tuning{tau: a.Tau}
}

func (a *temperedAdapter) poolRung(i int) {
	r, t := a.rungs[i], tuning{ready: true}
	if r.adapter != nil {
		t = r.adapter.pool()
	}
	if r.Ready = r.Ready || t.ready; i > 0 {
		return
	}
	if a.Tau = t.tau; a.leaper != nil {
		a.leaper.pool()
	}
}

func (a *temperedAdapter) hunted() bool {
	return !slices.ContainsFunc(a.hunters, func(h *hunter) bool { return !h.done() })
}

// revise changes the ladder if the window has shown a need, and tells whether it did.
func (a *temperedAdapter) revise() bool {
	news, widened := false, false
	if a.hunters != nil {
		quota := a.quota()
		if a.Finds >= maxFinds {
			quota = 0
		}
		if a.Modes, news = gather(a.hunters, a.Modes, quota); news {
			a.Finds++
		}
	}
	if a.Revisions >= maxRevisions && !news {
		return false
	}
	if a.prior == nil {
		var e extent
		e.includeTrace(a.trace)
		e.includeModes(a.setup.walkers[0], a.Modes)
		widened = a.Reference.cover(e)
	}
	p := profile{betas: a.betas()}
	for _, s := range a.traffic().Swaps {
		p.barriers = append(p.barriers, barrierOf(1-(s.Accepted+0.01)/(s.Tries-s.Hopeless+0.02)))
	}
	n := cmp.Or(a.method.Rungs, p.bestRungs())
	if !news && !widened && p.suits(n) {
		return false
	}
	betas, nearest := p.spaced(n)
	a.arrange(betas, nearest, news)
	return true
}

func (a *temperedAdapter) openWindow() {
	for _, l := range a.ladders {
		l.settle()
		l.reset(len(a.rungs))
	}
	if clear(a.Steps); a.trace != nil {
		a.trace.reset()
	}
	a.CallsBefore = a.ladders[0].eval.calls
}

// traffic returns the sums over all chains.
func (a *temperedAdapter) traffic() (sum traffic) {
	sum.reset(len(a.rungs))
	for _, l := range a.ladders {
		sum.Trips += l.Trips
		for i, s := range l.Swaps {
			to := &sum.Swaps[i]
			to.Tries, to.Accepted, to.Hopeless = to.Tries+s.Tries, to.Accepted+s.Accepted, to.Hopeless+s.Hopeless
		}
	}
	return sum
}

func (a *temperedAdapter) freeze() {
	a.begin()
	for _, r := range a.rungs {
		if r.adapter != nil && !a.Frozen {
			r.adapter.freeze()
		}
	}
	if a.leaper != nil && !a.Frozen {
		a.leaper.freeze()
	}
	a.Frozen = true
	a.openWindow()
	a.equip()
}

// equip gives the ladders what they need to sample.
func (a *temperedAdapter) equip() {
	for k, l := range a.ladders {
		l.kernels = make([]kernel, len(a.rungs))
		for i, r := range a.rungs {
			if r.adapter != nil {
				l.kernels[i] = r.adapter.kernel(k)
			}
		}
		if a.leaper != nil { // a quarter of the effort at most, and no more than makes the draws independent
			l.leaper = a.leaper.kernels[k]
			l.leaps = max(1, int(min(float64(a.Calls)/4, 16, math.Ceil(3/(a.leaper.JumpRate+1e-3)))))
		}
		if len(a.Modes) > 1 {
			l.modes = firstFit(a.coldSetup())
			l.place = l.modes.NewPlace()
		}
		l.evidence = a.prior != nil
		l.ledger = newLedger(modeColumn(len(a.rungs))+len(l.modes), len(a.ladders))
		if a.method.Anytime && l.anytime == nil {
			l.anytime = newAnytime(l)
		}
	}
}

func (a *temperedAdapter) kernel(k int) kernel { return a.ladders[k] }

func (a *temperedAdapter) persist(ar *archive.Archive) {
	ar.Visit(&a.temperedLessons)
	if a.persistRungs(ar); ar.Err() != nil {
		return
	}
	if a.trace != nil {
		a.trace.persist(ar)
	}
	if ar.Loading() && a.Frozen {
		a.equip()
	}
	for _, l := range a.ladders {
		l.persist(ar)
	}
}
