package fit_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/mh"
)

var (
	someX     = []float64{1, 2, 3, 4, 5, 6}
	someY     = []float64{2.1, 3.9, 6.2, 7.8, 10.1, 12.0}
	someSigma = []float64{0.2, 0.2, 0.2, 0.2, 0.2, 0.2}
	some      = fit.Points{X: someX, Y: someY, Sigma: someSigma}
)

// eachForm runs test on a curve as a chi-square, and as a cost of no special form.
func eachForm(t *testing.T, start []float64, f func(float64, []float64) float64, test func(t *testing.T, m *fit.Model, p *fit.Param)) {
	for _, form := range []string{"curve", "general"} {
		t.Run(form, func(t *testing.T) {
			m := new(fit.Model)
			p := m.Vector("p", len(start)).Start(start...)
			if form == "curve" {
				m.ChiSquare(some, m.Curve(f))
			} else {
				m.Observe(someY, expr.Normal(m.Curve(f).At(someX), someSigma))
			}
			test(t, m, p)
		})
	}
}

func TestDegenerateParametersAreNamed(t *testing.T) {
	for name, c := range map[string]struct {
		f     func(float64, []float64) float64
		words string
	}{
		"sum":     {func(x float64, p []float64) float64 { return p[0] + (p[1]+p[2])*x }, "p[2] and p[3]"},
		"product": {func(x float64, p []float64) float64 { return p[0] + p[1]*p[2]*x }, "p[2] and p[3]"},
		"power":   {func(x float64, p []float64) float64 { return p[0] + p[1]*exp(p[2])*x }, "p[2] and p[3]"},
		"unused":  {line, "on p[3]"},
	} {
		t.Run(name, func(t *testing.T) {
			eachForm(t, []float64{1, 3, 0.5}, c.f, func(t *testing.T, m *fit.Model, _ *fit.Param) {
				best, err := m.Fit(t.Context(), fit.Options{})
				wantError(t, err, fit.ErrDegenerate, c.words)
				if best.Converged || !math.IsNaN(best.Params[1].Error) || !strings.Contains(best.String(), "NOT CONVERGED") {
					t.Errorf("the result looks like a success:\n%v", best)
				}
			})
		})
	}
}

func TestMinimumAtInfinityIsNoSuccess(t *testing.T) {
	passed, total := []float64{0, 0, 0, 1, 1, 1}, []float64{1, 1, 1, 1, 1, 1}
	for _, form := range []string{"curve", "observed", "falling"} {
		var m fit.Model
		slope := m.Param("slope").Start(1)
		switch form {
		case "curve":
			m.Binomial(fit.Trials{X: someX, Passed: passed, Total: total}, m.Curve(func(x float64, p []float64) float64 { return 1 / (1 + exp(-p[0]*(x-3.5))) }))
		case "observed":
			m.Observe(passed, expr.BernoulliLogit(expr.Of(someX).Sub(3.5).Mul(slope)))
		default:
			m.LogLikelihood(slope)
		}
		if best, err := m.Fit(t.Context(), fit.Options{}); !errors.Is(err, fit.ErrDegenerate) && !errors.Is(err, fit.ErrNoMinimum) {
			t.Errorf("%s: %v\n%v", form, err, best)
		}
	}
}

func TestSaddleAtTheStartIsLeft(t *testing.T) {
	eachForm(t, []float64{0}, func(x float64, p []float64) float64 { return p[0] * p[0] * x }, func(t *testing.T, m *fit.Model, _ *fit.Param) {
		near(t, "|p|", math.Abs(fitted(t, m, fit.Options{}).Values()[0]), math.Sqrt(182.2/91), 1e-6)
	})
}

func TestNaNOnTheWayIsSteppedAround(t *testing.T) {
	eachForm(t, []float64{1e4}, func(x float64, p []float64) float64 { return math.Log(p[0]) * x }, func(t *testing.T, m *fit.Model, _ *fit.Param) {
		near(t, "p", fitted(t, m, fit.Options{}).Values()[0], exp(182.2/91), 1e-5)
	})
}

func TestErrorOnABoundIsNotTiny(t *testing.T) {
	for _, lo := range []float64{2.003, 2.05, 3} {
		eachForm(t, []float64{4}, func(x float64, p []float64) float64 { return p[0] * x }, func(t *testing.T, m *fit.Model, p *fit.Param) {
			p.Range(lo, 10)
			best := fitted(t, m, fit.Options{Profile: true})
			got, free, sigma := best.Params[0], 182.2/91, 0.2/math.Sqrt(91)
			if got.Value != lo || !got.AtBound || !got.Interval.LoOpen || got.Interval.Lo != lo || len(best.Notes) == 0 {
				t.Errorf("the bound is not reported:\n%v", best)
			}
			near(t, "error", got.Error, sigma, 0.01*sigma)
			near(t, "upper end", got.Interval.Hi, free+math.Hypot(lo-free, sigma), 1e-3*sigma)
		})
	}
}

func TestLimitFromNoEvents(t *testing.T) {
	var m fit.Model
	m.Param("signal").Positive()
	m.Poisson(fit.Histogram{Edges: []float64{0, 1}, Counts: []float64{0}}, m.Curve(constant), fit.PerBin)
	best := fitted(t, &m, fit.Options{})
	near(t, "limit", must(best.UpperLimit(t.Context(), "signal", 0.95)), pow(1.644853627, 2)/2, 1e-3)
	_, err := best.LowerLimit(t.Context(), "signal", 0.95)
	wantError(t, err, fit.ErrDegenerate, "no limit")
}

func TestNegativeExpectationIsExplained(t *testing.T) {
	hist := fit.Histogram{Edges: fit.Bins(6, 0, 6), Counts: []float64{20, 9, 3, 0, 0, 0}}
	var m fit.Model
	p := m.Vector("p", 2).Start(20, -1)
	m.Poisson(hist, m.Curve(line), fit.PerBin)
	_, err := m.Fit(t.Context(), fit.Options{})
	wantError(t, err, fit.ErrNoMinimum, "negative expectation", "point 5")
	_, err = m.Sample(t.Context(), mh.Config{})
	wantError(t, err, mh.ErrDensity, "negative expectation", "point 5")
	p.Start(20, -10)
	_, err = m.Fit(t.Context(), fit.Options{})
	wantError(t, err, fit.ErrNoMinimum, "at the start", "negative expectation", "point 2")
}

func TestLowerMinimumFoundWhileProfiling(t *testing.T) {
	var m fit.Model
	m.Param("x").Start(0)
	// A ridge lower than 1 parts the first minimum from a deeper one.
	m.LogLikelihood(m.Func(func(p []float64) float64 {
		return -(p[0]*p[0] - 6*exp(-pow((p[0]-2)/0.35, 2)) - 0.5*exp(-pow((p[0]-1.3)/0.3, 2))) / 2
	}))
	first := fitted(t, &m, fit.Options{})
	near(t, "first minimum", first.Values()[0], 0, 0.01)
	_, err := first.Interval(t.Context(), "x", 0.95)
	lower, ok := errors.AsType[*fit.LowerMinimumError](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	near(t, "lower minimum", lower.Result.Values()[0], 1.96, 0.01)

	// With two parameters the lower minimum lies off the axes that Fit itself probes.
	var two fit.Model
	two.Vector("x", 2).Start(0, 0)
	two.LogLikelihood(two.Func(func(p []float64) float64 {
		return -(p[0]*p[0] + pow(p[1]-pow(p[0], 3)*3, 2) - 5*exp(-(pow(p[0]-1, 2)+pow(p[1]-3, 2))/0.25)) / 2
	}))
	near(t, "without profiles", fitted(t, &two, fit.Options{}).Cost, 0, 1e-6)
	if best := fitted(t, &two, fit.Options{Profile: true}); best.Cost > -3.9 || len(best.Notes) != 1 || best.Params[0].Interval.Lo < 0.5 {
		t.Errorf("got\n%v", best)
	}
}

func TestAParameterOfAnotherModelIsRefused(t *testing.T) {
	var other fit.Model
	stray := other.Param("stray")
	for name, use := range map[string]func(m *fit.Model, own *fit.Param){
		"LogLikelihood": func(m *fit.Model, own *fit.Param) { m.LogLikelihood(expr.Square(own.Sub(stray)).Neg()) },
		"Derived":       func(m *fit.Model, _ *fit.Param) { m.Derived("twice", stray.Mul(2)) },
		"Observe":       func(m *fit.Model, own *fit.Param) { m.Observe(someY, expr.Normal(own, expr.Exp(stray))) },
		"prior":         func(m *fit.Model, _ *fit.Param) { m.Param("b").Prior(expr.Normal(stray, 1)) },
		"Formula": func(m *fit.Model, _ *fit.Param) {
			m.ChiSquare(some, m.Formula(func(x expr.Expr) expr.Expr { return x.Mul(stray) }))
		},
	} {
		var m fit.Model
		use(&m, m.Param("own"))
		wantError(t, m.Err(), fit.ErrModel, name, "another Model")
	}
}

func TestWrongIntegralsAreCaught(t *testing.T) {
	events := fit.Events{X: simulatedDecays(1000), Hi: 15}
	var m fit.Model
	m.Param("tau").Range(0.1, 20)
	falling := func(t float64, p []float64) float64 { return exp(-t / p[0]) }
	m.Unbinned(events, m.Curve(falling).WithIntegral(m.Curve(func(t float64, p []float64) float64 { return -p[0] * p[0] * falling(t, p) })))
	_, err := m.Fit(t.Context(), fit.Options{})
	wantError(t, err, fit.ErrModel, "not the curve's antiderivative")
	post, err := m.Sample(t.Context(), mh.Config{})
	wantError(t, err, fit.ErrModel, "not the curve's antiderivative")
	wantError(t, m.CheckDraws(post.Draws), fit.ErrModel, "not the curve's antiderivative")
	cfg := mh.Config{Checkpoint: filepath.Join(t.TempDir(), "run.ckpt")}
	for range 2 { // the second call only reads the finished run
		_, err = mh.Sample(t.Context(), &m, cfg)
		wantError(t, err, fit.ErrModel, "not the curve's antiderivative")
	}

	var flat fit.Model
	flat.Param("tau").Range(0.1, 20)
	events.Hi = inf
	flat.Unbinned(events, flat.Curve(func(t float64, p []float64) float64 { return falling(t, p) + 0.01 }))
	_, err = flat.Fit(t.Context(), fit.Options{})
	wantError(t, err, fit.ErrModel, "infinite range")
}

func TestMisbehavingFuncs(t *testing.T) {
	events := fit.Events{X: simulatedDecays(30000), Hi: 15}
	model := func(f func(float64, []float64) float64) *fit.Model {
		m := new(fit.Model)
		m.Vector("p", 3).Start(2, 3e4, 200)
		m.Extended(events, m.Curve(f))
		return m
	}
	x := []float64{2, 3e4, 200}
	scribbler := model(func(t float64, p []float64) float64 {
		defer func() { p[0] = -p[0] }()
		return decay(t, p)
	})
	near(t, "density of a func that writes to p", scribbler.LogProb(x), model(decay).LogProb([]float64{2, 3e4, 200}), 0)
	near(t, "x", x[0], 2, 0)

	// One event in each chunk fails, so some worker besides the caller's meets one.
	failing := func(fail func()) *fit.Model {
		return model(func(t float64, p []float64) float64 {
			if t == events.X[8000] || t == events.X[16000] || t == events.X[29000] {
				fail()
			}
			return decay(t, p)
		})
	}
	_, err := failing(func() { panic("ouch") }).Fit(t.Context(), fit.Options{Workers: 4})
	wantError(t, err, fit.ErrFunc, "ouch")
	_, err = failing(func() { panic("ouch") }).Sample(t.Context(), mh.Config{Workers: 16})
	wantError(t, err, mh.ErrPanic, "ouch")

	ctx, cancel := context.WithCancel(t.Context())
	_, err = failing(cancel).Fit(ctx, fit.Options{})
	wantError(t, err, context.Canceled)

	var calls atomic.Int64
	events.X = events.X[:300]
	_, err = model(func(t float64, p []float64) float64 { return decay(t, p) * (1 + 1e-3*math.Sin(float64(calls.Add(1)))) }).Fit(t.Context(), fit.Options{})
	wantError(t, err, fit.ErrFunc, "shared variables")

}
