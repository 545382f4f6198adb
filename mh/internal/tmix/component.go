package tmix

import (
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/square"
)

// Component is one Student-t of a Mixture. Its whitened coordinates are
// z = Inverse (u - Centre), and its standard ones those less any bend, flare and
// skew.
//
// The first few coordinates may be a lead: the directions in which the target is
// far from Gaussian. They then have a Student-t of their own, whose tails the
// many others cannot thin.
type Component struct {
	Weight     float64
	Lead, Rest Radial
	Bend       []float64 // empty, or the centre of z per unit of the square of z[0]; Bend[0] is 0
	Flare      []float64 // the log scale of the rest per unit of each lead coordinate, as in a funnel
	Skew       []float64 // empty, or one for each of the first WalkDim coordinates

	Centre         []float64
	Shape, Inverse square.Matrix // lower triangles, if there is no lead or bend
	LogSize        float64       // the log determinant of Shape
	Columns        square.Matrix // Inverse transposed: row i is the change of z per unit of u[i]
	Conditional    []float64     // the width of each coordinate when the others are held
}

// NewComponent returns the Student-t whose scale matrix is the lower triangle
// shape times its transpose.
func NewComponent(weight, nu float64, centre []float64, shape square.Matrix) Component {
	c := Component{Weight: weight, Rest: newRadial(len(centre), nu), Centre: centre, LogSize: shape.LogDiagonal()}
	c.setShape(shape, shape.InverseTriangle())
	return c
}

func (c *Component) setShape(shape, inverse square.Matrix) {
	c.Shape, c.Inverse, c.Columns = shape, inverse, inverse.T()
	c.Conditional = c.Columns.RowNorms()
	for i, v := range c.Conditional {
		c.Conditional[i] = 1 / v
	}
}

// Valid tells whether the component's numbers are all finite.
func (c *Component) Valid() bool {
	sum := c.LogSize + c.Rest.LogCore + vec.Sum(c.Flare) + vec.Sum(c.Bend) + vec.Sum(c.Skew) + vec.Sum(c.Centre) + vec.Sum(c.Inverse.Data) + vec.Sum(c.Shape.Data)
	return !math.IsNaN(sum - sum)
}

// Whiten writes the whitened coordinates of u to z, using scratch.
func (c *Component) Whiten(z, u, scratch []float64) {
	vec.AxpyTo(scratch, -1, c.Centre, u)
	vec.MatVec(z, c.Inverse.Data, scratch)
}

// Colour writes the point with whitened coordinates z to u.
func (c *Component) Colour(u, z []float64) {
	vec.MatVec(u, c.Shape.Data, z)
	vec.Axpy(u, 1, c.Centre)
}

// bend adds sign times the bend to z.
func (c *Component) bend(z []float64, sign float64) {
	if len(c.Bend) > 0 {
		vec.Axpy(z, sign*z[0]*z[0], c.Bend)
	}
}

// flare applies the flare to the unbent z if sign is 1, or undoes it if -1. It
// returns the log of the Jacobian of applying it.
func (c *Component) flare(z []float64, sign float64) (logJacobian float64) {
	if len(c.Flare) == 0 {
		return 0
	}
	lead, rest := z[:len(c.Flare)], z[len(c.Flare):]
	logScale := min(max(vec.Dot(c.Flare, lead), -30), 30)
	vec.Scale(rest, vec.ExpOf(sign*logScale), rest)
	return float64(len(rest)) * logScale
}

func (c *Component) plain() bool { return len(c.Bend)+len(c.Flare)+len(c.Skew) == 0 }

// standardise returns the standard coordinates of z, in scratch unless they are
// the same, and the log of the Jacobian of the way back.
func (c *Component) standardise(z, scratch []float64) (x []float64, logJacobian float64) {
	if c.plain() {
		return z, 0
	}
	copy(scratch, z)
	c.bend(scratch, -1)
	logJacobian = c.flare(scratch, -1)
	return scratch, logJacobian + unskewAll(scratch, c.Skew)
}

// restore turns standard coordinates into whitened ones, and returns the log of the Jacobian.
func (c *Component) restore(x []float64) (logJacobian float64) {
	if c.plain() {
		return 0
	}
	logJacobian = skewAll(x, c.Skew)
	logJacobian += c.flare(x, 1)
	c.bend(x, 1)
	return logJacobian
}

// logProb returns the log of the weight times the density at z.
func (c *Component) logProb(z, scratch []float64) float64 {
	x, logJacobian := c.standardise(z, scratch)
	lead, rest := x[:c.Lead.Dim], x[c.Lead.Dim:]
	logp := c.Rest.logProbAt(vec.Dot(rest, rest), c.Weight) - c.LogSize - logJacobian
	if len(lead) > 0 {
		logp += c.Lead.logProbAt(vec.Dot(lead, lead), 1)
	}
	return logp
}

// Draw writes the whitened coordinates of an independent draw to z.
func (c *Component) Draw(z []float64, rng *rand.Rand) {
	if c.Lead.Dim > 0 {
		c.Lead.draw(z[:c.Lead.Dim], rng)
	}
	c.Rest.draw(z[c.Lead.Dim:], rng)
	c.restore(z)
}

// Nudge proposes a point that is part of the way to an independent draw, by
// t-preconditioned Crank-Nicolson, and returns the Hastings term.
func (c *Component) Nudge(to, from, scratch []float64, angle float64, rng *rand.Rand) (logRatio float64) {
	x, logJacobian := c.standardise(from, scratch)
	sin, cos := math.Sincos(angle)
	n := c.Lead.Dim
	if n > 0 {
		logRatio = c.Lead.nudge(to[:n], x[:n], sin, cos, rng)
	}
	logRatio += c.Rest.nudge(to[n:], x[n:], sin, cos, rng)
	return logRatio + c.restore(to) - logJacobian
}

// WalkDim returns the number of coordinates in which Walk steps: those of the
// lead if there is one, or else all.
func (c *Component) WalkDim() int {
	if c.Lead.Dim > 0 {
		return c.Lead.Dim
	}
	return c.Rest.Dim
}

// Walk proposes a random step in standard coordinates, and returns the Hastings term.
func (c *Component) Walk(to, from, scratch []float64, size float64, rng *rand.Rand) (logRatio float64) {
	x, logJacobian := c.standardise(from, scratch)
	n := c.WalkDim()
	Shift(to[:n], x[:n], 1, size, rng)
	copy(to[n:], x[n:])
	return c.restore(to) - logJacobian
}
