package fit_test

import (
	"math"
	"slices"
	"testing"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/proptest"
	"github.com/ergodic/ergodic/mh"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"
)

// A likelihoodCase adds a data set for the curve a·exp(-b x), and gives its
// log-likelihood by other means.
type likelihoodCase struct {
	add  func(m *fit.Model, c *fit.Curve)
	want func(a, b float64) float64
}

func likelihoodCases(n int, seed uint64) map[string]likelihoodCase {
	rng := newRand(seed)
	x, y := generate(n, rng.Float64), generate(n, rng.NormFloat64)
	sigma := generate(n, func() float64 { return 0.5 + rng.Float64() })
	counts := generate(n, func() float64 { return float64(rng.IntN(4)) })
	total := mapped(counts, func(k float64) float64 { return k + float64(rng.IntN(3)) })
	edges := floats.CumSum(make([]float64, n+1), generate(n+1, func() float64 { return (0.1 + rng.Float64()) / float64(n) }))
	hist, events := fit.Histogram{Edges: edges, Counts: counts}, fit.Events{X: x, Lo: 0, Hi: 2}
	sum := func(f func(i int) float64) (s float64) {
		for i := range n {
			s += f(i)
		}
		return s
	}
	area := func(a, b, lo, hi float64) float64 { return -a / b * exp(-b*lo) * math.Expm1(-b*(hi-lo)) }
	binned := func(how fit.Binning, mean func(a, b, lo, hi float64) float64) likelihoodCase {
		return likelihoodCase{func(m *fit.Model, c *fit.Curve) { m.Poisson(hist, c, how) }, func(a, b float64) float64 {
			return sum(func(i int) float64 {
				return distuv.Poisson{Lambda: mean(a, b, edges[i], edges[i+1])}.LogProb(counts[i])
			})
		}}
	}
	logDensities := func(a, b float64) float64 { return sum(func(i int) float64 { return math.Log(a) - b*x[i] }) }
	k := min(n, 20)
	cov := mat.NewSymDense(k, nil)
	for i := range k {
		for j := range k {
			cov.SetSym(i, j, sigma[i]*sigma[j]*pow(0.6, math.Abs(float64(i-j))))
		}
	}
	return map[string]likelihoodCase{
		"errors": {func(m *fit.Model, c *fit.Curve) { m.ChiSquare(fit.Points{X: x, Y: y, Sigma: sigma}, c) }, func(a, b float64) float64 {
			return sum(func(i int) float64 { return distuv.Normal{Mu: a * exp(-b*x[i]), Sigma: sigma[i]}.LogProb(y[i]) })
		}},
		"unknown errors": {func(m *fit.Model, c *fit.Curve) { m.ChiSquare(fit.Points{X: x, Y: y}, c) }, func(a, b float64) float64 {
			s := math.Sqrt(sum(func(i int) float64 { return pow(y[i]-a*exp(-b*x[i]), 2) }) / float64(n))
			return sum(func(i int) float64 { return distuv.Normal{Mu: a * exp(-b*x[i]), Sigma: s}.LogProb(y[i]) })
		}},
		"covariance": {func(m *fit.Model, c *fit.Curve) { m.ChiSquare(fit.Points{X: x[:k], Y: y[:k], Covariance: cov}, c) }, func(a, b float64) float64 {
			normal, _ := distmv.NewNormal(mapped(x[:k], func(x float64) float64 { return a * exp(-b*x) }), cov, nil)
			return normal.LogProb(y[:k])
		}},
		"per bin":    binned(fit.PerBin, func(a, b, lo, hi float64) float64 { return a * exp(-b*(lo+hi)/2) }),
		"per unit":   binned(fit.PerUnit, func(a, b, lo, hi float64) float64 { return a * exp(-b*(lo+hi)/2) * (hi - lo) }),
		"integrated": binned(fit.Integrated, area),
		"binomial": {func(m *fit.Model, c *fit.Curve) { m.Binomial(fit.Trials{X: x, Passed: counts, Total: total}, c) }, func(a, b float64) float64 {
			return sum(func(i int) float64 { return distuv.Binomial{N: total[i], P: a * exp(-b*x[i])}.LogProb(counts[i]) })
		}},
		"unbinned": {func(m *fit.Model, c *fit.Curve) { m.Unbinned(events, c) }, func(a, b float64) float64 {
			return logDensities(a, b) - float64(n)*math.Log(area(a, b, 0, 2))
		}},
		"unbinned to infinity": {func(m *fit.Model, c *fit.Curve) { m.Unbinned(fit.Events{X: x, Hi: inf}, c) }, func(a, b float64) float64 {
			return logDensities(b, b)
		}},
		"extended": {func(m *fit.Model, c *fit.Curve) { m.Extended(events, c) }, func(a, b float64) float64 {
			mean := area(a, b, 0, 2)
			return distuv.Poisson{Lambda: mean}.LogProb(float64(n)) + logDensities(a, b) - float64(n)*math.Log(mean)
		}},
		"observed": {func(m *fit.Model, c *fit.Curve) { m.Observe(y, expr.StudentT(4, c.At(x), 2)) }, func(a, b float64) float64 {
			return sum(func(i int) float64 { return distuv.StudentsT{Nu: 4, Mu: a * exp(-b*x[i]), Sigma: 2}.LogProb(y[i]) })
		}},
	}
}

// fallingModel has flat priors of density 1/4 and the curve a·exp(-b x).
func fallingModel(asFormula, withIntegral bool) (*fit.Model, *fit.Curve) {
	m := new(fit.Model)
	a, b := m.Param("a").Range(0, 1), m.Param("b").Range(0, 4)
	c := m.Curve(func(x float64, p []float64) float64 { return p[0] * exp(-p[1]*x) })
	primitive := m.Curve(func(x float64, p []float64) float64 { return -p[0] / p[1] * exp(-p[1]*x) })
	if asFormula {
		falling := func(x expr.Expr) expr.Expr { return a.Mul(expr.Exp(x.Mul(b).Neg())) }
		c, primitive = m.Formula(falling), m.Formula(func(x expr.Expr) expr.Expr { return falling(x).Div(b).Neg() })
	}
	if withIntegral {
		c = c.WithIntegral(primitive)
	}
	return m, c
}

func TestLikelihoodsMatchGonumInEveryForm(t *testing.T) {
	sizes := []int{1, 2, 7, 130, 513, 1100}
	if testing.Short() {
		sizes = sizes[:3]
	}
	proptest.Check(t, func(t *rapid.T) {
		n := rapid.SampledFrom(sizes).Draw(t, "n")
		x := []float64{rapid.Float64Range(0.1, 0.9).Draw(t, "a"), rapid.Float64Range(0.3, 3).Draw(t, "b")}
		asFormula, withIntegral := rapid.Bool().Draw(t, "formula"), rapid.Bool().Draw(t, "integral")
		for name, c := range likelihoodCases(n, rapid.Uint64().Draw(t, "seed")) {
			m, curve := fallingModel(asFormula, withIntegral)
			c.add(m, curve)
			if err := m.Err(); err != nil && n > 2 { // Fewer points cannot also give their own error.
				t.Fatalf("%s: %v", name, err)
			}
			want := c.want(x[0], x[1]) - math.Log(4)
			near(t, name, m.LogProb(x), want, 1e-7*float64(n))
			clone, exact := m.Clone().(mh.GradTarget)
			if exact != asFormula {
				t.Fatalf("%s: a gradient is offered: %v", name, exact)
			}
			if exact {
				grad := make([]float64, 2)
				near(t, name+" with gradient", clone.LogProbGrad(grad, x), want, 1e-7*float64(n))
				for i, slope := range fd.Gradient(nil, func(x []float64) float64 { return c.want(x[0], x[1]) }, x, &fd.Settings{Formula: fd.Central, Step: 1e-6}) {
					near(t, name+"'s slope", grad[i], slope, 1e-5*(float64(n)+math.Abs(slope)))
				}
			}
		}
	})
}

func TestPointwiseSumsToTheLikelihood(t *testing.T) {
	for name, c := range likelihoodCases(12, 1) {
		m, curve := fallingModel(false, false)
		c.add(m, curve)
		post := must(m.Sample(t.Context(), mh.Config{Draws: 5, SkipVerdict: true}))
		logs, err := post.Pointwise(t.Context())
		if name == "unknown errors" {
			wantError(t, err, fit.ErrModel, "Sigma")
			continue
		}
		draws, _ := post.Draws.Matrix()
		rows, _ := must(logs, err).Matrix()
		for i := range post.Draws.Len() {
			near(t, name, floats.Sum(rows.RawRowView(i)), c.want(draws.At(i, 0), draws.At(i, 1)), 1e-6)
		}
	}
}

func TestClonesAllocateNothing(t *testing.T) {
	for name, c := range likelihoodCases(17000, 1) {
		for _, asFormula := range []bool{false, true} {
			m, curve := fallingModel(asFormula, false)
			c.add(m, curve)
			m.Derived("sum", m.Func(floats.Sum))
			clone, x, out := m.Clone(), []float64{0.5, 1}, make([]float64, 2)
			if allocs := testing.AllocsPerRun(2, func() {
				clone.LogProb(x)
				clone.(mh.Deriver).Derive(out[:1], x)
				if asFormula {
					clone.(mh.GradTarget).LogProbGrad(out, x)
				}
			}); allocs > 0 {
				t.Errorf("%s, formula %v: %v allocations", name, asFormula, allocs)
			}
		}
	}
}

func TestImpossibleExpectationsAreNaN(t *testing.T) {
	empty := fit.Histogram{Edges: []float64{0, 1, 2}, Counts: []float64{3, 0}}
	for name, add := range map[string]func(*fit.Model, *fit.Curve){
		"empty bin":  func(m *fit.Model, c *fit.Curve) { m.Poisson(empty, c, fit.PerBin) },
		"integrated": func(m *fit.Model, c *fit.Curve) { m.Poisson(empty, c, fit.Integrated) },
		"no successes": func(m *fit.Model, c *fit.Curve) {
			m.Binomial(fit.Trials{X: []float64{2}, Passed: []float64{0}, Total: []float64{5}}, c)
		},
		"two events":     func(m *fit.Model, c *fit.Curve) { m.Extended(fit.Events{X: []float64{1.5, 1.6}, Hi: 1.7}, c) },
		"between events": func(m *fit.Model, c *fit.Curve) { m.Unbinned(fit.Events{X: []float64{0.5}, Hi: 1.5}, c) },
	} {
		for _, asFormula := range []bool{false, true} {
			var m fit.Model
			p := m.Vector("p", 2).Range(-5, 5)
			c := m.Curve(line)
			if asFormula {
				c = m.Formula(func(x expr.Expr) expr.Expr { return p.At(0).Add(p.At(1).Mul(x)) })
			}
			add(&m, c)
			if got := m.LogProb([]float64{1, -1}); !math.IsNaN(got) {
				t.Errorf("%s, formula %v: got %v", name, asFormula, got)
			}
			near(t, "outside the range", m.LogProb([]float64{6, 0}), -inf, 0)
		}
	}
}

func TestQuadratureFindsNarrowPeaksAndSteps(t *testing.T) {
	rng := newRand(1)
	x := append(generate(300, func() float64 { return 37.3 + 0.01*rng.NormFloat64() }), generate(700, func() float64 { return 100 * rng.Float64() })...)
	shape := func(x float64) float64 {
		return 300*distuv.Normal{Mu: 37.3, Sigma: 0.01}.Prob(x) + 7 + 2*math.Floor(x/61.7)
	}
	var m fit.Model
	m.Param("scale").Start(2)
	m.Extended(fit.Events{X: x, Hi: 100}, m.Curve(func(x float64, p []float64) float64 { return p[0] * shape(x) }))
	near(t, "scale", fitted(t, &m, fit.Options{}).Params[0].Value, 1000/(1000+2*38.3), 1e-6)
}

func TestFillAgreesWithADirectCount(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		tenths := rapid.Map(rapid.IntRange(-30, 30), func(i int) float64 { return float64(i) / 10 })
		edges := rapid.SliceOfNDistinct(tenths, 2, 20, rapid.ID).Draw(t, "edges")
		if slices.Sort(edges); rapid.Bool().Draw(t, "even") {
			edges = fit.Bins(20, -1, 1)
			near(t, "a decimal edge", edges[13], 0.3, 0)
		}
		values := append(rapid.SliceOf(tenths).Draw(t, "values"), inf, -inf)
		h := must(fit.Fill(edges, values))
		for i, got := range h.Counts {
			want := floats.Count(func(v float64) bool { return v >= edges[i] && (v < edges[i+1] || v == edges[i+1] && i == len(edges)-2) }, values)
			near(t, "count", got, float64(want), 0)
		}
		near(t, "all values", floats.Sum(h.Counts)+float64(h.Under+h.Over), float64(len(values)), 0)
	})
}

func TestBatchEqualsCurveEvenIfItWritesToItsArguments(t *testing.T) {
	for name, c := range likelihoodCases(1100, 1) {
		plain, curve := fallingModel(false, false)
		c.add(plain, curve)
		batched, _ := fallingModel(false, false)
		c.add(batched, batched.Batch(func(dst, x, p []float64) {
			p[1] = -p[1]
			floats.Scale(p[1], x)
			floats.AddScaled(dst, p[0], mapped(x, exp))
		}))
		for range 2 {
			near(t, name, batched.LogProb([]float64{0.5, 1.3}), plain.LogProb([]float64{0.5, 1.3}), 1e-9)
		}
	}
}
