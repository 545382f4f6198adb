package mh

import (
	"math"
	"sync"
	"time"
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
	// Steps and Evaluations are by chain. Steps count from 0 in each phase.
	Steps, Evaluations []int
	// Goal is the step at which the run next decides whether to go on.
	Goal int
	// ESS and RHat are the worst bulk effective sample size and R-hat at the
	// last verdict, or NaN before the first.
	ESS, RHat float64
	// MinESS is the ESS at which the run can stop, or 0 if its length is fixed.
	MinESS float64
}

// A meter calls Config.Progress: after each round, and by the clock within one.
type meter struct {
	callback func(Progress)
	chains   []*chain
	quit     chan struct{}
	ticking  sync.WaitGroup

	mu   sync.Mutex
	last Progress
	err  error // of a callback that did not return
}

func (m *meter) start(r *run) {
	if r.Progress == nil {
		return
	}
	m.callback, m.chains, m.quit = r.Progress, r.chains, make(chan struct{})
	m.report(r)
	m.ticking.Go(func() {
		var err error
		defer func() {
			if err != nil {
				m.mu.Lock()
				m.err = err
				m.mu.Unlock()
				r.halt.Store(true)
			}
		}()
		guard(&err, m.tick)
	})
}

func (m *meter) tick() {
	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-m.quit:
			return
		case <-ticker.C:
			m.call(func(*Progress) {})
		}
	}
}

// show publishes a chain's counters. The chain's own goroutine calls it.
func (m *meter) show(c *chain) {
	if m.callback != nil {
		c.shownSteps.Store(int64(c.Steps))
		c.shownCalls.Store(int64(c.eval.calls))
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
		*p = Progress{Phase: r.Phase, Goal: max(r.Until, r.Goal*r.Stride), ESS: math.NaN(), RHat: math.NaN()}
		if r.judgment.made {
			p.ESS, p.RHat = r.judgment.verdict.MinESS, r.judgment.verdict.MaxRHat
		}
		if r.Draws == 0 {
			p.MinESS = r.MinESS
		}
	})
}

func (m *meter) call(update func(*Progress)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	update(&m.last)
	p := m.last
	for _, c := range m.chains {
		p.Steps = append(p.Steps, int(c.shownSteps.Load()))
		p.Evaluations = append(p.Evaluations, int(c.shownCalls.Load()))
	}
	m.callback(p)
}

func (m *meter) failure() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.err
}

// stop ends the calls by the clock. It may be called twice.
func (m *meter) stop() error {
	if m.quit != nil {
		close(m.quit)
		m.ticking.Wait()
		m.quit = nil
	}
	return m.failure()
}
