package expr_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/proptest"
)

var inf = math.Inf(1)

type reference interface {
	Prob(float64) float64
	CDF(float64) float64
}

// counted is a distribution of whole numbers, given by their probabilities.
type counted func(k float64) float64

func (c counted) Prob(k float64) float64 { return c(k) }

func (c counted) CDF(k float64) float64 {
	return sum(int(math.Floor(k))+1, func(i int) float64 { return c(float64(i)) })
}

type blend struct {
	weights []float64
	parts   []reference
}

func (b blend) Prob(x float64) float64 {
	return sum(len(b.parts), func(k int) float64 { return b.weights[k] * b.parts[k].Prob(x) })
}

func (b blend) CDF(x float64) float64 {
	return sum(len(b.parts), func(k int) float64 { return b.weights[k] * b.parts[k].CDF(x) })
}

type cut struct {
	reference
	lo, hi float64
}

func (c cut) mass() float64 { return c.reference.CDF(c.hi) - c.reference.CDF(c.lo) }

func (c cut) Prob(x float64) float64 { return c.reference.Prob(x) / c.mass() }

func (c cut) CDF(x float64) float64 { return (c.reference.CDF(x) - c.reference.CDF(c.lo)) / c.mass() }

// Each family takes three arguments between 0.5 and 3.
var families = []struct {
	name string
	dist func(a, b, c expr.Expr) expr.Dist
	want func(a, b, c float64) reference
}{
	{"Normal", func(a, b, _ expr.Expr) expr.Dist { return expr.Normal(a, b) },
		func(a, b, _ float64) reference { return distuv.Normal{Mu: a, Sigma: b} }},
	{"Normal by variance", func(a, b, _ expr.Expr) expr.Dist { return expr.Normal(a, expr.Sqrt(b)) },
		func(a, b, _ float64) reference { return distuv.Normal{Mu: a, Sigma: math.Sqrt(b)} }},
	{"LogNormal", func(a, b, _ expr.Expr) expr.Dist { return expr.LogNormal(a, b.Div(3)) },
		func(a, b, _ float64) reference { return distuv.LogNormal{Mu: a, Sigma: b / 3} }},
	{"StudentT", func(a, b, c expr.Expr) expr.Dist { return expr.StudentT(a.Add(1), b, c) },
		func(a, b, c float64) reference { return distuv.StudentsT{Nu: a + 1, Mu: b, Sigma: c} }},
	{"Cauchy", func(a, b, _ expr.Expr) expr.Dist { return expr.Cauchy(a, b) },
		func(a, b, _ float64) reference { return distuv.StudentsT{Nu: 1, Mu: a, Sigma: b} }},
	{"Exponential", func(a, _, _ expr.Expr) expr.Dist { return expr.Exponential(a) },
		func(a, _, _ float64) reference { return distuv.Exponential{Rate: a} }},
	{"Gamma", func(a, b, _ expr.Expr) expr.Dist { return expr.Gamma(a.Add(1), b) },
		func(a, b, _ float64) reference { return distuv.Gamma{Alpha: a + 1, Beta: b} }},
	{"Beta", func(a, b, _ expr.Expr) expr.Dist { return expr.Beta(a.Add(1), b.Add(1)) },
		func(a, b, _ float64) reference { return distuv.Beta{Alpha: a + 1, Beta: b + 1} }},
	{"Uniform", func(a, b, _ expr.Expr) expr.Dist { return expr.Uniform(a.Neg(), b) },
		func(a, b, _ float64) reference { return distuv.Uniform{Min: -a, Max: b} }},
	{"Poisson", func(a, b, _ expr.Expr) expr.Dist { return expr.Poisson(a.Mul(b, b)) },
		func(a, b, _ float64) reference { return distuv.Poisson{Lambda: a * b * b} }},
	{"Poisson by log", func(a, _, _ expr.Expr) expr.Dist { return expr.Poisson(expr.Exp(a)) },
		func(a, _, _ float64) reference { return distuv.Poisson{Lambda: math.Exp(a)} }},
	{"Binomial", func(a, _, _ expr.Expr) expr.Dist { return expr.Binomial(40, a.Div(4)) },
		func(a, _, _ float64) reference { return distuv.Binomial{N: 40, P: a / 4} }},
	{"Binomial by logit", func(a, _, _ expr.Expr) expr.Dist { return expr.Binomial(7, expr.Logistic(a)) },
		func(a, _, _ float64) reference { return distuv.Binomial{N: 7, P: 1 / (1 + math.Exp(-a))} }},
	{"BernoulliLogit", func(a, b, _ expr.Expr) expr.Dist { return expr.BernoulliLogit(a.Sub(b)) },
		func(a, b, _ float64) reference { return distuv.Bernoulli{P: 1 / (1 + math.Exp(b-a))} }},
	{"NegBinomial", func(a, b, _ expr.Expr) expr.Dist { return expr.NegBinomial(a, b) },
		func(a, b, _ float64) reference {
			return counted(func(k float64) float64 {
				return math.Gamma(k+b) / math.Gamma(b) / math.Gamma(k+1) * math.Pow(a/(a+b), k) * math.Pow(b/(a+b), b)
			})
		}},
	{"Mixture of two", func(a, b, c expr.Expr) expr.Dist {
		return expr.Mixture(0.3, expr.Normal(a.Neg(), b), expr.Exponential(c))
	},
		func(a, b, c float64) reference {
			return blend{[]float64{0.3, 0.7}, []reference{distuv.Normal{Mu: -a, Sigma: b}, distuv.Exponential{Rate: c}}}
		}},
	{"Mixture of three", func(a, b, c expr.Expr) expr.Dist {
		return expr.Mixture([]int{1, 1, 2}, expr.Gamma(a.Add(1), 1), expr.Uniform(b.Neg(), 1), expr.Normal(0, c))
	}, func(a, b, c float64) reference {
		return blend{[]float64{0.25, 0.25, 0.5}, []reference{distuv.Gamma{Alpha: a + 1, Beta: 1}, distuv.Uniform{Min: -b, Max: 1}, distuv.Normal{Sigma: c}}}
	}},
	{"half-normal", func(a, _, _ expr.Expr) expr.Dist { return expr.Normal(0, a).Cut(0, inf) },
		func(a, _, _ float64) reference { return cut{distuv.Normal{Sigma: a}, 0, inf} }},
	{"cut Gamma", func(a, b, _ expr.Expr) expr.Dist { return expr.Gamma(a, b).Cut(1, 2) },
		func(a, b, _ float64) reference { return cut{distuv.Gamma{Alpha: a, Beta: b}, 1, 2} }},
	{"cut StudentT", func(a, b, c expr.Expr) expr.Dist { return expr.StudentT(a, b, c).Cut(-inf, 1) },
		func(a, b, c float64) reference { return cut{distuv.StudentsT{Nu: a, Mu: b, Sigma: c}, -inf, 1} }},
	{"Poisson without 0", func(a, _, _ expr.Expr) expr.Dist { return expr.Poisson(a).Cut(1, inf) },
		func(a, _, _ float64) reference { return cut{distuv.Poisson{Lambda: a}, 0, 1000} }},
}

func draws(t fataler, d expr.Dist, x []float64, n int, seed uint64) []float64 {
	s, err := d.Sampler(len(x))
	if err != nil {
		t.Fatalf("%v", err)
	}
	dst := make([]float64, n)
	s.Draw(dst, x, rand.New(rand.NewPCG(seed, 0)))
	return dst
}

// Densities and distribution functions match gonum's, and so do their gradients
// by the arguments and the variable, for scalars, vectors and constants.
func TestDensities(t *testing.T) {
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			proptest.Check(t, func(t *rapid.T) {
				seed := rapid.Uint64().Draw(t, "seed")
				x := simulate(4, seed, func(rng *rand.Rand) float64 { return 0.5 + 2.5*rng.Float64() })
				x[3] = draws(t, f.dist(p(0), p(1), p(2)), x, 1, seed)[0]
				var args [4]expr.Expr
				var varying []int
				for k := range args {
					form := rapid.IntRange(0, 3).Draw(t, "form")
					args[k] = []expr.Expr{expr.Of(x[k]), expr.Of([]float64{x[k], x[k]}), p(k), expr.Concat(p(k), p(k))}[form]
					if form >= 2 && (k < 3 || !f.dist(p(0), p(1), p(2)).Discrete()) {
						varying = append(varying, k)
					}
				}
				d := f.dist(args[0], args[1], args[2])
				logProb := func(x []float64) float64 { return math.Log(f.want(x[0], x[1], x[2]).Prob(x[3])) }
				cdf := func(x []float64) float64 { return f.want(x[0], x[1], x[2]).CDF(x[3]) }
				smooth := func(k int) bool { // no edge of a support lies within the differences
					moved := slices.Clone(x)
					moved[k] += 1e-2
					up := logProb(moved) + penalty(d, moved[3])
					moved[k] -= 2e-2
					return math.Abs(up+logProb(moved)+penalty(d, moved[3])-2*logProb(x)) < 1e-2
				}
				check := func(name string, e expr.Expr, copies int, want func([]float64) float64) {
					grad, values, n := make([]float64, 4), make([]float64, max(e.Len(), 1)), float64(max(copies, 1))
					program := compile(t, 4, e)
					program.Eval(values, x)
					if got := program.Grad(grad, x) / n; !near(got, want(x), 1e-9) || !near(values[0]*float64(len(values))/n, got, 1e-12) {
						t.Fatalf("%s at %v = %v and %v, want %v", name, x, got, values, want(x))
					}
					for _, k := range varying {
						if s := slope(want, x, k); smooth(k) && !near(grad[k]/n, s, 1e-5) {
							t.Fatalf("%s at %v: gradient[%d] = %v, want %v", name, x, k, grad[k]/n, s)
						}
					}
				}
				pointwise, below := d.Pointwise(args[3]), d.CDF(args[3])
				if pointwise.Len() != max(d.Len(), args[3].Len()) || below.Len() != pointwise.Len() {
					t.Fatalf("Pointwise has %d elements and CDF %d", pointwise.Len(), below.Len())
				}
				check("Pointwise", pointwise, pointwise.Len(), logProb)
				check("LogProb", d.LogProb(args[3]), pointwise.Len(), logProb)
				check("CDF", below, below.Len(), cdf)
			})
		})
	}
}

// penalty is 0 within the support of d and NaN outside.
func penalty(d expr.Dist, x float64) float64 {
	if lo, hi := d.Support(); x < lo || x > hi {
		return math.NaN()
	}
	return 0
}

// distance returns the Kolmogorov-Smirnov statistic times √n. It exceeds 2.5
// with probability 1e-5.
func distance(x []float64, cdf func(float64) float64, discrete bool) (d float64) {
	slices.Sort(x)
	n := float64(len(x))
	for i, v := range x {
		if !discrete || i+1 == len(x) || x[i+1] != v {
			d = max(d, math.Abs(float64(i+1)/n-cdf(v)))
		}
	}
	return d * math.Sqrt(n)
}

func TestDraws(t *testing.T) {
	x := []float64{1.3, 2.1, 0.8}
	for _, f := range families {
		d := f.dist(p(0), p(1), p(2))
		sample := draws(t, d, x, 20000, 1)
		if ks := distance(sample, f.want(x[0], x[1], x[2]).CDF, d.Discrete()); !(ks < 2.5) {
			t.Errorf("%s: draws are %.1f from their law", f.name, ks)
		}
		if ks := distance(sample, f.want(x[0]+1, x[1], x[2]).CDF, d.Discrete()); !(ks > 2.5) {
			t.Errorf("%s: the test does not notice a wrong argument", f.name)
		}
	}
}

func TestFarTail(t *testing.T) {
	d, unit := expr.Normal(p(0), 1).Cut(12, inf), distuv.UnitNormal
	if got, want := compile(t, 1, d.Prob(12.1)).Value([]float64{0}), unit.Prob(12.1)/unit.CDF(-12); !near(got, want, 1e-11) {
		t.Errorf("density %v, want %v", got, want)
	}
	if ks := distance(draws(t, d, []float64{0}, 2000, 1), func(x float64) float64 { return 1 - unit.CDF(-x)/unit.CDF(-12) }, false); !(ks < 2.5) {
		t.Errorf("draws are %.1f from their law", ks)
	}
}

func TestEdges(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		dist         expr.Dist
		arg, x, want float64
	}{
		{expr.Normal(0, p(0)), -1, 0, nan},
		{expr.Normal(0, expr.Sqrt(p(0))), -1, 0, nan},
		{expr.Cauchy(0, p(0)), -1, 0, nan},
		{expr.StudentT(p(0), 0, 1), -3, 0, nan},
		{expr.Exponential(p(0)), 1, -1, -inf},
		{expr.Exponential(p(0)), 1, 0, 0},
		{expr.LogNormal(p(0), 1), 1, 0, -inf},
		{expr.LogNormal(p(0), 1), 1, -1, -inf},
		{expr.Gamma(p(0), 1), 1, 0, 0},
		{expr.Gamma(p(0), 1), 2, -1, -inf},
		{expr.Gamma(p(0), 1), -0.5, 1, nan},
		{expr.Beta(p(0), 1), 1, 1, 0},
		{expr.Beta(p(0), 2), 2, 1.5, -inf},
		{expr.Uniform(0, p(0)), 1, 2, -inf},
		{expr.Poisson(p(0)), 0, 0, 0},
		{expr.Poisson(p(0)), 0, 1, -inf},
		{expr.Poisson(p(0)), -1, 0, nan},
		{expr.Poisson(expr.Exp(expr.Log(p(0)))), 0, 0, 0},
		{expr.Binomial(3, p(0)), 1, 3, 0},
		{expr.Binomial(3, p(0)), 1.5, 3, nan},
		{expr.Binomial(3, expr.Logistic(p(0))), 900, 2, math.Log(3) - 900},
		{expr.BernoulliLogit(p(0)), 900, 0, -900},
		{expr.NegBinomial(p(0), 2), 0, 0, 0},
		{expr.Mixture(p(0), expr.Normal(0, 1), expr.Normal(1, 1)), 1.5, 0, nan},
		{expr.Mixture(p(0), expr.Normal(0, 1), expr.Uniform(0, 1)), 0, 0.5, 0},
		{expr.Mixture(0.5, expr.Uniform(0, p(0)), expr.Uniform(3, 4)), 1, 2, -inf},
		{expr.Mixture(0.5, expr.Normal(p(0), 1), expr.Normal(0, 1)), 0, 100, logNormal(100, 0, 1)},
	} {
		for _, x := range []expr.Expr{p(1), expr.Params(1, 2), expr.Of(c.x), expr.Of([]float64{c.x, c.x})} {
			at, values := []float64{c.arg, c.x, c.x}, make([]float64, max(x.Len(), 1))
			program := compile(t, 3, c.dist.Pointwise(x))
			program.Eval(values, at)
			if mean := program.Value(at) / float64(len(values)); !near(values[0], c.want, 1e-12) || !near(mean, c.want, 1e-12) {
				t.Errorf("%v with argument %v at %v = %v: %v, summed %v, want %v", c.dist, c.arg, x, c.x, values[0], mean, c.want)
			}
		}
	}
}

func TestDrawWithVectorArguments(t *testing.T) {
	got := draws(t, expr.Normal(expr.Params(0, 3), []float64{1e-9, 1e-9, 1e-9}), []float64{1, 2, 3}, 3, 1)
	if !near(got[0], 1, 1e-6) || !near(got[2], 3, 1e-6) {
		t.Errorf("draws %v, want about 1, 2, 3", got)
	}
	if got := draws(t, expr.Gamma(expr.Params(0, 2), 1), []float64{-1, 2}, 2, 1); !math.IsNaN(got[0]) || !(got[1] > 0) {
		t.Errorf("draws %v, want NaN for the negative shape alone", got)
	}
}

// With a huge shape, the negative binomial is the Poisson distribution and
// Student's t the normal, with a correction that falls as 1/shape.
func TestLimitingShapes(t *testing.T) {
	const k, mean, z = 7, 4, 1.5
	for _, c := range []struct {
		logProb           expr.Expr
		limit, correction float64
	}{
		{expr.NegBinomial(mean, p(0)).LogProb(k), distuv.Poisson{Lambda: mean}.LogProb(k), ((k-mean)*(k-mean) - k) / 2},
		{expr.StudentT(p(0), 0, 1).LogProb(z), logNormal(z, 0, 1), (z*z*z*z - 2*z*z - 1) / 4},
	} {
		program, grad := compile(t, 1, c.logProb), make([]float64, 1)
		for _, shape := range []float64{9e3, 1e4, 2e4, 1e5, 1e8, 1e12, 1e20, 1e100} {
			got, tolerance := program.Grad(grad, []float64{shape}), 1e-10+50/(shape*shape)
			if !near(got, c.limit+c.correction/shape, tolerance) || !near(grad[0]*shape, -c.correction/shape, tolerance) {
				t.Errorf("%v at %v = %v with slope %v, want near %v", c.logProb, shape, got, grad[0], c.limit)
			}
		}
	}
}
