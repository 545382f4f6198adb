package mh

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ergodic/ergodic/internal/space"
	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/climb"
	"github.com/ergodic/ergodic/mh/internal/tmix"
)

// FastSlow is the method for a Target whose first parameters are far dearer to
// change than the rest, such as one from [Staged].
//
// Each step makes one move of the slow parameters and many of the fast ones, all
// self-tuned as in [Metropolis]. A slow move takes the fast parameters along
// their correlation with it. Where that is not enough, it drags them: it lets
// them adjust through densities in between before the move is judged.
type FastSlow struct {
	// Slow is the number of slow parameters, which come first. It may be 0 for
	// a Target from Staged. Any other Target must itself remember its slow part
	// for the last two sets of slow parameters.
	Slow int
	// CostRatio is the time of an evaluation in which a slow parameter has
	// changed over that of one in which none has. With 0 it is measured once,
	// and given in Result.Method; the draws then depend on that measurement.
	CostRatio float64
}

// slowCoordinates returns how many free coordinates the slow parameters have.
func (f FastSlow) slowCoordinates(s *space.Map, t Target) (int, error) {
	slow := f.Slow
	if st, ok := t.(*staged); ok {
		if slow != 0 && slow != st.numSlow {
			return 0, errorf(ErrConfig, "FastSlow.Slow is %d, but the Staged target has %d slow parameters", slow, st.numSlow)
		}
		slow = st.numSlow
	}
	if slow < 1 || slow >= s.Dim() {
		return 0, errorf(ErrConfig, "FastSlow.Slow is %d for %d parameters; it needs at least one slow and one fast "+
			"(0 serves only for a Staged target, when no other method wraps FastSlow)", slow, s.Dim())
	}
	coordinates := slow
	for _, c := range s.Rules() {
		if c.First < slow && c.First+c.N > slow {
			return 0, errorf(ErrConfig, "the constraint on %s ties slow parameters to fast ones; make them all slow", s.Names()[c.First])
		}
		if c.First < slow && c.Kind == space.Simplex {
			coordinates--
		}
	}
	return coordinates, nil
}

func (f FastSlow) plan(t targetTraits) (plan, error) {
	if f.CostRatio != 0 && !(f.CostRatio >= 1 && f.CostRatio < math.Inf(1)) {
		return plan{}, errorf(ErrConfig, "FastSlow.CostRatio is %v; it must be finite and at least 1, or 0 to have it measured", f.CostRatio)
	}
	if err := t.needSmooth("FastSlow"); err != nil {
		return plan{}, err
	}
	p, err := Metropolis{}.plan(t)
	if err == nil {
		p.gradient, p.unfunnel, p.effort = false, false, 20
		p.slow, err = f.slowCoordinates(t.model.space, t.model.target)
	}
	return p, err
}

// A fastSlowAdapter learns the shear from the joint draws, and leaves the moves
// of either group of parameters to a jumpAdapter.
type fastSlowAdapter struct {
	kernels    []*fastSlowKernel
	slow, fast *jumpAdapter
	tuners     [][2]kernel // by chain: the slow and the fast
	trace      *trace
	tuning     fastSlowTuning
	joint      tmix.Mixture // one component
	costRatio  float64
}

// A tuner is the warm-up steps of one chain as a kernel.
type tuner struct {
	adapter adapter
	chain   int
}

func (t tuner) step() { t.adapter.tune(t.chain) }

func (f FastSlow) newAdapter(s setup) adapter {
	var target Target
	if e, ok := s.walkers[0].density.(*evaluator); ok {
		target = e.model.target
	}
	numSlow, dim := must(f.slowCoordinates(s.walkers[0].space, target)), s.walkers[0].space.Free()
	fit := firstFit(s)
	a := &fastSlowAdapter{trace: newTrace(len(s.walkers), dim, max(64, 4096/len(s.walkers))), joint: fit[:1], costRatio: f.CostRatio}
	a.setShear(numSlow)
	slow, fast := setup{conditional: true}, setup{conditional: true}
	for _, w := range s.walkers {
		k := newFastSlowKernel(w, numSlow, &a.tuning)
		k.follow()
		a.kernels, slow.walkers, fast.walkers = append(a.kernels, k), append(slow.walkers, k.slow), append(fast.walkers, k.fast)
	}
	for _, c := range fit {
		centre := make([]float64, dim-numSlow)
		a.kernels[0].shear(centre, -1, c.Centre[:numSlow], c.Centre[numSlow:])
		slow.modes = append(slow.modes, climb.Peak{At: c.Centre[:numSlow], Axes: c.Shape.Block(0, numSlow).T(), Height: math.Log(c.Weight)})
		fast.modes = append(fast.modes, climb.Peak{At: centre, Axes: c.Shape.Block(numSlow, dim).T(), Height: math.Log(c.Weight)})
	}
	a.slow, a.fast = newJumpAdapter(slow), newJumpAdapter(fast)
	for i, k := range a.kernels {
		k.slowKernel, k.fastKernel = a.slow.kernels[i], a.fast.kernels[i]
		a.tuners = append(a.tuners, [2]kernel{tuner{a.slow, i}, tuner{a.fast, i}})
	}
	if a.costRatio == 0 {
		a.costRatio = a.kernels[0].measureCostRatio(a.joint[0].Conditional)
	}
	a.setFastSteps(math.Inf(1))
	return a
}

// measureCostRatio times tiny moves of either kind. It rounds to a power of two,
// so that most runs get the same figure.
func (k *fastSlowKernel) measureCostRatio(widths []float64) float64 {
	u := make([]float64, len(k.u))
	k.free.position(u)
	seconds := func(coordinate, repeats int) float64 {
		best := math.Inf(1)
		for range 3 {
			start := time.Now()
			for range repeats {
				u[coordinate] += 1e-4 * widths[coordinate]
				k.free.Value(u)
			}
			best = min(best, time.Since(start).Seconds()/float64(repeats))
		}
		return max(best, 1e-8)
	}
	const stepOverhead = 3e-7
	return math.Exp2(max(0, math.Round(math.Log2(seconds(0, 1)/(seconds(len(u)-1, 10)+stepOverhead)))))
}

// setShear sets the regression of the fast coordinates on the slow from the joint fit.
func (a *fastSlowAdapter) setShear(numSlow int) {
	c := &a.joint[0]
	inverse := c.Inverse.Block(0, numSlow)
	a.tuning.Origin, a.tuning.Shear = slices.Clone(c.Centre[:numSlow]), nil
	for i := numSlow; i < len(c.Centre); i++ {
		a.tuning.Shear = append(a.tuning.Shear, inverse.LeftMul(c.Shape.Row(i)[:numSlow])...)
	}
	for _, k := range a.kernels {
		k.version = 0
	}
}

// setFastSteps takes enough fast steps to forget the point, given the steps per
// effective draw, but spends on them no more than a third of a slow one.
func (a *fastSlowAdapter) setFastSteps(tau float64) {
	a.tuning.FastSteps = int(max(1, min(max(2*tau, a.costRatio/30), a.costRatio/3, 10*float64(len(a.kernels[0].fast.x)))))
}

func (a *fastSlowAdapter) window() int         { return a.slow.window() }
func (a *fastSlowAdapter) kernel(k int) kernel { return a.kernels[k] }

func (a *fastSlowAdapter) tune(chain int) {
	k := a.kernels[chain]
	k.cycle(a.tuners[chain][0], a.tuners[chain][1])
	a.trace.add(chain, k.fast.logp, k.u)
}

func (a *fastSlowAdapter) pool() tuning {
	if from, to := a.trace.settled(); to-from < 12 {
		return tuning{tau: 1}
	}
	ess, tau := a.trace.mixing()
	slow, fast := a.slow.pool(), a.fast.pool()
	a.setFastSteps(fast.tau)
	a.joint = a.joint.Refit(a.trace.points())
	a.setShear(len(a.tuning.Origin))
	a.trace.reset()
	if steps := int(min(a.costRatio/5, 25*float64(len(a.kernels[0].fast.x)))); a.slow.JumpRate < 0.78 && a.slow.Windows > 1 && a.tuning.DragSteps == 0 && steps > 1 {
		a.tuning.DragSteps, slow.ready = steps, false
	}
	return tuning{ready: slow.ready && ess >= 50 && a.slow.Windows > 1, tau: tau}
}

func (a *fastSlowAdapter) freeze() {
	a.slow.freeze()
	a.fast.freeze()
	a.trace.release()
}

func (a *fastSlowAdapter) review(r *Result, _ float64) []objection {
	r.Method = fmt.Sprintf("FastSlow: cost ratio %g, %d fast and %d dragging steps per slow one", a.costRatio, a.tuning.FastSteps, a.tuning.DragSteps)
	return nil
}

func (a *fastSlowAdapter) persist(ar *archive.Archive) {
	ar.Visit(&a.tuning, &a.joint, &a.costRatio)
	a.trace.persist(ar)
	a.slow.persist(ar)
	a.fast.persist(ar)
	for _, k := range a.kernels {
		k.persist(ar)
	}
}
