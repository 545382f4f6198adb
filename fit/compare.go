package fit

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// estimated returns the number of quantities that were fitted, unknown errors
// included, or NaN if the Result is not the maximum of a true likelihood.
func (r *Result) estimated() float64 {
	if r.goal.weighted() || r.options.Posterior {
		return math.NaN()
	}
	n := r.goal.unknowns()
	for _, d := range r.goal.sets {
		if d.unscaled {
			n++
		}
	}
	return float64(n)
}

// AIC returns Akaike's information criterion, 2k - 2 ln L; lower is better. It
// is NaN for weighted events and for a maximum of the posterior.
func (r *Result) AIC() float64 { return 2*r.estimated() - 2*r.LogLikelihood }

// BIC returns the Bayesian information criterion, k ln n - 2 ln L, with n the
// number of points, bins or events. It is NaN where AIC is, and where a term
// from [Model.LogLikelihood] leaves n unknown.
func (r *Result) BIC() float64 {
	if len(r.goal.own) > 0 {
		return math.NaN()
	}
	return r.estimated()*math.Log(float64(r.goal.points())) - 2*r.LogLikelihood
}

// Test is the outcome of a likelihood-ratio test.
type Test struct {
	Statistic float64 // twice the gain in log-likelihood
	NDF       int     // the number of added parameters
	PValue    float64
}

// String gives the statistic and its p-value.
func (t Test) String() string {
	return fmt.Sprintf("-2 ln L falls by %.2f (added parameters: %d), p = %.2g", t.Statistic, t.NDF, t.PValue)
}

// LikelihoodRatio tests a fit against that of a wider model, of which it is a
// special case, on the same data. The p-value is that of Wilks's theorem. If the
// one added parameter is fixed on its bound in the narrow fit, as a signal of
// zero is, it is Chernoff's half of that. It does not allow for a search over
// parameters that mean nothing in the narrow model, such as a peak's position:
// use toys for those.
func LikelihoodRatio(narrow, wide *Result) (Test, error) {
	if narrow == nil || wide == nil || !narrow.Converged || !wide.Converged {
		return Test{}, errorf(ErrNoMinimum, "a likelihood ratio needs two converged fits")
	}
	added := wide.estimated() - narrow.estimated()
	same := func(a, b term) bool { return slices.Equal(a.values(), b.values()) }
	switch {
	case math.IsNaN(added):
		return Test{}, errorf(ErrModel, "a likelihood ratio needs maximum-likelihood fits without event weights")
	case added < 1:
		return Test{}, errorf(ErrModel, "the wide fit has %v parameters more than the narrow one; pass the narrow one first", added)
	case !slices.EqualFunc(narrow.goal.terms, wide.goal.terms, same) || narrow.goal.points() != wide.goal.points():
		return Test{}, errorf(ErrData, "the two fits are not of the same data and Gaussian constraints")
	}
	t := Test{Statistic: 2 * (wide.LogLikelihood - narrow.LogLikelihood), NDF: int(added), PValue: 1}
	if t.Statistic < -1e-3 {
		return Test{}, errorf(ErrNoMinimum, "the wide fit is worse than the narrow one by %.3g; it is in a false minimum, or does not contain the other", -t.Statistic)
	}
	if t.Statistic = max(t.Statistic, 0); t.Statistic > 1e-9 {
		t.PValue = distuv.ChiSquared{K: added}.Survival(t.Statistic)
		if added == 1 && releasedFromBound(narrow, wide) {
			t.PValue /= 2
		}
	}
	return t, nil
}

// releasedFromBound reports whether a parameter that is free in wide is fixed
// on a bound of its range in narrow.
func releasedFromBound(narrow, wide *Result) bool {
	return slices.ContainsFunc(wide.goal.plan.variables, func(v *variable) bool {
		p, err := narrow.Param(v.name)
		return err == nil && p.Fixed && (p.Value == v.lo || p.Value == v.hi)
	})
}
