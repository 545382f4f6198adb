package mh

import "github.com/ergodic/ergodic/internal/space"

// Constraint restricts one parameter or a run of them; see [Constrainer]. The
// Target, its proposals and the draws stay in the user's parameters, and the
// sampler supplies any Jacobian. A parameter has at most one Constraint.
type Constraint struct {
	rule space.Constraint
}

// Bounded keeps parameter i strictly between lo and hi, which may be infinite.
func Bounded(i int, lo, hi float64) Constraint {
	return Constraint{space.Constraint{Kind: space.Bounded, First: i, N: 1, Lo: lo, Hi: hi}}
}

// Ordered keeps the n parameters from index first on increasing and between lo
// and hi, which may be infinite.
func Ordered(first, n int, lo, hi float64) Constraint {
	return Constraint{space.Constraint{Kind: space.Ordered, First: first, N: n, Lo: lo, Hi: hi}}
}

// Simplex keeps the n parameters from index first on positive and summing to
// one. The Target is a density in all but the last of them.
func Simplex(first, n int) Constraint {
	return Constraint{space.Constraint{Kind: space.Simplex, First: first, N: n, Hi: 1}}
}
