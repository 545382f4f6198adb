package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/fit/internal/minimum"
	"gonum.org/v1/gonum/floats"
)

// OneSigma is the probability within one standard deviation of a normal mean.
const OneSigma = 0.6826894921370859

// LowerMinimumError reports that a profile came upon a lower minimum than that
// of the fit, which is therefore not the best. It wraps [ErrNoMinimum].
type LowerMinimumError struct {
	// Result is the fit at the lower minimum, with which to try again.
	Result  *Result
	failure error // of that fit
}

// Error gives the lower minimum.
func (e *LowerMinimumError) Error() string {
	return fmt.Sprintf("%v: a profile found a lower minimum, %.6g at %s; start there, or set Options.Profile",
		ErrNoMinimum, e.Result.Cost, e.Result.goal.describe(e.Result.Values()))
}

// Unwrap returns [ErrNoMinimum].
func (e *LowerMinimumError) Unwrap() error { return ErrNoMinimum }

func (r *Result) interval(m *meter, name string, prob float64) (diag.Interval, error) {
	p, err := r.profiler(m, name)
	if err != nil {
		return diag.Interval{}, err
	}
	level := p.level(prob)
	lo, err := p.end(-1, level)
	if err != nil {
		return diag.Interval{}, err
	}
	hi, err := p.end(1, level)
	if err != nil {
		return diag.Interval{}, err
	}
	return diag.Interval{Lo: lo.Values[0], Hi: hi.Values[0], Prob: prob, LoOpen: lo.Limit, HiOpen: hi.Limit}, nil
}

// profileAll gives every free parameter its interval.
func (r *Result) profileAll(m *meter) error {
	defer func() { r.Evaluations = m.evaluations }()
	for i, p := range r.Params {
		if !p.Fixed && !p.Derived {
			interval, err := r.interval(m, p.Name, OneSigma)
			if err != nil {
				return err
			}
			r.Params[i].Interval = &interval
		}
	}
	return nil
}

func checkProb(prob, above float64) error {
	if !(prob > above && prob < 1) {
		return errorf(ErrModel, "the probability is %v but must lie between %v and 1, as 0.95 does", prob, above)
	}
	return nil
}

// Interval returns the profile-likelihood interval of a parameter or derived
// quantity, at the confidence level prob, such as [OneSigma] or 0.95. An end
// is open if it is a bound, an infinity, or the edge of the region where the
// likelihood is defined. The other end is still that of a two-sided interval, so
// for a one-sided limit at prob use [Result.UpperLimit].
//
// Like the other methods that profile, it returns a [*LowerMinimumError] if it
// finds that the fit was not the best.
func (r *Result) Interval(ctx context.Context, name string, prob float64) (_ diag.Interval, err error) {
	defer catch(&err)
	if err := checkProb(prob, 0); err != nil {
		return diag.Interval{}, err
	}
	return r.interval(r.goal.newMeter(ctx), name, prob)
}

// UpperLimit returns the one-sided profile-likelihood limit at the confidence
// level prob. It is an error if the data exclude nothing on that side.
func (r *Result) UpperLimit(ctx context.Context, name string, prob float64) (float64, error) {
	return r.limit(ctx, name, prob, 1)
}

// LowerLimit is the counterpart of [Result.UpperLimit].
func (r *Result) LowerLimit(ctx context.Context, name string, prob float64) (float64, error) {
	return r.limit(ctx, name, prob, -1)
}

func (r *Result) limit(ctx context.Context, name string, prob, sign float64) (limit float64, err error) {
	limit = math.NaN()
	defer catch(&err)
	p, err := r.profiler(r.goal.newMeter(ctx), name)
	if err := cmp.Or(checkProb(prob, 0.5), err); err != nil {
		return limit, err
	}
	point, err := p.end(sign, p.level(2*prob-1))
	if err != nil {
		return limit, err
	}
	if point.Limit {
		err = errorf(ErrDegenerate, "the data allow %s all the way to %g, so they set no limit", name, point.Values[0])
	}
	return point.Values[0], err
}

// Scan returns how far the cost, minimised over all else, lies above the best
// fit's at each of the values of a parameter or derived quantity. It is +Inf at
// values that cannot be reached.
func (r *Result) Scan(ctx context.Context, name string, values []float64) (_ []float64, err error) {
	defer catch(&err)
	p, err := r.profiler(r.goal.newMeter(ctx), name)
	if err := cmp.Or(err, checkFinite("values", values)); err != nil {
		return nil, err
	}
	// Work outwards from the best fit, so that each search starts next to its answer.
	order, distances := make([]int, len(values)), make([]float64, len(values))
	for i, v := range values {
		distances[i] = math.Abs(v - p.Best.Values[0])
	}
	floats.Argsort(distances, order)
	rises, last := make([]float64, len(values)), map[bool]minimum.Point{false: p.Best, true: p.Best}
	for _, i := range order {
		above := values[i] > p.Best.Values[0]
		point, err := p.At(values[i:i+1], last[above])
		if err != nil {
			return nil, p.explain(point, err)
		}
		if rises[i] = point.Rise / p.inflation(point.Values); !math.IsInf(point.Rise, 1) {
			last[above] = point
		}
	}
	return rises, nil
}

// Contour returns n points, in anticlockwise order, on the edge of the region
// that holds both quantities at the confidence level prob. Where the region
// reaches a bound, the points follow that. Minuit's contour at a rise of 1 is
// that of prob = 0.393.
func (r *Result) Contour(ctx context.Context, xName, yName string, prob float64, n int) (x, y []float64, err error) {
	defer catch(&err)
	m := r.goal.newMeter(ctx)
	both, err := r.profiler(m, xName, yName)
	if err := cmp.Or(err, checkProb(prob, 0)); err != nil {
		return nil, nil, err
	}
	if n < 4 || n > 10_000 {
		return nil, nil, errorf(ErrModel, "a contour has 4 to 10000 points, not %d", n)
	}
	level := both.level(prob)
	var extremes [4][]float64
	for i := range extremes {
		p, err := r.profiler(m, both.names[i%2])
		if err != nil {
			return nil, nil, err
		}
		rise := level(both.Best.Values) / both.inflation(both.Best.Values)
		point, err := p.end(float64(1-i/2*2), func(v []float64) float64 { return rise * p.inflation(v) })
		if err != nil {
			return nil, nil, err
		}
		if math.IsInf(point.Values[0], 0) {
			return nil, nil, errorf(ErrDegenerate, "the contour does not close in %s; give it a Range", p.names[0])
		}
		extremes[i] = point.X
	}
	points, err := both.Profile.Contour(extremes, level, n)
	if err != nil {
		return nil, nil, both.explain(points[0], err)
	}
	for _, point := range points {
		x, y = append(x, point.Values[0]), append(y, point.Values[1])
	}
	return x, y, nil
}
