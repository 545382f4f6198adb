package fit

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/vec"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// Events are single observations of one variable.
type Events struct {
	X []float64
	// Lo and Hi bound the range in which events were recorded. They may be
	// infinite.
	Lo, Hi float64
	// Weights, if not nil, holds a weight for each event; some may be negative.
	// A best fit corrects its errors and intervals for them. Weighted events
	// have no posterior.
	Weights []float64
}

// Unbinned adds events whose density is proportional to a curve. The curve is
// normalised over the events' range, by quadrature unless it was made by
// [Curve.WithIntegral], so it must have no free overall factor.
func (m *Model) Unbinned(data Events, c *Curve) {
	d, err := m.unbinned(data, c, false)
	m.add("Unbinned", d, err)
}

// Extended is like [Model.Unbinned], but the number of events counts too: the
// curve is the expected number of events per unit of x.
func (m *Model) Extended(data Events, c *Curve) {
	d, err := m.unbinned(data, c, true)
	m.add("Extended", d, err)
}

func (m *Model) unbinned(data Events, c *Curve, extended bool) (*dataset, error) {
	if !(data.Lo < data.Hi) {
		return nil, errorf(ErrData, "the range [%v, %v] is empty; set Lo and Hi to where events were recorded", data.Lo, data.Hi)
	}
	if len(data.X) == 0 && (!extended || math.IsInf(data.Hi-data.Lo, 0)) {
		return nil, errorf(ErrData, "there are no events, which only Extended on a finite range allows")
	}
	inRange := func(x float64) bool { return x >= data.Lo && x <= data.Hi }
	need := fmt.Sprintf("in the range [%v, %v]; widen the range or leave the event out", data.Lo, data.Hi)
	if err := cmp.Or(m.owns(c, 1), check("X", data.X, need, inRange)); err != nil {
		return nil, err
	}
	f := &events{x: slices.Clone(data.X)}
	r := region{edges: panelsFor(data), openBelow: math.IsInf(data.Lo, 0), openAbove: math.IsInf(data.Hi, 0), extended: extended, scale: 1}
	if data.Weights != nil {
		if err := cmp.Or(checkLength("Weights", data.Weights, len(data.X)), checkFinite("Weights", data.Weights)); err != nil {
			return nil, err
		}
		sum := vec.Sum(data.Weights)
		if !(sum > 0) {
			return nil, errorf(ErrData, "the Weights sum to %v but must have a positive sum", sum)
		}
		r.scale = sum / vec.Dot(data.Weights, data.Weights)
		f.weights = floats.ScaleTo(make([]float64, len(f.x)), r.scale, data.Weights)
	}
	return eventSet(c, f, r), nil
}

func eventSet(c *Curve, f *events, r region) *dataset {
	d := &dataset{family: f, curve: c, n: len(f.x), x: f.x, region: &r}
	r.total = float64(d.n)
	if f.weights != nil {
		r.total = vec.Sum(f.weights)
	} else if r.extended {
		d.perfect = -logFactorial(r.total)
	}
	return d
}

// events is the family of single observations; mu is their density, not yet normalised.
type events struct {
	x, weights []float64
}

func (f *events) values() []float64 { return f.x }
func (f *events) best(int) float64  { return 0 }

func (f *events) deviance(mu []float64, first int) float64 {
	if f.weights == nil {
		return -2 * vec.SumLog(mu)
	}
	return -2 * vec.DotLog(f.weights[first:first+len(mu)], mu)
}

func (f *events) standardise(scale, residual, mu []float64, first int) {
	if f.weights == nil {
		for i, density := range mu {
			scale[i], residual[i] = 1/density, 1
		}
		return
	}
	// This curvature has squared weights: it is the variance of the slope.
	for i, w := range f.weights[first : first+len(mu)] {
		scale[i], residual[i] = 0, 1
		if w != 0 {
			scale[i] = w / mu[i]
		}
	}
}

func (f *events) logLikelihood(mu expr.Expr) expr.Expr {
	if f.weights == nil {
		return expr.Sum(expr.Log(mu))
	}
	return expr.Sum(expr.XLogY(f.weights, mu))
}

// A region is the range of events, and their likelihood's term in its integral.
type region struct {
	edges                []float64 // of the panels for quadrature
	openBelow, openAbove bool      // the range is infinite, and the panels end far out
	extended             bool
	scale                float64 // of the weights, so that they sum to the effective number of events
	total                float64 // of the scaled weights
}

func (r *region) cost(integral float64) float64 {
	switch {
	case integral < 0:
		return math.NaN()
	case r.extended:
		return 2 * r.scale * integral
	}
	return 2 * r.total * math.Log(integral)
}

func (r *region) logLikelihood(integral expr.Expr) expr.Expr {
	if r.extended {
		return integral.Mul(-r.scale)
	}
	return expr.Log(integral).Mul(-r.total)
}

func (d *dataset) weighted() bool {
	f, ok := d.family.(*events)
	return ok && f.weights != nil
}

// panels returns the edges between which the curve is integrated over the region.
func (d *dataset) panels() []float64 {
	if edges := d.region.edges; d.curve.primitive != nil {
		return []float64{edges[0], edges[len(edges)-1]}
	}
	return d.region.edges
}

// integral returns the curve's integral over the region.
func (d *dataset) integral(state []float64, s *scratch) float64 {
	edges := d.region.edges
	if d.curve.primitive != nil {
		ends := sized(&s.ends, 2)
		ends[0], ends[1] = edges[0], edges[len(edges)-1]
		edges = ends
	}
	parts := sized(&s.mu, len(edges)-1)
	d.curve.integrals(parts, edges, state, s)
	return vec.Sum(parts)
}

// cumulative returns fine cells that cover the region and the curve's integral
// up to each of their edges.
func (d *dataset) cumulative(e *evaluator) (edges, sums []float64) {
	edges = subdivide(d.region.edges, 1024/len(d.region.edges)+4)
	sums = make([]float64, len(edges))
	d.curve.integrals(sums[1:], edges, e.state, e.scratch[0])
	return edges, floats.CumSum(sums, sums)
}

// simulateEvents inverts the cumulative curve, taken as linear within a cell.
func (d *dataset) simulateEvents(e *evaluator, rng *rand.Rand) (term, error) {
	if d.weighted() {
		return nil, errWeighted("simulation")
	}
	edges, sums := d.cumulative(e)
	total, n := sums[len(sums)-1], d.n
	if notFinite(total) || total < 0 || total == 0 && !d.region.extended || total > 1e9 && d.region.extended {
		return nil, errorf(ErrModel, "cannot simulate events: the curve is negative somewhere, or its integral, %g, is out of reach", total)
	}
	if d.region.extended {
		n = int(distuv.Poisson{Lambda: total, Src: rng}.Rand())
	}
	heights := make([]float64, len(edges))
	d.curve.eval(heights, edges, e.state, e.scratch[0])
	x := make([]float64, n)
	for i := range x {
		cell := binOf(sums, total*rng.Float64())
		left, right, u := heights[cell], heights[cell+1], rng.Float64()
		if t := u * (left + right) / (left + math.Sqrt(left*left+u*(right*right-left*left))); t >= 0 && t <= 1 {
			u = t
		}
		x[i] = min(edges[cell]+u*(edges[cell+1]-edges[cell]), edges[cell+1])
	}
	return eventSet(d.curve, &events{x: x}, *d.region), nil
}

// binnedMisfit returns the deviance of the events in bins that the curve makes
// equally likely. The unbinned likelihood itself says nothing about the fit.
func (d *dataset) binnedMisfit(e *evaluator) float64 {
	const bins = 20
	edges, sums := d.cumulative(e)
	total := sums[len(sums)-1]
	counts := make([]float64, bins)
	for _, x := range d.x {
		cell := binOf(edges, x)
		below := sums[cell] + (sums[cell+1]-sums[cell])*(x-edges[cell])/(edges[cell+1]-edges[cell])
		counts[min(max(int(bins*below/total), 0), bins-1)]++
	}
	if !d.region.extended {
		total = float64(d.n)
	}
	return (&poisson{counts}).deviance(slices.Repeat([]float64{total / bins}, bins), 0)
}

func errWeighted(what string) error {
	return errorf(ErrModel, "%s needs a true likelihood, which weighted events do not have; use Fit and its errors and intervals", what)
}
