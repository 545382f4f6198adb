package diag

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/internal/vec"
)

// Covariance returns the parameters' covariance matrix.
func (d *Draws) Covariance() *mat.SymDense {
	c, sd := d.correlation()
	for i := range sd {
		for j := i; j < len(sd); j++ {
			c.SetSym(i, j, c.At(i, j)*sd[i]*sd[j])
		}
	}
	return c
}

// Correlation returns the parameters' correlation matrix. The row and column of
// a constant are NaN.
func (d *Draws) Correlation() *mat.SymDense {
	c, sd := d.correlation()
	for i := range sd {
		for j := i; j < len(sd); j++ {
			switch {
			case !(sd[i] > 0 && sd[j] > 0):
				c.SetSym(i, j, math.NaN())
			case i == j:
				c.SetSym(i, j, 1)
			default:
				c.SetSym(i, j, min(max(c.At(i, j), -1), 1))
			}
		}
	}
	return c
}

// correlation returns the correlations, with 0 for a constant, and the sds.
func (d *Draws) correlation() (*mat.SymDense, []float64) {
	columns, sd := make([][]float64, len(d.params)), make([]float64, len(d.params))
	for i := range columns {
		columns[i], sd[i] = d.standardised(i)
	}
	c := mat.NewSymDense(len(columns), nil)
	addProducts(c, 1/(d.EquivalentCount()-1), columns, d.rowMass(), span{0, d.rows})
	return c, sd
}

// standardised returns the pooled rows of parameter i with mean 0 and, unless
// it is constant, sd 1.
func (d *Draws) standardised(i int) (x []float64, sd float64) {
	x = d.pooled(nil, i)
	if _, sd = meanSD(x, d.rowMass()); sd > 0 {
		// meanSD left x centred, in a unit of its own.
		vec.Scale(x, math.Sqrt((d.EquivalentCount()-1)/centre(x, d.rowMass()).squares), x)
	}
	return x, sd
}

// addProducts adds to c the scaled sums, over the span, of mass times the
// product of two columns. It is several times as fast as mat's SymOuterK.
func addProducts(c *mat.SymDense, scale float64, columns [][]float64, mass []float64, s span) {
	raw := c.RawSymmetric()
	var buf [512]float64
	for lo := s.lo; lo < s.hi; lo += len(buf) {
		block := span{lo, min(lo+len(buf), s.hi)}
		for i, column := range columns {
			x := block.of(column)
			if mass != nil {
				x = buf[:block.len()]
				vec.Mul(x, block.of(column), block.of(mass))
			}
			for j := i; j < len(columns); j++ {
				raw.Data[i*raw.Stride+j] += scale * vec.Dot(x, block.of(columns[j]))
			}
		}
	}
}

// maxJointParams bounds the matrices of RMinus1, whose cost is cubic.
const maxJointParams = 3000

// RMinus1 returns the R-1 that cosmologists quote, as GetDist defines it: the
// variance of the chains' means over the variance within chains, in the worst
// direction among the parameters that are neither derived nor constant. Under
// 0.01 is the usual demand. It takes at least two chains, or two ensembles of
// walkers, and at most 3000 such parameters.
func (d *Draws) RMinus1() (float64, error) {
	groups := d.independentRows()
	if len(groups) < 2 {
		return math.NaN(), invalid("R-1 compares independent chains, and there are %d; use RHat, which splits a chain", len(groups))
	}
	var columns [][]float64
	for i, p := range d.params {
		if p.Derived {
			continue
		}
		switch x, sd := d.standardised(i); {
		case math.IsNaN(sd):
			return math.NaN(), d.notFiniteError(i)
		case sd > 0:
			columns = append(columns, x)
		}
		if len(columns) > maxJointParams {
			return math.NaN(), invalid("R-1 takes at most %d parameters; Select some, or use RHat", maxJointParams)
		}
	}
	n, mass := len(columns), d.rowMass()
	if n == 0 {
		return math.NaN(), invalid("R-1 needs a parameter that is neither derived nor constant")
	}

	within, means := mat.NewSymDense(n, nil), mat.NewDense(n, len(groups), nil)
	for g, spans := range groups {
		var all moments
		for i, x := range columns {
			parts := centreSpans(nil, x, mass, spans)
			all, _, _ = pool(parts)
			means.Set(i, g, all.mean)
			for j, s := range spans {
				floats.AddConst(parts[j].mean-all.mean, s.of(x))
			}
		}
		for _, s := range spans {
			addProducts(within, 1/(all.mass*float64(len(groups))), columns, mass, s)
		}
	}
	return largestRatio(within, means) / float64(len(groups)-1), nil
}

// largestRatio returns the largest eigenvalue of within⁻¹ means meansᵀ.
func largestRatio(within *mat.SymDense, means *mat.Dense) float64 {
	// The ridge lets a parameter be a linear function of the others.
	for i := range within.SymmetricDim() {
		within.SetSym(i, i, within.At(i, i)+1e-14)
	}
	var chol mat.Cholesky
	if !chol.Factorize(within) {
		return math.Inf(1)
	}
	var lower mat.TriDense
	chol.LTo(&lower)
	var whitened mat.Dense
	var svd mat.SVD
	if lower.SolveTo(&whitened, false, means) != nil || !svd.Factorize(&whitened, mat.SVDNone) {
		return math.Inf(1)
	}
	largest := svd.Values(nil)[0]
	return largest * largest
}

// independentRows returns the rows of each chain or ensemble that has any mass.
func (d *Draws) independentRows() (groups [][]span) {
	groupOf, mass := map[int]int{}, d.rowMass()
	for k, s := range d.rowSpans() {
		if s.len() == 0 || mass != nil && vec.Sum(s.of(mass)) == 0 {
			continue
		}
		ensemble := d.chains[k].Ensemble
		if g, seen := groupOf[ensemble]; seen && ensemble != 0 {
			groups[g] = append(groups[g], s)
		} else {
			groupOf[ensemble], groups = len(groups), append(groups, []span{s})
		}
	}
	return groups
}
