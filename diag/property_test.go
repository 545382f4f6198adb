package diag_test

import (
	"math"
	"slices"
	"sort"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/proptest"
)

// textbookRHat follows Vehtari et al. (2021) step by step.
func textbookRHat(chains [][]float64) float64 {
	n, all := len(chains[0])/2, slices.Sorted(slices.Values(slices.Concat(chains...)))
	median := (all[len(all)/2] + all[(len(all)-1)/2]) / 2
	rhat := func(f func(float64) float64) float64 {
		var halves [][]float64
		for _, x := range chains {
			halves = append(halves, generate(n, func(t int) float64 { return f(x[t]) }), generate(n, func(t int) float64 { return f(x[len(x)-n+t]) }))
		}
		sorted := slices.Sorted(slices.Values(slices.Concat(halves...)))
		var means, variances []float64
		for _, x := range halves {
			mean, variance := stat.MeanVariance(generate(n, func(t int) float64 {
				rank := float64(sort.SearchFloat64s(sorted, x[t])+1+sort.SearchFloat64s(sorted, math.Nextafter(x[t], math.Inf(1)))) / 2
				return mathext.NormalQuantile((rank - 0.375) / (float64(len(sorted)) + 0.25))
			}), nil)
			means, variances = append(means, mean), append(variances, variance)
		}
		return math.Sqrt(float64(n-1)/float64(n) + stat.Variance(means, nil)/stat.Mean(variances, nil))
	}
	return max(rhat(func(x float64) float64 { return x }), rhat(func(x float64) float64 { return math.Abs(x - median) }))
}

func TestRHatAgreesWithTheTextbook(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		rng, n := newRand(rapid.Int().Draw(t, "seed")), rapid.IntRange(40, 300).Draw(t, "draws")
		grain := rapid.SampledFrom([]float64{0.25, 0.01, 1e-12}).Draw(t, "grain")
		chains := generate(rapid.IntRange(1, 5).Draw(t, "chains"), func(k int) []float64 {
			x := metropolis(rng, normalLogProb, 0, 2, n)
			return generate(n, func(t int) float64 { return grain * math.Round(float64(k+1)*x[t]/grain) })
		})
		near(t, "R-hat", diag.RHat(chains), textbookRHat(chains), 1e-10)
	})
}

// statistics returns one of nearly every statistic of two parameters.
func statistics(d *diag.Draws) map[string]float64 {
	r := d.Summary()[0]
	tau, _ := d.AutocorrTime(0)
	rMinus1, _ := d.RMinus1()
	s := map[string]float64{
		"mean": r.Mean, "sd": r.SD, "5%": r.Q5, "median": r.Median, "MCSE": r.MCSE, "MCSE of sd": r.SDMCSE,
		"R-hat": r.RHat, "bulk ESS": r.BulkESS, "count": d.EquivalentCount(),
		"quantile": d.Quantile(0, 0.3), "Gelman-Rubin": d.GelmanRubin(0), "split R-hat": d.SplitRHat(0),
		"Geweke": d.Geweke(0)[0], "time": tau, "R-1": rMinus1, "covariance": d.Covariance().At(0, 1),
		"correlation": d.Correlation().At(0, 1), "HDI": d.HDI(0, 0.6789).Lo, "burn-in": d.SuggestBurnIn(),
		"histogram": must(d.Histogram(0, 7)).Density[3], "tail ESS": r.TailESS,
		"WAIC": must(diag.WAIC(d)).ELPD,
	}
	return s
}

// repeatedChains returns chains of two parameters with repeat counts.
func repeatedChains(t *rapid.T) []diag.Chain {
	rng := newRand(rapid.Int().Draw(t, "seed"))
	return generate(rapid.IntRange(2, 4).Draw(t, "chains"), func(int) diag.Chain {
		n := rapid.IntRange(60, 200).Draw(t, "rows")
		return diag.Chain{Values: ar1Chains(rng, 2, n, 0.5), Repeats: generate(n, func(int) int { return rng.IntN(5) })}
	})
}

func expanded(d *diag.Draws) *diag.Draws {
	x, y := d.Param(0), d.Param(1)
	return must(diag.New(d.Params(), generate(len(x), func(k int) diag.Chain { return diag.Chain{Values: [][]float64{x[k], y[k]}} })...))
}

func sameStatistics(t *rapid.T, got, want *diag.Draws) {
	wanted := statistics(want)
	for name, x := range statistics(got) {
		near(t, name, x, wanted[name], 1e-8*(1+math.Abs(x)))
	}
}

func TestRepeatsEqualRepeatedRows(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		d := must(diag.New(diag.Named("x", "y"), repeatedChains(t)...))
		sameStatistics(t, d, expanded(d))

		burn, stride := rapid.IntRange(0, 40).Draw(t, "burn-in"), rapid.IntRange(1, 7).Draw(t, "stride")
		for k, got := range must(must(d.DropBurnIn(burn)).Thin(stride)).Param(1) {
			x := d.Param(1)[k][burn:]
			if want := generate((len(x)+stride-1)/stride, func(t int) float64 { return x[t*stride] }); !slices.Equal(got, want) {
				t.Fatalf("chain %d is %v, want %v", k, got, want)
			}
		}
	})
}

func TestEqualWeightsChangeNothing(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		chains := repeatedChains(t)
		plain := must(diag.New(diag.Named("x", "y"), chains...))
		w := rapid.SampledFrom([]float64{1, 3, 1e-300, 1e300}).Draw(t, "weight")
		for k := range chains {
			chains[k].Weights = slices.Repeat([]float64{w}, len(chains[k].Repeats))
		}
		sameStatistics(t, must(diag.New(plain.Params(), chains...)), plain)
	})
}

func TestUnitsChangeNothing(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		d := must(diag.New(diag.Named("x", "y"), repeatedChains(t)...))
		scale := math.Ldexp(1, rapid.IntRange(-900, 900).Draw(t, "exponent"))
		scaled := must(d.Map(d.Params(), func(dst, x []float64) { dst[0], dst[1] = scale*x[0], x[1] }))
		got, want := scaled.Summary()[0], d.Summary()[0]
		near(t, "sd", got.SD/scale, want.SD, 1e-12)
		near(t, "MCSE", got.MCSE/scale, want.MCSE, 1e-12)
		near(t, "MCSE of sd", got.SDMCSE/scale, want.SDMCSE, 1e-12)
		near(t, "R-hat", got.RHat, want.RHat, 1e-12)
		near(t, "R-1", must(scaled.RMinus1()), must(d.RMinus1()), 1e-12)
		near(t, "mode", must(scaled.Density(0)).Mode()/scale, must(d.Density(0)).Mode(), 1e-9)
	})
}

// Whatever New accepts, no method may panic or hang, and the verdict and the
// tables must print.
func TestAwkwardDrawsNeverPanic(t *testing.T) {
	skipIfShort(t)
	values := []float64{0, math.Copysign(0, -1), 1, -1, 1 + 0x1p-52, 0.5, 1e-320, 1e-200, 1e200, math.MaxFloat64, -math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN()}
	proptest.Check(t, func(t *rapid.T) {
		value := rapid.SampledFrom(rapid.SliceOfN(rapid.SampledFrom(values), 1, 5).Draw(t, "values"))
		weighted := rapid.Bool().Draw(t, "weighted")
		chains := generate(rapid.IntRange(1, 3).Draw(t, "chains"), func(int) (c diag.Chain) {
			n := rapid.SampledFrom([]int{0, 1, 2, 3, 13, 70}).Draw(t, "rows")
			c.Values = rapid.SliceOfN(rapid.SliceOfN(value, n, n), 2, 2).Draw(t, "draws")
			if rapid.Bool().Draw(t, "repeated") {
				c.Repeats = rapid.SliceOfN(rapid.IntRange(0, 3), n, n).Draw(t, "repeats")
			}
			if weighted {
				c.Weights = rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1e-320, 1e-30, 1, 3, 1e300}), n, n).Draw(t, "weights")
			}
			c.Ensemble, c.Unordered = rapid.IntRange(0, 1).Draw(t, "ensemble"), rapid.Bool().Draw(t, "unordered")
			return c
		})
		params := rapid.SliceOfN(rapid.SampledFrom([]diag.Param{{}, unit, positive, degrees}), 2, 2).Draw(t, "params")
		params[0].Name, params[1].Name = "x", "y"
		d, err := diag.New(params, chains...)
		if err != nil {
			t.Skip(err)
		}
		s, v := d.Summary(), d.Verdict(diag.Thresholds{})
		if text := s.String() + s.LaTeX() + v.String() + d.Interval(0, 0.68).String() + d.HDI(0, 1).String(); v.OK() || strings.Contains(text, "%!") {
			t.Fatal(text)
		}
		if p, err := d.Density(0); err == nil {
			p.Modes()
			if !(p.At(p.Mode()) > 0) {
				t.Fatalf("the density peaks at %g", p.At(p.Mode()))
			}
		}
		if p, err := d.Density2D(0, 1); err == nil {
			p.Levels(0, 0.68, 1)
		}
		_, _ = d.Histogram(0, 0)
		_, _ = d.Histogram2D(0, 1, 0)
		_, _ = d.RMinus1()
		_, _ = d.AutocorrTime(0)
		_, _ = d.NestedRHat(0, generate(len(chains), func(k int) int { return k }))
		_, _ = d.Thin(0)
		_, _ = d.DropFraction(d.SuggestBurnIn())
		_, _ = diag.LOO(d)
		_, _ = diag.WAIC(d)
		_, _ = diag.Merge(d, d)
		_, _ = d.Matrix()
		d.RankHistogram(0, 4)
		d.Geweke(0)
		d.GelmanRubin(0)
		d.Autocorrelation(0, 5)
		d.QuantileMCSE(0, 1)
		d.Correlation()
		d.ParetoK()
	})
}
