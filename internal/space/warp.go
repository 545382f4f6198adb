package space

import "github.com/ergodic/ergodic/internal/cacheline"

// A Warp is a change of the free coordinates, from v to u.
type Warp interface {
	// Forward writes the image of v to u, and returns the log of the Jacobian.
	Forward(u, v []float64) (logJacobian float64)
	// Inverse turns the image of a point into that point.
	Inverse(u []float64)
	// Pull turns the gradient of a log density by u, at the point of the last
	// Forward, into the gradient by v of that density plus the log Jacobian.
	Pull(grad []float64)
}

// Warped returns a copy of m whose free coordinates are the v of w. It has
// scratch state, and its Pull must follow the ToUser of the same point.
func (m *Map) Warped(w Warp) *Map {
	warped := *m
	warped.warp, warped.unwarped = w, cacheline.Floats(m.free)
	return &warped
}

// Unwarped undoes Warped.
func (m *Map) Unwarped() *Map { return m.Warped(nil) }
