package tmix

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/square"
)

// Probe is a point and the target's gradient there, both whitened by the first
// component of a mixture.
type Probe struct{ Z, G []float64 }

// ProbesNeeded returns how many probes show a lead clearly.
func ProbesNeeded(dim int) int { return 2*dim + 24 }

// WithLead returns m with a lead, if the target departs from a Gaussian in a few
// directions alone. They are those in which its gradient is not linear. Draws
// could hardly tell them from noise, but gradients have none.
func (m Mixture) WithLead(probes []Probe) (led Mixture, ok bool) {
	dim := len(m[0].Centre)
	if len(probes) < 3*ProbesNeeded(dim)/4 {
		return m, false
	}
	sizes, directions, ok := nonlinearity(probes).Eigen()
	if !ok {
		return m, false
	}
	const slight = 0.02 // as in the log of a gamma variate of shape 25
	floor, n := max(slight, 8*sizes[dim/2], 1e-6*sizes[dim-1]), 0
	covectors := square.New(dim)
	for i := range dim {
		vec.MatTVec(covectors.Row(i), m[0].Inverse.Data, directions.Row(dim-1-i))
		if sizes[dim-1-i] > floor {
			n++
		}
	}
	led = slices.Clone(m)
	for k := range led {
		if led[k] = led[k].withLead(covectors, min(n, MaxSplitDim)); !led[k].Valid() {
			return m, false
		}
	}
	return led, n > 0
}

// nonlinearity returns the covariance of what a linear fit leaves of the gradients.
func nonlinearity(probes []Probe) square.Matrix {
	dim, n := len(probes[0].Z), len(probes)
	columns := newTable(1+2*dim, n) // a constant, the points and the gradients
	for i, p := range probes {
		for j, v := range slices.Concat([]float64{1}, p.Z, p.G) {
			columns.row(j)[i] = v
		}
	}
	for j := range 1 + dim { // modified Gram-Schmidt
		unit := columns.row(j)
		vec.Scale(unit, 1/math.Sqrt(vec.Dot(unit, unit)), unit)
		for later := j + 1; later <= 2*dim; later++ {
			vec.Axpy(columns.row(later), -vec.Dot(unit, columns.row(later)), unit)
		}
	}
	cov, left := square.New(dim), columns.data[(1+dim)*n:]
	for j := range dim {
		vec.MatVec(cov.Row(j), left, columns.row(1+dim+j))
	}
	vec.Scale(cov.Data, 1/float64(n-dim-1), cov.Data)
	return cov
}

// withLead returns c, turned so that its first n whitened coordinates depend
// only on the products of u with the first n covectors.
func (c Component) withLead(covectors square.Matrix, n int) Component {
	if n == 0 {
		return c
	}
	white := covectors.Mul(c.Shape)
	turn := white.Triangle().InverseTriangle().Mul(white)
	c.Bend, c.Skew = nil, nil
	c.setShape(c.Shape.Mul(turn.T()), turn.Mul(c.Inverse))
	c.Lead, c.Rest, c.Flare = newRadial(n, MaxNu(n)), newRadial(turn.N-n, MaxNu(turn.N-n)), make([]float64, n)
	return c
}
