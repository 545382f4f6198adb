package expr_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/fit/expr"
)

var models = []struct {
	name string
	make func(testing.TB) model
}{
	{"muon_binned", muonBinned}, {"muon_unbinned", muonUnbinned}, {"eight_schools", eightSchools},
	{"kidscore", kidScore}, {"arK", arK}, {"gauss_mix", gaussMix}, {"garch11", garch(false)},
	{"garch11_loop", garch(true)}, {"radon", radon}, {"diamonds", diamonds},
	{"logistic_groups", logisticGroups}, {"negative_binomial", negativeBinomial}, {"robust_line", robustLine},
	{"peak_million", peak}, {"groups_10000", manyGroups}, {"curve_loop", curveLoop}, {"pendulum_loop", pendulum},
}

func simulate[T any](n int, seed uint64, draw func(*rand.Rand) T) []T {
	rng, x := rand.New(rand.NewPCG(seed, 1)), make([]T, n)
	for i := range x {
		x[i] = draw(rng)
	}
	return x
}

func normals(n int, seed uint64) []float64 { return simulate(n, seed, (*rand.Rand).NormFloat64) }

func integers(n, below int) []int {
	return simulate(n, uint64(below), func(rng *rand.Rand) int { return rng.IntN(below) })
}

func logisticGroups(testing.TB) model {
	const n, k, groups = 5000, 10, 50
	a, group, y := mat.NewDense(n, k, normals(n*k, 1)), integers(n, groups), integers(n, 2)
	return model{wave(k+groups, 0.8), func() expr.Expr {
		beta, effect, spread := expr.Params(0, k), expr.Params(k, groups), p(k+groups)
		return expr.BernoulliLogit(expr.MatVec(a, beta).Add(effect.Index(group))).LogProb(y).Add(expr.Normal(0, spread).LogProb(effect))
	}, func(x []float64) float64 {
		return centredNormals(x[k:k+groups], x[k+groups]) + sum(n, func(i int) float64 {
			logit := floats.Dot(a.RawRowView(i), x[:k]) + x[k+group[i]]
			return float64(y[i])*logit - math.Log1p(math.Exp(logit))
		})
	}}
}

func negativeBinomial(testing.TB) model {
	u, y := normals(1000, 2), integers(1000, 30)
	return model{[]float64{2.5, 0.3, 4}, func() expr.Expr {
		return expr.NegBinomial(expr.Exp(p(1).Mul(u).Add(p(0))), p(2)).LogProb(y)
	}, func(x []float64) float64 {
		return sum(len(y), func(i int) float64 {
			k, mean, phi := float64(y[i]), math.Exp(x[0]+x[1]*u[i]), x[2]
			return math.Log(math.Gamma(k+phi)/math.Gamma(phi)/math.Gamma(k+1)) + k*math.Log(mean/(mean+phi)) + phi*math.Log(phi/(mean+phi))
		})
	}}
}

func robustLine(testing.TB) model {
	u, y := normals(1000, 3), normals(1000, 4)
	return model{[]float64{0.1, 0.2, 1.3, 5}, func() expr.Expr {
		return expr.StudentT(p(3), p(1).Mul(u).Add(p(0)), p(2)).LogProb(y)
	}, func(x []float64) float64 {
		return sum(len(y), func(i int) float64 { return logT(y[i], x[3], x[0]+x[1]*u[i], x[2]) })
	}}
}

func peak(testing.TB) model {
	n := 1_000_000
	if testing.Short() {
		n /= 100
	}
	mass := simulate(n, 5, func(rng *rand.Rand) float64 { return 10 * rng.Float64() })
	return model{[]float64{0.1, 5, 0.4, 0.2}, func() expr.Expr {
		return expr.Mixture(p(0), expr.Normal(p(1), p(2)), expr.Exponential(p(3))).Cut(0, 10).LogProb(mass)
	}, func(x []float64) float64 {
		signal, background := distuv.Normal{Mu: x[1], Sigma: x[2]}, distuv.Exponential{Rate: x[3]}
		norm := x[0]*(signal.CDF(10)-signal.CDF(0)) + (1-x[0])*background.CDF(10)
		return sum(n, func(i int) float64 {
			return math.Log((x[0]*signal.Prob(mass[i]) + (1-x[0])*background.Prob(mass[i])) / norm)
		})
	}}
}

func manyGroups(testing.TB) model {
	const groups = 10_000
	group, y := integers(5*groups, groups), normals(5*groups, 6)
	return model{wave(groups, 0.1, 0.5, 1.2), func() expr.Expr {
		z := expr.Params(0, groups)
		effect := z.Mul(p(groups + 1)).Add(p(groups))
		return expr.Normal(effect.Index(group), p(groups+2)).LogProb(y).Add(expr.Normal(0, 1).LogProb(z))
	}, func(x []float64) float64 {
		return centredNormals(x[:groups], 1) +
			sum(len(y), func(i int) float64 { return logNormal(y[i], x[groups]+x[groups+1]*x[group[i]], x[groups+2]) })
	}}
}

// curveLoop is a fit written point by point.
func curveLoop(testing.TB) model {
	t, y := normals(2000, 7), normals(2000, 8)
	return model{[]float64{1.2, 0.3, 2, 0.9}, func() expr.Expr {
		total := expr.Of(0)
		for i := range t {
			mean := p(0).Mul(expr.Exp(p(1).Mul(t[i])), expr.Sin(p(2).Mul(t[i])))
			total = total.Add(expr.Normal(mean, p(3)).LogProb(y[i]))
		}
		return total
	}, func(x []float64) float64 {
		return sum(len(t), func(i int) float64 { return logNormal(y[i], x[0]*math.Exp(x[1]*t[i])*math.Sin(x[2]*t[i]), x[3]) })
	}}
}

// pendulum is a long recursion that is not linear.
func pendulum(testing.TB) model {
	const step = 0.001
	y := normals(10_000, 9)
	return model{[]float64{0.8, 2, 1.1}, func() expr.Expr {
		angle, speed := p(0), expr.Of(0)
		path := make([]expr.Expr, len(y))
		for i := range path {
			speed = speed.Sub(p(1).Mul(step, expr.Sin(angle)))
			angle = angle.Add(speed.Mul(step))
			path[i] = angle
		}
		return expr.Normal(path, p(2)).LogProb(y)
	}, func(x []float64) float64 {
		angle, speed := x[0], 0.0
		return sum(len(y), func(i int) float64 {
			speed -= x[1] * step * math.Sin(angle)
			angle += speed * step
			return logNormal(y[i], angle, x[2])
		})
	}}
}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

func compile(t fataler, dim int, outputs ...expr.Operand) *expr.Program {
	t.Helper()
	program, err := expr.Compile(dim, outputs...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return program
}

// near compares relative to 1 + |want|. NaN is near NaN only.
func near(got, want, tolerance float64) bool {
	if math.IsNaN(want) || math.IsInf(want, 0) {
		return got == want || math.IsNaN(got) && math.IsNaN(want)
	}
	return math.Abs(got-want) <= tolerance*(1+math.Abs(want))
}

// slope returns the derivative of f by x[j] from differences of fourth order.
func slope(f func([]float64) float64, x []float64, j int) float64 {
	h := 2e-4 * max(math.Abs(x[j]), 0.1)
	at := func(steps float64) float64 {
		moved := slices.Clone(x)
		moved[j] += steps * h
		return f(moved)
	}
	return (8*(at(1)-at(-1)) - (at(2) - at(-2))) / (12 * h)
}

func TestModelsMatchPlainGo(t *testing.T) {
	for _, c := range models {
		t.Run(c.name, func(t *testing.T) {
			m := c.make(t)
			program, grad := compile(t, len(m.at), m.record()), make([]float64, len(m.at))
			program.Grad(grad, wave(len(m.at))) // must leave no trace
			want := m.plain(m.at)
			if value, withGrad := program.Value(m.at), program.Grad(grad, m.at); !near(value, want, 1e-11) || !near(withGrad, want, 1e-11) {
				t.Errorf("value %v, with gradient %v, want %v", value, withGrad, want)
			}
			for j := len(grad) - 1; j >= 0; j -= 1 + (len(grad)-j)/8 {
				// The differences carry the rounding of the value.
				if s := slope(m.plain, m.at, j); !near(grad[j], s, 1e-7+1e-10*math.Abs(want)) {
					t.Errorf("gradient[%d] = %v, want %v", j, grad[j], s)
				}
			}
			if n := testing.AllocsPerRun(2, func() { program.Value(m.at); program.Grad(grad, m.at) }); n != 0 {
				t.Errorf("%v allocations per call", n)
			}
		})
	}
}

func BenchmarkModels(b *testing.B) {
	for _, c := range models {
		b.Run(c.name, func(b *testing.B) {
			m := c.make(b)
			program, grad := compile(b, len(m.at), m.record()), make([]float64, len(m.at))
			for _, job := range []struct {
				name string
				run  func()
			}{
				{"plain", func() { m.plain(m.at) }},
				{"value", func() { program.Value(m.at) }},
				{"gradient", func() { program.Grad(grad, m.at) }},
				{"compile", func() { compile(b, len(m.at), m.record()).Grad(grad, m.at) }},
			} {
				b.Run(job.name, func(b *testing.B) {
					job.run()
					for b.Loop() {
						job.run()
					}
				})
			}
		})
	}
}
