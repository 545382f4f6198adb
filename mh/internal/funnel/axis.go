package funnel

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/mh/internal/climb"
)

// ScaleAxis returns the coordinate that most changes the widths of the others
// around u, and whether it does so enough to spoil a Gaussian. widths has those
// of each coordinate with the rest held; it shortens any that reach beyond what
// can be measured, as that of the axis does in a neck.
func ScaleAxis(o climb.Objective, u, widths []float64, rng *rand.Rand) (axis int, marked bool) {
	dim := len(u)
	scores := make([]float64, dim)
	for j := range dim {
		fellows := slices.DeleteFunc(rng.Perm(dim), func(i int) bool { return i == j })[:min(dim-1, 8)]
		score, measured := scaleScore(o, u, widths, j, fellows)
		for retry := 0; !measured && retry < 2; retry++ {
			widths[j] /= 8
			score, measured = scaleScore(o, u, widths, j, fellows)
		}
		scores[j] = score
	}
	axis = floats.MaxIdx(scores)
	return axis, scores[axis]/8*math.Sqrt(2*float64(dim)) > 0.25
}

// scaleScore returns about 8 times the mean change of the fellows' log widths
// per width of coordinate j, and whether any of them could be measured.
func scaleScore(o climb.Objective, u, widths []float64, j int, fellows []int) (score float64, measured bool) {
	trial := slices.Clone(u)
	curvatures := func(sign float64) (all []float64) {
		trial[j] = u[j] + sign*2*widths[j]
		middle := o.Value(trial)
		for _, i := range fellows {
			trial[i] = u[i] + widths[i]
			up := o.Value(trial)
			trial[i] = u[i] - widths[i]
			all, trial[i] = append(all, 2*middle-up-o.Value(trial)), u[i]
		}
		return all
	}
	above, below := curvatures(1), curvatures(-1)
	for i := range fellows {
		if change := math.Abs(math.Log(above[i] / below[i])); change < math.Inf(1) {
			score, measured = score+change/(1+change/2)/float64(len(fellows)), true
		}
	}
	return score, measured
}
