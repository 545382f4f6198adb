package solve

import (
	"context"
	"runtime"

	"github.com/ergodic/ergodic/markov/internal/order"
	"github.com/ergodic/ergodic/markov/internal/sparse"
)

const (
	maxFront   = 5000    // states in one front of a sparse matrix
	maxCells   = 1 << 27 // numbers held at once for a sparse matrix
	keptCells  = 1 << 23 // factors beyond this size are partly dropped and computed again
	narrowBand = 16      // the longest step at which states keep their own order
	denseBelow = 64      // states for which ordering costs more than it saves
	// From so many states the ordering's graph is collected at once, so that the
	// factors take its place and do not add to it.
	collectFrom = 1 << 19
)

// plan is the order of an elimination and the memory that it needs.
type plan struct {
	*order.Tree
	a, at    *sparse.Matrix // at is nil with a single front
	children []int32        // how many each front has
	first    []int32        // the first front of the subtree below each
	dropped  []bool         // factors that are computed again when they are needed
	// The most numbers in a front, in waiting updates and in factors.
	frontCells, updateCells, factorCells int
}

func isDense(a *sparse.Matrix) bool {
	return a.Len() < denseBelow || len(a.Col) > a.Len()*a.Len()/8
}

// newPlan plans to eliminate a with extra columns beside it, dropping
// factors if they hold over keep numbers.
func newPlan(ctx context.Context, a *sparse.Matrix, extra, keep int) (*plan, error) {
	p := &plan{a: a}
	if n, width := a.Len(), a.Bandwidth(); isDense(a) {
		p.Tree = order.Band(n, n, n)
	} else if p.at = a.Transpose(); width <= narrowBand {
		p.Tree = order.Band(n, width, 4)
	} else {
		var err error
		if p.Tree, err = order.MinimumDegree(ctx, a, p.at, maxFront); err != nil {
			return nil, err
		}
		if n >= collectFrom {
			runtime.GC()
		}
	}
	p.measure(extra, keep)
	if p.at != nil && p.frontCells+p.updateCells+p.factorCells > maxCells {
		return nil, order.ErrFill
	}
	return p, nil
}

// strideFor keeps long rows from falling on the same cache sets.
func strideFor(width int) int {
	if width < 64 {
		return width
	}
	return (width+7)&^7 | 8
}

func (p *plan) measure(extra, keep int) {
	n := len(p.Fronts)
	p.children, p.first, p.dropped = make([]int32, n), make([]int32, n), make([]bool, n)
	factors := make([]int, n+1) // of all fronts before each
	var waiting []int           // running total of the updates
	for i, f := range p.Fronts {
		size, pivots := int(f.Size), int(f.Pivots)
		p.frontCells = max(p.frontCells, size*strideFor(size+extra))
		factors[i+1] = factors[i]
		if i < n-1 { // the last front stays where it is
			factors[i+1] += pivots * (size + extra)
		}
		if p.children[i] == 0 {
			p.first[i] = int32(i)
		}
		waiting = waiting[:len(waiting)-int(p.children[i])]
		if f.Parent < 0 {
			continue
		}
		if p.children[f.Parent]++; p.children[f.Parent] == 1 {
			p.first[f.Parent] = p.first[i]
		}
		total := (size - pivots) * (size - pivots + extra)
		if len(waiting) > 0 {
			total += waiting[len(waiting)-1]
		}
		waiting = append(waiting, total)
		p.updateCells = max(p.updateCells, total)
	}

	// Small subtrees hold most of the factors but take little of the arithmetic.
	p.factorCells = factors[n]
	if factors[n] <= keep {
		return
	}
	small := factors[n] / 16
	p.factorCells = small
	for i := range n - 1 {
		if p.dropped[i] = factors[i+1]-factors[p.first[i]] <= small; !p.dropped[i] {
			p.factorCells += factors[i+1] - factors[i]
		}
	}
}
