package expr_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/mh"
)

// The parameters of a fit.Model are expressions. Here they give the expected
// counts of an exponential decay on a flat background.
func Example() {
	t := []float64{0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5}
	counts := []float64{3641, 2319, 1479, 946, 608, 393, 257, 170, 115, 81}

	var m fit.Model
	tau := m.Param("tau").Range(0.1, 20)
	nsig := m.Param("Nsig").Range(0, 50000)
	nbg := m.Param("Nbg").Range(0, 100)
	expected := nsig.Div(tau).Mul(expr.Exp(expr.Of(t).Div(tau).Neg())).Add(nbg)
	m.Observe(counts, expr.Poisson(expected))
	posterior, err := m.Sample(context.Background(), mh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("tau = %.1f\n", posterior.Draws.Mean(0))
	// Output: tau = 2.2
}

// A hierarchical regression: each group has an intercept of its own, and the
// spread of the intercepts is fitted too.
func ExampleExpr_Index() {
	const groups = 6
	var group []int
	var x, y []float64
	for i := range 300 {
		g, u := i%groups, math.Sin(float64(i))
		group, x, y = append(group, g), append(x, u), append(y, float64(g)/4+2*u+0.2*math.Sin(float64(i*i)))
	}

	var m fit.Model
	slope := m.Param("slope").Prior(expr.Normal(0, 10))
	mu := m.Param("mu").Prior(expr.Normal(0, 10))
	spread := m.Param("spread").Positive().Prior(expr.Normal(0, 1))
	sigma := m.Param("sigma").Positive().Prior(expr.Normal(0, 1))
	alpha := m.Vector("alpha", groups).Prior(expr.Normal(mu, spread))
	m.Observe(y, expr.Normal(alpha.Index(group).Add(slope.Mul(x)), sigma))

	posterior, err := m.Sample(context.Background(), mh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("slope = %.1f\n", posterior.Draws.Mean(0))
	// Output: slope = 2.0
}

func ExampleCompile() {
	y := []float64{1.2, 0.4, 2.3, 1.7}
	mu, sigma := expr.Param(0), expr.Param(1)
	program, err := expr.Compile(2, expr.Normal(mu, sigma).LogProb(y))
	if err != nil {
		log.Fatal(err)
	}
	grad := make([]float64, 2)
	logProb := program.Grad(grad, []float64{1, 2})
	fmt.Printf("%.4f %.4f\n", logProb, grad)
	// Output: -6.7708 [0.4000 -1.6775]
}

// show prints the elements of an expression for the parameters x.
func show(e expr.Expr, x ...float64) {
	program, err := expr.Compile(len(x), e)
	if err != nil {
		log.Fatal(err)
	}
	values := make([]float64, program.Len())
	program.Eval(values, x)
	fmt.Printf("%.4g\n", values)
}

func ExampleProgram_Jacobian() {
	height, rate := expr.Param(0), expr.Param(1)
	program, err := expr.Compile(2, height.Mul(expr.Exp(rate.Mul([]float64{1, 2, 3}))))
	if err != nil {
		log.Fatal(err)
	}
	jacobian := mat.NewDense(program.Len(), program.Dim(), nil)
	program.Jacobian(jacobian.RawMatrix().Data, []float64{5, 0})
	fmt.Println(mat.Formatted(jacobian))
	// Output:
	// ⎡ 1   5⎤
	// ⎢ 1  10⎥
	// ⎣ 1  15⎦
}

// The variances of a GARCH(1,1) series, as one call and as a Go loop.
func ExampleRecur() {
	y := []float64{0.3, -1.2, 0.8, 0.1}
	alpha0, alpha1, beta := expr.Param(0), expr.Param(1), expr.Param(2)

	variance := expr.Recur(1, beta, alpha1.Mul(expr.Square(y)).Add(alpha0))

	v := []expr.Expr{expr.Of(1)}
	for t := range y {
		v = append(v, alpha0.Add(alpha1.Mul(y[t]*y[t]), beta.Mul(v[t])))
	}

	show(variance, 0.1, 0.2, 0.6)
	show(expr.Of(v), 0.1, 0.2, 0.6)
	// Output:
	// [1 0.718 0.8188 0.7193 0.5336]
	// [1 0.718 0.8188 0.7193 0.5336]
}

// A peak on a falling background, normalised on the window in which events were kept.
func ExampleMixture() {
	share, mass, width, slope := expr.Param(0), expr.Param(1), expr.Param(2), expr.Param(3)
	peak := expr.Normal(mass, width).Cut(100, 160)
	background := expr.Exponential(slope).Cut(100, 160)
	spectrum := expr.Mixture(share, peak, background)

	show(spectrum.Prob([]float64{90, 110, 125}), 0.1, 125, 2, 0.03)
	show(spectrum.CDF(160), 0.1, 125, 2, 0.03)
	// Output:
	// [0 0.02396 0.03523]
	// [1]
}

// The Bessel function J0, whose derivative is -J1.
func ExampleDefine() {
	j0 := expr.Define(func(grad, x []float64) float64 {
		grad[0] = -math.J1(x[0])
		return math.J0(x[0])
	})
	k := expr.Param(0)
	pattern := expr.Square(j0(k.Mul([]float64{0, 1, 2})))

	show(pattern, 1)
	// Output: [1 0.5855 0.05013]
}

func ExampleWhere() {
	x := expr.Params(0, 3)
	show(expr.Where(x, expr.Sqrt(x), 0), -4, 0, 4)
	// Output: [0 0 2]
}

func ExampleMatVec() {
	design := mat.NewDense(3, 2, []float64{1, 0, 1, 1, 1, 2})
	show(expr.MatVec(design, expr.Params(0, 2)), 10, 0.5)
	// Output: [10 10.5 11]
}

// A Sampler simulates data from the same distribution that gives their density.
func ExampleDist_Sampler() {
	rate := expr.Param(0)
	sampler, err := expr.Exponential(rate).Cut(0, 100).Sampler(1)
	if err != nil {
		log.Fatal(err)
	}
	times := make([]float64, 100_000)
	sampler.Draw(times, []float64{0.5}, rand.New(rand.NewPCG(1, 2)))
	fmt.Printf("mean %.1f\n", stat.Mean(times, nil))
	// Output: mean 2.0
}

func ExampleScope() {
	mine, theirs := expr.NewScope(), expr.NewScope()
	a, b := mine.Mark(expr.Param(0)), theirs.Mark(expr.Param(0))
	fmt.Println(mine.Foreign(a.Mul(2)), mine.Foreign(a.Mul(b)))
	// Output: false true
}
