package mh

import (
	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/archive"
)

// A nutsKernel makes steps of the multinomial No-U-Turn sampler.
type nutsKernel struct {
	integrator
	stepSize float64
	maxDepth int

	here    *phasePoint // the chain's point, and then the draw
	version int         // of the walker, when here was set
	last    trajectory
	totals  nutsTotals

	ends          [2]*phasePoint // backward and forward
	next, choice  *phasePoint    // choice is the draw from the growing subtree
	whole         stretch
	parts         []stretch // by depth
	side          int       // the end that grows
	span          float64   // the signed step
	startEnergy   float64
	subtreeWeight float64
	sum           []float64
	_             cacheline.Pad
}

// trajectory describes one step of the chain.
type trajectory struct {
	Depth, Steps int
	Acceptance   float64 // summed over the steps
	Outcome      stepOutcome
	Saturated    bool
}

// nutsTotals counts trajectories.
type nutsTotals struct {
	All, Diverged, AtEdge, Saturated, Leapfrogs int
}

// A stretch is part of a trajectory as the U-turn tests see it: its first and
// last momentum and the sum of all. In a single state, sum stands for all three.
type stretch struct {
	first, last, sum []float64
	single           bool
}

func newStretch(dim int) stretch {
	return stretch{first: cacheline.Floats(dim), last: cacheline.Floats(dim), sum: cacheline.Floats(dim)}
}

func (s *stretch) setSingle(p []float64) {
	copy(s.sum, p)
	s.single = true
}

func newNUTSKernel(w *walker) *nutsKernel {
	dim := w.space.Free()
	return &nutsKernel{
		integrator: newIntegrator(w),
		here:       newPhasePoint(dim), next: newPhasePoint(dim), choice: newPhasePoint(dim),
		ends:  [2]*phasePoint{newPhasePoint(dim), newPhasePoint(dim)},
		whole: newStretch(dim), sum: cacheline.Floats(dim),
	}
}

func (k *nutsKernel) persist(a *archive.Archive) {
	a.Visit(&k.metric, &k.stepSize, &k.maxDepth, k.here, &k.version, &k.totals)
}

func (k *nutsKernel) statNames() []string {
	return []string{"energy", "divergent", "tree_depth"}
}

func (k *nutsKernel) record(stats []float64) {
	stats[0], stats[1], stats[2] = k.here.Energy, 0, float64(k.last.Depth)
	if k.last.Outcome == diverged {
		stats[1] = 1
	}
}

// begin gives the chain's point a fresh momentum, and makes it both ends.
func (k *nutsKernel) begin() {
	w := k.free.w
	if k.version != w.version {
		w.space.ToFree(k.here.U, w.x)
		k.evaluate(k.here)
		k.version = w.version
	}
	p := k.ends[0].P
	for i := range p {
		p[i] = w.rng.NormFloat64()
	}
	copy(k.ends[1].P, p)
	k.here.Energy = vec.Dot(p, p)/2 - k.here.Value
	k.ends[0].takePosition(k.here)
	k.ends[1].takePosition(k.here)
	k.whole.setSingle(p)
	k.startEnergy, k.last, k.leapfrogs = k.here.Energy, trajectory{}, 0
}

func (k *nutsKernel) step() {
	w := k.free.w
	k.begin()
	size := k.stepSize * (0.9 + 0.2*w.rng.Float64()) // jitter breaks resonances
	weight, moved := 1.0, false
	for turned := false; !turned; k.last.Depth++ {
		if k.last.Depth == k.maxDepth {
			k.last.Saturated = true
			break
		}
		if side := int(w.rng.Uint64() >> 63); side != k.side {
			k.side, k.whole.first, k.whole.last = side, k.whole.last, k.whole.first
		}
		k.span, k.subtreeWeight = size*float64(2*k.side-1), 0
		for len(k.parts) <= k.last.Depth {
			k.parts = append(k.parts, newStretch(len(k.sum)))
		}
		subtree := &k.parts[k.last.Depth]
		if !k.grow(subtree, k.last.Depth) {
			break
		}
		if k.subtreeWeight >= weight || w.rng.Float64()*weight < k.subtreeWeight {
			k.here, k.choice, moved = k.choice, k.here, true
		}
		weight += k.subtreeWeight
		turned = k.join(&k.whole, subtree)
	}
	if moved {
		w.space.ToUser(k.free.x, k.here.U)
		w.moveTo(k.free.x, k.here.LogP)
		k.version = w.version
	}
	k.count()
}

func (k *nutsKernel) count() {
	k.totals.All++
	k.totals.Leapfrogs += k.leapfrogs
	switch {
	case k.last.Outcome == diverged:
		k.totals.Diverged++
	case k.last.Outcome == hitEdge:
		k.totals.AtEdge++
	case k.last.Saturated:
		k.totals.Saturated++
	}
}

// grow extends the trajectory by 2^depth steps, which it describes in s. It
// returns false if they fail or turn back on themselves.
func (k *nutsKernel) grow(s *stretch, depth int) bool {
	if depth > 0 {
		later := &k.parts[depth-1]
		return k.grow(s, depth-1) && k.grow(later, depth-1) && !k.join(s, later)
	}
	if k.last.Outcome = k.advance(k.next, k.ends[k.side], k.span); k.last.Outcome != stepped {
		// An edge says nothing of the step size, unless the first step meets it.
		if k.last.Outcome != hitEdge || k.last.Steps == 0 {
			k.last.Steps++
		}
		return false
	}
	end := k.next
	k.next, k.ends[k.side] = k.ends[k.side], end
	s.setSingle(end.P)
	weight := vec.ExpOf(min(k.startEnergy-end.Energy, 600))
	if k.last.Steps++; !k.splitLastStep {
		k.last.Acceptance += 2 * min(1, weight) / (1 + weight)
	}
	// Each state replaces the choice by its share of the weight so far, which
	// draws from the subtree in proportion to weight.
	if k.subtreeWeight += weight; k.free.w.rng.Float64()*k.subtreeWeight < weight {
		k.choice.takePosition(end)
	}
	return true
}

// join appends b to a, which is as long, and tells whether the result has
// turned: as a whole, or either part with the nearest state of the other.
func (k *nutsKernel) join(a, b *stretch) (turned bool) {
	turns := func(sum, first, last []float64) bool { return vec.Dot(sum, first) <= 0 || vec.Dot(sum, last) <= 0 }
	if a.single {
		a.first, a.sum, a.last, b.sum, a.single = a.sum, a.first, b.sum, a.last, false
		vec.AxpyTo(a.sum, 1, a.first, a.last)
		return turns(a.sum, a.first, a.last)
	}
	if vec.AxpyTo(k.sum, 1, a.sum, b.first); turns(k.sum, a.first, b.first) {
		return true
	}
	if vec.AxpyTo(k.sum, 1, a.last, b.sum); turns(k.sum, a.last, b.last) {
		return true
	}
	vec.Axpy(a.sum, 1, b.sum)
	a.last, b.last = b.last, a.last
	return turns(a.sum, a.first, a.last)
}
