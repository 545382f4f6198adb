package mh

import (
	"fmt"
	"math"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/climb"
)

// checkStart returns the rest of a sentence that says why x cannot be a start.
func (m *model) checkStart(x []float64) error {
	if len(x) != m.space.Dim() {
		return fmt.Errorf("has length %d, but the Target has %d parameters", len(x), m.space.Dim())
	}
	if err := m.space.Explain(x); err != nil {
		return fmt.Errorf("is out of range: %w", err)
	}
	return nil
}

// startAt puts w at a point that the user has given.
func startAt(w *walker, e *evaluator, x []float64) {
	logp := e.raw(x)
	if math.IsInf(e.screen(x, logp), -1) {
		abort(e.errorAt(x, errorf(ErrNoStart, "the log density is %v at the given start; start inside the support", logp)))
	}
	w.moveTo(x, logp)
}

// maxStartTries bounds one chain's search for a finite density.
const maxStartTries = 4000

// guessStart moves w to a random point with a finite density, if it finds one
// in so many tries. The Target's own starts come first, or else points within
// reach of the origin in free coordinates; later tries range over all scales.
func guessStart(free *freeView, e *evaluator, reach float64, tries int) bool {
	w, rng := free.w, free.w.rng
	u := make([]float64, w.space.Free())
	for try := range tries {
		scale, low := reach, -1.0
		if try >= 20 {
			scale = math.Pow(10, rng.NormFloat64()*float64(1+try%5*3))
			low = -float64(try % 2) // positive values are the commonest undeclared support
		}
		for i := range u {
			u[i] = scale * (low + (1-low)*rng.Float64())
		}
		if !free.Representable(u) {
			continue
		}
		if e.start != nil && (try < tries/2 || try%3 == 0) {
			if e.start(free.x, rng); w.space.Explain(free.x) != nil {
				continue
			}
			w.space.ToFree(u, free.x)
		}
		if !math.IsInf(free.Value(u), -1) && !standsForZero(free.logp) {
			free.accept()
			return true
		}
	}
	return false
}

// standsForZero tells whether logp is a round number, such as -1e30, that
// programs return in place of -Inf. No climb could leave its plateau.
func standsForZero(logp float64) bool {
	return logp == -math.MaxFloat64 || logp <= -1e10 && math.Abs(math.Pow10(int(math.Round(math.Log10(-logp))))/logp+1) < 1e-15
}

// drawIn moves u towards the origin by factors of a hundred while that gains
// vastly, as it does where a parameter's scale is far below one. It returns the
// value at u, which was height.
func drawIn(free *freeView, u []float64, height float64) float64 {
	nearer := make([]float64, len(u))
	for {
		vec.Scale(nearer, 0.01, u)
		value := free.Value(nearer)
		if !(value-height > max(1e6, math.Abs(height)/2)) {
			return height
		}
		copy(u, nearer)
		height = value
	}
}

// scatter moves w from centre by a random step, which it halves until the
// density is no more than drop below height. Otherwise it falls back on centre,
// and says so.
func scatter(free *freeView, centre []float64, height, drop float64, randomStep func(dst []float64)) (atCentre bool) {
	u := make([]float64, len(centre))
	for try := range 300 {
		randomStep(u)
		vec.AxpyTo(u, math.Exp2(-float64(try/3)), u, centre)
		if free.Value(u) >= height-drop {
			free.accept()
			return false
		}
	}
	if atCentre = !math.IsInf(free.Value(centre), -1); atCentre {
		free.accept()
	}
	return atCentre
}

// scatterAround moves w away from its point, about which nothing is known.
func scatterAround(free *freeView) {
	centre := make([]float64, free.w.space.Free())
	scatter(free, centre, free.position(centre), 50+10*float64(len(centre)), func(dst []float64) {
		for i, v := range centre {
			dst[i] = max(1, math.Abs(v)/10) * free.w.rng.NormFloat64()
		}
	})
}

// scatterOver puts w at a point drawn from a widened copy of a mode.
func scatterOver(free *freeView, mode *climb.Peak) (atCentre bool) {
	z := make([]float64, len(mode.At))
	dim := float64(len(z))
	return scatter(free, mode.At, mode.Height, 10+3*dim, func(dst []float64) {
		for i := range z {
			z[i] = min(2, 1+2/math.Sqrt(dim)) * free.w.rng.NormFloat64()
		}
		vec.MatTVec(dst, mode.Axes.Data, z)
	})
}

// scatterBy moves w by steps of the user's proposal, taking all that stay in
// the support. Unlike noise, they keep to a lattice if the proposal does.
func scatterBy(w *walker, p Proposal) {
	k := newProposalKernel(w, p)
	floor := w.logp - 50 - 10*float64(len(w.x))
	for range 50 {
		if logp, _ := k.propose(); logp > floor {
			w.moveTo(k.dst, logp)
		}
	}
}
