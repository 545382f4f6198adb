package mh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/ergodic/ergodic/mh/internal/checkpoint"
)

// Sample draws from t until the draws can be trusted, or returns an error that
// says why they cannot.
//
// The chains start apart, tune themselves, and run in parallel until R-hat and
// the bulk and tail effective sample sizes of every parameter meet the
// thresholds of cfg. If they do not within a bounded effort, the error is
// [ErrNotConverged]. No sampler can report a mode that no chain came near.
//
// The Result is never nil: a run that fails or is cancelled returns what it drew.
func Sample(ctx context.Context, t Target, cfg Config) (*Result, error) {
	return new(run).execute(ctx, t, cfg)
}

func (r *run) execute(ctx context.Context, t Target, cfg Config) (*Result, error) {
	defer context.AfterFunc(ctx, func() { r.halt.Store(true) })()
	defer r.release()
	// do runs f, and then more rounds until the run ends or has draws to yield.
	do := func(f func()) error {
		err := shielded(cfg.Workers == 1, func() {
			for f(); r.goesOn(ctx) && !r.queue.due; {
				r.round()
			}
		})
		if len(r.chains) > 0 {
			err = r.chains[0].eval.locate(err) // which serves between the rounds
		}
		return err
	}
	err := do(func() { r.prepare(t, cfg) })
	for err == nil && r.goesOn(ctx) {
		r.deliver(false)
		err = do(func() {})
	}
	if r.blamesShape(err) {
		if cause := shielded(cfg.Workers == 1, r.retestStarts); errors.Is(cause, ErrDensity) {
			err = cause
		}
	}
	r.deliver(true)
	if r.recalled != nil {
		res, err := recall(r.Checkpoint, r.recalled)
		return res, cmp.Or(r.askTarget(res), err)
	}
	res := r.finalResult()
	if err == nil { // or else a step may stand half made
		err = errors.Join(r.interruption(ctx), shielded(cfg.Workers == 1, func() { r.save(res) }))
	}
	if err = cmp.Or(err, r.closeFiles(), r.meter.stop()); err == nil {
		err = r.askTarget(res)
	}
	return res, cmp.Or(err, r.failure())
}

// askTarget returns the fault that a Checker finds at the draws.
func (r *run) askTarget(res *Result) error {
	checker, ok := r.model.target.(Checker)
	if !ok || res.Draws == nil {
		return nil
	}
	return shielded(r.Workers == 1, func() {
		if err := checker.CheckDraws(res.Draws); err != nil {
			abort(err)
		}
	})
}

// release frees what a run holds, also if the body of a Stream's loop panics.
func (r *run) release() {
	r.clock.stop()
	_ = r.meter.stop()
	_ = r.closeFiles()
	if r.file != nil {
		_ = shielded(true, r.awaitSave) // if one is left, the run has failed already
		r.file.Close()
	}
}

// A run is the one loop through which every method goes. It works in rounds:
// the chains step in parallel up to a count that was fixed beforehand, and only
// then is anything shared or decided. So the draws do not depend on timing, and
// a round can be interrupted between any two steps and taken up again.
type run struct {
	settings
	model   *model
	chains  []*chain
	survey  *survey
	adapter adapter
	schedule
	layout checkpoint.Layout // of a row, from the end of warm-up
	queue  queue
	saving

	halt     atomic.Bool // interrupts the round
	clock    clock
	meter    meter
	judgment judgment // the latest
}

// schedule is where a run stands.
type schedule struct {
	Phase       Phase
	Until       int      // the step count at which the round ends
	WarmupSteps int      // per chain
	WarmupCalls int      // likewise
	Tau         float64  // steps per effective draw in warm-up
	Stride      int      // steps per kept draw
	Goal        int      // draws per chain at the next verdict
	Suspects    []string // the quantities that were furthest from passing it
	TailChecks  int      // times that the run passed and was prolonged for its tails
	Stopped     string   // why a run gave up
}

func (r *run) prepare(t Target, cfg Config) {
	r.model = must(newModel(t))
	r.settings = must(cfg.resolve(r.model))
	r.checkMemory(len(r.model.params) + 1)
	r.makeChains()
	if r.MaxEvaluations == 0 {
		r.budget *= max(1, r.survey.plan.effort)
	}
	resumed := r.Checkpoint != "" && r.resume()
	if r.recalled != nil {
		return
	}
	r.prepareOutput(resumed)
	r.startSaving(resumed)
	r.meter.start(r)
}

// makeChains puts the run at its beginning.
func (r *run) makeChains() {
	r.chains, r.adapter, r.schedule = nil, nil, schedule{}
	for k := range r.Chains {
		r.chains = append(r.chains, newChain(r.model, r.Seed, r.restarts*MaxChains+k))
	}
	traits := targetTraits{model: r.model, dim: r.model.space.Dim(), gradient: r.chains[0].eval.hasGradient(), hasInit: len(r.Init) > 0}
	r.survey = newSurvey(must(r.Method.plan(traits)), r.Init, r.chains)
}

func (r *run) goesOn(ctx context.Context) bool {
	return r.Phase != Finished && r.interruption(ctx) == nil
}

// interruption returns why an unfinished run is to end early, if it is.
func (r *run) interruption(ctx context.Context) error {
	switch cause := context.Cause(ctx); {
	case r.Phase == Finished:
		return nil
	case r.queue.refused:
		return fmt.Errorf("mh: the loop over the draws ended before the run: %w", context.Canceled)
	case cause != nil && !errors.Is(cause, ctx.Err()):
		return fmt.Errorf("mh: cancelled while %v: %w: %w", r.Phase, ctx.Err(), cause)
	case cause != nil:
		return fmt.Errorf("mh: cancelled while %v: %w", r.Phase, cause)
	}
	return r.meter.failure()
}

func (r *run) round() {
	switch r.Phase {
	case Starting:
		r.surveyRound()
	case WarmingUp:
		r.warmUpRound()
	case Sampling:
		r.samplingRound()
	}
	r.clock.attend()
	r.meter.report(r)
}

// spent tells whether some chain has used up its allowance of evaluations.
func (r *run) spent(allowance int) bool {
	for _, c := range r.chains {
		if c.eval.calls >= allowance {
			return true
		}
	}
	return false
}

func (r *run) surveyRound() {
	s := r.survey
	if !r.inParallel(func(k int) bool { return s.step(k, r.chains[k].eval.calls >= r.budget/4) }) || !s.conclude() {
		return
	}
	r.returnHome()
	r.newAdapter()
	r.Phase, r.Tau = WarmingUp, 1
	r.nextWindow(r.Warmup == NoWarmup)
}

// blamesShape tells whether err is a finding about the shape of the density,
// made before sampling by chains that all stand at a point of it.
func (r *run) blamesShape(err error) bool {
	standing := r.survey != nil && r.survey.Stage > starting && r.Phase != Sampling
	return standing && (errors.Is(err, ErrImproper) || errors.Is(err, ErrGradient) || errors.Is(err, ErrNoStart))
}

// retestStarts aborts if the Target does not repeat its values while all chains
// call it. To the survey, a shared scratch buffer looks like any other fault.
func (r *run) retestStarts() {
	const repeats = 20
	made := make([]int, len(r.chains))
	for _, c := range r.chains {
		c.Resting = false
	}
	r.halt.Store(false)
	r.inParallel(func(k int) bool {
		c := r.chains[k]
		c.eval.checkRepeatable(c.x, c.logp)
		made[k]++
		return made[k] < repeats
	})
}

func (r *run) newAdapter() {
	s := setup{modes: r.survey.Modes, workers: r.Workers}
	for _, c := range r.chains {
		s.walkers = append(s.walkers, c.walker)
	}
	r.adapter = r.Method.newAdapter(s)
}

// allowance returns the evaluations that a chain may have made by the end of
// this phase. A length that the user has fixed is bound by MaxEvaluations alone.
func (r *run) allowance() int {
	switch {
	case r.Phase == WarmingUp && r.Warmup == 0:
		return r.budget / 2
	case r.MaxEvaluations == 0 && (r.Phase == WarmingUp || r.Draws > 0):
		return math.MaxInt
	case r.MaxEvaluations == 0 && r.Warmup > 0:
		return r.budget + r.WarmupCalls
	}
	return r.budget
}

// advance takes every chain to the end of the round.
func (r *run) advance(step func(k int, c *chain)) (finished bool) {
	allowance := r.allowance()
	return r.inParallel(func(k int) bool {
		c := r.chains[k]
		if c.Steps >= r.Until || c.eval.calls >= allowance {
			return false
		}
		step(k, c)
		c.Steps++
		return true
	})
}

func (r *run) warmUpRound() {
	if !r.advance(func(k int, _ *chain) { r.adapter.tune(k) }) {
		return
	}
	for _, c := range r.chains {
		c.eval.checkRepeatable(c.x, c.logp)
	}
	t := r.adapter.pool()
	r.Tau = t.tau
	done := t.ready || r.Until >= r.budget/2 // steps that leave the bounds cost no evaluation
	if r.Warmup > 0 {
		done = r.Until >= r.Warmup
	}
	r.nextWindow(done || r.spent(r.allowance()))
}

func (r *run) nextWindow(done bool) {
	if !done {
		window := r.adapter.window()
		if r.Until += window; r.Warmup > 0 && r.Until+window > r.Warmup {
			r.Until = r.Warmup // rather than end on a short window
		}
		return
	}
	r.adapter.freeze()
	r.useKernels()
	stride := r.Stride // of the draws so far, if the run has tuned itself again
	for _, c := range r.chains {
		r.WarmupSteps, r.WarmupCalls = max(r.WarmupSteps, c.Steps), max(r.WarmupCalls, c.eval.calls)
		c.Steps, c.eval.nanAt = c.Kept*stride, c.eval.nanAt[:0]
	}
	r.Phase = Sampling
	r.checkMemory(len(r.chains[0].row))
	r.planSampling()
	r.Stride, r.Goal = cmp.Or(stride, r.Stride), max(r.Goal, r.mostDraws())
	r.nextBatch()
}

func (r *run) mostDraws() (n int) {
	for _, c := range r.chains {
		n = max(n, c.Kept)
	}
	return n
}

// nextBatch sets the end of the next round on the way to the goal. Rounds grow
// geometrically, so that a faulty Target shows early in a long run.
func (r *run) nextBatch() {
	kept := r.mostDraws()
	r.Until = min(r.Goal, kept+min(max(kept, 4096), r.queueRoom())) * r.Stride
}

func (r *run) samplingRound() {
	r.openTaps()
	rows := r.makeRoom()
	finished := r.advance(func(_ int, c *chain) {
		if len(c.columns[0]) < rows {
			c.reserve(rows)
		}
		if c.sample(r.Stride); c.Steps+1 == r.Until {
			c.retest()
		}
	})
	if !finished {
		return
	}
	r.queue.due = r.queue.yield != nil
	spent := r.spent(r.allowance())
	if r.Until == r.Goal*r.Stride || spent {
		if r.decide(spent); r.judgment.made {
			r.meter.note(r.judgment.verdict)
		}
	}
	if r.Phase == Sampling {
		r.nextBatch()
	}
}
