package fit

import (
	"cmp"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/vec"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// Points are measurements with Gaussian errors.
//
// With neither Sigma nor Covariance, all points have the same unknown error. A
// best fit estimates it from the residuals, and the posterior integrates it
// out with the prior 1/σ.
type Points struct {
	X          []float64     // the predictor
	Columns    [][]float64   // in place of X, one slice for each of several predictors
	Y          []float64     // the measured values
	Sigma      []float64     // the standard deviation of each
	Covariance mat.Symmetric // in place of Sigma, the covariance of Y
}

// ChiSquare adds measurements that scatter normally around a curve.
func (m *Model) ChiSquare(data Points, c *Curve) {
	d, err := m.chiSquare(data, c)
	m.add("ChiSquare", d, err)
}

func (m *Model) chiSquare(data Points, c *Curve) (*dataset, error) {
	d, err := m.newDataset(c, data.X, data.Columns)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkLength("Y", data.Y, d.n), checkFinite("Y", data.Y)); err != nil {
		return nil, err
	}
	y := slices.Clone(data.Y)
	switch {
	case data.Sigma != nil && data.Covariance != nil:
		err = errorf(ErrData, "Sigma and Covariance are both set; add the squares of Sigma to the diagonal")
	case data.Sigma != nil:
		err = cmp.Or(checkLength("Sigma", data.Sigma, d.n),
			check("Sigma", data.Sigma, "positive and finite", func(s float64) bool { return s > 0 }))
	case data.Covariance != nil:
		if d.cholesky, err = factorise(data.Covariance, d.n); err == nil {
			blas64.Trsv(blas.NoTrans, *d.cholesky, blas64.Vector{N: d.n, Inc: 1, Data: y})
		}
	default:
		d.unscaled = true
	}
	if err != nil {
		return nil, err
	}
	return d.with(newGaussian(y, slices.Clone(data.Sigma))), nil
}

// factorise returns the lower Cholesky factor of the covariance of n points.
func factorise(cov mat.Symmetric, n int) (*blas64.Triangular, error) {
	if v := reflect.ValueOf(cov); v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, errorf(ErrData, "Covariance is a nil %T; fill it, or leave the field unset", cov)
	}
	if k := cov.SymmetricDim(); k != n {
		return nil, errorf(ErrData, "Covariance is %d by %d but there are %d points", k, k, n)
	}
	var chol mat.Cholesky
	if notFinite(mat.Sum(cov)) || !chol.Factorize(cov) {
		return nil, errorf(ErrData, "Covariance is not finite and positive definite; look for a repeated point or a zero variance")
	}
	var lower mat.TriDense
	chol.LTo(&lower)
	for i := range n {
		if l := lower.At(i, i); l*l < 1e-13*cov.At(i, i) {
			return nil, errorf(ErrData, "Covariance is singular: point %d follows from those before it; leave it out", i)
		}
	}
	raw := lower.RawTriangular()
	return &raw, nil
}

// gaussian is the family of values with normal errors.
type gaussian struct {
	y, sigma, inverse []float64
	rounding          float64 // a sum of squared residuals that rounding alone exceeds
}

// newGaussian takes nil for unit errors.
func newGaussian(y, sigma []float64) *gaussian {
	if sigma == nil {
		sigma = slices.Repeat([]float64{1}, len(y))
	}
	g := &gaussian{y: y, sigma: sigma, inverse: make([]float64, len(y)), rounding: 1e-33*vec.Dot(y, y) + 1e-200}
	for i, s := range sigma {
		g.inverse[i] = 1 / s
	}
	return g
}

func (g *gaussian) values() []float64  { return g.y }
func (g *gaussian) best(i int) float64 { return -math.Log(g.sigma[i] * math.Sqrt2 * math.SqrtPi) }

func (g *gaussian) residuals(dst, mu []float64, first int) {
	end := first + len(mu)
	vec.AxpyTo(dst, -1, mu, g.y[first:end])
	vec.Mul(dst, dst, g.inverse[first:end])
}

func (g *gaussian) deviance(mu []float64, first int) float64 {
	g.residuals(mu, mu, first)
	return vec.Dot(mu, mu)
}

func (g *gaussian) standardise(scale, residual, mu []float64, first int) {
	copy(scale, g.inverse[first:])
	g.residuals(residual, mu, first)
}

func (g *gaussian) logLikelihood(mu expr.Expr) expr.Expr {
	return expr.Normal(mu, g.sigma).LogProb(g.y)
}

func (g *gaussian) draw(mu []float64, rng *rand.Rand) family {
	for i := range mu {
		mu[i] += g.sigma[i] * rng.NormFloat64()
	}
	return newGaussian(mu, g.sigma)
}

func (d *dataset) isGaussian() bool {
	_, ok := d.family.(*gaussian)
	return ok
}

// squaresExpr returns the log-likelihood of points with correlated or unknown errors.
func (d *dataset) squaresExpr(mu expr.Expr) expr.Expr {
	g, n := d.family.(*gaussian), float64(d.n)
	if d.unscaled {
		squares := expr.Sum(expr.Square(mu.Sub(g.y))).Add(g.rounding)
		return expr.Log(squares.Div(n)).Add(1).Mul(-n / 2).Add(d.perfect)
	}
	inverse := mat.NewDense(d.n, d.n, nil)
	for i := range d.n {
		inverse.Set(i, i, 1)
	}
	blas64.Trsm(blas.Left, blas.NoTrans, 1, *d.cholesky, inverse.RawMatrix())
	return expr.Sum(expr.Square(expr.MatVec(inverse, mu).Sub(g.y))).Mul(-0.5).Add(d.perfect)
}

func errUnscaled(what string) error {
	return errorf(ErrModel, "%s needs the errors of the points; give Points.Sigma, or make the error a parameter with Model.Observe", what)
}
