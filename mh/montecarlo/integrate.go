package montecarlo

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/mh"
)

// Estimate is a number with its standard error.
type Estimate struct {
	Value, Error float64
}

// String returns the value and its error, to the digits that mean something.
func (e Estimate) String() string {
	return diag.Format(e.Value, e.Error) + " ± " + diag.Format(e.Error, e.Error)
}

// Integrate returns the integral of f over the support of a proposal: the mean of
// f over the proposal's density, at points drawn from it. The closer that density
// is to a multiple of |f|, the smaller the error.
//
// If a few points make up most of the variance, or f is zero at all of them, the
// error cannot be trusted, and the estimate comes with [ErrUnreliable]. A peak
// that no point came near goes unnoticed.
func Integrate(ctx context.Context, f func(x []float64) float64, proposal mh.Prior, opt Options) (Estimate, error) {
	if f == nil {
		return Estimate{}, invalid("the integrand is nil")
	}
	j, err := newJob(ctx, proposal, opt, 1_000_000)
	if err != nil {
		return Estimate{}, err
	}
	var all moments
	err = overPoints(j, func(w *worker, points int) (moments, error) {
		var values [chunk]float64
		for i := range points {
			logq, err := w.propose()
			if err != nil {
				return moments{}, err
			}
			if value := f(w.point()); value != 0 {
				if values[i] = value * math.Exp(-logq); math.IsNaN(values[i] - values[i]) {
					return moments{}, invalid("the integrand is %v at %v, where the proposal's log density is %v; their ratio must be finite", value, w.x, logq)
				}
			}
		}
		return momentsOf(values[:points]), nil
	}, all.join)
	if err != nil {
		return Estimate{}, err
	}
	return all.estimate()
}

// Volume returns the volume of the part of the box from lo to hi where inside
// is true. It is [ErrUnreliable] if only a few points fall inside, or only a few
// outside.
func Volume(ctx context.Context, inside func(x []float64) bool, lo, hi []float64, opt Options) (Estimate, error) {
	if inside == nil {
		return Estimate{}, invalid("the func inside is nil")
	}
	return Integrate(ctx, func(x []float64) float64 {
		if inside(x) {
			return 1
		}
		return 0
	}, mh.FlatPrior(lo, hi), opt)
}

// moments describes a set of numbers. It keeps a root, not a sum of squares,
// so that any scale will do.
type moments struct {
	n, mean, least, most float64
	scatter              float64 // the root of the sum of squares about the mean
}

// momentsOf overwrites the values.
func momentsOf(values []float64) moments {
	m := moments{n: float64(len(values)), least: floats.Min(values), most: floats.Max(values)}
	m.mean = min(max(floats.Sum(values)/m.n, m.least), m.most)
	floats.AddConst(-m.mean, values)
	m.scatter = floats.Norm(values, 2)
	return m
}

func (m *moments) join(other moments) {
	if m.n == 0 {
		*m = other
		return
	}
	n, gap := m.n+other.n, other.mean-m.mean
	m.scatter = math.Hypot(math.Hypot(m.scatter, other.scatter), gap*math.Sqrt(m.n*other.n/n))
	m.n, m.mean, m.least, m.most = n, m.mean+gap*other.n/n, min(m.least, other.least), max(m.most, other.most)
}

// maxShare is the largest part of the variance that one point may make up.
const maxShare = 0.1

func (m *moments) estimate() (Estimate, error) {
	e := Estimate{m.mean, m.scatter / math.Sqrt(m.n*(m.n-1))}
	share := math.Pow(max(m.most-m.mean, m.mean-m.least)/m.scatter, 2)
	switch {
	case m.least == 0 && m.most == 0:
		return e, fmt.Errorf("%w: all %.0f points gave 0; narrow the proposal to where the integrand is, or raise N", ErrUnreliable, m.n)
	case m.n < 1/maxShare:
		return e, fmt.Errorf("%w: %.0f points cannot give an error; raise N", ErrUnreliable, m.n)
	case share > maxShare && m.most-m.least > 1e-12*math.Abs(m.mean):
		return e, fmt.Errorf("%w: one of the %.0f points makes up %.0f%% of the variance; use a proposal that follows the peaks and tails of the integrand, or raise N",
			ErrUnreliable, m.n, 100*share)
	}
	return e, nil
}
