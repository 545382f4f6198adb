package solve

import (
	"math"

	"github.com/ergodic/ergodic/markov/internal/sparse"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

// Balance returns weights under which the flows both ways along every edge of
// an irreducible chain agree to a relative tolerance, or nil if it finds that
// the chain is not reversible. It takes linear time.
func Balance(a *sparse.Matrix, tolerance float64) []wide.Float {
	for _, j := range a.Successors(0) { // most chains fail here, before any allocation
		if a.At(int(j), 0) == 0 {
			return nil
		}
	}
	weights := make([]wide.Float, a.Len())
	queue := make([]int32, 1, a.Len())
	done := make([]bool, a.Len())
	weights[0] = wide.From(1)
	unmatched := 0 // edges whose reverse has not been passed
	for head := 0; head < len(queue); head++ {
		i := int(queue[head])
		done[i] = true
		cols, vals := a.Row(i)
		for k, j := range cols {
			if done[j] {
				if int(j) != i {
					unmatched--
				}
				continue
			}
			unmatched++
			back := a.At(int(j), i)
			if back == 0 {
				return nil
			}
			// Dividing first would repeat one rounding error all along a uniform chain.
			w := weights[i].Mul(wide.From(vals[k])).Div(wide.From(back))
			if weights[j].IsZero() {
				weights[j], queue = w, append(queue, j)
			} else if math.Abs(w.Div(weights[j]).Float64()-1) > tolerance {
				return nil
			}
		}
	}
	if unmatched != 0 {
		return nil
	}
	return weights
}
