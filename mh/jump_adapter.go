package mh

import (
	"fmt"
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/square"
	"github.com/ergodic/ergodic/mh/internal/tmix"
)

// A jumpAdapter tunes the jumpKernels. Within a window each chain adjusts its
// step lengths; between windows the fit and the shares of the moves are renewed.
type jumpAdapter struct {
	kernels []*jumpKernel
	trace   *trace
	jumpLessons
}

type jumpLessons struct {
	Scores          []moveScores // by chain
	Length, Windows int
	Widths          []float64         // of each coordinate within a mode
	Reach           [numMoves]float64 // the mean squared distance that each move gains
	JumpRate        float64           // the acceptance rate of jumps in the last window
	SplitFailures   int
}

type moveScores struct {
	Tries, Accepted, Distance [numMoves]float64
	_                         cacheline.Pad
}

func newJumpAdapter(s setup) *jumpAdapter {
	dim := s.walkers[0].space.Free()
	a := &jumpAdapter{trace: newTrace(len(s.walkers), dim, min(max(512, 20*dim), 2000))}
	a.Scores = make([]moveScores, len(s.walkers))
	a.Length = max(40, (200+24*dim)/len(s.walkers))
	for _, w := range s.walkers {
		a.kernels = append(a.kernels, newJumpKernel(w))
	}
	a.adopt(jumpTuning{
		Fit:   firstFit(s),
		Share: [numMoves]float64{jumpMove: 0.76, nudgeMove: 0.06, walkMove: 0.06, axisWalkMove: 0.06, axisJumpMove: 0.06},
		Nudge: 0.5,
		Walk:  bestWalk(dim),
		Axis:  slices.Repeat([]float64{bestWalk(1)}, dim),
	})
	return a
}

// bestWalk returns the best random-walk step on a standard normal density.
func bestWalk(dim int) float64 { return 2.38 / math.Sqrt(float64(dim)) }

// firstFit returns a component for each mode or, if none is known, a guess
// that the step lengths will correct.
func firstFit(s setup) (fit tmix.Mixture) {
	dim := s.walkers[0].space.Free()
	for _, mode := range s.modes {
		weight := math.Exp(mode.LogMass() - s.modes[0].LogMass())
		if c := tmix.NewComponent(weight, tmix.MaxNu(dim), mode.At, mode.Axes.T().Triangle()); c.Valid() {
			fit = append(fit, c)
		}
	}
	if len(fit) == 0 {
		centre := make([]float64, dim)
		s.walkers[0].space.ToFree(centre, s.walkers[0].x)
		fit = tmix.Mixture{tmix.NewComponent(1, tmix.MaxNu(dim), centre, square.Identity(dim))}
	}
	fit.Normalise()
	return fit
}

func (a *jumpAdapter) adopt(t jumpTuning) {
	for _, k := range a.kernels {
		k.setTuning(t)
	}
	a.Widths = make([]float64, len(t.Axis))
	for _, c := range t.Fit {
		vec.Axpy(a.Widths, c.Weight, c.Shape.RowNorms())
	}
}

func (a *jumpAdapter) persist(ar *archive.Archive) {
	ar.Visit(&a.jumpLessons)
	a.trace.persist(ar)
	for _, k := range a.kernels {
		k.persist(ar)
	}
}

func (a *jumpAdapter) window() int         { return a.Length }
func (a *jumpAdapter) kernel(k int) kernel { return a.kernels[k] }

func (a *jumpAdapter) tune(chain int) {
	k, scores := a.kernels[chain], &a.Scores[chain]
	move := k.choose()
	logRatio := k.propose(move)
	chance := 0.0
	if logRatio > -30 {
		chance = math.Exp(min(logRatio, 0))
		for i, width := range a.Widths {
			gap := (k.there.U[i] - k.here.U[i]) / width
			scores.Distance[move] += chance * min(gap*gap, 9)
		}
	}
	k.settle(logRatio)
	scores.Tries[move]++
	scores.Accepted[move] += chance
	a.trace.add(chain, k.here.Value, k.here.U)

	// Robbins-Monro steps towards the best acceptance rates.
	adjust := func(goal, tries float64) float64 { return math.Exp((chance - goal) * 2 / math.Sqrt(3+tries)) }
	switch tries := scores.Tries[move]; move {
	case nudgeMove:
		k.Nudge = min(1, k.Nudge*adjust(0.3, tries))
	case walkMove:
		k.Walk *= adjust(0.23+0.2/float64(len(k.Axis)), tries)
	case axisWalkMove:
		k.Axis[k.axis] *= adjust(0.44, tries/float64(len(k.Axis)))
	}
}

func (a *jumpAdapter) pool() tuning {
	from, to := a.trace.settled()
	if to-from < 12 {
		return tuning{tau: 1}
	}
	ess, tau := a.trace.mixing()
	a.poolScores()
	a.Windows++
	t, points := a.poolSteps(), a.points()
	old, oldWidths := t.Fit, a.Widths
	t.Fit = t.Fit.Refit(points)
	split := false
	if a.JumpRate < 0.45 && a.SplitFailures < 3 && len(t.Axis) <= 24 && (ess > 60 || a.Windows > 3) && a.Windows > 1 {
		if t.Fit, split = t.Fit.Split(points); !split && ess > 60 {
			a.SplitFailures++
		}
	}
	t.keepStepsFrom(old)
	t.Share = a.shares(0.06)
	a.adopt(t)
	a.checkGrowth(oldWidths)
	a.trace.reset()
	if ess < 200 {
		a.Length *= 2
	}
	return tuning{ready: !split && (ess >= 200 || a.JumpRate > 0.55 && tau < 6), tau: tau}
}

func (a *jumpAdapter) poolScores() {
	var sum moveScores
	for _, s := range a.Scores {
		vec.Axpy(sum.Tries[:], 1, s.Tries[:])
		vec.Axpy(sum.Accepted[:], 1, s.Accepted[:])
		vec.Axpy(sum.Distance[:], 1, s.Distance[:])
	}
	clear(a.Scores)
	for move, tries := range sum.Tries {
		a.Reach[move] = sum.Distance[move] / max(tries, 1)
	}
	a.JumpRate = sum.Accepted[jumpMove] / max(sum.Tries[jumpMove], 1)
}

// poolSteps returns the present tuning with the chains' mean step lengths.
func (a *jumpAdapter) poolSteps() jumpTuning {
	mean := func(of func(k *jumpKernel) float64) float64 {
		sum := 0.0
		for _, k := range a.kernels {
			sum += math.Log(of(k))
		}
		return math.Exp(sum / float64(len(a.kernels)))
	}
	t := a.kernels[0].jumpTuning
	t.Nudge = min(1, mean(func(k *jumpKernel) float64 { return k.Nudge }))
	t.Walk = mean(func(k *jumpKernel) float64 { return k.Walk })
	t.Axis = make([]float64, len(t.Axis))
	for i := range t.Axis {
		t.Axis[i] = mean(func(k *jumpKernel) float64 { return k.Axis[i] })
	}
	return t
}

// keepStepsFrom converts the step lengths from the units of an old fit.
func (t *jumpTuning) keepStepsFrom(old tmix.Mixture) {
	logShrink := make([]float64, len(t.Axis))
	for sign, fit := range []tmix.Mixture{old, t.Fit} {
		for _, c := range fit {
			for i, width := range c.Conditional {
				logShrink[i] += float64(1-2*sign) * c.Weight * math.Log(width)
			}
		}
	}
	for i, v := range logShrink {
		t.Axis[i] *= math.Exp(v)
	}
	shrink := math.Exp(vec.Sum(logShrink) / float64(len(logShrink)))
	t.Walk = min(t.Walk*shrink, 2*bestWalk(len(logShrink)))
	t.Nudge = min(t.Nudge*shrink, 1)
}

// points returns the window's draws, with repeats merged.
func (a *jumpAdapter) points() []tmix.Point {
	from, to := a.trace.settled()
	perChain := max(2, tmix.Groups/len(a.kernels))
	points := make([]tmix.Point, 0, len(a.kernels)*(to-from))
	for k := range a.trace.paths {
		for i := from; i < to; i++ {
			u := a.trace.paths[k].row(i)[1:]
			group := (k*perChain + (i-from)*perChain/(to-from)) % tmix.Groups
			if n := len(points); n > 0 && points[n-1].Group == group && slices.Equal(points[n-1].U, u) {
				points[n-1].Weight++
			} else {
				points = append(points, tmix.Point{U: u, Weight: 1, Group: group})
			}
		}
	}
	return points
}

// shares favours the moves that gain the most distance, and gives each at
// least floor. Jumps stick where the fit is poor, which their mean distance
// hides, so the more of them are rejected the more go to the other moves.
func (a *jumpAdapter) shares(floor float64) (share [numMoves]float64) {
	best := max(slices.Max(a.Reach[:]), 1e-150)
	for move, reach := range a.Reach {
		share[move] = math.Pow(reach/best, 2) + 1e-9
	}
	if a.JumpRate > 0.5 {
		share[nudgeMove] = 0
	}
	jumps := min(share[jumpMove]/vec.Sum(share[:]), 0.3+a.JumpRate)
	share[jumpMove] = 0
	vec.Scale(share[:], (1-jumps)/vec.Sum(share[:]), share[:])
	share[jumpMove] = jumps
	for move := range share {
		share[move] = max(share[move], floor)
	}
	vec.Scale(share[:], 1/vec.Sum(share[:]), share[:])
	return share
}

// checkGrowth aborts if the fit has widened because the density has no end.
func (a *jumpAdapter) checkGrowth(oldWidths []float64) {
	k := a.kernels[0]
	for _, c := range k.Fit {
		checkStretch(k.free.w, c.Shape, c.Conditional)
	}
	checkWidening(k.free, oldWidths, a.Widths)
}

func (a *jumpAdapter) freeze() {
	t := a.poolSteps()
	if a.Windows > 0 {
		t.Share = a.shares(0.015)
	}
	a.adopt(t)
	a.trace.release()
}

func (a *jumpAdapter) review(r *Result, _ float64) []objection {
	k := a.kernels[0]
	r.Method = fmt.Sprintf("Metropolis: %.0f%% Student-t jumps, %.0f%% local moves", 100*k.Share[jumpMove], 100*(1-k.Share[jumpMove]))
	if len(k.Fit) > 1 {
		r.Method += fmt.Sprintf(", %d components", len(k.Fit))
	}
	return nil
}
