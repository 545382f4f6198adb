package fit_test

import (
	"math"
	"slices"
	"testing"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/mh"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

func wantMoments(t *testing.T, post *fit.Posterior, name string, mean, sd float64) {
	t.Helper()
	d, i := post.Draws, post.Draws.Index(name)
	near(t, "mean of "+name, d.Mean(i), mean, 4.5*d.MCSE(i))
	near(t, "sd of "+name, d.SD(i), sd, 4.5*d.SDMCSE(i))
}

func TestConjugatePosteriors(t *testing.T) {
	var m fit.Model
	rate := m.Param("rate").Prior(distuv.Gamma{Alpha: 2, Beta: 1})
	m.Param("unused").Fix(3)
	m.Poisson(fit.Histogram{Edges: []float64{0, 1, 3}, Counts: []float64{0, 4}}, m.Curve(constant, rate), fit.Integrated)
	shares := m.Simplex("shares", 3).Prior(fit.Dirichlet{Alpha: []float64{1, 2, 3}})
	m.LogLikelihood(expr.Log(shares).Mul([]float64{4, 0, 2}))
	m.Derived("twice", m.Func(func(p []float64) float64 { return 2 * p[0] }, rate))
	post := must(m.Sample(t.Context(), mh.Config{MinESS: 4000}))
	wantMoments(t, post, "rate", 1.5, math.Sqrt(6)/4)
	wantMoments(t, post, "twice", 3, math.Sqrt(6)/2)
	wantMoments(t, post, "shares[2]", 2.0/12, math.Sqrt(2.0*10/(144*13)))
}

func TestUnknownErrorIsIntegratedOut(t *testing.T) {
	y := generate(12, newRand(1).NormFloat64)
	var m fit.Model
	m.Param("mean")
	m.ChiSquare(fit.Points{X: y, Y: y}, m.Curve(constant))
	mean, sd := stat.MeanStdDev(y, nil)
	wantMoments(t, must(m.Sample(t.Context(), mh.Config{MinESS: 20000})), "mean", mean, sd/math.Sqrt(12)*math.Sqrt(11.0/9))
}

func TestFixedParameterInformsItsParents(t *testing.T) {
	var m fit.Model
	parent := m.Param("parent").Prior(expr.Normal(0, 1))
	m.Param("child").Prior(expr.Normal(parent, 1)).Fix(2)
	wantMoments(t, must(m.Sample(t.Context(), mh.Config{})), "parent", 1, math.Sqrt(0.5))
}

func TestBandsOfAStraightLine(t *testing.T) {
	var m fit.Model
	p := m.Vector("p", 2)
	m.ChiSquare(some, m.Curve(line))
	best, post := fitted(t, &m, fit.Options{}), must(m.Sample(t.Context(), mh.Config{MinESS: 10000}))
	m.Param("later")
	declaredLater, x := m.Formula(func(x expr.Expr) expr.Expr { return p.At(0).Add(p.At(1).Mul(x)) }), []float64{0, 3.5, 20}
	intercept, slope := stat.LinearRegression(someX, someY, nil, false)
	// The 5% quantile of 4000 draws has an error of 0.034 standard deviations.
	for tolerance, band := range map[float64]fit.Band{1e-5: must(best.Band(declaredLater, 0.9, x)), 0.15: must(post.Band(declaredLater, 0.9, x))} {
		for i, x := range x {
			mid, sd := intercept+slope*x, 0.2*math.Sqrt(1.0/6+pow(x-3.5, 2)/17.5)
			near(t, "middle", band.Mid[i], mid, tolerance*sd)
			near(t, "lower edge", band.Lo[i], mid-1.644854*sd, tolerance*sd)
			near(t, "upper edge", band.Hi[i], mid+1.644854*sd, tolerance*sd)
		}
	}
	_, err := post.Curves(m.Curve(line), 5, x)
	wantError(t, err, fit.ErrModel, "after the fit")
}

// With a flat prior on one mean, the real chi-square is its minimum plus a
// chi-square of one degree of freedom, and the simulated one has n degrees.
func TestPredictivePValueMatchesItsClosedForm(t *testing.T) {
	y := []float64{1.9, -1.4, 0.3, 1.1, -1.8, 0.9}
	var m fit.Model
	m.Param("mean")
	m.ChiSquare(fit.Points{X: y, Y: y, Sigma: slices.Repeat([]float64{1}, 6)}, m.Curve(constant))
	least, want := 5*stat.Variance(y, nil), 0.0
	for i := range 1000 {
		want += distuv.ChiSquared{K: 6}.Survival(least+pow(distuv.UnitNormal.Quantile((float64(i)+0.5)/1000), 2)) / 1000
	}
	post := must(m.Sample(t.Context(), mh.Config{}))
	near(t, "p-value", must(post.PValue(t.Context(), newRand(1))), want, 4*math.Sqrt(want*(1-want)/1000))

	rng := newRand(2)
	first := generate(4000, func() float64 { return must(post.Toy(rng)).Data()[0][0] })
	near(t, "predictive variance", stat.Variance(first, nil), 7.0/6, 4*7.0/6*math.Sqrt(2.0/4000))
}

func TestPredictivePValueSeesAMissingBackground(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, background := range []bool{false, true} {
		var m fit.Model
		m.Param("tau").Range(0.1, 20)
		m.Param("Nsig").Fix(1)
		if nbg := m.Param("Nbg").Range(0, 1); !background {
			nbg.Fix(0)
		}
		m.Unbinned(fit.Events{X: simulatedDecays(3000), Hi: 15}, m.Curve(decay))
		post := must(m.Sample(t.Context(), mh.Config{Draws: 25, SkipVerdict: true}))
		if p := must(post.PValue(t.Context(), newRand(1))); p > 0.01 != background {
			t.Errorf("background %v: p = %v", background, p)
		}
	}
}

func TestToysFollowTheModel(t *testing.T) {
	var m fit.Model
	p := m.Vector("p", 2)
	c := m.Curve(line)
	m.ChiSquare(fit.Points{X: []float64{0, 1}, Y: []float64{0, 0}, Covariance: mat.NewSymDense(2, []float64{1, 1.6, 1.6, 4})}, c)
	m.Binomial(fit.Trials{X: []float64{0.5}, Passed: []float64{0}, Total: []float64{10}}, c)
	m.Observe([]float64{1}, expr.Exponential(p.At(0)))
	m.Extended(fit.Events{X: []float64{1}, Hi: 4}, c)
	rng, columns := newRand(1), map[string][]float64{}
	for range 2000 {
		d := must(m.Toy([]float64{0.2, 1}, rng)).Data()
		for name, v := range map[string]float64{"product": d[0][0] * d[0][1], "passed": d[1][0], "waiting": d[2][0], "events": float64(len(d[3]))} {
			columns[name] = append(columns[name], v)
		}
		columns["position"] = append(columns["position"], d[3]...)
	}
	for name, want := range map[string]float64{"product": 1.6 + 0.2*1.2, "passed": 7, "waiting": 5, "events": 8.8, "position": (1.6 + 64.0/3) / 8.8} {
		mean, sd := stat.MeanStdDev(columns[name], nil)
		near(t, name, mean, want, 4*sd/math.Sqrt(float64(len(columns[name]))))
	}
}

// Both likelihoods peak across the seam at a longitude of 0.
func TestPeriodicAndDirection(t *testing.T) {
	const kappa, degree = 20, math.Pi / 180
	var m fit.Model
	phase, sky := m.Periodic("phase", 0, 2*math.Pi).Start(0.3), m.Direction("sky")
	alignment := m.Derived("alignment", expr.Cos(sky.At(0).Add(2).Mul(degree)).Mul(expr.Cos(sky.At(1).Mul(degree))))
	m.Derived("sine", expr.Sin(phase.Add(0.1)))
	m.LogLikelihood(expr.Cos(phase.Add(0.1)).Add(alignment).Mul(kappa))
	best := fitted(t, &m, fit.Options{Profile: true})
	near(t, "phase", best.Params[0].Value, 2*math.Pi-0.1, 1e-5)
	near(t, "its upper end", best.Params[0].Interval.Hi, 2*math.Pi-0.1+math.Acos(1-0.5/kappa), 1e-3)
	near(t, "longitude", best.Params[1].Value, 358, 1e-3)
	near(t, "its error", best.Params[1].Error, 1/math.Sqrt(kappa)/degree, 1e-2)

	post := must(m.Sample(t.Context(), mh.Config{MinESS: 4000}))
	wantMoments(t, post, "alignment", 1-1.0/kappa, 1.0/kappa)
	near(t, "mean sine", post.Draws.Mean(4), 0, 4.5*post.Draws.MCSE(4))
	near(t, "prior", must(m.Prior()).LogProb(best.Values()), -math.Log(8*math.Pi*math.Pi), 1e-12)
}
