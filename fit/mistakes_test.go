package fit_test

import (
	"math"
	"testing"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/mh"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestMistakesAreReportedByEveryUse(t *testing.T) {
	nan := math.NaN()
	points := func(p fit.Points) func(*fit.Model, *fit.Param) {
		return func(m *fit.Model, _ *fit.Param) { m.ChiSquare(p, m.Curve(constant)) }
	}
	counts := func(edges, counts []float64) func(*fit.Model, *fit.Param) {
		return func(m *fit.Model, _ *fit.Param) {
			m.Poisson(fit.Histogram{Edges: edges, Counts: counts}, m.Curve(constant), fit.PerBin)
		}
	}
	events := func(e fit.Events) func(*fit.Model, *fit.Param) {
		return func(m *fit.Model, _ *fit.Param) { m.Unbinned(e, m.Curve(constant)) }
	}
	pair := []float64{1, 2}
	for kind, cases := range map[error]map[string]func(m *fit.Model, a *fit.Param){
		fit.ErrData: {
			"Y[1] is NaN":            points(fit.Points{X: pair, Y: []float64{1, nan}}),
			"X[0] is +Inf":           points(fit.Points{X: []float64{inf, 1}, Y: pair}),
			"Y has 6 values":         points(fit.Points{X: pair, Y: someY}),
			"Sigma[1] is 0":          points(fit.Points{X: pair, Y: pair, Sigma: []float64{1, 0}}),
			"no points":              points(fit.Points{}),
			"X and Columns":          points(fit.Points{X: pair, Columns: [][]float64{pair}, Y: pair}),
			"positive definite":      points(fit.Points{X: pair, Y: pair, Covariance: mat.NewSymDense(2, []float64{1, 2, 2, 1})}),
			"Covariance is 1 by 1":   points(fit.Points{X: pair, Y: pair, Covariance: mat.NewSymDense(1, nil)}),
			"Covariance is a nil":    points(fit.Points{X: pair, Y: pair, Covariance: (*mat.SymDense)(nil)}),
			"Counts[0] is -1":        counts(pair, []float64{-1}),
			"Counts has 2 values":    counts(pair, pair),
			"Edges[1] is 1":          counts([]float64{1, 1}, []float64{1}),
			"0 bin edges":            counts(nil, nil),
			"X[1] is 2":              events(fit.Events{X: pair, Hi: 1.5}),
			"set Lo and Hi":          events(fit.Events{X: pair}),
			"no events":              events(fit.Events{Hi: 1}),
			"Weights sum to -1":      events(fit.Events{X: pair, Hi: 3, Weights: []float64{1, -2}}),
			"y[0] is 0.5":            func(m *fit.Model, a *fit.Param) { m.Observe([]float64{0.5}, expr.Poisson(a)) },
			"its distribution has 2": func(m *fit.Model, a *fit.Param) { m.Observe(someY, expr.Normal(a, pair)) },
			"more than Total[1]": func(m *fit.Model, _ *fit.Param) {
				m.Binomial(fit.Trials{X: pair, Passed: pair, Total: []float64{1, 1}}, m.Curve(constant))
			},
		},
		fit.ErrModel: {
			"declared twice":           func(m *fit.Model, _ *fit.Param) { m.Param("a") },
			"length 0":                 func(m *fit.Model, _ *fit.Param) { m.Vector("v", 0) },
			"is empty":                 func(_ *fit.Model, a *fit.Param) { a.Range(1, 1) },
			"start [2] lies outside":   func(_ *fit.Model, a *fit.Param) { a.Start(2).Range(0, 1) },
			"value [2] lies outside":   func(_ *fit.Model, a *fit.Param) { a.Fix(2).Range(0, 1) },
			"2 values for 1":           func(_ *fit.Model, a *fit.Param) { a.Start(1, 2) },
			"positive sigma":           func(_ *fit.Model, a *fit.Param) { a.Constrain(1, 0) },
			"both Constrain and Prior": func(_ *fit.Model, a *fit.Param) { a.Constrain(1, 1).Prior(distuv.UnitNormal) },
			"not a valid distribution": func(_ *fit.Model, a *fit.Param) { a.Prior(distuv.Normal{Mu: 1}) },
			"set all its fields":       func(_ *fit.Model, a *fit.Param) { a.Prior(distuv.Gamma{Alpha: 1}) },
			"is discrete":              func(_ *fit.Model, a *fit.Param) { a.Prior(distuv.Poisson{Lambda: 1}) },
			"not int":                  func(_ *fit.Model, a *fit.Param) { a.Prior(3) },
			"outside its range":        func(_ *fit.Model, a *fit.Param) { a.Range(-2, -1).Prior(expr.Exponential(1)) },
			"depends on a itself":      func(_ *fit.Model, a *fit.Param) { a.Prior(expr.Normal(a, 1)) },
			"Dirichlet":                func(m *fit.Model, _ *fit.Param) { m.Simplex("w", 2).Prior(distuv.UnitNormal) },
			"increasing order":         func(m *fit.Model, _ *fit.Param) { m.Ordered("v", 2).Start(2, 1) },
			"nil func":                 func(m *fit.Model, _ *fit.Param) { m.ChiSquare(some, m.Curve(nil)) },
			"curve was not declared":   func(m *fit.Model, _ *fit.Param) { m.ChiSquare(some, nil) },
			"list was not declared":    func(m *fit.Model, _ *fit.Param) { m.Curve(line, new(fit.Model).Param("b")) },
			"with Surface":             points(fit.Points{Columns: [][]float64{pair, pair}, Y: pair}),
			"LogLikelihood":            func(m *fit.Model, a *fit.Param) { m.LogLikelihood(a.Mul(pair).Add(someX)) },
			"depends on other points": func(m *fit.Model, a *fit.Param) {
				m.Formula(func(x expr.Expr) expr.Expr { return x.Div(expr.Sum(x)).Mul(a) })
			},
			"has a flat prior": func(m *fit.Model, _ *fit.Param) { m.Periodic("phi", 0, 1).Constrain(0, 1) },
			"Formula":          func(m *fit.Model, _ *fit.Param) { m.Formula(func(x expr.Expr) expr.Expr { return x.Add(pair) }) },
		},
	} {
		for words, mistake := range cases {
			t.Run(words, func(t *testing.T) {
				var m fit.Model
				mistake(&m, m.Param("a"))
				_, fitErr := m.Fit(t.Context(), fit.Options{})
				_, sampleErr := m.Sample(t.Context(), mh.Config{})
				_, directErr := mh.Sample(t.Context(), &m, mh.Config{})
				for _, err := range []error{m.Err(), fitErr, sampleErr, directErr} {
					wantError(t, err, kind, words)
				}
				if got := m.LogProb([]float64{1}); !math.IsNaN(got) {
					t.Errorf("LogProb = %v", got)
				}
			})
		}
	}
}

func TestRefusedRequests(t *testing.T) {
	var m fit.Model
	m.Vector("p", 7)
	m.ChiSquare(some, m.Curve(line))
	_, err := m.Fit(t.Context(), fit.Options{})
	wantError(t, err, fit.ErrData, "7 unknowns", "6 points")

	var own fit.Model
	own.LogLikelihood(expr.Square(own.Param("x")).Neg())
	_, err = own.Fit(t.Context(), fit.Options{Errors: fit.GaussNewton})
	wantError(t, err, fit.ErrModel, "Gauss-Newton")
	best := fitted(t, &own, fit.Options{})
	_, err = best.Interval(t.Context(), "y", 0.9)
	wantError(t, err, fit.ErrModel, `"y"`)
	_, err = best.Interval(t.Context(), "x", 95)
	wantError(t, err, fit.ErrModel, "95")
	_, err = best.Toy(newRand(1))
	wantError(t, err, fit.ErrModel, "Observe")

	var weighted fit.Model
	weighted.Param("rate").Positive()
	weighted.Extended(fit.Events{X: someX, Hi: 7, Weights: someY}, weighted.Curve(constant))
	_, err = weighted.Sample(t.Context(), mh.Config{})
	wantError(t, err, fit.ErrModel, "weighted")
	_, err = mh.Sample(t.Context(), &weighted, mh.Config{})
	wantError(t, err, fit.ErrModel, "weighted")
}
