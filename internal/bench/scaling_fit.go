package main

import (
	"context"
	"errors"
	"math"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/mh"
)

// ringingModel is a damped oscillation, measured at n points.
func ringingModel(in input) (*fit.Model, *fit.Curve) {
	ringing := func(t float64, p []float64) float64 { return p[0]*math.Exp(-t/p[1])*math.Cos(p[2]*t) + p[3] }
	x := in.fill(in.n, func(int) float64 { return 10 * in.Float64() })
	y := in.fill(in.n, func(i int) float64 { return ringing(x[i], []float64{3, 4, 1.5, 0.5}) + 0.2*in.NormFloat64() })
	m := new(fit.Model)
	m.Param("height").Range(0, 10).Start(2)
	m.Param("decay").Range(0.5, 20).Start(3)
	m.Param("omega").Range(1, 2)
	m.Param("offset").Range(-5, 5)
	c := m.Curve(ringing)
	m.ChiSquare(fit.Points{X: x, Y: y, Sigma: in.fill(in.n, func(int) float64 { return 0.2 })}, c)
	return m, c
}

// resonanceModel is a Lorentzian line on a floor, with n unbinned events.
func resonanceModel(in input) *fit.Model {
	x := in.fill(in.n, func(int) float64 {
		if line := 4 + 0.3*math.Tan(math.Pi*in.Float64()); in.IntN(2) == 0 && line > 0 && line < 10 {
			return line
		}
		return 10 * in.Float64()
	})
	m := new(fit.Model)
	mass, width, floor := m.Param("mass").Range(3, 5), m.Param("width").Range(0.05, 2), m.Param("floor").Range(0, 1)
	m.Unbinned(fit.Events{X: x, Lo: 0, Hi: 10}, m.Formula(func(x expr.Expr) expr.Expr {
		return expr.Square(x.Sub(mass).Div(width)).Add(1).Pow(-1).Add(floor)
	}))
	return m
}

// groupsModel is a Poisson regression with n groups of 20 counts.
func groupsModel(in input) *fit.Model {
	group := make([]int, 20*in.n)
	x := in.fill(len(group), func(int) float64 { return in.NormFloat64() })
	effect := in.fill(in.n, func(int) float64 { return 0.5 * in.NormFloat64() })
	counts := in.fill(len(group), func(i int) (count float64) {
		group[i] = i % in.n
		for left := math.Exp(1+0.3*x[i]+effect[group[i]]) - in.ExpFloat64(); left > 0; left -= in.ExpFloat64() {
			count++
		}
		return count
	})
	m := new(fit.Model)
	slope, level := m.Param("slope").Prior(expr.Normal(0, 1)), m.Vector("level", in.n).Prior(expr.Normal(1, 0.5))
	m.Observe(counts, expr.Poisson(expr.Exp(level.Index(group).Add(slope.Mul(x)))))
	return m
}

func fitJobs() []job {
	ringing := func(in input) *fit.Model { m, _ := ringingModel(in); return m }
	fitting := func(build func(input) *fit.Model, opt fit.Options) func(input) call {
		return func(in input) call {
			m := build(in)
			return func(ctx context.Context) error { return errOf(m.Fit(ctx, opt)) }
		}
	}
	sampling := func(build func(input) *fit.Model) func(input) call {
		return func(in input) call {
			m := build(in)
			return func(ctx context.Context) error { return errOf(m.Sample(ctx, mh.Config{})) }
		}
	}
	return []job{
		{"fit: Fit with profiles, Go func", "points", 30, 2000, fitting(ringing, fit.Options{Profile: true})},
		{"fit: Fit with profiles, unbinned formula", "events", 200, 20_000, fitting(resonanceModel, fit.Options{Profile: true})},
		{"fit: Fit, groups (cubic)", "groups", 3, 40, fitting(groupsModel, fit.Options{})},
		{"fit: Contour, Band", "points", 30, 1000, func(in input) call {
			m, c := ringingModel(in)
			best := must(m.Fit(context.Background(), fit.Options{}))
			return func(ctx context.Context) error {
				_, _, err := best.Contour(ctx, "height", "decay", 0.68, 40)
				return errors.Join(err, errOf(best.Band(c, 0.68, fit.Bins(in.n, 0, 10))))
			}
		}},
		{"fit: Sample, Go func", "points", 30, 200, sampling(ringing)},
		{"fit: Sample, groups", "groups", 3, 50, sampling(groupsModel)},
		{"fit: posterior Band, PValue, Pointwise", "points", 30, 100, func(in input) call {
			m, c := ringingModel(in)
			post := must(m.Sample(context.Background(), mh.Config{}))
			return func(ctx context.Context) error {
				return errors.Join(errOf(post.Band(c, 0.68, fit.Bins(in.n, 0, 10))), errOf(post.PValue(ctx, in)), errOf(post.Pointwise(ctx)))
			}
		}},
		{"expr: compile, 100 gradients", "rows", 100, 50_000, func(in input) call {
			x, y := in.fill(in.n, func(int) float64 { return in.NormFloat64() }), in.fill(in.n, func(int) float64 { return in.ExpFloat64() })
			return func(context.Context) error {
				return hundredGradients(expr.Gamma(expr.Param(0), expr.Exp(expr.Param(1).Mul(x))).LogProb(y))
			}
		}},
		{"expr: the same for a scalar loop", "steps", 10, 1000, func(in input) call {
			return func(context.Context) error {
				stock, sum := expr.Of(0.1), expr.Of(0)
				for range in.n {
					stock = stock.Mul(expr.Exp(expr.Param(0).Sub(expr.Param(1).Mul(stock))))
					sum = sum.Add(expr.Square(stock.Sub(in.Float64())))
				}
				return hundredGradients(sum)
			}
		}},
	}
}

func hundredGradients(e expr.Expr) error {
	p, err := expr.Compile(2, e)
	if err != nil {
		return err
	}
	grad, x := make([]float64, 2), []float64{1.5, 0.5}
	for range 100 {
		p.Grad(grad, x)
	}
	return nil
}
