package mh

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/tmix"
)

// minLeadDim is the fewest coordinates among which a lead is sought.
const minLeadDim = 5

// A probing is one chain's share of the gradients from which the fit finds its
// lead. It takes one with each step of the first window.
type probing struct {
	Left   int // tries
	Probes []tmix.Probe
	_      cacheline.Pad
}

// planProbes orders the probes, unless the heaviest mode looks Gaussian.
func (a *jumpAdapter) planProbes() {
	k := a.kernels[0]
	dim := len(k.Axis)
	if dim < minLeadDim {
		return
	}
	z, excess := make([]float64, dim), make([]float64, 12)
	for i := range excess {
		excess[i] = k.free.Value(k.probePoint(z)) + vec.Dot(z, z)/2
	}
	if lo := slices.Min(excess); !math.IsInf(lo, -1) && slices.Max(excess)-lo > 0.25 {
		a.Probings = slices.Repeat([]probing{{Left: tmix.ProbesNeeded(dim)/len(a.kernels) + 1}}, len(a.kernels))
	}
}

// probePoint draws z from the first component's Gaussian, and returns the point.
func (k *jumpKernel) probePoint(z []float64) (u []float64) {
	tmix.Shift(z, z, 0, 1, k.free.w.rng)
	k.Fit[0].Colour(k.there.U, z)
	return k.there.U
}

func (p *probing) step(k *jumpKernel) {
	if p.Left == 0 {
		return
	}
	p.Left--
	fit, dim := &k.Fit[0], len(k.Axis)
	probe := tmix.Probe{Z: make([]float64, dim), G: make([]float64, dim)}
	u := k.probePoint(probe.Z)
	var value float64
	if k.free.HasGradient() {
		value = k.free.Gradient(k.scratch, u)
		vec.MatTVec(probe.G, fit.Shape.Data, k.scratch)
	} else if value = k.free.Value(u); !math.IsInf(value, -1) {
		const h = 1e-3
		for j := range dim {
			for i := range u {
				k.scratch[i] = u[i] + h*fit.Shape.Row(i)[j]
			}
			probe.G[j] = (k.free.Value(k.scratch) - value) / h
		}
	}
	if sum := value + vec.Sum(probe.G); !math.IsNaN(sum - sum) {
		p.Probes = append(p.Probes, probe)
	}
}

// seekLead gives the fit of t the lead that the probes show, if any.
func (a *jumpAdapter) seekLead(t *jumpTuning) (found bool) {
	var probes []tmix.Probe
	for _, p := range a.Probings {
		probes = append(probes, p.Probes...)
	}
	a.Probings = nil
	if t.Fit, found = t.Fit.WithLead(probes); found {
		t.Walk = bestWalk(t.Fit[0].WalkDim())
	}
	return found
}
