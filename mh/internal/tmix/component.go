package tmix

import (
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/square"
)

// Component is one Student-t of a Mixture. Its whitened coordinates are
// z = Inverse (u - Centre).
//
// The first few of them may be a lead: the directions in which the target is
// far from Gaussian. They then have a Student-t of their own, whose tails the
// many others cannot thin, and they set the scale of the rest, as in a funnel.
type Component struct {
	Weight         float64
	Lead, Rest     Radial
	Flare          []float64 // the log scale of the rest, per unit of each lead coordinate
	Bend           []float64 // empty, or the centre of z per unit of the square of z[0]; Bend[0] is 0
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
	sum := c.LogSize + c.Rest.LogCore + vec.Sum(c.Flare) + vec.Sum(c.Bend) + vec.Sum(c.Centre) + vec.Sum(c.Inverse.Data) + vec.Sum(c.Shape.Data)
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

// unbent returns z without the bend: z itself, or else scratch.
func (c *Component) unbent(z, scratch []float64) []float64 {
	if len(c.Bend) == 0 {
		return z
	}
	vec.AxpyTo(scratch, -z[0]*z[0], c.Bend, z)
	return scratch
}

// logScale returns the log of the scale of the rest, at the lead of the unbent z.
func (c *Component) logScale(z []float64) float64 {
	return min(max(vec.Dot(c.Flare, z[:len(c.Flare)]), -30), 30)
}

// logProb returns the log of the weight times the density at z.
func (c *Component) logProb(z, scratch []float64) float64 {
	z = c.unbent(z, scratch)
	lead, rest := z[:c.Lead.Dim], z[c.Lead.Dim:]
	r2, logp := vec.Dot(rest, rest), -c.LogSize
	if len(lead) > 0 {
		logScale := c.logScale(z)
		r2 *= vec.ExpOf(-2 * logScale)
		logp += c.Lead.logProbAt(vec.Dot(lead, lead), 1) - float64(len(rest))*logScale
	}
	return logp + c.Rest.logProbAt(r2, c.Weight)
}

// Draw writes the whitened coordinates of an independent draw to z.
func (c *Component) Draw(z []float64, rng *rand.Rand) {
	scale := 1.0
	if c.Lead.Dim > 0 {
		c.Lead.draw(z[:c.Lead.Dim], 1, rng)
		scale = vec.ExpOf(c.logScale(z))
	}
	c.Rest.draw(z[c.Lead.Dim:], scale, rng)
	c.bend(z, 1)
}

// Nudge proposes a point that is part of the way to an independent draw, by
// t-preconditioned Crank-Nicolson, and returns the Hastings term.
func (c *Component) Nudge(to, from, scratch []float64, angle float64, rng *rand.Rand) (logRatio float64) {
	from = c.unbent(from, scratch)
	sin, cos := math.Sincos(angle)
	if n := c.Lead.Dim; n == 0 {
		logRatio = c.Rest.nudge(to, from, 1, sin, cos, rng)
	} else {
		logRatio = c.Lead.nudge(to[:n], from[:n], 1, sin, cos, rng)
		logRatio += c.Rest.nudge(to[n:], from[n:], vec.ExpOf(c.logScale(from)), sin, cos, rng)
		vec.Scale(to[n:], vec.ExpOf(c.logScale(to)), to[n:])
		logRatio += float64(c.Rest.Dim) * (c.logScale(to) - c.logScale(from))
	}
	c.bend(to, 1)
	return logRatio
}

// WalkDim returns the number of coordinates in which Walk steps.
func (c *Component) WalkDim() int {
	if c.Lead.Dim > 0 {
		return c.Lead.Dim
	}
	return c.Rest.Dim
}

// Walk proposes a random step, and returns the Hastings term. If there is a
// lead, the step is in that alone, and the rest follows its scale.
func (c *Component) Walk(to, from, scratch []float64, size float64, rng *rand.Rand) (logRatio float64) {
	from = c.unbent(from, scratch)
	n := c.WalkDim()
	if Shift(to[:n], from[:n], 1, size, rng); c.Lead.Dim > 0 {
		growth := c.logScale(to) - c.logScale(from)
		vec.Scale(to[n:], vec.ExpOf(growth), from[n:])
		logRatio = float64(c.Rest.Dim) * growth
	}
	c.bend(to, 1)
	return logRatio
}
