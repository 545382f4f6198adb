package posteriors

import (
	"math"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

var models = map[string]func(*fit.Model, *data){
	"muon_binned":                          muonBinned,
	"muon_unbinned":                        muonUnbinned,
	"eight_schools_noncentered":            eightSchools,
	"kidscore_interaction":                 kidScore,
	"arK":                                  autoregression,
	"low_dim_gauss_mix":                    gaussMix,
	"garch11":                              garch,
	"radon_variable_intercept_noncentered": radon,
	"diamonds":                             diamonds,
}

// perPoint holds the models whose curves in models take batches of points.
var perPoint = map[string]func(*fit.Model, *data){"muon_unbinned": muonUnbinnedPerPoint}

// expressions holds the models whose curves in models are Go funcs.
var expressions = map[string]func(*fit.Model, *data){
	"muon_binned":   muonBinnedExpr,
	"muon_unbinned": muonUnbinnedExpr,
}

func muonBinned(m *fit.Model, d *data) {
	m.Param("tau").Range(0.1, 20)
	m.Param("Nsig").Range(0, 5000)
	m.Param("Nbg").Range(0, 100)
	decay := m.Curve(func(t float64, p []float64) float64 {
		tau, nsig, nbg := p[0], p[1], p[2]
		return nsig/tau*math.Exp(-t/tau) + nbg
	})
	m.Poisson(fit.Histogram{Edges: fit.Bins(30, 0, 15), Counts: d.Counts}, decay, fit.PerBin)
}

func muonBinnedExpr(m *fit.Model, d *data) {
	tau := m.Param("tau").Range(0.1, 20)
	nsig := m.Param("Nsig").Range(0, 5000)
	nbg := m.Param("Nbg").Range(0, 100)
	decay := m.Formula(func(t expr.Expr) expr.Expr {
		return nsig.Div(tau).Mul(expr.Exp(t.Div(tau).Neg())).Add(nbg)
	})
	m.Poisson(fit.Histogram{Edges: fit.Bins(30, 0, 15), Counts: d.Counts}, decay, fit.PerBin)
}

func muonUnbinned(m *fit.Model, d *data) {
	m.Param("tau").Range(0.1, 20)
	m.Param("f").Range(0, 1)
	decay := m.Batch(func(dst, times, p []float64) {
		rate, f := 1/p[0], p[1]
		peak, floor := f*rate/(1-math.Exp(-d.TMax*rate)), (1-f)/d.TMax
		for i, t := range times {
			dst[i] = peak*math.Exp(-rate*t) + floor
		}
	})
	m.Unbinned(fit.Events{X: d.Times, Lo: 0, Hi: d.TMax}, decay)
}

func muonUnbinnedPerPoint(m *fit.Model, d *data) {
	m.Param("tau").Range(0.1, 20)
	m.Param("f").Range(0, 1)
	decay := m.Curve(func(t float64, p []float64) float64 {
		tau, f := p[0], p[1]
		return f*math.Exp(-t/tau)/(tau*(1-math.Exp(-d.TMax/tau))) + (1-f)/d.TMax
	})
	m.Unbinned(fit.Events{X: d.Times, Lo: 0, Hi: d.TMax}, decay)
}

func muonUnbinnedExpr(m *fit.Model, d *data) {
	tau := m.Param("tau").Range(0.1, 20)
	f := m.Param("f").Range(0, 1)
	signal := expr.Exponential(tau.Pow(-1)).Cut(0, d.TMax)
	m.Observe(d.Times, expr.Mixture(f, signal, expr.Uniform(0, d.TMax)))
}

func eightSchools(m *fit.Model, d *data) {
	z := m.Vector("z", d.J).Prior(expr.Normal(0, 1))
	mu := m.Param("mu").Prior(expr.Normal(0, 5))
	tau := m.Param("tau").Positive().Prior(expr.Cauchy(0, 5))
	theta := m.Derived("theta", mu.Add(tau.Mul(z)))
	m.Observe(d.Y, expr.Normal(theta, d.Sigma))
}

func kidScore(m *fit.Model, d *data) {
	beta := m.Vector("beta", 4)
	sigma := m.Param("sigma").Positive().Prior(expr.Cauchy(0, 2.5))
	hs, iq := expr.Of(d.MomHS), expr.Of(d.MomIQ)
	mean := beta.At(0).Add(beta.At(1).Mul(hs), beta.At(2).Mul(iq), beta.At(3).Mul(hs.Mul(iq)))
	m.Observe(d.KidScore, expr.Normal(mean, sigma))
}

func autoregression(m *fit.Model, d *data) {
	alpha := m.Param("alpha").Prior(expr.Normal(0, 10))
	beta := m.Vector("beta", d.K).Prior(expr.Normal(0, 10))
	sigma := m.Param("sigma").Positive().Prior(expr.Cauchy(0, 2.5))
	mean := alpha.Expr
	for k := range d.K {
		mean = mean.Add(beta.At(k).Mul(d.Y[d.K-1-k : len(d.Y)-1-k]))
	}
	m.Observe(d.Y[d.K:], expr.Normal(mean, sigma))
}

func gaussMix(m *fit.Model, d *data) {
	mu := m.Ordered("mu", 2).Prior(expr.Normal(0, 2))
	sigma := m.Vector("sigma", 2).Positive().Prior(expr.Normal(0, 2))
	theta := m.Param("theta").Prior(expr.Beta(5, 5))
	m.Observe(d.Y, expr.Mixture(theta, expr.Normal(mu.At(0), sigma.At(0)), expr.Normal(mu.At(1), sigma.At(1))))
}

func garch(m *fit.Model, d *data) {
	mu := m.Param("mu")
	alpha0 := m.Param("alpha0").Positive()
	shares := m.Simplex("shares", 3) // flat on alpha1 + beta1 < 1
	alpha1, beta1 := m.Derived("alpha1", shares.At(0)), m.Derived("beta1", shares.At(1))
	shocks := expr.Square(mu.Sub(d.Y[:len(d.Y)-1]))
	variance := expr.Recur(d.Sigma1*d.Sigma1, beta1, alpha0.Add(alpha1.Mul(shocks)))
	m.Observe(d.Y, expr.Normal(mu, expr.Sqrt(variance)))
}

func radon(m *fit.Model, d *data) {
	county := make([]int, len(d.CountyIdx))
	for i, idx := range d.CountyIdx {
		county[i] = idx - 1
	}
	z := m.Vector("z", d.J).Prior(expr.Normal(0, 1))
	beta := m.Param("beta").Prior(expr.Normal(0, 10))
	muAlpha := m.Param("mu_alpha").Prior(expr.Normal(0, 10))
	sigmaAlpha := m.Param("sigma_alpha").Positive().Prior(expr.Normal(0, 1))
	sigmaY := m.Param("sigma_y").Positive().Prior(expr.Normal(0, 1))
	alpha := m.Derived("alpha", muAlpha.Add(sigmaAlpha.Mul(z)))
	m.Observe(d.LogRadon, expr.Normal(alpha.Index(county).Add(beta.Mul(d.Floor)), sigmaY))
}

func diamonds(m *fit.Model, d *data) {
	centred, column := mat.NewDense(len(d.X), d.K-1, nil), make([]float64, len(d.X))
	for k := range d.K - 1 {
		for i, row := range d.X {
			column[i] = row[k+1]
		}
		floats.AddConst(-stat.Mean(column, nil), column)
		centred.SetCol(k, column)
	}
	b := m.Vector("b", d.K-1).Prior(expr.Normal(0, 1))
	intercept := m.Param("Intercept").Prior(expr.StudentT(3, 8, 10))
	sigma := m.Param("sigma").Positive().Prior(expr.StudentT(3, 0, 10))
	m.Observe(d.Y, expr.Normal(intercept.Add(expr.MatVec(centred, b)), sigma))
}
