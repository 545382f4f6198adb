package mh

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ergodic/ergodic/diag"
)

// Phase is a stage of a run.
type Phase int

// The phases of a run, in order.
const (
	Starting  Phase = iota // looking for the mass
	WarmingUp              // tuning
	Sampling               // keeping draws
	Finished
)

// String returns the phase in words.
func (p Phase) String() string {
	return [...]string{"starting", "warming up", "sampling", "finished"}[p]
}

// Progress is the state of a run, for [Config.Progress].
type Progress struct {
	Phase Phase
	// Last marks the final call, however the run ends.
	Last bool
	// Steps and Evaluations are by chain. Steps count from 0 in each phase.
	Steps, Evaluations []int
	// Busy tells by chain whether it is making a step, and not waiting for a
	// core or for the others.
	Busy []bool
	// Unmoved is by chain the number of steps since its point last changed.
	Unmoved []int
	// Goal is the step at which the run next decides whether to go on.
	Goal int
	// ESS and RHat are the worst bulk effective sample size and R-hat when the
	// draws were last looked at, or NaN before that.
	ESS, RHat float64
	// MinESS is the ESS at which the run can stop, or 0 if its length is fixed.
	MinESS float64
}

// gauges is what a chain shows to the meter while it runs.
type gauges struct {
	steps, calls, unmoved atomic.Int64
	busy                  atomic.Bool
	version, movedAt      int // of the walker, and the step at which it got that
}

// A meter calls Config.Progress: after each round, and by the clock within one.
type meter struct {
	callback func(Progress)
	chains   []*chain
	quit     chan struct{}
	ticking  sync.WaitGroup

	ess, rhat float64 // at the last look

	mu   sync.Mutex
	last Progress
	err  error // of a callback that did not return
}

func (m *meter) start(r *run) {
	if r.Progress == nil {
		return
	}
	m.callback, m.chains, m.quit = r.Progress, r.chains, make(chan struct{})
	m.ess, m.rhat = math.NaN(), math.NaN()
	m.report(r)
	if !r.SkipVerdict {
		r.clock.add(chore{every: time.Second, do: func() { m.look(r) }})
	}
	m.ticking.Go(func() {
		ticker := time.NewTicker(200 * time.Millisecond)
		defer ticker.Stop()
		defer r.halt.Store(true) // the run is over, or the callback has failed
		for m.failure() == nil {
			select {
			case <-m.quit:
				return
			case <-ticker.C:
				m.call(func(*Progress) {})
			}
		}
	})
}

// look measures the draws so far, since the next verdict may be days away.
func (m *meter) look(r *run) {
	if r.Phase != Sampling || slices.ContainsFunc(r.chains, func(c *chain) bool { return c.Kept < 20 }) {
		return
	}
	m.note(must(r.goals().Verdict(r.result().Draws)))
}

func (m *meter) note(v diag.Verdict) { m.ess, m.rhat = v.MinESS, v.MaxRHat }

// show publishes a chain's counters. The chain's own goroutine calls it.
func (m *meter) show(c *chain) {
	if m.callback != nil {
		c.shown.update(c)
	}
}

func (g *gauges) update(c *chain) {
	if g.version != c.version || g.movedAt > c.Steps {
		g.version, g.movedAt = c.version, c.Steps
	}
	g.steps.Store(int64(c.Steps))
	g.calls.Store(int64(c.eval.calls))
	g.unmoved.Store(int64(c.Steps - g.movedAt))
}

func (m *meter) setBusy(c *chain, busy bool) {
	if m.callback != nil {
		c.shown.busy.Store(busy)
	}
}

// report calls the callback between two rounds.
func (m *meter) report(r *run) {
	if m.callback == nil {
		return
	}
	m.call(func(p *Progress) {
		for _, c := range r.chains {
			m.show(c)
		}
		*p = Progress{Phase: r.Phase, Goal: max(r.Until, r.Warmup), ESS: m.ess, RHat: m.rhat}
		if r.Phase >= Sampling {
			p.Goal = r.Goal * r.Stride
		}
		if r.Draws == 0 {
			p.MinESS = r.MinESS
		}
	})
}

// call calls the callback, unless an earlier call did not return.
func (m *meter) call(update func(*Progress)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.err != nil {
		return
	}
	update(&m.last)
	p := m.last
	for _, c := range m.chains {
		p.Steps = append(p.Steps, int(c.shown.steps.Load()))
		p.Evaluations = append(p.Evaluations, int(c.shown.calls.Load()))
		p.Unmoved = append(p.Unmoved, int(c.shown.unmoved.Load()))
		p.Busy = append(p.Busy, c.shown.busy.Load())
	}
	m.err = shielded(false, func() { m.callback(p) })
}

func (m *meter) failure() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.err
}

// stop makes the last call. It may be called twice.
func (m *meter) stop() error {
	if m.quit != nil {
		close(m.quit)
		m.ticking.Wait()
		m.quit = nil
		m.call(func(p *Progress) { p.Last = true })
	}
	return m.failure()
}
