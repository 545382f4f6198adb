package figure

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/plotter"
)

// contours returns the closed outlines of the region where z is at least level,
// by marching squares. They run anticlockwise around the region, and so
// clockwise around its holes, and follow the edge of the grid where the region
// reaches it. gonum's Contour leaves such lines open, and cannot fill.
func contours(x, y []float64, z mat.Matrix, level float64) []plotter.XYs {
	type node struct{ i, j int }
	type edge struct{ in, out node }
	onGrid := func(n node) bool { return n.i >= 0 && n.j >= 0 && n.i < len(x) && n.j < len(y) }
	inside := func(n node) bool { return onGrid(n) && z.At(n.i, n.j) >= level }
	next := map[edge]edge{}
	for i := -1; i < len(x); i++ {
		for j := -1; j < len(y); j++ {
			corners := [4]node{{i, j}, {i + 1, j}, {i + 1, j + 1}, {i, j + 1}}
			var in [4]bool
			for k, n := range corners {
				in[k] = inside(n)
			}
			// The outline enters the cell where its rim leaves the region, and goes on
			// to where the rim comes back.
			for k := range 4 {
				if in[k] && !in[(k+1)%4] {
					back := k + 2
					for !in[back%4] {
						back++
					}
					next[edge{corners[k], corners[(k+1)%4]}] = edge{corners[back%4], corners[(back-1)%4]}
				}
			}
		}
	}
	crossing := func(e edge) plotter.XY {
		at := plotter.XY{X: x[e.in.i], Y: y[e.in.j]}
		if onGrid(e.out) {
			high := z.At(e.in.i, e.in.j)
			share := (high - level) / (high - z.At(e.out.i, e.out.j))
			at.X, at.Y = at.X+share*(x[e.out.i]-at.X), at.Y+share*(y[e.out.j]-at.Y)
		}
		return at
	}
	// Sorted, so that a figure is the same file every time.
	starts := slices.SortedFunc(maps.Keys(next), func(a, b edge) int {
		return slices.Compare([]int{a.in.i, a.in.j, a.out.i, a.out.j}, []int{b.in.i, b.in.j, b.out.i, b.out.j})
	})
	var loops []plotter.XYs
	for _, e := range starts {
		var loop plotter.XYs
		for to, ok := next[e]; ok; to, ok = next[e] {
			delete(next, e)
			loop, e = append(loop, crossing(e)), to
		}
		if loop != nil {
			loops = append(loops, append(loop, loop[0]))
		}
	}
	return loops
}
