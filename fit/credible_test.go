package fit_test

import (
	"math"
	"testing"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/mh"
)

// With no event seen and a flat prior, the posterior of a mean count is exp(-s).
func TestCredibleLimitsOfAnEmptyExperiment(t *testing.T) {
	var m fit.Model
	s := m.Param("s").Positive()
	m.Derived("less", s.Neg())
	m.Param("known").Fix(1)
	m.Observe([]float64{0}, expr.Poisson(s))
	post := must(m.Sample(t.Context(), mh.Config{MinESS: 10_000}))
	want, tolerance := -math.Log(0.05), 4.5*post.Draws.QuantileMCSE(0, 0.95)
	near(t, "upper limit", must(post.UpperLimit("s", 0.95)), want, tolerance)
	near(t, "lower limit", must(post.LowerLimit("less", 0.95)), -want, tolerance)
	row := must(post.Param("s"))
	near(t, "mean", row.Mean, 1, 4.5*row.MCSE)
	if v := must(post.Interval("s", 0.95)); !v.LoOpen || v.HiOpen || math.Abs(v.Hi-want) > tolerance {
		t.Errorf("the interval is %v", v)
	}

	_, err := post.LowerLimit("s", 0.95)
	wantError(t, err, fit.ErrDegenerate, "still high at its bound of 0")
	_, err = post.UpperLimit("s", 95)
	wantError(t, err, fit.ErrModel, "as 0.95 does")
	_, err = post.Interval("known", 0.95)
	wantError(t, err, fit.ErrModel, "there are s and less")
}

func TestPanicIsOneErrorForFitAndSample(t *testing.T) {
	var m fit.Model
	m.Param("a").Range(0, 1)
	m.LogLikelihood(m.Func(func(p []float64) float64 { return p[1] }))
	_, err := m.Fit(t.Context(), fit.Options{})
	wantError(t, err, fit.ErrFunc, "credible_test.go")
	_, err = m.Sample(t.Context(), mh.Config{})
	wantError(t, err, fit.ErrFunc, "credible_test.go")
}
