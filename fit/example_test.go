package fit_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/mh"
	"gonum.org/v1/gonum/stat/distuv"

	//lint:ignore SA1019 our users asked for this generator; any rand/v2 Source would do
	"golang.org/x/exp/rand"
)

// decayTimes simulates 850 muon decays, with a lifetime of 2.197 microseconds,
// and 150 random coincidences, all within 15 microseconds.
func decayTimes() []float64 {
	rng := rand.New(rand.NewSource(1))
	var times []float64
	for range 850 {
		times = append(times, math.Mod(2.197*rng.ExpFloat64(), 15))
	}
	for range 150 {
		times = append(times, 15*rng.Float64())
	}
	return times
}

// The muon lifetime, from decay times to a converged posterior.
func Example_posteriorOfMuonLifetime() {
	hist, err := fit.Fill(fit.Bins(30, 0, 15), decayTimes())
	if err != nil {
		log.Fatal(err)
	}
	var m fit.Model
	m.Param("tau").Range(0.1, 20)
	m.Param("Nsig").Range(0, 5000)
	m.Param("Nbg").Range(0, 100)
	decay := m.Curve(func(t float64, p []float64) float64 {
		tau, nsig, nbg := p[0], p[1], p[2]
		return nsig/tau*math.Exp(-t/tau) + nbg
	})
	m.Poisson(hist, decay, fit.PerBin)
	posterior, err := m.Sample(context.Background(), mh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	// Printing posterior itself gives the whole table.
	fmt.Printf("tau = %.1f +- %.1f microseconds\n", posterior.Draws.Mean(0), posterior.Draws.SD(0))
	// Output:
	// tau = 2.2 +- 0.1 microseconds
}

// muonModel is the model of the package's first example.
func muonModel() (*fit.Model, *fit.Curve) {
	hist, err := fit.Fill(fit.Bins(30, 0, 15), decayTimes())
	if err != nil {
		log.Fatal(err)
	}
	m := new(fit.Model)
	tau := m.Param("tau").Range(0.1, 20)
	nsig := m.Param("Nsig").Range(0, 5000)
	nbg := m.Param("Nbg").Positive().Constrain(5, 0.5)
	decay := m.Formula(func(t expr.Expr) expr.Expr {
		return nsig.Div(tau).Mul(expr.Exp(t.Div(tau).Neg())).Add(nbg)
	})
	m.Poisson(hist, decay, fit.PerBin)
	m.Derived("half-life", tau.Mul(math.Ln2))
	return m, decay
}

func ExampleModel_Fit() {
	ctx := context.Background()
	m, _ := muonModel()
	best, err := m.Fit(ctx, fit.Options{Profile: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(best)
	// Output:
	//             value   error        profile
	// tau         2.190   0.104  -0.101 +0.107
	// Nsig        429.3    16.2    -16.1 +16.4
	// Nbg         4.882   0.423  -0.422 +0.424
	// half-life  1.5178  0.0721                 derived
	// deviance 25.32 for 28 degrees of freedom, p = 0.61; Hessian errors
}

func ExampleModel_Fit_degenerate() {
	var m fit.Model
	m.Param("gain").Start(1)
	m.Param("efficiency").Start(0.5)
	response := m.Curve(func(x float64, p []float64) float64 { return p[0] * p[1] * x })
	m.ChiSquare(fit.Points{X: []float64{1, 2, 3, 4}, Y: []float64{2.1, 3.9, 6.2, 7.9}}, response)
	_, err := m.Fit(context.Background(), fit.Options{})
	fmt.Println(errors.Is(err, fit.ErrDegenerate)) // the data cannot tell gain and efficiency apart
	// Output: true
}

// Two runs share a slope, and each has an offset of its own.
func ExampleModel_ChiSquare() {
	x, sigma := []float64{0, 1, 2, 3}, []float64{0.1, 0.1, 0.1, 0.1}
	monday := fit.Points{X: x, Y: []float64{1.1, 2.9, 5.0, 7.1}, Sigma: sigma}
	tuesday := fit.Points{X: x, Y: []float64{-0.4, 1.4, 3.6, 5.5}, Sigma: sigma}

	var m fit.Model
	slope := m.Param("slope")
	line := func(x float64, p []float64) float64 { return p[0] + p[1]*x }
	m.ChiSquare(monday, m.Curve(line, m.Param("monday"), slope))
	m.ChiSquare(tuesday, m.Curve(line, m.Param("tuesday"), slope))

	best, err := m.Fit(context.Background(), fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(best)
	fmt.Printf("pulls %.2f\n", best.Pulls())
	// Output:
	//            value   error
	// slope     2.0000  0.0316
	// monday    1.0250  0.0689
	// tuesday  -0.4750  0.0689
	// chi-square 5.50 for 5 degrees of freedom, p = 0.36; Hessian errors
	// pulls [[0.75 -1.25 -0.25 0.75] [0.75 -1.25 0.75 -0.25]]
}

// A plane through points whose error is not known.
func ExampleModel_Surface() {
	var m fit.Model
	m.Vector("b", 3)
	plane := m.Surface(func(x, b []float64) float64 { return b[0] + b[1]*x[0] + b[2]*x[1] })
	m.ChiSquare(fit.Points{
		Columns: [][]float64{{0, 1, 2, 0, 1, 2, 1}, {0, 0, 0, 1, 1, 1, 2}},
		Y:       []float64{1.0, 3.1, 4.9, 0.6, 2.4, 4.6, 2.1},
	}, plane)
	best, err := m.Fit(context.Background(), fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(best)
	// Output:
	//         value   error
	// b[1]   1.0208  0.0777
	// b[2]   1.9750  0.0528
	// b[3]  -0.4542  0.0570
	// residual scatter 0.106 with 4 degrees of freedom; Gauss-Newton errors
}

// The turn-on curve of a trigger.
func ExampleModel_Binomial() {
	var m fit.Model
	m.Param("threshold").Range(0, 50)
	m.Param("width").Range(0, 20)
	turnOn := m.Curve(func(energy float64, p []float64) float64 { return 1 / (1 + math.Exp((p[0]-energy)/p[1])) })
	m.Binomial(fit.Trials{
		X:      []float64{10, 15, 20, 25, 30},
		Passed: []float64{1, 9, 27, 44, 50},
		Total:  []float64{50, 50, 50, 50, 50},
	}, turnOn)
	best, err := m.Fit(context.Background(), fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(best)
	// Output:
	//             value  error
	// threshold  19.393  0.511
	// width       2.581  0.306
	// deviance 2.17 for 3 degrees of freedom, p = 0.54; Hessian errors
}

// The curve need not be normalised.
func ExampleModel_Unbinned() {
	times := decayTimes()
	var m fit.Model
	m.Param("tau").Range(0.1, 20)
	m.Param("floor").Range(0, 1)
	shape := m.Curve(func(t float64, p []float64) float64 { return math.Exp(-t/p[0]) + p[1] })
	m.Unbinned(fit.Events{X: times, Lo: 0, Hi: 15}, shape)
	best, err := m.Fit(context.Background(), fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(best)
	// Output:
	//          value    error
	// tau      2.221    0.122
	// floor  0.02344  0.00387
	// -2 ln L 4094.71; Hessian errors
}

func ExampleModel_Batch() {
	var m fit.Model
	m.Param("tau").Range(0.1, 20)
	m.Param("share").Range(0, 1)
	density := m.Batch(func(dst, times, p []float64) {
		rate, share := 1/p[0], p[1]
		peak, floor := share*rate/(1-math.Exp(-15*rate)), (1-share)/15
		for i, t := range times {
			dst[i] = peak*math.Exp(-rate*t) + floor
		}
	})
	m.Unbinned(fit.Events{X: decayTimes(), Lo: 0, Hi: 15}, density)
	best, err := m.Fit(context.Background(), fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", best.Values())
	// Output: [2.221 0.863]
}

func ExampleModel_Extended() {
	times := decayTimes()
	var m fit.Model
	m.Param("tau").Start(2)
	m.Param("signal").Start(1000)
	m.Param("background").Start(10)
	rate := m.Curve(func(t float64, p []float64) float64 { return p[1]/p[0]*math.Exp(-t/p[0]) + p[2] })
	total := m.Curve(func(t float64, p []float64) float64 { return -p[1]*math.Exp(-t/p[0]) + p[2]*t })
	m.Extended(fit.Events{X: times, Lo: 0, Hi: 15}, rate.WithIntegral(total))
	best, err := m.Fit(context.Background(), fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(best)
	// Output:
	//             value  error
	// tau         2.221  0.122
	// signal      864.2   35.7
	// background   9.12   1.54
	// -2 ln L 4103.46; Hessian errors
}

// Eight measurements of effects that come from one population.
func ExampleModel_Observe() {
	effects := []float64{12, 3, -4, 9, 1, 6, 15, 4}
	errs := []float64{4, 3, 5, 4, 3, 4, 6, 5}

	var m fit.Model
	mu := m.Param("mu").Prior(distuv.Normal{Mu: 0, Sigma: 10})
	tau := m.Param("tau").Positive().Prior(expr.Normal(0, 5))
	z := m.Vector("z", len(effects)).Prior(expr.Normal(0, 1))
	theta := m.Derived("theta", mu.Add(tau.Mul(z)))
	m.Observe(effects, expr.Normal(theta, errs))

	posterior, err := m.Sample(context.Background(), mh.Config{MinESS: 4000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mu = %.0f +- %.0f\n", posterior.Draws.Mean(0), posterior.Draws.SD(0))
	// Output:
	// mu = 5 +- 2
}

// A log-likelihood of one's own: where is a lighthouse, from its flashes along the shore?
func ExampleModel_LogLikelihood() {
	flashes := []float64{4.7, 0.5, -1.7, 1.1, 2.2, 0.2, 1.3, -8.4, 1.9, 0.8}
	var m fit.Model
	m.Param("along").Start(0)
	m.Param("out").Positive().Start(1)
	m.LogLikelihood(m.Func(func(p []float64) (sum float64) {
		for _, x := range flashes {
			sum += math.Log(p[1] / math.Pi / (p[1]*p[1] + (x-p[0])*(x-p[0])))
		}
		return sum
	}))
	best, err := m.Fit(context.Background(), fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(best)
	// Output:
	//        value  error
	// along  1.026  0.369
	// out    0.834  0.378
	// -2 ln L 45.99; Hessian errors
}

func ExampleModel_Simplex() {
	var m fit.Model
	shares := m.Simplex("share", 3).Prior(fit.Dirichlet{Alpha: 2})
	m.Observe([]float64{12, 30, 58}, expr.Poisson(shares.Mul(100)))
	best, err := m.Fit(context.Background(), fit.Options{Posterior: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", best.Values())
	// Output: [0.126 0.301 0.573]
}

// Is there a peak on the background, and if not, how large could it be?
func ExampleResult_UpperLimit() {
	ctx := context.Background()
	hist := fit.Histogram{Edges: fit.Bins(10, 0, 10), Counts: []float64{41, 30, 27, 18, 19, 17, 9, 6, 7, 3}}
	var m fit.Model
	signal := m.Param("signal").Positive()
	m.Param("background").Positive()
	m.Param("slope").Range(0, 1)
	peak := distuv.Normal{Mu: 5, Sigma: 0.5}
	spectrum := m.Curve(func(x float64, p []float64) float64 { return p[0]*peak.Prob(x) + p[1]*math.Exp(-p[2]*x) })
	m.Poisson(hist, spectrum, fit.Integrated)

	best, err := m.Fit(ctx, fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	limit, err := best.UpperLimit(ctx, "signal", 0.95)
	if err != nil {
		log.Fatal(err)
	}
	signal.Fix(0)
	without, err := m.Fit(ctx, fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	test, err := fit.LikelihoodRatio(without, best)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("p = %.2f; signal < %.1f events at 95%%\n", test.PValue, limit)
	fmt.Printf("AIC %.1f with the peak and %.1f without\n", best.AIC(), without.AIC())
	// Output:
	// p = 0.05; signal < 23.0 events at 95%
	// AIC 52.0 with the peak and 52.6 without
}

func ExampleResult_Contour() {
	ctx := context.Background()
	m, _ := muonModel()
	best, err := m.Fit(ctx, fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	tau, nsig, err := best.Contour(ctx, "tau", "Nsig", 0.95, 4)
	if err != nil {
		log.Fatal(err)
	}
	rises, err := best.Scan(ctx, "tau", []float64{1.8, 2.0, 2.2, 2.4})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f %.0f\n%.1f\n", tau, nsig, rises)
	// Output:
	// [2.46 2.25 1.95 2.13] [439 470 420 391]
	// [17.3 3.7 0.0 3.7]
}

// Toy experiments show how the estimate scatters.
func ExampleResult_Toy() {
	ctx, src := context.Background(), rand.NewSource(1)
	m, _ := muonModel()
	best, err := m.Fit(ctx, fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	squares := 0.0
	for range 500 {
		toy, err := best.Toy(src)
		if err != nil {
			log.Fatal(err)
		}
		refit, err := toy.Fit(ctx, fit.Options{})
		if err != nil {
			log.Fatal(err)
		}
		squares += math.Pow((refit.Params[0].Value-best.Params[0].Value)/refit.Params[0].Error, 2)
	}
	fmt.Printf("the pulls of tau have a width of %.0f\n", math.Sqrt(squares/500))
	// Output: the pulls of tau have a width of 1
}

func ExamplePosterior() {
	ctx := context.Background()
	m, decay := muonModel()
	posterior, err := m.Sample(ctx, mh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	band, err := posterior.Band(decay, fit.OneSigma, []float64{10, 14})
	if err != nil {
		log.Fatal(err)
	}
	p, err := posterior.PValue(ctx, rand.NewSource(1))
	if err != nil {
		log.Fatal(err)
	}
	pointwise, err := posterior.Pointwise(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("late counts per bin: %.0f\n", band.Mid)
	fmt.Println("the model describes the data:", p > 0.01)
	fmt.Println(pointwise.NumParams(), "columns for diag.LOO")
	// Output:
	// late counts per bin: [7 5]
	// the model describes the data: true
	// 30 columns for diag.LOO
}
