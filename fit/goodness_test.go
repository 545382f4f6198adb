package fit_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"gonum.org/v1/gonum/stat/distuv"
)

// sparseModels declare 400 small counts around a value.
var sparseModels = map[string]func(m *fit.Model, value *fit.Param, y []float64){
	"Poisson": func(m *fit.Model, _ *fit.Param, y []float64) {
		m.Poisson(fit.Histogram{Edges: fit.Bins(400, 0, 1), Counts: y}, m.Curve(constant), fit.PerBin)
	},
	"Observe": func(m *fit.Model, value *fit.Param, y []float64) { m.Observe(y, expr.Poisson(value)) },
	"Binomial": func(m *fit.Model, _ *fit.Param, y []float64) {
		m.Binomial(fit.Trials{X: y, Passed: y, Total: generate(400, func() float64 { return 4 })},
			m.Curve(func(_ float64, p []float64) float64 { return p[0] / 4 }))
	},
}

// The chi-square law rejects over half of these true models.
func TestPValueOfSmallCountsIsUniform(t *testing.T) {
	const toys = 400
	for name, declare := range sparseModels {
		rng, below := newRand(1), map[float64]float64{}
		draw := distuv.Poisson{Lambda: 1.5, Src: rng}.Rand
		if name == "Binomial" {
			draw = distuv.Binomial{N: 4, P: 1.5 / 4, Src: rng}.Rand
		}
		for range toys {
			var m fit.Model
			declare(&m, m.Param("mean").Range(0, 4).Start(1), generate(400, draw))
			p := fitted(t, &m, fit.Options{}).PValue
			for _, level := range []float64{0.05, 0.5, 0.95} {
				if p < level {
					below[level]++
				}
			}
		}
		for _, level := range []float64{0.05, 0.5, 0.95} {
			near(t, fmt.Sprint(name, ": share of p below ", level), below[level]/toys, level, 4.5*math.Sqrt(level*(1-level)/toys))
		}
	}
}

func TestSmallCountsStillShowAMisfit(t *testing.T) {
	for name, declare := range sparseModels {
		var m fit.Model
		declare(&m, m.Param("mean").Range(0, 4), mapped(fit.Bins(399, 0, 1), func(x float64) float64 { return 3 * math.Round(x) }))
		if best := fitted(t, &m, fit.Options{}); !(best.PValue < 1e-6) || !strings.Contains(best.String(), "p allows for that") {
			t.Errorf("%s:\n%v", name, best)
		}
	}
}

func TestPointsWithoutTrialsAreNoData(t *testing.T) {
	var m fit.Model
	m.Param("p").Range(0, 1)
	m.Binomial(fit.Trials{X: []float64{1, 2, 3}, Passed: []float64{40, 0, 60}, Total: []float64{100, 0, 100}}, m.Curve(constant))
	best := fitted(t, &m, fit.Options{})
	g := 4 * (40*math.Log(0.8) + 60*math.Log(1.2)) // of the 2 by 2 table
	near(t, "p-value", best.PValue, math.Erfc(math.Sqrt(g/2)), 1e-9)
}

func TestFractionalCountsAreNoted(t *testing.T) {
	var m fit.Model
	m.Param("p").Range(0, 1)
	m.Binomial(fit.Trials{X: []float64{1, 2}, Passed: []float64{0.5, 0.6}, Total: []float64{20, 20}}, m.Curve(constant))
	if best := fitted(t, &m, fit.Options{}); !strings.Contains(best.String(), "not whole") {
		t.Errorf("got\n%v", best)
	}
}
