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
	kernels     []*jumpKernel
	trace       *trace
	conditional bool
	jumpLessons
}

type jumpLessons struct {
	Scores          []moveScores // by chain
	Probings        []probing    // likewise, until the lead has been sought
	Length, Windows int
	Widths          []float64         // of each coordinate within a mode
	Reach           [numMoves]float64 // the mean squared distance that each move gains
	JumpRate        float64           // the acceptance rate of jumps in the last window
	Stickiness      float64           // how many times longer than usual they took to leave the worst draws
	Overshoots      bool              // the frozen nudges are jumps beyond the centre
	Reshaped        bool              // the fit has since got a far better bend
	Escorted        bool              // another kernel makes the local moves
	SplitFailures   int

	// While Luring, the chains sample the target times a factor that grows with
	// the target's excess over the fit. That draws them into tails which the fit
	// misses and which they would otherwise reach too rarely to learn.
	Luring, Last bool    // Last: the window after that, which leaves the fit alone
	Stuck        bool    // the last window was too sticky to be ready
	Lured        int     // windows
	LogMass      float64 // of the target, by importance sampling
}

type moveScores struct {
	Tries, Accepted, Distance [numMoves]float64
	Mass                      float64 // the sum of the jumps' importance weights, over exp(LogMass)
	_                         cacheline.Pad
}

func newJumpAdapter(s setup) *jumpAdapter {
	dim := s.walkers[0].space.Free()
	a := &jumpAdapter{conditional: s.conditional, trace: newTrace(len(s.walkers), dim, max(64, min(max(4096, 80*dim), 8000)/len(s.walkers)))}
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
	if !s.conditional && len(s.modes) > 0 {
		a.planProbes(&s.modes[0])
	}
	return a
}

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

func (a *jumpAdapter) window() int {
	if a.Probings != nil {
		return a.Probings[0].Quota
	}
	return a.Length
}

func (a *jumpAdapter) kernel(k int) kernel { return a.kernels[k] }

func (a *jumpAdapter) tune(chain int) {
	k, scores := a.kernels[chain], &a.Scores[chain]
	if a.Probings != nil {
		a.Probings[chain].step(k)
	}
	move := k.choose()
	logRatio := k.propose(move)
	offered := k.there.Value - k.there.LogProb
	if move == jumpMove && offered-a.LogMass > -30 {
		scores.Mass += math.Exp(min(offered-a.LogMass, 5))
	}
	chance := 0.0
	if logRatio > -30 {
		chance = math.Exp(min(logRatio, 0))
		for i, width := range a.Widths {
			gap := (k.there.U[i] - k.here.U[i]) / width
			scores.Distance[move] += chance * min(gap*gap, 9)
		}
	}
	if a.Luring {
		logRatio += a.lure(offered) - a.lure(k.logWeight())
	}
	k.settle(logRatio)
	scores.Tries[move]++
	scores.Accepted[move] += chance
	a.remember(chain)

	// Robbins-Monro steps towards the best acceptance rates.
	adjust := func(goal, tries float64) float64 { return math.Exp((chance - goal) * 2 / math.Sqrt(3+tries)) }
	switch tries := scores.Tries[move]; move {
	case nudgeMove:
		k.Nudge = min(math.Pi/2, k.Nudge*adjust(0.3, tries))
	case walkMove:
		k.Walk *= adjust(0.23+0.2/float64(k.Fit[0].WalkDim()), tries)
	case axisWalkMove:
		k.Axis[k.axis] *= adjust(0.44, tries/float64(len(k.Axis)))
	}
}

func (a *jumpAdapter) remember(chain int) {
	k := a.kernels[chain]
	k.scratch[0] = k.logWeight()
	a.trace.add(chain, k.here.Value, k.here.U, k.scratch[:1])
}

// watch learns from a chain that another kernel moves: it records the point,
// and how likely a jump from there would be.
func (a *jumpAdapter) watch(chain int) {
	if logRatio := a.kernels[chain].propose(jumpMove); logRatio > -30 {
		a.Scores[chain].Accepted[jumpMove] += math.Exp(min(logRatio, 0))
	}
	a.Scores[chain].Tries[jumpMove]++
	a.remember(chain)
}

// escort leaves the local moves to another kernel; see tuneBy.
func (a *jumpAdapter) escort() {
	a.Escorted, a.Luring, a.Lured = true, false, 0
	t := a.poolSteps()
	t.Share = a.shares(0)
	a.adopt(t)
}

// tuneBy lets a reversible kernel make a step of warm-up. Taking the step back
// by the Metropolis rule keeps the chain as lured as the jumps have it.
func (a *jumpAdapter) tuneBy(chain int, escort kernel) {
	k := a.kernels[chain]
	k.follow()
	w, before := k.free.w, k.logWeight()
	logp := w.logp
	copy(k.free.gx, w.x)
	escort.step()
	if k.follow(); a.Luring && !w.accepts(a.lure(k.logWeight())-a.lure(before)) {
		w.moveTo(k.free.gx, logp)
		k.follow()
	}
	a.remember(chain)
}

// poolWatched renews the fit from all that was watched.
func (a *jumpAdapter) poolWatched() {
	if from, to := a.trace.settled(); to-from >= 12 {
		a.poolScores()
		t := a.poolSteps()
		a.reshape(&t, a.trace.points())
		a.adopt(t)
	}
}

func (a *jumpAdapter) pool() tuning {
	if a.Probings != nil {
		a.seekLead()
		a.trace.reset()
		clear(a.Scores)
		return tuning{tau: 1}
	}
	from, to := a.trace.settled()
	if to-from < 12 {
		return tuning{tau: 1}
	}
	ess, tau := a.trace.mixing()
	a.poolScores()
	a.Windows++
	if a.Last {
		a.Last = false
		a.trace.reset()
		a.Length *= 4
		return tuning{ready: true, tau: tau}
	}
	if !a.conditional {
		a.measureStickiness()
	}
	sticky := a.Stickiness > 7
	if a.Luring { // which multiplies the share of sticky draws
		sticky = a.Stickiness > 15
	}
	split := a.refit((a.JumpRate < 0.2 || sticky) && a.Windows > 1 && (ess > 60 || a.Windows > 3), ess > 150)
	a.trace.reset()

	// A good fit needs little proof, and a mixture needs draws for each part.
	need := 200 * math.Cbrt(float64(len(a.kernels[0].Fit)))
	if a.fitsWell() {
		need = 50
	} else if a.Luring {
		need /= 2
	}
	if ess < need {
		a.Length *= 2
	}
	if a.Luring {
		a.Lured++
	}
	ready := !split && ess >= need
	doubtful := a.Windows > 1 && !a.fitsWell() && (!a.Escorted || a.Stickiness > 15)
	a.Luring = !a.conditional && a.JumpRate > 0.1 && (a.Luring || doubtful)
	// After a window that stuck in a tail, one that mixes well may just have missed it.
	proven := ready && !a.Stuck
	if a.Stuck = sticky && !ready && !a.Escorted; proven && a.Luring && a.Lured >= 2 {
		a.Luring, a.Last, a.Length = false, true, max(a.Length/4, 20)
	}
	if a.fitsWell() { // the rate tells more than a short window's effective size
		tau = min(tau, 1.8/a.JumpRate-1.1)
	}
	return tuning{ready: ready && !a.Luring && !a.Last, tau: tau}
}

// fitsWell tells whether jumps do nearly as well as they would on a Gaussian.
func (a *jumpAdapter) fitsWell() bool {
	least := 0.69
	if a.kernels[0].Fit[0].Lead.Dim > 0 { // whose heavy tails cost some jumps
		least = 0.65
	}
	return a.JumpRate > least && a.Stickiness < 3 && a.Lured == 0
}

// refit renews the tuning from the window, and tells whether the fit has changed
// its kind. A failure to split counts only if the window was telling.
func (a *jumpAdapter) refit(maySplit, telling bool) (changed bool) {
	t, points := a.poolSteps(), a.trace.points()
	old, oldWidths := t.Fit, a.Widths
	changed = a.reshape(&t, points)
	a.Reshaped = changed
	if !changed && maySplit && a.SplitFailures < 2 && t.Fit[0].WalkDim() <= tmix.MaxSplitDim {
		if t.Fit, changed = t.Fit.Split(points); !changed && telling {
			a.SplitFailures++
		}
	}
	t.keepStepsFrom(old)
	t.Share = a.shares(0.06)
	a.adopt(t)
	a.checkGrowth(oldWidths)
	return changed
}

// reshape fits t to the points, and tells whether a bend gained much.
func (a *jumpAdapter) reshape(t *jumpTuning, points []tmix.Point) (gained bool) {
	if t.Fit = t.Fit.Refit(points); a.conditional {
		return false
	}
	var gain float64
	t.Fit, gain = t.Fit.Bend(points)
	return gain > 0.1
}

func (a *jumpAdapter) poolScores() {
	var sum moveScores
	for _, s := range a.Scores {
		vec.Axpy(sum.Tries[:], 1, s.Tries[:])
		vec.Axpy(sum.Accepted[:], 1, s.Accepted[:])
		vec.Axpy(sum.Distance[:], 1, s.Distance[:])
		sum.Mass += s.Mass
	}
	a.LogMass += math.Log((sum.Mass + 1) / (sum.Tries[jumpMove] + 1))
	clear(a.Scores)
	for move, tries := range sum.Tries {
		a.Reach[move] = sum.Distance[move] / max(tries, 1)
	}
	a.JumpRate = sum.Accepted[jumpMove] / max(sum.Tries[jumpMove], 1)
}

// checkGrowth aborts if the fit has widened because the density has no end.
func (a *jumpAdapter) checkGrowth(oldWidths []float64) {
	k := a.kernels[0]
	steps := make([]float64, len(k.Axis))
	for _, c := range k.Fit {
		vec.Axpy(steps, c.Weight, c.Conditional)
	}
	vec.Mul(steps, steps, k.Axis)
	if err := stretchError(k.free.w, k.free.w.logp, a.Widths, steps); err != nil {
		abort(err)
	}
	checkWidening(k.free, oldWidths, a.Widths)
}

func (a *jumpAdapter) freeze() {
	t := a.poolSteps()
	if a.Windows > 0 {
		t.Share = a.shares(0.015)
	}
	if a.fitsWell() && len(t.Fit) == 1 {
		// Jumps that land a little beyond the centre, as NUTS's do, make
		// successive errors cancel. That halves the cost of a mean, and adds a
		// sixth to that of a variance.
		t.Nudge = math.Acos(-0.4)
		t.Share[nudgeMove] += 0.8 * t.Share[jumpMove]
		t.Share[jumpMove] *= 0.2
		a.Overshoots = true
	}
	a.adopt(t)
	a.trace.release()
}

func (a *jumpAdapter) review(r *Result, minESS float64) []objection {
	k := a.kernels[0]
	jumps := k.Share[jumpMove]
	if a.Overshoots {
		jumps += k.Share[nudgeMove]
	}
	r.Method = fmt.Sprintf("Metropolis: %.0f%% Student-t jumps, %.0f%% local moves", 100*jumps, 100*(1-jumps))
	r.Method += describeFit(k.Fit)
	if a.conditional || jumps < 0.1 {
		return nil
	}
	return stuckInTail(r.Draws, minESS)
}

// describeFit returns what is special about a fit, as clauses for Result.Method.
func describeFit(fit tmix.Mixture) (text string) {
	if len(fit) > 1 {
		text = fmt.Sprintf(", %d components", len(fit))
	}
	if slices.ContainsFunc(fit, func(c tmix.Component) bool { return len(c.Bend) > 0 }) {
		text += ", bent"
	}
	if lead := fit[0].Lead.Dim; lead > 0 {
		text += fmt.Sprintf(", non-Gaussian in %d of %d directions", lead, len(fit[0].Centre))
	}
	return text
}
