package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Band is a curve with its uncertainty at each of some points.
type Band struct {
	Lo, Mid, Hi []float64
}

func newBand(n int) Band { return Band{make([]float64, n), make([]float64, n), make([]float64, n)} }

// curveAt returns a func that writes c's values at the given points to dst, for
// the free parameters x.
func (p *plan) curveAt(c *Curve, columns [][]float64) (func(dst, x []float64), error) {
	points, err := p.origin.points(c, columns)
	if err != nil {
		return nil, err
	}
	if len(c.slots) > 0 && slices.Max(c.slots) >= p.slots {
		return nil, errorf(ErrModel, "the curve uses a parameter that was declared after the fit")
	}
	e := p.newEvaluator(1)
	return func(dst, x []float64) {
		e.set(x, p.feeds)
		c.eval(dst, points, e.state, e.scratch[0])
	}, nil
}

// Band returns a curve at the best fit, and the band that holds it at each point
// with probability prob, by linear propagation of the covariance. x has one
// slice per predictor. The curve may be any of the model's, such as one for the
// background alone that is part of no likelihood.
func (r *Result) Band(c *Curve, prob float64, x ...[]float64) (_ Band, err error) {
	defer catch(&err)
	curve, err := r.goal.curveAt(c, x)
	if err := cmp.Or(err, checkProb(prob, 0)); err != nil {
		return Band{}, err
	}
	if !r.Converged {
		return Band{}, errorf(ErrNoMinimum, "a fit that did not converge has no band")
	}
	m, band := r.goal.newMeter(context.Background()), newBand(len(x[0]))
	at := func(dst, u []float64) {
		m.parameters(m.x, u)
		curve(dst, m.x)
	}
	at(band.Mid, r.solution.X)
	errors := make([]float64, len(band.Mid))
	if r.covariance != nil {
		errors = propagate(r.solution.Slopes(len(errors), at), r.covariance)
	}
	for i, mid := range band.Mid {
		reach := math.Sqrt2 * math.Erfinv(prob) * errors[i]
		band.Lo[i], band.Hi[i] = mid-reach, mid+reach
	}
	return band, nil
}

// Curves returns the values of a curve at the points x, one slice per predictor,
// for n draws spread evenly through the chains.
func (p *Posterior) Curves(c *Curve, n int, x ...[]float64) (_ [][]float64, err error) {
	defer catch(&err)
	curve, err := p.plan.curveAt(c, x)
	if err != nil {
		return nil, err
	}
	draws, err := p.spread(n)
	if err != nil {
		return nil, err
	}
	if len(draws) < n {
		return nil, errorf(ErrModel, "%d curves are more than the %d draws", n, len(draws))
	}
	curves := make([][]float64, n)
	for i, draw := range draws {
		curves[i] = make([]float64, len(x[0]))
		curve(curves[i], draw)
	}
	return curves, nil
}

// Band returns a curve's posterior median at the points x, one slice per
// predictor, and the equal-tailed credible band of probability prob.
func (p *Posterior) Band(c *Curve, prob float64, x ...[]float64) (Band, error) {
	const enough = 4000
	if err := checkProb(prob, 0); err != nil {
		return Band{}, err
	}
	draws, err := p.spread(enough)
	if err != nil {
		return Band{}, err
	}
	curves, err := p.Curves(c, len(draws), x...)
	if err != nil {
		return Band{}, err
	}
	band, values := newBand(len(x[0])), make([]float64, len(curves))
	for i := range band.Mid {
		for j, curve := range curves {
			values[j] = curve[i]
		}
		if slices.Sort(values); math.IsNaN(values[0]) {
			return Band{}, errorf(ErrModel, "the curve is NaN at point %d for some draws", i)
		}
		quantile := func(q float64) float64 { return stat.Quantile(q, stat.LinInterp, values, nil) }
		band.Lo[i], band.Mid[i], band.Hi[i] = quantile((1-prob)/2), quantile(0.5), quantile((1+prob)/2)
	}
	return band, nil
}
