// Package tmix fits and evaluates mixtures of multivariate Student-t densities,
// the proposals of the self-tuned Metropolis method. It works in each
// component's whitened coordinates and allocates nothing per point, which
// gonum's distmv.StudentsT does not offer.
package tmix

import (
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/square"
)

// Each component gives this share of its weight to a Cauchy density of this
// width, so that a chain can leave tails that the fit has missed.
const (
	guardShare = 0.04
	guardWidth = 1.5
)

// Component is one Student-t of a Mixture. Its whitened coordinates are
// z = Inverse (u - Centre).
type Component struct {
	Weight         float64
	Nu             float64
	Centre         []float64
	Shape, Inverse square.Matrix // lower triangles
	Columns        square.Matrix // Inverse transposed: row i is the change of z per unit of u[i]
	Conditional    []float64     // the width of each coordinate when the others are held
	LogCore        float64       // log density at the centre, for weight 1
	LogGuard       float64
}

// MaxNu returns the degrees of freedom given to a Gaussian target. The tails
// are then safely heavy, at a cost of about a sixth of the acceptance rate.
func MaxNu(dim int) float64 { return 3 + 1.5*float64(dim) }

// NewComponent returns the Student-t whose scale matrix is shape times its transpose.
func NewComponent(weight, nu float64, centre []float64, shape square.Matrix) Component {
	c := Component{Weight: weight, Nu: nu, Centre: centre, Shape: shape, Inverse: shape.InverseTriangle()}
	c.Columns = c.Inverse.T()
	c.Conditional = c.Columns.RowNorms()
	for i, v := range c.Conditional {
		c.Conditional[i] = 1 / v
	}
	dim, logSize := float64(len(centre)), shape.LogDiagonal()
	c.LogCore = math.Log(1-guardShare) + logPeak(nu, dim) - logSize
	c.LogGuard = math.Log(guardShare) + logPeak(1, dim) - logSize - dim*math.Log(guardWidth)
	return c
}

// logPeak returns the log density of a standard Student-t at its centre.
func logPeak(nu, dim float64) float64 {
	top, _ := math.Lgamma((nu + dim) / 2)
	bottom, _ := math.Lgamma(nu / 2)
	return top - bottom - dim/2*math.Log(nu*math.Pi)
}

// Valid tells whether the component's numbers are all finite.
func (c *Component) Valid() bool {
	sum := c.LogCore + vec.Sum(c.Centre) + vec.Sum(c.Inverse.Data) + vec.Sum(c.Shape.Data)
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

// LogCoreAt returns the log density, without the guard, at squared radius r2.
func (c *Component) LogCoreAt(r2 float64) float64 {
	return c.LogCore - (c.Nu+float64(len(c.Centre)))/2*vec.LogOf(1+r2/c.Nu)
}

// LogProbAt returns the log of the weight times the density at squared radius r2.
func (c *Component) LogProbAt(r2 float64) float64 {
	core := c.LogCoreAt(r2)
	guard := c.LogGuard - (1+float64(len(c.Centre)))/2*vec.LogOf(1+r2/(guardWidth*guardWidth))
	return max(core, guard) + vec.LogOf(c.Weight*(1+vec.ExpOf(-math.Abs(core-guard))))
}

// Draw writes the whitened coordinates of an independent draw to z.
func (c *Component) Draw(z []float64, rng *rand.Rand) {
	var radius float64
	if rng.Float64() < guardShare {
		radius = guardWidth / math.Abs(rng.NormFloat64())
	} else {
		radius = math.Sqrt(c.Nu / ChiSquare(c.Nu, rng))
	}
	for i := range z {
		z[i] = radius * rng.NormFloat64()
	}
}

// ChiSquare draws a chi-square variate with nu >= 1 degrees of freedom, by
// Marsaglia and Tsang's method. gonum's allocates on each draw.
func ChiSquare(nu float64, rng *rand.Rand) float64 {
	if nu < 2 {
		return ChiSquare(nu+2, rng) * vec.ExpOf(-2*rng.ExpFloat64()/nu)
	}
	d := nu/2 - 1.0/3
	c := 1 / math.Sqrt(9*d)
	for {
		x := rng.NormFloat64()
		v := 1 + c*x
		if v <= 0 {
			continue
		}
		v = v * v * v
		if u := rng.Float64(); u < 1-0.0331*x*x*x*x || vec.LogOf(u) < x*x/2+d*(1-v+vec.LogOf(v)) {
			return 2 * d * v
		}
	}
}

// Mixture is a set of components whose weights sum to one.
type Mixture []Component

// Pick draws a component by weight.
func (m Mixture) Pick(rng *rand.Rand) int {
	if len(m) == 1 {
		return 0
	}
	left := rng.Float64()
	for k := range m[1:] {
		if left -= m[k].Weight; left < 0 {
			return k
		}
	}
	return len(m) - 1
}

// Normalise scales the weights to sum to one, and lifts the smallest so that
// every component is still proposed.
func (m Mixture) Normalise() {
	const spread = 0.1
	sum := 0.0
	for k := range m {
		sum += m[k].Weight
	}
	for k := range m {
		m[k].Weight = (1-spread)*m[k].Weight/sum + spread/float64(len(m))
	}
}

// Place is a point as a Mixture sees it.
type Place struct {
	Z       [][]float64 // whitened coordinates, by component
	LogPart []float64   // each component's part of the density
	LogProb float64
}

// NewPlace returns room for a point of m.
func (m Mixture) NewPlace() Place {
	p := Place{Z: make([][]float64, len(m)), LogPart: cacheline.Floats(len(m))}
	for k := range m {
		p.Z[k] = cacheline.Floats(len(m[k].Centre))
	}
	return p
}

// Locate sets p to the point u, using scratch.
func (m Mixture) Locate(p *Place, u, scratch []float64) {
	for k := range m {
		m[k].Whiten(p.Z[k], u, scratch)
	}
	m.Weigh(p)
}

// Weigh sets the densities of p from its coordinates.
func (m Mixture) Weigh(p *Place) {
	top := math.Inf(-1)
	for k := range m {
		p.LogPart[k] = m[k].LogProbAt(vec.Dot(p.Z[k], p.Z[k]))
		top = max(top, p.LogPart[k])
	}
	p.LogProb = top
	if len(m) > 1 {
		sum := 0.0
		for _, part := range p.LogPart {
			sum += vec.ExpOf(part - top)
		}
		p.LogProb += vec.LogOf(sum)
	}
}

// LogShare returns the log probability that p came from component k.
func (p *Place) LogShare(k int) float64 { return p.LogPart[k] - p.LogProb }

// Owner draws a component by its share in p.
func (p *Place) Owner(rng *rand.Rand) int {
	if len(p.Z) == 1 {
		return 0
	}
	left := rng.Float64()
	for k := range p.Z[1:] {
		if left -= vec.ExpOf(p.LogShare(k)); left < 0 {
			return k
		}
	}
	return len(p.Z) - 1
}
