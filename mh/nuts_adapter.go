package mh

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/metric"
)

// A nutsAdapter tunes the nutsKernels. Within a window each chain adjusts its
// step size; between windows the metric is learnt from all chains.
type nutsAdapter struct {
	method  NUTS
	kernels []*nutsKernel
	trace   *trace // of positions and gradients
	climbed bool   // the chains started in their modes
	nutsLessons
}

type nutsLessons struct {
	Chains          []nutsChain
	Length, Windows int
	Span            int        // of the largest eigenproblem that a window has paid for
	Totals          nutsTotals // of the last window
}

type nutsChain struct {
	Steps    int       // since the step size was last uncertain
	Miss     float64   // by how much the last few steps' acceptance was above its goal
	Gradient []float64 // at the chain's point, not whitened
	_        cacheline.Pad
}

func newNUTSAdapter(method NUTS, s setup) *nutsAdapter {
	dim := s.walkers[0].space.Free()
	rows := max(64, 512/len(s.walkers))
	if dim <= maxDenseDim {
		rows = max(2*rows, 4*dim/len(s.walkers))
	}
	a := &nutsAdapter{method: method, climbed: len(s.modes) > 0, trace: newTrace(len(s.walkers), dim, rows)}
	a.Length = 8
	for i, w := range s.walkers {
		k := newNUTSKernel(w)
		k.maxDepth = min(method.maxDepth(), 5)
		if len(s.modes) > 0 {
			shape := s.modes[i%len(s.modes)].Axes.T()
			k.metric, a.Length = metric.Metric{Scale: shape.RowNorms(), Dense: shape.Data}, 16
		}
		a.kernels = append(a.kernels, k)
		a.Chains = append(a.Chains, nutsChain{Gradient: cacheline.Floats(dim)})
	}
	return a
}

// maxDenseDim is the most parameters for which warm-up gathers enough draws
// to learn every correlation.
const maxDenseDim = 1000

func (a *nutsAdapter) persist(ar *archive.Archive) {
	ar.Visit(&a.nutsLessons)
	a.trace.persist(ar)
	for _, k := range a.kernels {
		k.persist(ar)
	}
}

func (a *nutsAdapter) window() int         { return a.Length }
func (a *nutsAdapter) kernel(k int) kernel { return a.kernels[k] }

func (a *nutsAdapter) tune(chain int) {
	k, c := a.kernels[chain], &a.Chains[chain]
	if k.stepSize == 0 {
		k.guessTuning()
	}
	k.step()
	// Robbins-Monro steps, with the gain that suits the slope of the acceptance rate.
	miss := k.last.Acceptance/float64(k.last.Steps) - a.method.acceptance()
	k.stepSize = min(k.stepSize*math.Exp(miss*2.2/float64(2+c.Steps)), math.Pi)
	c.Steps++
	c.Miss += (miss - c.Miss) / 6
	k.plainGradient(c.Gradient)
	a.trace.add(chain, k.here.Value, k.here.U, c.Gradient)
}

// plainGradient writes the gradient at the chain's point, not whitened, to dst.
func (k *nutsKernel) plainGradient(dst []float64) {
	if !k.metric.IsDiagonal() {
		k.free.Gradient(dst, k.here.U)
		return
	}
	for i, s := range k.metric.Scale {
		dst[i] = k.here.G[i] / s
	}
}

// guessTuning sets a metric from the gradient, if there is none, and a step
// size that one leapfrog step just survives.
func (k *nutsKernel) guessTuning() {
	if len(k.metric.Scale) == 0 {
		k.metric.Scale = make([]float64, len(k.here.U))
		k.free.position(k.here.U)
		k.free.Gradient(k.raw, k.here.U)
		for i, g := range k.raw {
			k.metric.Scale[i] = 1
			if g = math.Abs(g); g > 0 {
				k.metric.Scale[i] = min(max(1/math.Sqrt(g), 1e-20), 1e20)
			}
		}
	}
	k.version = 0
	k.begin()
	for k.stepSize = 1; k.stepSize > 1e-30; k.stepSize /= 2 {
		if k.leapfrog(k.next, k.ends[0], k.stepSize, 1) == stepped && math.Abs(k.next.Energy-k.startEnergy) < 1 {
			return
		}
	}
}

func (a *nutsAdapter) pool() tuning {
	from, to := a.trace.settled()
	if to-from < 4 {
		return tuning{tau: 1}
	}
	ess, tau := a.trace.mixing()
	a.Totals = a.takeTotals()
	a.Windows++
	first := a.kernels[0]
	old, dim := first.metric.Scale, len(first.here.U)
	draws := a.draws()
	stiffness := a.stiffness()
	a.Span = max(a.Span, a.affordableSpan())
	learnt := first.metric
	// A large metric is dear to learn, and is kept once it does its job.
	large := dim > maxClimbDim && !learnt.IsDiagonal()
	good := ess >= 30 && tau < 2 && a.Totals.Leapfrogs < 20*a.Totals.All
	if !large || !good {
		learnt = metric.Learn(draws, old, a.Span)
	}
	for _, k := range a.kernels {
		k.metric, k.version, k.maxDepth = learnt, 0, min(a.method.maxDepth(), 5+a.Windows)
	}
	// The best step falls as the whitened gradient grows.
	shift := 0.0
	for k, after := range a.stiffness() {
		if ratio := stiffness[k] / after; 1e-30 < ratio && ratio < 1e30 {
			shift += math.Log(ratio) / float64(len(a.kernels))
		}
	}
	// Steps that are far too short grow slowly within a window. Their rejection
	// rate goes as the square of their length.
	spare := 0.0
	for k := range a.Chains {
		spare += a.Chains[k].Miss / (1 - a.method.acceptance()) / float64(len(a.Chains))
		a.Chains[k].Miss = 0
	}
	if spare > 0.5 {
		shift -= math.Log(1-spare) / 2
	}
	a.setStepSize(a.meanStepSize() * math.Exp(shift))
	change := 0.0
	for i, s := range learnt.Scale {
		change += math.Pow(math.Log(s/old[i]), 2) / float64(dim)
	}
	calm := math.Sqrt(change) < 0.25 && math.Abs(shift) < 0.25
	for k := range a.Chains {
		if a.Chains[k].Steps /= 2; !calm {
			a.Chains[k].Steps = min(a.Chains[k].Steps, 2)
		}
	}
	checkWidening(first.free, old, learnt.Scale)
	a.trace.reset()
	if a.Length += a.Length / 2; a.Windows < 3 && !calm {
		a.Length = max(a.Length*2/3, 8)
	}
	// Long trajectories may be due to correlations that more draws would show.
	starved := a.Totals.Leapfrogs > 40*a.Totals.All && dim <= maxDenseDim && len(draws) < 3*dim/2
	// Directions that were found from few draws are rough, and leave slow ones behind.
	starved = starved || large && !good && ess < 100
	return tuning{ready: calm && ess >= 30 && a.Windows > 1 && !starved, tau: tau}
}

func (a *nutsAdapter) takeTotals() nutsTotals {
	sum := a.totals()
	for _, k := range a.kernels {
		k.totals = nutsTotals{}
	}
	return sum
}

func (a *nutsAdapter) totals() (sum nutsTotals) {
	for _, k := range a.kernels {
		sum.All += k.totals.All
		sum.Diverged += k.totals.Diverged
		sum.AtEdge += k.totals.AtEdge
		sum.Saturated += k.totals.Saturated
		sum.Leapfrogs += k.totals.Leapfrogs
	}
	return sum
}

// affordableSpan returns the size of the eigenproblem that costs about as much
// as the last window did, on a cheap model.
func (a *nutsAdapter) affordableSpan() int {
	if !a.climbed && !a.trace.level() {
		return 0 // chains that are still on their way show false correlations
	}
	dim, leapfrogs := float64(a.trace.dim), float64(a.Totals.Leapfrogs)
	return int(min(math.Cbrt(1.5*leapfrogs*(dim+20)), math.Sqrt(2*leapfrogs)*max(1, 300/dim), maxDenseDim))
}

// draws returns copies of the window's draws, each chain's centred on its own
// mean so that chains in different modes agree on the shape.
func (a *nutsAdapter) draws() (draws []metric.Draw) {
	from, to := a.trace.settled()
	dim := a.trace.dim
	for k := range a.trace.paths {
		p, mean := &a.trace.paths[k], make([]float64, 2*dim)
		origin := p.row(from)[1:]
		values := make([]float64, 2*dim*(to-from))
		for i, row := range slices.Collect(slices.Chunk(values, 2*dim)) {
			vec.AxpyTo(row, -1, origin, p.row(from + i)[1:])
			vec.Axpy(mean, 1/float64(to-from), row)
		}
		for row := range slices.Chunk(values, 2*dim) {
			vec.Axpy(row, -1, mean)
			draws = append(draws, metric.Draw{X: row[:dim], G: row[dim:]})
		}
	}
	return draws
}

// stiffness returns, by chain, the length of the window's gradients under the
// chain's metric.
func (a *nutsAdapter) stiffness() []float64 {
	from, to := a.trace.settled()
	lengths := make([]float64, len(a.kernels))
	for chain, k := range a.kernels {
		for i := max(from, to-32); i < to; i++ {
			copy(k.raw, a.trace.paths[chain].row(i)[1+a.trace.dim:])
			k.metric.ApplyT(k.sum, k.raw, k.scratch)
			lengths[chain] += vec.Dot(k.sum, k.sum)
		}
		lengths[chain] = math.Sqrt(lengths[chain])
	}
	return lengths
}

func (a *nutsAdapter) meanStepSize() float64 {
	sum := 0.0
	for _, k := range a.kernels {
		sum += math.Log(k.stepSize)
	}
	return math.Exp(sum / float64(len(a.kernels)))
}

func (a *nutsAdapter) setStepSize(size float64) {
	for _, k := range a.kernels {
		k.stepSize = min(size, math.Pi)
	}
}

func (a *nutsAdapter) freeze() {
	for _, k := range a.kernels {
		if k.stepSize == 0 {
			k.guessTuning()
		}
		k.maxDepth, k.totals = a.method.maxDepth(), nutsTotals{}
	}
	a.trace.release()
}
