package mh

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/climb"
	"github.com/ergodic/ergodic/mh/internal/tmix"
)

// minLeadDim is the fewest coordinates among which a lead is sought.
const minLeadDim = 5

// A probing is one chain's share of the gradients from which the fit finds its
// lead. It takes one with each step of a short window before all others.
type probing struct {
	Quota, Tries int
	Probes       []tmix.Probe
	_            cacheline.Pad
}

// planProbes orders the probes, unless the heaviest mode looks Gaussian.
func (a *jumpAdapter) planProbes(mode *climb.Peak) {
	if len(mode.At) >= minLeadDim && departure(a.kernels[0].free, 12, mode.Draw) > 0.25 {
		a.Probings = slices.Repeat([]probing{{Quota: tmix.ProbesNeeded(len(mode.At))/len(a.kernels) + 1}}, len(a.kernels))
	}
}

func (p *probing) step(k *jumpKernel) {
	if p.Tries++; p.Tries > p.Quota {
		return
	}
	fit, dim := &k.Fit[0], len(k.Axis)
	probe := tmix.Probe{Z: make([]float64, dim), G: make([]float64, dim)}
	u := k.there.U
	tmix.Shift(probe.Z, probe.Z, 0, 1, k.free.w.rng)
	fit.Colour(u, probe.Z)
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

// seekLead gives the fit the lead that the probes show, if any.
func (a *jumpAdapter) seekLead() {
	var probes []tmix.Probe
	for _, p := range a.Probings {
		probes = append(probes, p.Probes...)
	}
	a.Probings = nil
	t := a.poolSteps()
	if led, found := t.Fit.WithLead(probes); found {
		t.Fit, t.Walk = led, bestWalk(led[0].WalkDim())
		a.adopt(t)
	}
}
