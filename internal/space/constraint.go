// Package space maps constrained parameters to and from the real line.
//
// Throughout, x is a point in the user's parameters and u its image in free
// coordinates.
package space

import (
	"fmt"
	"math"
)

// Kind says what a Constraint asks of its parameters.
type Kind int

// The kinds of constraint; mh's constructors of the same names describe them.
const (
	Bounded Kind = iota + 1
	Ordered
	Simplex
	Discrete
	Periodic
	Direction
)

// Smooth tells whether a sampler can move parameters of this kind freely in
// their free coordinates. For the other kinds those serve only to find starts.
func (k Kind) Smooth() bool { return k < Discrete }

// Constraint restricts the N parameters from index First on.
type Constraint struct {
	Kind     Kind
	First, N int
	Lo, Hi   float64
}

// check reports why c cannot apply to parameters with these names.
func (c Constraint) check(names []string) error {
	switch {
	case c.Kind == 0:
		return fmt.Errorf("a constraint is the zero value; make it with a constructor such as Bounded")
	case c.N < 1 || c.First < 0 || c.First+c.N > len(names):
		return fmt.Errorf("a constraint covers %d parameters from index %d on, but the target has %d", c.N, c.First, len(names))
	case !(math.Nextafter(c.Lo, c.Hi) < c.Hi):
		return fmt.Errorf("%s has the bounds %g and %g; the lower must be below the upper", names[c.First], c.Lo, c.Hi)
	case c.Kind == Discrete && (c.Lo != math.Round(c.Lo) || c.Hi != math.Round(c.Hi)):
		return fmt.Errorf("%s is discrete with the bounds %g and %g; they must be whole numbers or infinite", names[c.First], c.Lo, c.Hi)
	case c.Kind == Periodic && !(c.Hi-c.Lo < Largest):
		return fmt.Errorf("%s is periodic from %g to %g; the period must be finite", names[c.First], c.Lo, c.Hi)
	case c.Kind == Simplex && c.N < 2:
		return fmt.Errorf("the simplex at %s has one element; it needs two or more", names[c.First])
	}
	return nil
}

// simplexSlack is how far from one the sum of a simplex may be.
const simplexSlack = 1e-8

// violated returns the index within x, the parameters of c, of the first one
// that breaks c, or -1.
func (c Constraint) violated(x []float64) int {
	if !c.Kind.Smooth() {
		return c.specialViolated(x)
	}
	lo, sum := c.Lo, 0.0
	for i, v := range x {
		if !(lo < v && v < c.Hi) {
			return i
		}
		if c.Kind == Ordered {
			lo = v
		}
		sum += v
	}
	if c.Kind == Simplex && math.Abs(sum-1) > simplexSlack {
		return len(x) - 1
	}
	return -1
}

// String says what c demands, as in "must be ...".
func (c Constraint) String() string {
	switch c.Kind {
	case Ordered:
		return fmt.Sprintf("increasing and strictly between %g and %g", c.Lo, c.Hi)
	case Simplex:
		return "part of a simplex: positive, with sum 1"
	case Discrete:
		return fmt.Sprintf("a whole number from %g to %g", c.Lo, c.Hi)
	case Periodic:
		return fmt.Sprintf("at least %g and below %g, where its period ends", c.Lo, c.Hi)
	case Direction:
		return "part of a direction: a longitude of at least 0 and below 360 degrees, then a latitude from -90 to 90"
	}
	return fmt.Sprintf("strictly between %g and %g", c.Lo, c.Hi)
}
