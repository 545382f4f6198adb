package diag_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/diag"
)

// exampleDraws returns four Metropolis chains with steps of the given relative
// size. The mass is 125.1 ± 0.2, and the signal is exponential above zero.
func exampleDraws(step float64) *diag.Draws {
	rng := rand.New(rand.NewPCG(1, 2))
	logMass := func(m float64) float64 { return normalLogProb((m - 125.1) / 0.2) }
	logSignal := func(s float64) float64 {
		if s < 0 {
			return math.Inf(-1)
		}
		return -s
	}
	chains := make([]diag.Chain, 4)
	for k := range chains {
		mass := metropolis(rng, logMass, 125, 0.2*step, 10_000)
		signal := metropolis(rng, logSignal, 1, step, 10_000)
		chains[k] = diag.Chain{Values: [][]float64{mass, signal}}
	}
	params := []diag.Param{{Name: "mass", Label: "m_H"}, {Name: "signal", Lo: 0, Hi: math.Inf(1)}}
	d, err := diag.New(params, chains...)
	if err != nil {
		log.Fatal(err)
	}
	return d
}

func Example() {
	d := exampleDraws(2.4)
	fmt.Println(d.Verdict(diag.Thresholds{}))
	fmt.Println(d.Summary())
	// Output:
	// Converged: R-hat is at most 1.001, bulk ESS at least 3400 and tail ESS at least 3147.
	//           mean    sd      5%     50%     95%    MCSE  bulk ESS  tail ESS  R-hat
	// mass    125.10  0.20  124.77  125.10  125.43  0.0022      8512      9625  1.000
	// signal     1.0   1.0    0.05    0.70     3.0   0.017      3400      3147  1.001
}

func ExampleNew() {
	// The chain stayed at its second point for three steps.
	d, err := diag.New(diag.Named("a", "b"), diag.Chain{
		Values:  [][]float64{{1, 2, 4}, {10, 20, 40}},
		Repeats: []int{1, 3, 1},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Param(d.Index("b")))
	fmt.Printf("%.1f\n", d.Mean(0))
	// Output:
	// [[10 20 20 20 40]]
	// 2.2
}

func ExampleDraws_Verdict() {
	v := exampleDraws(0.05).Verdict(diag.Thresholds{})
	if !v.OK() {
		fmt.Println(v)
	}
	// Output:
	// Not converged (wanted: R-hat under 1.01, bulk ESS 400, tail ESS 200).
	// signal: steps too small: 97% of the steps move, but by only 0.13 standard deviations (R-hat 1.185, bulk ESS 15, tail ESS 103). Try a wider proposal, or let the sampler tune it. Likewise mass.
}

func ExampleRHat() {
	rng := rand.New(rand.NewPCG(1, 2))
	chains := make([][]float64, 4)
	for k := range chains {
		for range 1000 {
			chains[k] = append(chains[k], rng.NormFloat64())
		}
	}
	fmt.Printf("%.3f %.0f %.0f\n", diag.RHat(chains), diag.BulkESS(chains), diag.TailESS(chains))
	// Output:
	// 1.000 4063 3920
}

func ExampleDraws_RMinus1() {
	d := exampleDraws(2.4)
	rMinus1, err := d.RMinus1()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("R-1 %.4f\n", rMinus1)
	fmt.Printf("Gelman-Rubin %.4f, split %.4f, Geweke %.1f\n", d.GelmanRubin(0), d.SplitRHat(0), d.Geweke(0))
	// Output:
	// R-1 0.0010
	// Gelman-Rubin 1.0002, split 1.0002, Geweke [0.6 1.0 0.0 -0.3]
}

func ExampleDraws_NestedRHat() {
	rhat, err := exampleDraws(2.4).NestedRHat(0, []int{0, 0, 1, 1})
	fmt.Printf("%.3f %v\n", rhat, err)
	// Output:
	// 1.000 <nil>
}

func ExampleDraws_AutocorrTime() {
	d := exampleDraws(2.4)
	tau, err := d.AutocorrTime(0)
	fmt.Printf("%.1f %v %.2f\n", tau, err, d.Autocorrelation(0, 3))

	_, err = exampleDraws(0.05).AutocorrTime(0)
	fmt.Println(errors.Is(err, diag.ErrTooShort))
	// Output:
	// 4.8 <nil> [1.00 0.63 0.40 0.26]
	// true
}

func ExampleDraws_Thin() {
	d := exampleDraws(2.4)
	d, err := d.DropFraction(d.SuggestBurnIn())
	if err != nil {
		log.Fatal(err)
	}
	independent, err := d.Thin(0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(independent.Len(), "of", d.Len())
	// Output:
	// 3336 of 40000
}

func ExampleMerge() {
	d, err := diag.Merge(exampleDraws(2), exampleDraws(3))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d)
	// Output:
	// mass and signal (chains: 8, draws: 80000)
}

func ExampleDraws_Derive() {
	d := exampleDraws(2.4)
	d, err := d.Derive(diag.Param{Name: "ratio"}, func(x []float64) float64 { return x[0] / 91.19 })
	if err != nil {
		log.Fatal(err)
	}
	i := d.Index("ratio")
	fmt.Println(diag.Format(d.Mean(i), d.SD(i)), "±", diag.Format(d.SD(i), d.SD(i)))
	fmt.Printf("correlation with the mass %.2f\n", d.Correlation().At(0, i))
	// Output:
	// 1.3719 ± 0.0022
	// correlation with the mass 1.00
}

func ExampleDraws_Reweight() {
	d := exampleDraws(2.4)
	// Add a measurement of the mass, 125.3 ± 0.2.
	d, err := d.Reweight(func(x []float64) float64 { return -math.Pow((x[0]-125.3)/0.2, 2) / 2 })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f ± %.2f\n", d.Mean(0), d.SD(0))
	fmt.Printf("worth %.0f of %d draws; reliable: %v\n", d.EquivalentCount(), d.Len(), d.ParetoK() < 0.7)
	// Output:
	// 125.20 ± 0.14
	// worth 29283 of 40000 draws; reliable: true
}

func ExampleFromMatrix() {
	d, err := diag.FromMatrix(diag.Named("x", "y"), mat.NewDense(3, 2, []float64{1, 2, 2, 4, 3, 9}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", mat.Formatted(d.Covariance()))
	// Output:
	// ⎡ 1.0   3.5⎤
	// ⎣ 3.5  13.0⎦
}

func ExampleDraws_Interval() {
	d := exampleDraws(2.4)
	for i, name := range d.Names() {
		fmt.Println(name, d.Interval(i, 0.95))
	}
	fmt.Println("equal tails:", d.EqualTail(1, 0.95))
	fmt.Println("highest density:", d.HDI(0, 0.68))
	// Output:
	// mass 124.71 to 125.49
	// signal < 3.04
	// equal tails: 0.02 to 3.79
	// highest density: 124.90 to 125.30
}

func ExampleDraws_Density() {
	density, err := exampleDraws(2.4).Density(1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("modes at %.1f; density %.1f there and %.1f below\n", density.Modes(), density.At(0), density.At(-0.01))
	// Output:
	// modes at [0.0]; density 1.0 there and 0.0 below
}

func ExampleDensity2D_Levels() {
	d := exampleDraws(2.4)
	joint, err := d.Density2D(0, 1)
	if err != nil {
		log.Fatal(err)
	}
	levels := joint.Levels(0.68, 0.95)
	fmt.Println("inside the 95% contour:", joint.At(125.45, 0.5) > levels[1])
	fmt.Println("inside the 68% contour:", joint.At(125.45, 0.5) > levels[0])
	// Output:
	// inside the 95% contour: true
	// inside the 68% contour: false
}

func ExampleDraws_Histogram() {
	h, err := exampleDraws(2.4).Histogram(1, 4)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n%.3f\n", h.Edges, h.Density)
	// Output:
	// [0.0 2.7 5.5 8.2 11.0]
	// [0.339 0.023 0.002 0.000]
}

func ExampleSummary_Markdown() {
	fmt.Print(exampleDraws(2.4).Summary().Markdown())
	// Output:
	// |        |   mean |   sd |     5% |    50% |    95% |   MCSE | bulk ESS | tail ESS | R-hat |
	// |:--|--:|--:|--:|--:|--:|--:|--:|--:|--:|
	// | mass   | 125.10 | 0.20 | 124.77 | 125.10 | 125.43 | 0.0022 |     8512 |     9625 | 1.000 |
	// | signal |    1.0 |  1.0 |   0.05 |   0.70 |    3.0 |  0.017 |     3400 |     3147 | 1.001 |
}

func ExampleSummary_LaTeX() {
	fmt.Print(exampleDraws(2.4).Summary().LaTeX())
	// Output:
	// \begin{tabular}{lrrrrrrrrr}
	// \hline
	//        &     mean &     sd &      5\% &     50\% &     95\% &     MCSE & bulk ESS & tail ESS &   R-hat \\
	// \hline
	// $m_H$  & $125.10$ & $0.20$ & $124.77$ & $125.10$ & $125.43$ & $0.0022$ &   $8512$ &   $9625$ & $1.000$ \\
	// signal &    $1.0$ &  $1.0$ &   $0.05$ &   $0.70$ &    $3.0$ &  $0.017$ &   $3400$ &   $3147$ & $1.001$ \\
	// \hline
	// \end{tabular}
}

func ExampleLOO() {
	// The mass's posterior is that of four measurements, each good to 0.4.
	d := exampleDraws(2.4)
	data := []float64{124.8, 125.0, 125.2, 125.4}
	logLik, err := d.Map(diag.Named("y[1]", "y[2]", "y[3]", "y[4]"), func(dst, x []float64) {
		for j, y := range data {
			dst[j] = distuv.Normal{Mu: x[0], Sigma: 0.4}.LogProb(y)
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	loo, err := diag.LOO(logLik)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(loo)
	// Output:
	// ELPD -1.42 ± 0.39 with 0.5 effective parameters
}

func ExampleDraws_WithLabels() {
	d, err := diag.New(diag.Named("tau", "n"), diag.Chain{Values: [][]float64{{2.1, 2.3}, {40, 44}}})
	if err != nil {
		log.Fatal(err)
	}
	if d, err = d.WithLabels(map[string]string{"tau": `\tau_\mu`}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Params()[0].Label)
	// Output: \tau_\mu
}
