// Package space maps constrained parameters to and from the real line.
package space

// Kind says what a Constraint asks of its parameters.
type Kind int

// The kinds of constraint; mh's constructors of the same names describe them.
const (
	Bounded Kind = iota + 1
	Ordered
	Simplex
	Periodic
	Discrete
	Direction
)

// Constraint restricts the N parameters from index First on.
type Constraint struct {
	Kind     Kind
	First, N int
	Lo, Hi   float64
}
