package fit_test

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/proptest"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"
)

// Whatever the units and however the model is written, a straight line has a closed form.
func TestStraightLineInAnyUnitsAndForm(t *testing.T) {
	proptest.Check(t, func(rt *rapid.T) {
		power := func(name string) float64 { return pow(10, float64(rapid.IntRange(-12, 12).Draw(rt, name))) }
		unitX, unitY, offset := power("x unit"), power("y unit"), rapid.SampledFrom([]float64{0, 3, 1000}).Draw(rt, "offset")
		rng, n := newRand(rapid.Uint64().Draw(rt, "seed")), rapid.IntRange(5, 40).Draw(rt, "n")
		x := generate(n, func() float64 { return unitX * (offset + rng.NormFloat64()) })
		y := mapped(x, func(x float64) float64 { return unitY * (2 + x/unitX + rng.NormFloat64()) })
		sigma := generate(n, func() float64 { return unitY })

		var m fit.Model
		a, b := m.Param("a"), m.Param("b")
		if rapid.Bool().Draw(rt, "with starts") {
			a.Start(unitY)
			b.Start(0)
		}
		switch points := (fit.Points{X: x, Y: y, Sigma: sigma}); rapid.IntRange(0, 3).Draw(rt, "form") {
		case 0:
			m.ChiSquare(points, m.Curve(line))
		case 1:
			m.ChiSquare(points, m.Formula(func(x expr.Expr) expr.Expr { return a.Add(b.Mul(x)) }))
		case 2:
			m.Observe(y, expr.Normal(a.Add(b.Mul(x)), sigma))
		case 3:
			m.Observe(y, expr.Normal(m.Curve(line).At(x), sigma))
		}
		best, err := m.Fit(t.Context(), fit.Options{Profile: true})
		if err != nil {
			rt.Fatalf("%v", err)
		}
		intercept, slope := stat.LinearRegression(x, y, nil, false)
		mean, variance := stat.PopMeanVariance(x, nil)
		slopeError := unitY / math.Sqrt(variance*float64(n))
		for i, want := range [][2]float64{{intercept, slopeError * math.Sqrt(variance+mean*mean)}, {slope, slopeError}} {
			p := best.Params[i]
			near(rt, p.Name, p.Value, want[0], 1e-3*want[1])
			near(rt, p.Name+"'s error", p.Error, want[1], 1e-3*want[1])
			near(rt, p.Name+"'s upper end", p.Interval.Hi, want[0]+want[1], 2e-3*want[1])
		}
		pulls := best.Pulls()[0]
		near(rt, "pull", pulls[0], (y[0]-intercept-slope*x[0])/unitY, 2e-3)
		near(rt, "chi-square", best.ChiSquare, floats.Dot(pulls, pulls), 1e-6)
		near(rt, "p-value", best.PValue, 1-distuv.ChiSquared{K: float64(n - 2)}.CDF(best.ChiSquare), 1e-9)
	})
}

func TestUnknownErrorsGiveStudentsInterval(t *testing.T) {
	y := []float64{4.1, 5.3, 3.2, 6.0, 4.4}
	var m fit.Model
	m.Param("mean")
	m.ChiSquare(fit.Points{X: y, Y: y}, m.Curve(constant))
	best := fitted(t, &m, fit.Options{})
	mean, sd := stat.MeanStdDev(y, nil)
	near(t, "scatter", best.DataSets[0].Sigma, sd, 1e-9)
	near(t, "error", best.Params[0].Error, sd/math.Sqrt(5), 1e-8)
	near(t, "upper end", must(best.Interval(t.Context(), "mean", 0.95)).Hi, mean+2.776445105*sd/math.Sqrt(5), 1e-4)
	near(t, "AIC", best.AIC(), 4+5*(math.Log(2*math.Pi*sd*sd*4/5)+1), 1e-9)
	near(t, "BIC", best.BIC(), best.AIC()-4+2*math.Log(5), 1e-9)
}

func TestExactDataFitToRounding(t *testing.T) {
	x := fit.Bins(20, 0, 10)
	var m fit.Model
	m.Vector("p", 3).Start(1, 1, 1)
	m.ChiSquare(fit.Points{X: x, Y: mapped(x, func(x float64) float64 { return decay(x, []float64{2, 30, 4}) })}, m.Curve(decay))
	if got := fitted(t, &m, fit.Options{Profile: true}).Values(); !floats.EqualApprox(got, []float64{2, 30, 4}, 1e-12) {
		t.Errorf("got %v", got)
	}
}

func TestCorrelatedPoints(t *testing.T) {
	var m fit.Model
	m.Param("mean")
	m.ChiSquare(fit.Points{X: []float64{0, 0}, Y: []float64{1, 2}, Covariance: mat.NewSymDense(2, []float64{1, 0.5, 0.5, 4})}, m.Curve(constant))
	best := fitted(t, &m, fit.Options{})
	near(t, "mean", best.Params[0].Value, (3.5*1+0.5*2)/4, 1e-8)
	near(t, "error", best.Params[0].Error, math.Sqrt(3.75/4), 1e-6)
	near(t, "chi-square", best.ChiSquare, 0.25, 1e-9)
	near(t, "data", m.Data()[0][1], 2, 1e-12)
}

func TestDataSetsShareParameters(t *testing.T) {
	var m fit.Model
	rate, background := m.Param("rate").Positive(), m.Param("background").Positive()
	exposure := m.Param("exposure").Fix(4)
	one := func(n float64) fit.Histogram { return fit.Histogram{Edges: []float64{0, 1}, Counts: []float64{n}} }
	m.Poisson(one(100), m.Curve(func(_ float64, p []float64) float64 { return p[0] + p[1] }, rate, background), fit.PerBin)
	m.Poisson(one(160), m.Formula(func(expr.Expr) expr.Expr { return background.Mul(exposure) }), fit.Integrated)
	m.Derived("total", rate.Add(background))
	best := fitted(t, &m, fit.Options{})
	for i, want := range [][2]float64{{60, math.Sqrt(110)}, {40, math.Sqrt(10)}, {4, 0}, {100, 10}} {
		near(t, best.Params[i].Name, best.Params[i].Value, want[0], 1e-6)
		near(t, best.Params[i].Name+"'s error", best.Params[i].Error, want[1], 1e-4)
	}
	near(t, "covariance", best.Covariance().At(0, 1), -10, 1e-3)
}

func TestBinomialEfficiency(t *testing.T) {
	for _, passed := range []float64{0, 7, 20} {
		var m fit.Model
		m.Param("p").Range(0, 1)
		m.Binomial(fit.Trials{X: []float64{0, 1}, Passed: []float64{passed, 0}, Total: []float64{20, 0}}, m.Curve(constant))
		p := fitted(t, &m, fit.Options{Profile: true}).Params[0]
		near(t, "efficiency", p.Value, passed/20, 1e-8)
		switch passed {
		case 7:
			near(t, "error", p.Error, math.Sqrt(0.35*0.65/20), 1e-5)
		case 0:
			near(t, "upper end", p.Interval.Hi, 1-exp(-1.0/40), 1e-5)
		case 20:
			near(t, "lower end", p.Interval.Lo, exp(-1.0/40), 1e-5)
		}
	}
}

func TestWeightedEventsGetCorrectedErrors(t *testing.T) {
	rng := newRand(1)
	x := generate(20000, rng.ExpFloat64)
	w := mapped(x, func(x float64) float64 { return 3*x - 0.1 }) // some are negative
	var m fit.Model
	m.Param("tau").Positive().Start(1)
	m.Param("yield").Positive().Start(1000)
	m.Extended(fit.Events{X: x, Hi: inf, Weights: w}, m.Curve(func(x float64, p []float64) float64 { return p[1] / p[0] * exp(-x/p[0]) }))
	best, tau, squares := fitted(t, &m, fit.Options{Profile: true}), stat.Mean(x, w), 0.0
	for i := range x {
		squares += pow(w[i]*(x[i]-tau), 2)
	}
	for i, want := range [][2]float64{{tau, math.Sqrt(squares) / floats.Sum(w)}, {floats.Sum(w), floats.Norm(w, 2)}} {
		p := best.Params[i]
		near(t, p.Name, p.Value, want[0], 0.01*want[1])
		near(t, p.Name+"'s error", p.Error, want[1], 1e-3*want[1])
		near(t, p.Name+"'s interval", p.Interval.Hi-p.Interval.Lo, 2*want[1], 0.01*want[1])
	}
}

func TestSimplexIsMultinomial(t *testing.T) {
	for _, counts := range [][]float64{{10, 30, 60}, {40, 60, 0}} {
		for _, exact := range []bool{false, true} {
			var m fit.Model
			w := m.Simplex("w", 3)
			if exact {
				m.Observe(counts, expr.Poisson(w.Mul(100)))
			} else {
				m.Poisson(fit.Histogram{Edges: fit.Bins(3, 0, 3), Counts: counts}, m.Curve(func(x float64, p []float64) float64 { return 100 * p[int(x)] }), fit.PerBin)
			}
			best := fitted(t, &m, fit.Options{Profile: true})
			for i, p := range best.Params {
				share := counts[i] / 100
				near(t, p.Name, p.Value, share, 1e-5)
				if share == 0 {
					near(t, "upper end", p.Interval.Hi, 1-exp(-1.0/200), 1e-5)
					continue
				}
				if counts[2] > 0 {
					near(t, p.Name+"'s error", p.Error, math.Sqrt(share*(1-share)/100), 2e-4)
				}
				near(t, "rise at the upper end", 200*(share*math.Log(share/p.Interval.Hi)+(1-share)*math.Log((1-share)/(1-p.Interval.Hi))), 1, 2e-3)
			}
		}
	}
}

func TestOrderedPoolsViolators(t *testing.T) {
	for _, hi := range []float64{inf, 10} {
		var m fit.Model
		m.Observe([]float64{1, 4, 3, 7}, expr.Normal(m.Ordered("mu", 4).Range(-inf, hi), 0.1))
		best := fitted(t, &m, fit.Options{})
		if !floats.EqualApprox(best.Values(), []float64{1, 3.5, 3.5, 7}, 1e-6) || !best.Params[2].AtBound {
			t.Errorf("got\n%v", best)
		}
		near(t, "error", best.Params[3].Error, 0.1, 1e-3)
	}
}

func TestPriorsCountOnlyInThePosteriorsMaximum(t *testing.T) {
	var m fit.Model
	m.Param("rate").Prior(distuv.Gamma{Alpha: 5, Beta: 3})
	m.Poisson(fit.Histogram{Edges: []float64{0, 1}, Counts: []float64{8}}, m.Curve(constant), fit.PerBin)
	near(t, "maximum likelihood", fitted(t, &m, fit.Options{}).Params[0].Value, 8, 1e-6)
	p := fitted(t, &m, fit.Options{Posterior: true}).Params[0]
	near(t, "mode", p.Value, 3, 1e-5)
	near(t, "error", p.Error, math.Sqrt(12)/4, 1e-4)
}

func TestOwnLikelihoodInACurvedValley(t *testing.T) {
	for _, start := range [][]float64{{-1.2, 1}, {0, 0}, {30, -50}} {
		var m fit.Model
		m.Vector("x", 2).Start(start...)
		m.LogLikelihood(m.Func(func(x []float64) float64 { return -(100*pow(x[1]-x[0]*x[0], 2) + pow(1-x[0], 2)) / 2 }))
		best := fitted(t, &m, fit.Options{Profile: true})
		p := best.Params[0]
		near(t, "x", p.Value, 1, 1e-5)
		near(t, "error", p.Error, 1, 2e-3)
		near(t, "lower end", p.Interval.Lo, 0, 1e-3)
	}
}

func TestNoisyCurveStillFits(t *testing.T) {
	hist := must(fit.Fill(fit.Bins(30, 0, 15), simulatedDecays(5000)))
	var results [2]*fit.Result
	for i, curve := range []func(float64, []float64) float64{decay, func(t float64, p []float64) float64 { return float64(float32(decay(t, p))) }} {
		var m fit.Model
		m.Vector("p", 3).Start(1, 1000, 10)
		m.Poisson(hist, m.Curve(curve), fit.PerBin)
		results[i] = fitted(t, &m, fit.Options{Profile: true})
	}
	for i, want := range results[0].Params {
		got := results[1].Params[i]
		near(t, got.Name, got.Value, want.Value, 0.02*want.Error)
		near(t, got.Name+"'s error", got.Error, want.Error, 0.05*want.Error)
		near(t, got.Name+"'s upper end", got.Interval.Hi, want.Interval.Hi, 0.02*want.Error)
	}
}

func simulatedDecays(n int) []float64 {
	rng := newRand(3)
	return generate(n, func() float64 {
		if rng.IntN(10) == 0 {
			return 15 * rng.Float64()
		}
		return math.Mod(2.2*rng.ExpFloat64(), 15)
	})
}

func TestResultIsTheSameOnAnyNumberOfWorkers(t *testing.T) {
	var m fit.Model
	m.Vector("p", 3).Start(2, 1e5, 100)
	m.Extended(fit.Events{X: simulatedDecays(20000), Hi: 15}, m.Curve(decay))
	one := fitted(t, &m, fit.Options{Workers: 1, Profile: true})
	for _, workers := range []int{7} {
		if many := fitted(t, &m, fit.Options{Workers: workers, Profile: true}); !reflect.DeepEqual(one.Params, many.Params) {
			t.Errorf("%d workers give\n%v\nand one gives\n%v", workers, many, one)
		}
	}
}

func TestLikelihoodRatio(t *testing.T) {
	var m fit.Model
	signal := m.Param("signal").Positive()
	m.Observe([]float64{2}, expr.Normal(signal, 1))
	wide := fitted(t, &m, fit.Options{})
	signal.Fix(1)
	inner := fitted(t, &m, fit.Options{})
	signal.Fix(0)
	onBound := fitted(t, &m, fit.Options{})
	near(t, "Wilks", must(fit.LikelihoodRatio(inner, wide)).PValue, 1-fit.OneSigma, 1e-6)
	near(t, "Chernoff", must(fit.LikelihoodRatio(onBound, wide)).PValue, distuv.UnitNormal.Survival(2), 1e-6)
	near(t, "the earlier result", wide.Values()[0], 2, 1e-6)
	_, err := fit.LikelihoodRatio(wide, inner)
	wantError(t, err, fit.ErrModel, "narrow one first")
	_, err = fit.LikelihoodRatio(inner, fitted(t, must(wide.Toy(newRand(1))), fit.Options{}))
	wantError(t, err, fit.ErrData, "same data")
}

func TestResultMarshalsWhatJSONCannotSpell(t *testing.T) {
	var m fit.Model
	m.Param("rate").Positive()
	m.Extended(fit.Events{Hi: 1}, m.Curve(constant))
	text := string(must(json.Marshal(fitted(t, &m, fit.Options{Profile: true}))))
	for _, want := range []string{`"Name":"rate"`, `"AtBound":true`, `"LoOpen":true`, `"Error":null`, `"PValue":null`, `"Errors":"Hessian"`} {
		if !strings.Contains(text, want) {
			t.Errorf("no %s in %s", want, text)
		}
	}
}

func TestPeakIsFoundWithoutStarts(t *testing.T) {
	rng := newRand(1)
	for _, mass := range []float64{104, 125, 151} {
		var m fit.Model
		m.Param("signal").Positive()
		m.Param("mass").Range(100, 160)
		m.Param("width").Range(0.5, 10)
		m.Param("background").Positive()
		m.Param("slope")
		spectrum := func(x float64, p []float64) float64 {
			return p[0]*distuv.Normal{Mu: p[1], Sigma: p[2]}.Prob(x) + p[3]*exp(-p[4]*(x-100))
		}
		hist := fit.Histogram{Edges: fit.Bins(60, 100, 160)}
		hist.Counts = mapped(hist.Centres(), func(x float64) float64 {
			return distuv.Poisson{Lambda: spectrum(x, []float64{150, mass, 1, 100, 0.03}), Src: rng}.Rand()
		})
		m.Poisson(hist, m.Curve(spectrum), fit.PerUnit)
		p := fitted(t, &m, fit.Options{}).Params[1]
		near(t, "mass", p.Value, mass, min(4*p.Error, 1))
	}
}

func TestExpectedCountsGiveBackTheirParameters(t *testing.T) {
	for _, asFormula := range []bool{false, true} {
		m, curve := fallingModel(asFormula, false)
		hist := fit.Histogram{Edges: fit.Bins(200, 0, 1)}
		hist.Counts = mapped(hist.Centres(), func(x float64) float64 { return 0.7 * exp(-2*x) })
		m.Poisson(hist, curve, fit.PerBin)
		if got := fitted(t, m, fit.Options{}).Values(); !floats.EqualApprox(got, []float64{0.7, 2}, 1e-7) {
			t.Errorf("got %v", got)
		}
	}
}
