package zoo

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// EightSchools returns Groups for the coaching effects of Rubin (1981).
func EightSchools() Law {
	return Groups([]float64{28, 8, -3, 7, -1, 1, 18, 12}, []float64{15, 10, 16, 11, 9, 11, 10, 18})
}

// Groups returns the posterior of a hierarchical model in its centred form, up
// to a constant. Reading y[j] has the error sigma[j] around effect j, and the
// effects scatter by tau around mu. The parameters are the effects, then mu with
// the prior Normal(0, 5), and then tau with a half-Cauchy one of that scale.
// Where the readings allow tau to be 0, the law has a funnel without end.
func Groups(y, sigma []float64) Law {
	n := len(y)
	density := func(grad, x []float64) float64 {
		mu, tau := x[n], x[n+1]
		logp := -mu*mu/50 - math.Log1p(tau*tau/25) - float64(n)*math.Log(tau)
		byMu, byTau := -mu/25, -2*tau/(25+tau*tau)-float64(n)/tau
		for j, effect := range x[:n] {
			scatter, pull := (effect-mu)/tau, (y[j]-effect)/sigma[j]
			logp, byMu, byTau = logp-(scatter*scatter+pull*pull)/2, byMu+scatter/tau, byTau+scatter*scatter/tau
			if grad != nil {
				grad[j] = pull/sigma[j] - scatter/tau
			}
		}
		if grad != nil {
			grad[n], grad[n+1] = byMu, byTau
		}
		return logp
	}
	// given returns the law of mu given tau, and the log of tau's marginal likelihood.
	given := func(tau float64) (mean, precision, logLikelihood float64) {
		precision = 1.0 / 25
		for j, v := range y {
			w := 1 / (sigma[j]*sigma[j] + tau*tau)
			mean, precision, logLikelihood = mean+w*v, precision+w, logLikelihood+(math.Log(w)-w*v*v)/2
		}
		return mean / precision, precision, logLikelihood + (mean*mean/precision-math.Log(precision))/2
	}
	// tau is 5 tan(angle), and the prior is flat in the angle, which is tabulated.
	const cells = 20_000
	tauAt := func(cell float64) float64 { return 5 * math.Tan(cell/cells*math.Pi/2) }
	below := make([]float64, cells)
	for i := range below {
		_, _, below[i] = given(tauAt(float64(i) + 0.5))
	}
	total := floats.LogSumExp(below)
	for i, v := range below {
		below[i] = math.Exp(v - total)
	}
	floats.CumSum(below, below)
	return Law{
		Dim: n + 2, New: func() Density { return density }, Wild: n < 8,
		Bounds: append(slices.Repeat([][2]float64{{minusInf, -minusInf}}, n+1), [2]float64{0, -minusInf}),
		Draw: func(dst []float64, rng *rand.Rand) {
			cell, _ := slices.BinarySearch(below[:cells-1], rng.Float64())
			tau := tauAt(float64(cell) + rng.Float64())
			mean, precision, _ := given(tau)
			mu := mean + rng.NormFloat64()/math.Sqrt(precision)
			for j, v := range y {
				shrink := tau * tau / (tau*tau + sigma[j]*sigma[j])
				dst[j] = mu + shrink*(v-mu) + sigma[j]*math.Sqrt(shrink)*rng.NormFloat64()
			}
			dst[n], dst[n+1] = mu, tau
		},
	}
}

// randomGroups returns Groups for simulated readings whose errors are from a
// tenth of the true tau to three times it.
func randomGroups(n int, rng *rand.Rand) Law {
	y, sigma, usual := make([]float64, n), make([]float64, n), 0.4*math.Pow(30, rng.Float64())
	for j := range y {
		sigma[j] = usual * math.Exp(0.25*rng.NormFloat64())
		y[j] = 2 + math.Hypot(4, sigma[j])*rng.NormFloat64()
	}
	return Groups(y, sigma)
}
