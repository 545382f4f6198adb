package mh

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/space"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/climb"
)

// escapeError returns an ErrImproper if the density does not fall off from u
// either way along dir, a step of about one standard deviation. widths has
// those of the coordinates.
func escapeError(free *freeView, u []float64, height float64, dir, widths []float64) error {
	dir = slices.Clone(dir)
	for range 2 {
		if climb.Escapes(free, u, height, dir) {
			return endless(free.w, height, func(i int) float64 { return math.Abs(dir[i]) / widths[i] })
		}
		vec.Scale(dir, -1, dir)
	}
	return nil
}

// endless returns the error for a direction without end, in which each free
// coordinate has the given part. height is the log density where it was found.
func endless(w *walker, height float64, part func(i int) float64) error {
	if is[*temperedDensity](w.root().density) {
		return nil // it is proper if the cold rung is, however far a vague prior reaches
	}
	if height < -1e30 { // where rounding hides the shape
		return errorf(ErrNoStart, "no chain got out of a region where the log density is about %.2g, and too steep to follow; "+
			"give a point nearer the mass in Config.Init, or declare the parameters' bounds", height)
	}
	largest := 0.0
	for i := range w.space.Free() {
		largest = max(largest, part(i))
	}
	var names []string
	for i := range w.space.Free() {
		if !(part(i) < largest/10) && len(names) < 8 {
			names = append(names, w.space.FreeName(i))
		}
	}
	direction, whom := names[0], "it"
	if len(names) > 1 {
		direction, whom = "a combination of "+strings.Join(names, ", "), "them"
	}
	return errorf(ErrImproper, "the density is flat or rising without end along %s, towards infinity or into a pole at a bound; "+
		"give %s bounds or a proper prior, and check the sign of the log density", direction, whom)
}

// stretchError returns an ErrImproper if the density is so much longer than
// wide that only rounding ends it. That is how an oblique flat direction shows.
// The widths are those of each coordinate with the others free, and held.
func stretchError(w *walker, height float64, marginal, conditional []float64) error {
	stretch := func(i int) float64 { return marginal[i] / conditional[i] }
	for i := range marginal {
		if stretch(i) > 1e11 {
			return endless(w, height, stretch)
		}
	}
	return nil
}

// checkWidening aborts if the coordinate that has widened most in a window of
// warm-up, and markedly, has no end.
func checkWidening(free *freeView, before, after []float64) {
	widest := 0
	for i := range after {
		if after[i]/before[i] > after[widest]/before[widest] {
			widest = i
		}
	}
	if after[widest] < 3*before[widest] || free.w.space.IsStraight(widest) {
		return
	}
	u, dir := make([]float64, len(after)), make([]float64, len(after))
	dir[widest] = after[widest]
	if err := escapeError(free, u, free.position(u), dir, after); err != nil {
		abort(err)
	}
}

// checkWanderers aborts if a parameter on which the chains disagree has no end.
// Without a climb, that is the first sign of it. The probes go far from where a
// user's proposal would, so a Target that fails there is no finding.
func checkWanderers(w *walker, problems []diag.Problem) {
	free, u := newFreeView(w), make([]float64, w.space.Free())
	height := free.position(u)
	for _, p := range problems[:min(len(problems), 4)] {
		for i := range u {
			if p.RHat < 1.1 || w.space.FreeName(i) != p.Param {
				continue
			}
			dir, ones := make([]float64, len(u)), slices.Repeat([]float64{1}, len(u))
			dir[i] = 1
			var err, ignored error
			if guard(&ignored, func() { err = escapeError(free, u, height, dir, ones) }); err != nil {
				abort(err)
			}
		}
	}
}

// piledUp objects if draws crowd against a bound to the last digit, as they do
// at a pole whose mass is infinite or beyond what numbers can resolve.
func piledUp(d *diag.Draws, s *space.Map) []objection {
	for _, c := range s.Rules() {
		if c.Kind != space.Bounded {
			continue
		}
		lo, hi, crowd := c.Lo+max(1e-250, 4e-15*math.Abs(c.Lo)), c.Hi-max(1e-250, 4e-15*math.Abs(c.Hi)), 0
		for k := range d.NumChains() {
			for _, v := range d.Chain(k).Values[c.First] {
				if v < lo || v > hi {
					crowd++
				}
			}
		}
		if crowd > d.Len()/100 {
			return []objection{{final: true, text: fmt.Sprintf("%s: %d of %d draws lie within rounding of a bound, so the posterior is improper "+
				"there or cannot be resolved; give it another prior, or sample its logarithm", s.Names()[c.First], crowd, d.Len())}}
		}
	}
	return nil
}
