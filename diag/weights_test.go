package diag_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/diag"
)

// shiftTo reweights a standard normal to a normal of the given mean and sd.
func shiftTo(mean, sd float64) func([]float64) float64 {
	return func(x []float64) float64 { return normalLogProb((x[0]-mean)/sd) - normalLogProb(x[0]) }
}

// Over many runs, errors divided by their MCSE must have a root mean square of
// 1. With 200 runs that is known to 0.05.
func TestErrorsAreCalibrated(t *testing.T) {
	skipIfShort(t)
	for name, c := range map[string]struct {
		mean, sd float64
		run      func(*rand.Rand) *diag.Draws
	}{
		"unequal lengths": {0, 1, func(r *rand.Rand) *diag.Draws { return drawsOf(ar1(r, 3001, 0.7), ar1(r, 700, 0.7), ar1(r, 150, 0.7)) }},
		"reweighted": {0.8, 0.6, func(r *rand.Rand) *diag.Draws {
			return must(drawsOf(walks(r, 2.4, 1000)...).Reweight(shiftTo(0.8, 0.6)))
		}},
		"sorted importance samples": {0.8, 0.6, func(r *rand.Rand) *diag.Draws {
			c := diag.Chain{Values: [][]float64{slices.Sorted(slices.Values(ar1(r, 2000, 0)))}, Unordered: true}
			return must(must(diag.New(diag.Named("x"), c)).Reweight(shiftTo(0.8, 0.6)))
		}},
	} {
		const runs = 200
		var squares [3]float64
		for seed := range runs {
			d := c.run(newRand(seed))
			squares[0] += math.Pow((d.Mean(0)-c.mean)/d.MCSE(0), 2)
			squares[1] += math.Pow((d.SD(0)-c.sd)/d.SDMCSE(0), 2)
			squares[2] += math.Pow((d.Quantile(0, 0.8)-c.mean-0.841621*c.sd)/d.QuantileMCSE(0, 0.8), 2)
		}
		for j, what := range []string{"mean", "sd", "quantile"} {
			near(t, name+": rms z of the "+what, math.Sqrt(squares[j]/runs), 1, 0.2)
		}
	}
}

func TestImportanceWeightsAreNotRepeats(t *testing.T) {
	rng := newRand(1)
	c := diag.Chain{Values: [][]float64{ar1(rng, 4000, 0)}, Weights: generate(4000, func(t int) float64 { return float64(1 + 8*(t%2)) })}
	weighted := must(diag.New(diag.Named("x"), c))
	c.Repeats, c.Weights = generate(4000, func(t int) int { return int(c.Weights[t]) }), nil
	repeated := must(diag.New(diag.Named("x"), c))
	near(t, "mean", weighted.Mean(0), repeated.Mean(0), 1e-14)
	near(t, "equivalent count", weighted.EquivalentCount(), 20_000.0*20_000/(2000*82), 1e-8)
	near(t, "ESS", weighted.BulkESS(0), weighted.EquivalentCount(), 300)
	if weighted.Len() != 4000 || repeated.Len() != 20_000 || repeated.EquivalentCount() != 20_000 {
		t.Errorf("lengths %d and %d", weighted.Len(), repeated.Len())
	}
}

// Nested sampling lists its points by rising likelihood, which is no drift, and
// most of them weigh next to nothing.
func TestNestedSamples(t *testing.T) {
	const live = 500
	rng := newRand(1)
	c := diag.Chain{Values: make([][]float64, 1), Unordered: true}
	for volume := 1.0; volume > 1e-6; volume *= math.Exp(-rng.ExpFloat64() / live) {
		x := 1000 * volume * float64(2*rng.IntN(2)-1)
		c.Values[0], c.Weights = append(c.Values[0], x), append(c.Weights, volume*gauss(x))
	}
	d := must(diag.New(diag.Named("x"), c))
	if v := d.Verdict(diag.Thresholds{}); !v.OK() {
		t.Error(v)
	}
	p := must(d.Density(0))
	near(t, "peak", p.At(0), gauss(0), 0.05)
	near(t, "flank", p.At(1.5), gauss(1.5), 0.03)
	if _, err := d.DropFraction(0.3); err == nil || d.SuggestBurnIn() != 0 || len(p.Modes()) != 1 {
		t.Errorf("burn-in %g (%v), modes %v", d.SuggestBurnIn(), err, p.Modes())
	}
}

func TestParetoK(t *testing.T) {
	// The fit sees 949 weights, so its error is (1 + k)/31.
	for _, k := range []float64{0.2, 0.5, 1} {
		rng := newRand(1)
		c := diag.Chain{Values: [][]float64{ar1(rng, 100_000, 0)}, Weights: generate(100_000, func(int) float64 { return math.Exp(k * rng.ExpFloat64()) })}
		near(t, "k", must(diag.New(diag.Named("x"), c)).ParetoK(), k, 3*(1+k)/31)
	}
	d := drawsOf(ar1Chains(newRand(1), 4, 5000, 0)...)
	cut := func(x []float64) float64 { return math.Log(float64(min(int(x[0]+10)/10, 1))) }
	for name, logRatio := range map[string]func([]float64) float64{"near": shiftTo(0.5, 0.9), "cut": cut} {
		if v := must(d.Reweight(logRatio)).Verdict(diag.Thresholds{}); !v.OK() {
			t.Errorf("%s: %v", name, v)
		}
	}
	near(t, "mean after a cut", must(d.Reweight(cut)).Mean(0), math.Sqrt(2/math.Pi), 0.025)
	if v := must(d.Reweight(shiftTo(5, 1))).Verdict(diag.Thresholds{}); v.OK() || v.Problems[0].Symptom != diag.UnevenWeights {
		t.Errorf("far: %v", v)
	}
}

// A draw that has no weight must not count, even if it is not a number.
func TestWeightlessDrawsCountForNothing(t *testing.T) {
	d := drawsOf(ar1Chains(newRand(1), 4, 2000, 0)...)
	d = must(d.Reweight(func(x []float64) float64 { return math.Log(float64(min(int(x[0]+10)/10, 1))) }))
	d = must(d.Derive(diag.Param{Name: "root"}, func(x []float64) float64 { return math.Sqrt(x[0]) }))
	d = must(d.Derive(diag.Param{Name: "sign"}, func(x []float64) float64 { return math.Copysign(1, x[0]) }))
	near(t, "median", d.Summary()[1].Median, math.Sqrt(0.67449), 0.03)
	if v := d.Verdict(diag.Thresholds{}); !v.OK() || !slices.Equal(v.Constant, []string{"sign"}) {
		t.Error(v)
	}
}

func TestWeightedStatisticsMatchGonum(t *testing.T) {
	rng := newRand(1)
	d := must(diag.New(diag.Named("x", "y"), generate(2, func(k int) diag.Chain {
		n := 700 + 300*k
		return diag.Chain{Values: ar1Chains(rng, 2, n, 0.9), Repeats: generate(n, func(int) int { return 1 + rng.IntN(3) }), Weights: generate(n, func(int) float64 { return rng.Float64() })}
	})...))
	m, w := d.Matrix()
	var want mat.SymDense
	if stat.CovarianceMatrix(&want, m, w); !mat.EqualApprox(d.Covariance(), &want, 1e-12) {
		t.Errorf("covariance %v, want %v", d.Covariance(), &want)
	}
	if stat.CorrelationMatrix(&want, m, w); !mat.EqualApprox(d.Correlation(), &want, 1e-12) {
		t.Errorf("correlation %v, want %v", d.Correlation(), &want)
	}
	near(t, "mean", d.Mean(1), stat.Mean(mat.Col(nil, 1, m), w), 1e-13)
	if back, _ := must(diag.FromMatrix(d.Params(), m)).Matrix(); !mat.Equal(back, m) {
		t.Error("a matrix changed on its way through FromMatrix")
	}
}
