package mh

import (
	"slices"

	"github.com/ergodic/ergodic/internal/space"
)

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

// Discrete makes parameter i a whole number from lo to hi, both included. They
// may be infinite. A gradient's component i is not used.
func Discrete(i int, lo, hi float64) Constraint {
	return Constraint{space.Constraint{Kind: space.Discrete, First: i, N: 1, Lo: lo, Hi: hi}}
}

// Periodic makes parameter i a point on a circle, such as a phase: it is at
// least lo and below hi, and chains pass freely from one end to the other.
func Periodic(i int, lo, hi float64) Constraint {
	return Constraint{space.Constraint{Kind: space.Periodic, First: i, N: 1, Lo: lo, Hi: hi}}
}

// Direction makes parameters i and i+1 a point on the sphere: a longitude in
// [0, 360) and a latitude in [-90, 90], in degrees. The Target is a density per
// steradian, and so are those of your own proposals and guides: a constant is
// uniform on the sphere, and needs no cosine. Package mh/sphere has the geometry.
func Direction(i int) Constraint {
	return Constraint{space.Constraint{Kind: space.Direction, First: i, N: 2, Hi: 360}}
}

// setApart returns the Blocks in which smooth samples the parameters that have
// free coordinates and Slice the rest, or nil if there are none of those.
func setApart(s *space.Map, smooth Method) Method {
	if len(s.Special()) == 0 {
		return nil
	}
	blocks := Blocks{{Method: smooth}, {Method: Slice{}}}
	for i := range s.Dim() {
		b := &blocks[0]
		if !s.Unit(i).Kind.Smooth() {
			b = &blocks[1]
		}
		b.Params = append(b.Params, i)
	}
	if len(blocks[0].Params) == 0 {
		return Slice{}
	}
	return blocks
}

// needSmooth returns the error of a method that moves in free coordinates, if
// some parameter cannot be moved there.
func (t targetTraits) needSmooth(method string) error {
	special := t.model.space.Special()
	if len(special) == 0 {
		return nil
	}
	kind := map[space.Kind]string{space.Discrete: "discrete", space.Periodic: "periodic", space.Direction: "part of a direction"}
	return errorf(ErrConfig, "%s cannot move %s, which is %s; leave Method nil, or use Blocks and give it to Slice",
		method, t.model.space.Names()[special[0].First], kind[special[0].Kind])
}

// climbable tells whether a method that can do without a climb should take one.
// The poles of a sphere would be false maxima, and an Incremental target is one
// whose full density is dear.
func (t targetTraits) climbable() bool {
	s := t.model.space
	return t.dim <= maxClimbDim && !s.Has(space.Discrete) && !s.Has(space.Direction) && !is[Incremental](t.model.target)
}

// mustMove tells whether name is a parameter that a working chain cannot hold
// constant. A discrete one may be certain.
func (m *model) mustMove(name string) bool {
	i := slices.Index(m.space.Names(), name)
	return i >= 0 && m.space.Unit(i).Kind != space.Discrete
}
