package fit_test

import (
	"math"
	"slices"
	"testing"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/mh"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Each prior is one on two numbers between 0 and 2, or on a simplex of three.
var twoDimensionalPriors = map[string]func(m *fit.Model){
	"flat":         func(m *fit.Model) { m.Vector("x", 2).Range(0, 2) },
	"cut normal":   func(m *fit.Model) { m.Vector("x", 2).Range(0, 2).Prior(distuv.Normal{Mu: 3, Sigma: 1}) },
	"cut gamma":    func(m *fit.Model) { m.Vector("x", 2).Range(-1, 2).Prior(distuv.Gamma{Alpha: 3, Beta: 2}) },
	"cut logistic": func(m *fit.Model) { m.Vector("x", 2).Range(0, 2).Prior(distuv.Logistic{Mu: 1.5, S: 0.3}) },
	"cut Gumbel":   func(m *fit.Model) { m.Vector("x", 2).Range(0, 2).Prior(distuv.GumbelRight{Mu: 1, Beta: 0.7}) },
	"own supports": func(m *fit.Model) {
		m.Param("x").Prior(distuv.Beta{Alpha: 2, Beta: 3})
		m.Param("y").Prior(distuv.Uniform{Min: 0.5, Max: 1.5})
	},
	"heavy tails": func(m *fit.Model) {
		m.Param("x").Range(0, 2).Prior(distuv.StudentsT{Mu: 1.2, Sigma: 0.5, Nu: 2})
		m.Param("y").Range(0, 2).Prior(distuv.LogNormal{Mu: 0.1, Sigma: 0.6})
	},
	"constraint":     func(m *fit.Model) { m.Vector("x", 2).Range(0, 2).Constrain(0.3, 0.5) },
	"flat ordered":   func(m *fit.Model) { m.Ordered("x", 2).Range(0, 2) },
	"normal ordered": func(m *fit.Model) { m.Ordered("x", 2).Range(0, 2).Prior(expr.Normal(0, 1)) },
	"flat simplex":   func(m *fit.Model) { m.Simplex("x", 3) },
	"Dirichlet":      func(m *fit.Model) { m.Simplex("x", 3).Prior(fit.Dirichlet{Alpha: []float64{2, 3, 4}}) },
	"even Dirichlet": func(m *fit.Model) { m.Simplex("x", 3).Prior(fit.Dirichlet{Alpha: 2}) },
	"hierarchy, child first": func(m *fit.Model) {
		child, parent := m.Param("child").Range(0, 2), m.Param("parent").Range(0, 2)
		child.Prior(expr.Normal(parent.Mul(2), 0.7))
	},
}

func TestPriorsAreNormalisedAndDrawnFrom(t *testing.T) {
	for name, declare := range twoDimensionalPriors {
		t.Run(name, func(t *testing.T) {
			var m fit.Model
			declare(&m)
			prior := must(m.Prior())
			point := func(x, y float64) []float64 { return []float64{x, y, 1 - x - y}[:m.Dim()] }
			integrate := func(f func(float64) float64, cuts ...float64) (sum float64) {
				for i := range cuts[1:] {
					sum += quad.Fixed(f, cuts[i], cuts[i+1], 24, nil, 0)
				}
				return sum
			}
			expect := func(f func(x, y float64) float64) float64 {
				return integrate(func(x float64) float64 {
					cuts := []float64{0, 0.5, 1.5, 2, x, max(1-x, 0)}
					slices.Sort(cuts)
					return integrate(func(y float64) float64 { return f(x, y) * math.Exp(prior.LogProb(point(x, y))) }, slices.Compact(cuts)...)
				}, 0, 1, 2)
			}
			near(t, "integral", expect(func(_, _ float64) float64 { return 1 }), 1, 1e-5)

			rng, draw := newRand(1), make([]float64, m.Dim())
			moment := func(x, y float64) float64 { return x*y + x }
			values := generate(20000, func() float64 { prior.Draw(draw, rng); return moment(draw[0], draw[1]) })
			mean, sd := stat.MeanStdDev(values, nil)
			near(t, "moment of the draws", mean, expect(moment), 4*sd/math.Sqrt(20000))

			grad := make([]float64, m.Dim())
			near(t, "without data, the model", m.LogProb(draw), prior.(mh.Cloner).Clone().(mh.GradTarget).LogProbGrad(grad, draw), 1e-12)
			slopes := fd.Gradient(nil, func(x []float64) float64 { return m.LogProb(point(x[0], x[1])) }, draw[:2], &fd.Settings{Formula: fd.Central})
			for i, slope := range slopes {
				if m.Dim() == 3 {
					slope += grad[2]
				}
				near(t, "slope", grad[i], slope, 1e-5)
			}
		})
	}
}

func TestImproperPriorsAreNamed(t *testing.T) {
	var m fit.Model
	m.Param("a").Range(0, 1)
	b := m.Param("b").Positive()
	m.ChiSquare(fit.Points{X: []float64{1, 2, 3, 4}, Y: []float64{2, 3, 5, 6}}, m.Curve(line))
	_, err := m.Prior()
	wantError(t, err, fit.ErrImproperPrior, "b is flat")
	b.Prior(distuv.Exponential{Rate: 1})
	_, err = m.Prior()
	wantError(t, err, fit.ErrImproperPrior, "unknown error")
}

func TestStartsAreInsideAndApart(t *testing.T) {
	var m fit.Model
	m.Param("on the bound").Positive().Start(0)
	m.Param("vague").Prior(distuv.Gamma{Alpha: 0.001, Beta: 0.001})
	m.Param("tiny").Start(1e-30)
	m.Param("unknown")
	rng, seen := newRand(1), map[float64]bool{}
	for range 50 {
		x := []float64{1, 1, 1, 7}
		m.Start(x, rng)
		if !(x[0] > 0 && x[1] > 1e-100 && math.Abs(x[2]/1e-30-1) < 0.5 && x[3] == 7) || seen[x[2]] {
			t.Fatalf("start %v", x)
		}
		seen[x[2]] = true
	}
}
