// Package metric holds and learns the linear map that makes a density look like
// a standard normal one to Hamiltonian dynamics.
package metric

import (
	"fmt"

	"github.com/ergodic/ergodic/internal/vec"
)

// Metric is a matrix A whose A A' is a guess at the covariance. It is Dense if
// that is set, and otherwise diag(Scale) (I + V' diag(Stretch) V), where the
// rows of V are orthonormal.
type Metric struct {
	Scale      []float64
	V, Stretch []float64
	Dense      []float64
}

// IsDiagonal tells whether Scale is all there is to m.
func (m *Metric) IsDiagonal() bool { return len(m.Dense)+len(m.Stretch) == 0 }

// String names the kind of metric.
func (m *Metric) String() string {
	switch {
	case len(m.Dense) > 0:
		return "dense metric"
	case len(m.Stretch) > 0:
		return fmt.Sprintf("low-rank metric (rank %d)", len(m.Stretch))
	}
	return "diagonal metric"
}

// Apply sets dst to A p. scratch is as long as p.
func (m *Metric) Apply(dst, p, scratch []float64) {
	switch {
	case len(m.Dense) > 0:
		vec.MatVec(dst, m.Dense, p)
	case len(m.Stretch) > 0:
		vec.MatTVec(dst, m.V, m.project(scratch, p))
		vec.Axpy(dst, 1, p)
		vec.Mul(dst, dst, m.Scale)
	default:
		vec.Mul(dst, p, m.Scale)
	}
}

// ApplyT sets dst to A' g, and overwrites g. scratch is as long as g.
func (m *Metric) ApplyT(dst, g, scratch []float64) {
	switch {
	case len(m.Dense) > 0:
		vec.MatTVec(dst, m.Dense, g)
	case len(m.Stretch) > 0:
		vec.Mul(g, g, m.Scale)
		vec.MatTVec(dst, m.V, m.project(scratch, g))
		vec.Axpy(dst, 1, g)
	default:
		vec.Mul(dst, g, m.Scale)
	}
}

// project returns diag(Stretch) V x, in scratch.
func (m *Metric) project(scratch, x []float64) []float64 {
	along := scratch[:len(m.Stretch)]
	vec.MatVec(along, m.V, x)
	vec.Mul(along, along, m.Stretch)
	return along
}
