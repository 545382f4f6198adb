package fit_test

import (
	"math"
	"testing"

	"github.com/ergodic/ergodic/fit"
)

// If all of n trials pass, the cost is -2n ln p, with the curvature 2n at 1.
func TestEfficiencyOnABound(t *testing.T) {
	for _, n := range []float64{1, 3, 20, 137, 1e3, 1e5, 1e7} {
		for _, want := range []float64{0, 1} {
			var m fit.Model
			m.Param("p").Range(0, 1)
			m.Binomial(fit.Trials{X: []float64{0}, Passed: []float64{want * n}, Total: []float64{n}}, m.Curve(constant))
			best := fitted(t, &m, fit.Options{Profile: true})
			p := best.Params[0]
			if p.Value != want || !p.AtBound || math.Abs(p.Error*math.Sqrt(n)-1) > 0.1 { // NaN is allowed
				t.Errorf("%g of %g:\n%v", want*n, n, best)
			}
			near(t, "interval", p.Interval.Hi-p.Interval.Lo, -math.Expm1(-0.5/n), 1e-3/n)
		}
	}
}

func TestPlateauOnABound(t *testing.T) {
	var m fit.Model
	m.Param("plateau").Range(0, 1)
	m.Param("middle").Range(0, 100)
	m.Param("width").Range(0.1, 100)
	m.Binomial(fit.Trials{X: fit.Bins(7, 10, 80), Passed: []float64{0, 1, 9, 18, 20, 20, 20, 20}, Total: generate(8, func() float64 { return 20 })},
		m.Curve(func(x float64, p []float64) float64 { return p[0] * math.Erfc((p[1]-x)/p[2]) / 2 }))
	best := fitted(t, &m, fit.Options{Profile: true})
	if p := best.Params[0]; !p.AtBound || p.Error < 1-p.Interval.Lo {
		t.Errorf("got\n%v", best)
	}
}

func TestPositiveKeepsARange(t *testing.T) {
	var m fit.Model
	m.Param("a").Range(-5, 1).Positive()
	m.ChiSquare(fit.Points{X: []float64{0}, Y: []float64{3}, Sigma: []float64{1}}, m.Curve(constant))
	near(t, "a", fitted(t, &m, fit.Options{}).Params[0].Value, 1, 0)
	near(t, "density below 0", m.LogProb([]float64{-1}), -inf, 0)
}
