package expr_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/shared"
)

// A model is one log density written twice, with a point near its mass.
type model struct {
	at     []float64
	record func() expr.Expr
	plain  func(x []float64) float64
}

func load(t testing.TB, name string, data any) {
	text, err := os.ReadFile(shared.Path(t, "posteriors", name, "data.json"))
	if err == nil {
		err = json.Unmarshal(text, data)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func logNormal(x, mu, sigma float64) float64 { return distuv.Normal{Mu: mu, Sigma: sigma}.LogProb(x) }

func logT(x, nu, mu, sigma float64) float64 {
	return distuv.StudentsT{Nu: nu, Mu: mu, Sigma: sigma}.LogProb(x)
}

func sum(n int, term func(i int) float64) (s float64) {
	for i := range n {
		s += term(i)
	}
	return s
}

func centredNormals(x []float64, sigma float64) float64 {
	return sum(len(x), func(i int) float64 { return logNormal(x[i], 0, sigma) })
}

// wave returns n unequal numbers of size about one, followed by rest.
func wave(n int, rest ...float64) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = math.Sin(float64(3*i + 1))
	}
	return append(x, rest...)
}

var p = expr.Param

func muonBinned(t testing.TB) model {
	var d struct{ T, Counts []float64 }
	load(t, "muon_binned", &d)
	return model{[]float64{2.1, 450, 1.5}, func() expr.Expr {
		tau, signal, background := p(0), p(1), p(2)
		rate := expr.Exp(expr.Of(d.T).Div(tau).Neg()).Mul(signal).Div(tau).Add(background)
		return expr.Poisson(rate).LogProb(d.Counts)
	}, func(x []float64) float64 {
		return sum(len(d.T), func(i int) float64 {
			return distuv.Poisson{Lambda: x[1]/x[0]*math.Exp(-d.T[i]/x[0]) + x[2]}.LogProb(d.Counts[i])
		})
	}}
}

func muonUnbinned(t testing.TB) model {
	var d struct{ T []float64 }
	load(t, "muon_unbinned", &d)
	return model{[]float64{2.2, 0.9}, func() expr.Expr {
		decay := expr.Exponential(expr.Of(1).Div(p(0))).Cut(0, 100)
		return expr.Mixture(p(1), decay, expr.Uniform(0, 100)).LogProb(d.T)
	}, func(x []float64) float64 {
		tau, f := x[0], x[1]
		return sum(len(d.T), func(i int) float64 {
			return math.Log(f*math.Exp(-d.T[i]/tau)/(tau*(1-math.Exp(-100/tau))) + (1-f)/100)
		})
	}}
}

func eightSchools(t testing.TB) model {
	var d struct{ Y, Sigma []float64 }
	load(t, "eight_schools_noncentered", &d)
	return model{wave(8, 4, 3), func() expr.Expr {
		z, mu, tau := expr.Params(0, 8), p(8), p(9)
		return expr.Normal(z.Mul(tau).Add(mu), d.Sigma).LogProb(d.Y).
			Add(expr.Normal(0, 1).LogProb(z), expr.Normal(0, 5).LogProb(mu), expr.Cauchy(0, 5).LogProb(tau))
	}, func(x []float64) float64 {
		return centredNormals(x[:8], 1) + logNormal(x[8], 0, 5) + logT(x[9], 1, 0, 5) +
			sum(8, func(j int) float64 { return logNormal(d.Y[j], x[8]+x[9]*x[j], d.Sigma[j]) })
	}}
}

func kidScore(t testing.TB) model {
	var d struct {
		Score  []float64 `json:"kid_score"`
		School []float64 `json:"mom_hs"`
		IQ     []float64 `json:"mom_iq"`
	}
	load(t, "kidscore_interaction", &d)
	return model{[]float64{-11, 51, 0.97, -0.48, 18}, func() expr.Expr {
		mean := p(0).Add(p(1).Mul(d.School), p(2).Mul(d.IQ), p(3).Mul(d.School, d.IQ))
		return expr.Normal(mean, p(4)).LogProb(d.Score).Add(expr.Cauchy(0, 2.5).LogProb(p(4)))
	}, func(x []float64) float64 {
		return logT(x[4], 1, 0, 2.5) + sum(len(d.IQ), func(i int) float64 {
			return logNormal(d.Score[i], x[0]+x[1]*d.School[i]+x[2]*d.IQ[i]+x[3]*d.School[i]*d.IQ[i], x[4])
		})
	}}
}

func arK(t testing.TB) model {
	var d struct{ Y []float64 }
	load(t, "arK", &d)
	y, n := d.Y, len(d.Y)
	return model{[]float64{0.01, 0.7, 0.4, 0.1, -0.03, -0.3, 0.15}, func() expr.Expr {
		alpha, beta, sigma := p(0), expr.Params(1, 5), p(6)
		mean := alpha
		for k := range 5 {
			mean = mean.Add(beta.At(k).Mul(y[4-k : n-1-k]))
		}
		prior := expr.Normal(0, 10)
		return expr.Normal(mean, sigma).LogProb(y[5:]).Add(prior.LogProb(alpha), prior.LogProb(beta), expr.Cauchy(0, 2.5).LogProb(sigma))
	}, func(x []float64) float64 {
		return centredNormals(x[:6], 10) + logT(x[6], 1, 0, 2.5) + sum(n-5, func(i int) float64 {
			return logNormal(y[i+5], x[0]+sum(5, func(k int) float64 { return x[1+k] * y[i+4-k] }), x[6])
		})
	}}
}

func gaussMix(t testing.TB) model {
	var d struct{ Y []float64 }
	load(t, "low_dim_gauss_mix", &d)
	return model{[]float64{-2.7, 2.9, 1.1, 0.9, 0.6}, func() expr.Expr {
		return expr.Mixture(p(4), expr.Normal(p(0), p(2)), expr.Normal(p(1), p(3))).LogProb(d.Y).
			Add(expr.Normal(0, 2).LogProb(expr.Params(0, 4)), expr.Beta(5, 5).LogProb(p(4)))
	}, func(x []float64) float64 {
		return centredNormals(x[:4], 2) + distuv.Beta{Alpha: 5, Beta: 5}.LogProb(x[4]) + sum(len(d.Y), func(i int) float64 {
			return math.Log(x[4]*math.Exp(logNormal(d.Y[i], x[0], x[2])) + (1-x[4])*math.Exp(logNormal(d.Y[i], x[1], x[3])))
		})
	}}
}

// garch writes the recursion with Recur, or as a loop.
func garch(loop bool) func(testing.TB) model {
	return func(t testing.TB) model {
		var d struct {
			Y      []float64
			Sigma1 float64
		}
		load(t, "garch11", &d)
		return model{[]float64{5, 1.5, 0.55, 0.3}, func() expr.Expr {
			mu, alpha0, alpha1, beta1 := p(0), p(1), p(2), p(3)
			if !loop {
				shock := expr.Square(mu.Sub(d.Y[:len(d.Y)-1]))
				v := expr.Recur(d.Sigma1*d.Sigma1, beta1, shock.Mul(alpha1).Add(alpha0))
				return expr.Normal(mu, expr.Sqrt(v)).LogProb(d.Y)
			}
			total, v := expr.Of(0), expr.Square(d.Sigma1)
			for _, y := range d.Y {
				total = total.Add(expr.Normal(mu, expr.Sqrt(v)).LogProb(y))
				v = alpha0.Add(alpha1.Mul(expr.Square(mu.Sub(y))), beta1.Mul(v))
			}
			return total
		}, func(x []float64) (total float64) {
			v := d.Sigma1 * d.Sigma1
			for _, y := range d.Y {
				total += logNormal(y, x[0], math.Sqrt(v))
				v = x[1] + x[2]*(y-x[0])*(y-x[0]) + x[3]*v
			}
			return total
		}}
	}
}

func radon(t testing.TB) model {
	var d struct {
		Y      []float64 `json:"log_radon"`
		Floor  []float64 `json:"floor_measure"`
		County []int     `json:"county_idx"`
	}
	load(t, "radon_variable_intercept_noncentered", &d)
	for i := range d.County {
		d.County[i]--
	}
	return model{wave(85, -0.7, 1.5, 0.3, 0.7), func() expr.Expr {
		z, beta, mu, spread, sigma := expr.Params(0, 85), p(85), p(86), p(87), p(88)
		alpha := z.Mul(spread).Add(mu)
		unit, wide := expr.Normal(0, 1), expr.Normal(0, 10)
		return expr.Normal(alpha.Index(d.County).Add(beta.Mul(d.Floor)), sigma).LogProb(d.Y).
			Add(unit.LogProb(z), wide.LogProb(beta), wide.LogProb(mu), unit.LogProb(spread), unit.LogProb(sigma))
	}, func(x []float64) float64 {
		return centredNormals(x[:85], 1) + centredNormals(x[85:87], 10) + centredNormals(x[87:], 1) +
			sum(len(d.Y), func(i int) float64 { return logNormal(d.Y[i], x[86]+x[87]*x[d.County[i]]+x[85]*d.Floor[i], x[88]) })
	}}
}

func diamonds(t testing.TB) model {
	var d struct {
		Y []float64
		X [][]float64
	}
	load(t, "diamonds", &d)
	c := mat.NewDense(len(d.Y), 24, nil)
	for i, row := range d.X {
		c.SetRow(i, row[1:])
	}
	for k := range 24 {
		column := mat.Col(nil, k, c)
		floats.AddConst(-stat.Mean(column, nil), column)
		c.SetCol(k, column)
	}
	return model{wave(24, 7.8, 1.2), func() expr.Expr {
		b, intercept, sigma := expr.Params(0, 24), p(24), p(25)
		return expr.Normal(expr.MatVec(c, b).Add(intercept), sigma).LogProb(d.Y).
			Add(expr.Normal(0, 1).LogProb(b), expr.StudentT(3, 8, 10).LogProb(intercept), expr.StudentT(3, 0, 10).LogProb(sigma))
	}, func(x []float64) float64 {
		return centredNormals(x[:24], 1) + logT(x[24], 3, 8, 10) + logT(x[25], 3, 0, 10) +
			sum(len(d.Y), func(i int) float64 { return logNormal(d.Y[i], x[24]+floats.Dot(c.RawRowView(i), x[:24]), x[25]) })
	}}
}
