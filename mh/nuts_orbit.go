package mh

import (
	"math"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/metric"
)

const (
	// energyTolerance is the largest change of energy that one step may make
	// before it is split. Tuned steps on a Gaussian hardly ever reach it.
	energyTolerance = 2.5
	// maxSplit is the most pieces into which a step is split.
	maxSplit = 1024
)

// A phasePoint is a state of the Hamiltonian dynamics. The momentum and the
// gradient are whitened by the metric, the position is not.
type phasePoint struct {
	U, P, G     []float64
	Value, LogP float64 // the density in free coordinates, and in the user's
	Energy      float64
	_           cacheline.Pad
}

func newPhasePoint(dim int) *phasePoint {
	return &phasePoint{U: cacheline.Floats(dim), P: cacheline.Floats(dim), G: cacheline.Floats(dim)}
}

// takePosition copies all of q but its momentum.
func (p *phasePoint) takePosition(q *phasePoint) {
	copy(p.U, q.U)
	copy(p.G, q.G)
	p.Value, p.LogP, p.Energy = q.Value, q.LogP, q.Energy
}

// The ways in which a step can end.
type stepOutcome int

const (
	stepped      stepOutcome = iota
	tooCoarse                // the energy changed too much
	hitEdge                  // of the support
	irreversible             // the step back would be split differently
	diverged                 // no split was fine enough
)

// An integrator follows the dynamics by leapfrog steps. Where one step changes
// the energy too much, as in the neck of a funnel, it is split into 2, 4, 8...
// (WALNUTS: Bou-Rabee, Carpenter, Kleppe and Liu 2025).
type integrator struct {
	free          *freeView
	metric        metric.Metric
	back          *phasePoint
	raw, scratch  []float64
	leapfrogs     int
	splitLastStep bool
}

func newIntegrator(w *walker) integrator {
	dim := w.space.Free()
	return integrator{free: newFreeView(w), back: newPhasePoint(dim), raw: cacheline.Floats(dim), scratch: cacheline.Floats(dim)}
}

// evaluate sets the density and gradient of p from its position.
func (in *integrator) evaluate(p *phasePoint) {
	p.Value, p.LogP = in.free.Gradient(in.raw, p.U), in.free.logp
	in.metric.ApplyT(p.G, in.raw, in.scratch)
}

// advance moves from one point by the time span, which may be negative, to another.
func (in *integrator) advance(to, from *phasePoint, span float64) stepOutcome {
	for pieces := 1; pieces <= maxSplit; pieces *= 2 {
		in.splitLastStep = pieces > 1
		switch outcome := in.leapfrog(to, from, span, pieces); outcome {
		case tooCoarse:
			continue
		case stepped:
			for fewer := pieces / 2; fewer > 0; fewer /= 2 {
				if in.leapfrog(in.back, to, -span, fewer) != tooCoarse {
					return irreversible
				}
			}
			fallthrough
		default:
			return outcome
		}
	}
	return diverged
}

// leapfrog covers the span in so many equal pieces.
func (in *integrator) leapfrog(to, from *phasePoint, span float64, pieces int) stepOutcome {
	const wild = 1000 // a change of energy from which there is no return
	h, start := span/float64(pieces), from.Energy
	for range pieces {
		kinetic := from.Energy + from.Value
		vec.AxpyTo(to.P, h/2, from.G, from.P)
		in.metric.Apply(in.raw, to.P, in.scratch)
		vec.AxpyTo(to.U, h, in.raw, from.U)
		in.leapfrogs++
		if in.evaluate(to); math.IsInf(to.Value, -1) {
			if vec.Dot(to.P, to.P)/2 < 2*kinetic+50 { // not flung out by a huge gradient
				return hitEdge
			}
			return tooCoarse
		}
		vec.Axpy(to.P, h/2, to.G)
		to.Energy = vec.Dot(to.P, to.P)/2 - to.Value
		if !(math.Abs(to.Energy-start) < wild) {
			return tooCoarse
		}
		from = to
	}
	if math.Abs(to.Energy-start) > energyTolerance {
		return tooCoarse
	}
	return stepped
}
