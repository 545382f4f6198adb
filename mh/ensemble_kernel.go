package mh

import (
	"math"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/climb"
)

// An ensembleKernel moves the walkers of one ensemble in turn, in free
// coordinates. The first is the chain's own walker.
type ensembleKernel struct {
	free    *freeView
	eval    *evaluator
	modes   []climb.Peak
	size    int
	stretch float64 // the share of stretch moves
	ensembleState
	trial []float64
	_     cacheline.Pad
}

type ensembleState struct {
	Members []member // nil until they are scattered
	Gamma   float64  // the length of a differential move, in differences

	// For warm-up.
	Sweeps, Tried, Taken int
	Spread               []float64 // in the last window
}

type member struct {
	U, X        []float64
	Value, LogP float64 // the density in free coordinates, and in the user's
}

func newEnsembleKernel(w *walker, size int, stretch float64, modes []climb.Peak) *ensembleKernel {
	k := &ensembleKernel{free: newFreeView(w), eval: w.density.(*evaluator), modes: modes, size: size, stretch: stretch}
	k.trial = cacheline.Floats(w.space.Free())
	k.Gamma = bestWalk(len(k.trial)) / math.Sqrt2
	return k
}

func (k *ensembleKernel) walkers() int { return k.size }

// scatter places the walkers, unless that is done: over the modes by their
// weights, or else around the chain's start.
func (k *ensembleKernel) scatter() {
	if k.Members != nil {
		return
	}
	w, weights := k.free.w, make([]float64, len(k.modes))
	for i := range k.modes {
		weights[i] = math.Exp(k.modes[i].LogMass() - k.modes[0].LogMass())
	}
	members := make([]member, k.size)
	for i := range members {
		if i > 0 && len(k.modes) > 0 {
			scatterOver(k.free, &k.modes[pick(weights, vec.Sum(weights)*w.rng.Float64())])
		} else if i > 0 {
			scatterAround(k.free)
		}
		m := &members[i]
		m.U, m.X, m.LogP = cacheline.Floats(len(k.trial)), cacheline.Floats(len(w.x)), w.logp
		m.Value = k.free.position(m.U)
		copy(m.X, w.x)
		w.moveTo(members[0].X, members[0].LogP)
	}
	k.Members = members
}

func (k *ensembleKernel) step() {
	k.scatter()
	for i := range k.Members {
		k.move(i)
	}
}

func (k *ensembleKernel) move(i int) {
	w, m := k.free.w, &k.Members[i]
	first := w.rng.IntN(k.size - 1)
	other := func(offset int) []float64 { return k.Members[(i+1+offset)%k.size].U }
	logRatio, tuned := 0.0, false
	if w.rng.Float64() < k.stretch {
		z := 1 + w.rng.Float64()
		z *= z / 2 // from 1/2 to 2, with a density of 1/sqrt(z)
		vec.AxpyTo(k.trial, -1, other(first), m.U)
		vec.AxpyTo(k.trial, z, k.trial, other(first))
		logRatio = float64(len(m.U)-1) * math.Log(z)
	} else {
		second := (first + 1 + w.rng.IntN(k.size-2)) % (k.size - 1)
		gamma := 1 + 1e-3*w.rng.NormFloat64() // a whole difference leads from one mode to another
		if tuned = w.rng.Float64() < 0.92; tuned {
			gamma = k.Gamma * (0.7 + 0.6*w.rng.Float64())
			k.Tried++
		}
		vec.AxpyTo(k.trial, -1, other(second), other(first))
		vec.AxpyTo(k.trial, gamma, k.trial, m.U)
	}
	value := k.free.Value(k.trial)
	if !w.accepts(logRatio + value - m.Value) {
		return
	}
	if tuned {
		k.Taken++
	}
	copy(m.U, k.trial)
	copy(m.X, k.free.x)
	if m.Value, m.LogP = value, k.free.logp; i == 0 {
		k.free.accept()
	}
}

func (k *ensembleKernel) statNames() []string { return nil }

// record writes the rows of the walkers after the first.
func (k *ensembleKernel) record(rows []float64) {
	dim, named := len(k.free.x), len(k.eval.model.params)
	for i := range k.Members[1:] {
		m, row := &k.Members[1+i], rows[i*(named+1):]
		if copy(row, m.X); named > dim {
			k.eval.derive(row[dim:named:named], k.eval.argument(m.X))
			k.eval.calling = nil
		}
		row[named] = m.LogP
	}
}
