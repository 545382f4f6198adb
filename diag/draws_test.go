package diag_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/diag"
)

func errorOf[T any](_ T, err error) error { return err }

func TestBadInputIsNamed(t *testing.T) {
	x, two := diag.Named("x"), [][]float64{{1, 2}}
	d, other := drawsOf([]float64{1, 2, 3}), must(diag.New(diag.Named("y"), diag.Chain{Values: two}))
	constant := func(v float64) func([]float64) float64 { return func([]float64) float64 { return v } }
	for want, err := range map[string]error{
		"no parameters":                        errorOf(diag.New(nil)),
		"no chains":                            errorOf(diag.New(x)),
		"parameter 0 has no name":              errorOf(diag.New(diag.Named(""))),
		`both named "x"`:                       errorOf(diag.New(diag.Named("x", "x"))),
		"bounds 1 to 0":                        errorOf(diag.New([]diag.Param{{Name: "x", Lo: 1}})),
		"x is periodic":                        errorOf(diag.New([]diag.Param{{Name: "x", Periodic: true}})),
		"0 columns for 1":                      errorOf(diag.New(x, diag.Chain{})),
		"1 values of y but 2 of x":             errorOf(diag.New(diag.Named("x", "y"), diag.Chain{Values: [][]float64{{1, 2}, {1}}})),
		"values of LogProb":                    errorOf(diag.New(x, diag.Chain{Values: two, LogProb: []float64{1}})),
		"values of energy":                     errorOf(diag.New(x, diag.Chain{Values: two, Stats: map[string][]float64{"energy": nil}})),
		"row 1 of chain 0 has repeat count -1": errorOf(diag.New(x, diag.Chain{Values: two, Repeats: []int{1, -1}})),
		"limit of 200000000":                   errorOf(diag.New(x, diag.Chain{Values: two, Repeats: []int{math.MaxInt, math.MaxInt}})),
		"weight NaN":                           errorOf(diag.New(x, diag.Chain{Values: two, Weights: []float64{1, math.NaN()}})),
		"weight is zero":                       errorOf(diag.New(x, diag.Chain{Values: two, Weights: []float64{0, 0}})),
		"chain 1 has none":                     errorOf(diag.New(x, diag.Chain{Values: two, Weights: []float64{1, 1}}, diag.Chain{Values: two})),
		`named "z"; there are x`:               errorOf(d.Select("z")),
		"drop 3 draws":                         errorOf(d.DropBurnIn(3)),
		"fraction 30":                          errorOf(d.DropFraction(30)),
		"thin by -1":                           errorOf(d.Thin(-1)),
		"cannot choose a stride":               errorOf(d.Thin(0)),
		"run 1 has parameters y":               errorOf(diag.Merge(d, other)),
		"func for z is nil":                    errorOf(d.Derive(diag.Param{Name: "z"}, nil)),
		"log ratio is NaN at row 0":            errorOf(d.Reweight(constant(math.NaN()))),
		"zero at every draw":                   errorOf(d.Reweight(constant(math.Inf(-1)))),
		"each row must be one draw":            errorOf(diag.FromMatrix(x, mat.NewDense(1, 5, nil))),
		"-1 bins":                              errorOf(d.Histogram(0, -1)),
		"independent chains":                   errorOf(d.RMinus1()),
		"2 superchain numbers":                 errorOf(d.NestedRHat(0, []int{0, 1})),
	} {
		if !errors.Is(err, diag.ErrInvalid) || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "diag: ") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOneRowAndNone(t *testing.T) {
	one, none := drawsOf([]float64{7}), drawsOf(nil)
	near(t, "mean of one", one.Mean(0), 7, 0)
	near(t, "median of one", one.Summary()[0].Median, 7, 0)
	near(t, "mean of none", none.Summary()[0].Mean, math.NaN(), 0)
	for _, d := range []*diag.Draws{one, none} {
		if v := d.Verdict(diag.Thresholds{}); v.OK() || v.Problems[0].Symptom != diag.TooFewDraws {
			t.Error(v)
		}
	}
}

func TestSuggestBurnIn(t *testing.T) {
	skipIfShort(t)
	for seed := range 20 {
		rng := newRand(seed)
		if f := drawsOf(walks(rng, 2.4, 2000)...).SuggestBurnIn(); f > 0.02 {
			t.Errorf("seed %d: %g of stationary chains", seed, f)
		}
		// From x, a walk with these steps takes about x of them to arrive.
		for _, start := range []float64{20, 400} {
			d := drawsOf(generate(4, func(int) []float64 { return metropolis(rng, normalLogProb, start, 2.4, 4000) })...)
			f := d.SuggestBurnIn()
			rest := must(d.DropFraction(f))
			if f > 0.02+1.5*start/4000 || rest.Quantile(0, 1) > 5 || !rest.Verdict(diag.Thresholds{}).OK() {
				t.Errorf("seed %d, from %g: after dropping %g the greatest draw is %g", seed, start, f, rest.Quantile(0, 1))
			}
		}
	}
}

func TestThinLeavesNearlyIndependentDraws(t *testing.T) {
	d := drawsOf(ar1Chains(newRand(1), 4, 20_000, 0.9)...)
	thin := must(d.Thin(0))
	near(t, "stride", float64(d.Len())/float64(thin.Len()), 19, 3)
	near(t, "autocorrelation left", thin.Autocorrelation(0, 1)[1], math.Pow(0.9, 19), 0.07)
}

func TestMergeWeighsRunsByTheirWorth(t *testing.T) {
	a := must(diag.New([]diag.Param{{Name: "x", Hi: 5}, {Name: "y"}}, diag.Chain{Values: [][]float64{{1, 1, 1}, {0, 0, 0}}, Ensemble: 1}))
	b := must(diag.New([]diag.Param{{Name: "y"}, {Name: "x", Lo: 1, Hi: 9}}, diag.Chain{Values: [][]float64{{0, 0}, {5, 9}}, Weights: []float64{1e9, 0}, Ensemble: 1}))
	d := must(diag.Merge(a, b))
	near(t, "mean", d.Mean(0), 2, 1e-14)
	if p := d.Params()[0]; p.Lo != 0 || p.Hi != 9 || d.Chain(0).Ensemble == d.Chain(1).Ensemble || a.Chain(0).Weights != nil {
		t.Errorf("%+v, chains %+v and %+v", p, d.Chain(0), d.Chain(1))
	}
}

func TestEditsCarryRecordsAndLeaveTheOriginal(t *testing.T) {
	d := must(diag.New(diag.Named("x"), diag.Chain{
		Values: [][]float64{{1, 2, 3}}, LogProb: []float64{-1, -2, -3}, Repeats: []int{2, 2, 1}, Stats: map[string][]float64{"energy": {7, 8, 9}},
	}))
	edited := must(d.DropBurnIn(3))
	edited = must(edited.Derive(diag.Param{Name: "y"}, func(x []float64) float64 { x[0] *= 10; return x[0] }))
	edited = must(edited.Reweight(func(x []float64) float64 { return -x[0] }))
	c := must(edited.Thin(1)).Chain(0)
	if got := slices.Concat(c.Values[0], c.Values[1], c.LogProb, c.Stats["energy"]); !slices.Equal(got, []float64{2, 3, 20, 30, -4, -6, 8, 9}) {
		t.Errorf("got %v", got)
	}
	if c := d.Chain(0); !slices.Equal(c.Repeats, []int{2, 2, 1}) || c.LogProb[2] != -3 || len(c.Values) != 1 || !edited.Params()[1].Derived {
		t.Errorf("the original became %+v", c)
	}
}

func TestGeweke(t *testing.T) {
	chains := ar1Chains(newRand(1), 400, 3000, 0.5)
	near(t, "sd of scores", stat.StdDev(drawsOf(chains...).Geweke(0), nil), 1, 0.14)
	for t := range 300 {
		chains[0][t] += 1.1
	}
	// Both means have the variance of a third as many independent draws.
	near(t, "score of a shifted start", drawsOf(chains[0]).Geweke(0)[0], 1.1/math.Sqrt(3.0/300+3.0/1500), 4)
}

// The autocorrelations of 32 chains average to within 0.03 of the truth; that
// of their average would be six times as noisy.
func TestAutocorrelationAveragesChains(t *testing.T) {
	d := drawsOf(ar1Chains(newRand(1), 32, 4000, 0.8)...)
	for lag, rho := range d.Autocorrelation(0, 100) {
		near(t, "autocorrelation", rho, math.Pow(0.8, float64(lag)), 0.025)
	}
	near(t, "time", must(d.AutocorrTime(0)), 9, 1)
	if tau, err := drawsOf(ar1(newRand(1), 300, 0.95)).AutocorrTime(0); !errors.Is(err, diag.ErrTooShort) || !(tau > 6) {
		t.Errorf("a short chain gave %g, %v", tau, err)
	}
}

// Chains so slow that the sum over lags leaves the dot products and the bits.
func TestVerySlowChains(t *testing.T) {
	chains := ar1Chains(newRand(1), 2, 40_000, 0)
	for t := range chains[0] {
		chains[0][t] += 20
	}
	d := drawsOf(chains...)
	indicator := must(d.Map(d.Params(), func(dst, x []float64) { dst[0] = math.Floor(min(max(x[0]-10, 0), 1)) }))
	// Every autocorrelation is 1, so each half chain is worth half a draw.
	near(t, "ESS of the median", d.QuantileESS(0, 0.5), 2, 0.01)
	near(t, "ESS of its indicator", indicator.MeanESS(0), d.QuantileESS(0, 0.5), 1e-9)
}

func TestRankHistogram(t *testing.T) {
	got := drawsOf([]float64{1, 2, 3, 8}, []float64{4, 5, 6, 7}).RankHistogram(0, 2)
	if !slices.Equal(slices.Concat(got...), []float64{0.75, 0.25, 0.25, 0.75}) {
		t.Errorf("got %v", got)
	}
}
