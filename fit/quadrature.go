package fit

import (
	"fmt"
	"math"

	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/vec"
	"gonum.org/v1/gonum/integrate/quad"
)

// A panel is integrated by a Gauss-Legendre rule, and a coarser one tells
// whether it must be halved. gonum has the rules but no adaptive quadrature.
const (
	fineNodes   = 10
	coarseNodes = 7
	panelNodes  = fineNodes + coarseNodes
)

// nodes and weights hold the fine and then the coarse rule on [0, 1].
var nodes, weights = func() (x, w [panelNodes]float64) {
	quad.Legendre{}.FixedLocations(x[:fineNodes], w[:fineNodes], 0, 1)
	quad.Legendre{}.FixedLocations(x[fineNodes:], w[fineNodes:], 0, 1)
	return x, w
}()

// integrals writes the curve's integral between each pair of edges to dst.
func (c *Curve) integrals(dst, edges, state []float64, s *scratch) {
	if c.primitive == nil {
		c.quadrature(dst, edges, state, s)
		return
	}
	values := sized(&s.heights, len(edges))
	c.primitive.eval(values, edges, state, s)
	vec.AxpyTo(dst, -1, values[:len(dst)], values[1:])
	for i, integral := range dst {
		if integral < 0 && -integral < 1e-15*math.Abs(values[i]) {
			dst[i] = 0 // rounding, far out in a tail
		}
	}
}

// quadrature is like integrals but ignores any antiderivative. The integral is
// NaN where the curve is negative.
func (c *Curve) quadrature(dst, edges, state []float64, s *scratch) {
	const batch = blockSize / panelNodes
	doubts := sized(&s.doubts, len(dst))
	for i := 0; i < len(dst); i += batch {
		end := min(i+batch, len(dst))
		c.applyRules(dst[i:end], doubts[i:end], edges[i:end+1], state, s)
	}
	floor, budget := 1e-11*vec.Sum(dst), 500+10*len(dst)
	for i, doubt := range doubts {
		if tolerance := floor + 1e-9*dst[i]; doubt > tolerance {
			dst[i] = c.halve(edges[i], edges[i+1], tolerance, &budget, state, s)
		}
	}
}

// applyRules writes each panel's integral to dst and a bound on its error to doubts.
func (c *Curve) applyRules(dst, doubts, edges, state []float64, s *scratch) {
	x, heights := sized(&s.nodes, len(dst)*panelNodes), sized(&s.heights, len(dst)*panelNodes)
	for i := range dst {
		for j, node := range nodes {
			x[i*panelNodes+j] = edges[i] + node*(edges[i+1]-edges[i])
		}
	}
	c.eval(heights, x, state, s)
	for i := range dst {
		fine, coarse, width := 0.0, 0.0, edges[i+1]-edges[i]
		for j, h := range heights[i*panelNodes : (i+1)*panelNodes] {
			switch {
			case h < 0:
				fine = math.NaN()
			case j < fineNodes:
				fine += weights[j] * h
			default:
				coarse += weights[j] * h
			}
		}
		dst[i], doubts[i] = width*fine, width*math.Abs(fine-coarse)
	}
}

// halve integrates from lo to hi by bisection, for at most budget more panels.
func (c *Curve) halve(lo, hi, tolerance float64, budget *int, state []float64, s *scratch) (sum float64) {
	var parts, doubts [2]float64
	edges := [3]float64{lo, (lo + hi) / 2, hi}
	c.applyRules(parts[:], doubts[:], edges[:], state, s)
	*budget--
	for i, part := range parts {
		if doubts[i] > max(tolerance, 1e-9*part) && *budget > 0 && hi-lo > 1e-13*math.Abs(hi) {
			part = c.halve(edges[i], edges[i+1], tolerance, budget, state, s)
		}
		sum += part
	}
	return sum
}

// integralsExpr is integrals for a formula. An expression cannot adapt, so it
// takes the fine rule on each panel.
func (c *Curve) integralsExpr(edges []float64) expr.Expr {
	n := len(edges) - 1
	if c.primitive != nil {
		return c.primitive.apply(expr.Of(edges[1:])).Sub(c.primitive.apply(expr.Of(edges[:n])))
	}
	x, w := make([]float64, n*fineNodes), make([]float64, n*fineNodes)
	for j := range fineNodes {
		for i := range n {
			width := edges[i+1] - edges[i]
			x[j*n+i], w[j*n+i] = edges[i]+nodes[j]*width, weights[j]*width
		}
	}
	heights := c.apply(expr.Of(x))
	parts := expr.Where(heights.Neg(), expr.Sqrt(heights), heights).Mul(w) // NaN where negative
	sum := parts.Slice(0, n)
	for j := 1; j < fineNodes; j++ {
		sum = sum.Add(parts.Slice(j*n, (j+1)*n))
	}
	return sum
}

// checkIntegrals compares the integrals that the likelihood uses at e's state,
// as an expression if asExpr, with quadrature on much finer panels. They may
// differ by a small part of a standard deviation of the counts.
func (d *dataset) checkIntegrals(e *evaluator, asExpr bool) error {
	const finer = 7
	edges, s := d.edges, e.scratch[0]
	if d.region != nil {
		edges = d.region.edges
	}
	used, exact := make([]float64, len(edges)-1), make([]float64, finer*(len(edges)-1))
	if asExpr {
		used = e.evalOnce(d.curve.integralsExpr(edges))
	} else {
		d.curve.integrals(used, edges, e.state, s)
	}
	d.curve.quadrature(exact, subdivide(edges, finer), e.state, s)
	for i := range used {
		exact[i] = vec.Sum(exact[i*finer : (i+1)*finer])
	}
	counts := 1.0 // per unit of the integral
	if d.region != nil {
		total := vec.Sum(exact[:len(used)])
		if r := d.region; r.openBelow && exact[0] > 1e-4*total || r.openAbove && exact[len(used)-1] > 1e-4*total {
			return errorf(ErrModel, "the curve does not fall off fast enough to be normalised on an infinite range; set Events.Lo and Hi")
		}
		counts = max(d.region.total, 1) / total
		used, exact, edges = []float64{vec.Sum(used)}, []float64{total}, []float64{edges[0], edges[len(edges)-1]}
	}
	for i, got := range used {
		if got == exact[i] || math.Abs(got-exact[i])*counts <= 0.01*math.Sqrt(exact[i]*counts)+1e-6 || math.IsNaN(exact[i]) {
			continue
		}
		cause := "the curve is too sharp for quadrature; give its antiderivative with Curve.WithIntegral"
		if d.curve.primitive != nil {
			cause = "the func given to WithIntegral is not the curve's antiderivative"
		}
		return errorf(ErrModel, "the likelihood takes %.7g for the curve's integral from %g to %g, but it is %.7g: %s", got, edges[i], edges[i+1], exact[i], cause)
	}
	return nil
}

// checkIntegrals checks every data set's integrals at e's state; if sampling,
// as the posterior computes them.
func (e *evaluator) checkIntegrals(sampling bool) error {
	for i, t := range e.terms {
		if d, ok := t.(*dataset); ok && d.integrates() {
			if err := d.checkIntegrals(e, sampling && d.isFormula()); err != nil {
				return fmt.Errorf("%w, in data set %d", err, i)
			}
		}
	}
	return nil
}
