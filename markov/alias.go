package markov

import (
	"math"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/markov/internal/sparse"
)

// alias is one of the equally likely cells of a row in Walker's alias method.
// Both outcomes are successors, so no rounding can lead anywhere else.
type alias struct {
	threshold uint64   // draws below it take the first outcome
	outcome   [2]int32 // the entry's own column, and the one that fills its cell
}

// newAliases returns one cell for each entry of p.
func newAliases(p *sparse.Matrix) []alias {
	all := make([]alias, len(p.Col))
	var share []float64
	var under, over []int
	for i := range p.Len() {
		cols, vals := p.Row(i)
		cells := all[p.Start[i]:p.Start[i+1]]
		scale := float64(len(vals)) / vec.Sum(vals)
		share, under, over = share[:0], under[:0], over[:0]
		for k, j := range cols {
			cells[k] = alias{math.MaxUint64, [2]int32{j, j}}
			if share = append(share, vals[k]*scale); share[k] < 1 {
				under = append(under, k)
			} else {
				over = append(over, k)
			}
		}
		for len(under) > 0 && len(over) > 0 {
			small, large := under[len(under)-1], over[len(over)-1]
			under = under[:len(under)-1]
			cells[small].threshold, cells[small].outcome[1] = uint64(share[small]*0x1p64), cols[large]
			if share[large] = share[large] - 1 + share[small]; share[large] < 1 {
				under, over = append(under, large), over[:len(over)-1]
			}
		}
	}
	return all
}
