package diag_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/diag"
)

// walks returns four Metropolis chains on a standard normal, started from it.
func walks(rng *rand.Rand, step float64, n int) [][]float64 {
	return generate(4, func(int) []float64 { return metropolis(rng, normalLogProb, rng.NormFloat64(), step, n) })
}

func mixtureLogProb(gap float64) func(float64) float64 {
	return func(x float64) float64 { return math.Log(gauss(x-gap/2) + gauss(x+gap/2)) }
}

// walkIn returns the first coordinate of a well-tuned random walk in many dimensions.
func walkIn(rng *rand.Rand, dim, n int) []float64 {
	x, y := ar1(rng, dim, 0), make([]float64, dim)
	return generate(n, func(int) float64 {
		gain := 0.0
		for i := range y {
			y[i] = x[i] + 2.38/math.Sqrt(float64(dim))*rng.NormFloat64()
			gain += normalLogProb(y[i]) - normalLogProb(x[i])
		}
		if -rng.ExpFloat64() < gain {
			x, y = y, x
		}
		return x[0]
	})
}

// ailments are runs whose fault is known by construction.
var ailments = []struct {
	name string
	want diag.Symptom
	run  func(*rand.Rand) [][]float64
}{
	{"small steps", diag.StepsTooSmall, func(r *rand.Rand) [][]float64 { return walks(r, 0.15, 2000) }},
	{"minute steps", diag.StepsTooSmall, func(r *rand.Rand) [][]float64 { return walks(r, 0.005, 2000) }},
	{"small steps near a bound", diag.StepsTooSmall, func(r *rand.Rand) [][]float64 {
		exponential := func(x float64) float64 { return math.Log(max(math.Copysign(1, x), 0)) - x }
		return generate(4, func(int) []float64 { return metropolis(r, exponential, 1, 0.05, 10_000) })
	}},
	{"large steps", diag.StepsTooLarge, func(r *rand.Rand) [][]float64 { return walks(r, 60, 2000) }},
	{"huge steps", diag.StepsTooLarge, func(r *rand.Rand) [][]float64 { return walks(r, 600, 2000) }},
	{"short", diag.TooFewDraws, func(r *rand.Rand) [][]float64 { return walks(r, 2.4, 150) }},
	{"very short", diag.TooFewDraws, func(r *rand.Rand) [][]float64 { return walks(r, 2.4, 30) }},
	{"short in 30 dimensions", diag.TooFewDraws, func(r *rand.Rand) [][]float64 {
		return generate(4, func(int) []float64 { return walkIn(r, 30, 1500) })
	}},
	{"one frozen chain", diag.Stuck, func(r *rand.Rand) [][]float64 {
		return append(walks(r, 2.4, 2000), slices.Repeat([]float64{r.NormFloat64()}, 2000))
	}},
	{"one frozen chain in hundreds", diag.Stuck, func(r *rand.Rand) [][]float64 {
		return append(ar1Chains(r, 200, 300, 0), slices.Repeat([]float64{0.67}, 300))
	}},
	{"caught by a spike", diag.Stuck, func(r *rand.Rand) [][]float64 {
		chains := walks(r, 2.4, 2000)
		copy(chains[2][1000:], slices.Repeat([]float64{2.5}, 1000))
		return chains
	}},
	{"burn-in left in", diag.Drift, func(r *rand.Rand) [][]float64 {
		return generate(4, func(int) []float64 { return metropolis(r, normalLogProb, 200, 2.4, 2000) })
	}},
	{"burn-in from both sides", diag.Drift, func(r *rand.Rand) [][]float64 {
		return generate(4, func(k int) []float64 { return metropolis(r, normalLogProb, float64(k%2*600-300), 2.4, 2000) })
	}},
	{"never arrives", diag.Drift, func(r *rand.Rand) [][]float64 {
		return generate(4, func(int) []float64 { return metropolis(r, normalLogProb, 1e4, 2.4, 2000) })
	}},
	{"a chain in each mode", diag.DifferentModes, func(r *rand.Rand) [][]float64 {
		return generate(4, func(k int) []float64 { return metropolis(r, mixtureLogProb(30), float64(k%2*30-15), 2.4, 2000) })
	}},
	{"one chain in another mode", diag.DifferentModes, func(r *rand.Rand) [][]float64 {
		return generate(4, func(k int) []float64 { return metropolis(r, mixtureLogProb(30), float64(k/3*30-15), 0.7, 2000) })
	}},
	{"rare hops", diag.DifferentModes, func(r *rand.Rand) [][]float64 {
		return generate(4, func(k int) []float64 { return metropolis(r, mixtureLogProb(10), float64(k%2*10-5), 2.4, 2000) })
	}},
	{"one seed for two chains", diag.Copies, func(r *rand.Rand) [][]float64 {
		chains := walks(r, 2.4, 4000)
		return append(chains, chains[1])
	}},
	{"a copy cut short", diag.Copies, func(r *rand.Rand) [][]float64 {
		chains := walks(r, 2.4, 4000)
		return append(chains, chains[1][:3000])
	}},
	{"a copy without burn-in", diag.Copies, func(r *rand.Rand) [][]float64 {
		chains := walks(r, 2.4, 4000)
		return append(chains, chains[1][777:])
	}},
}

// No ailing run may pass, and nine in ten must get the right name.
func TestSymptoms(t *testing.T) {
	skipIfShort(t)
	const runs = 50
	for _, ailment := range ailments {
		got := map[diag.Symptom]int{}
		for seed := range runs {
			v := drawsOf(ailment.run(newRand(seed))...).Verdict(diag.Thresholds{})
			if v.OK() {
				t.Fatalf("%s, seed %d: %v", ailment.name, seed, v)
			}
			got[v.Problems[0].Symptom]++
		}
		if got[ailment.want] < runs*9/10 {
			t.Errorf("%s: diagnoses %v, want %v", ailment.name, got, ailment.want)
		}
	}
}

func TestHealthyRunsPass(t *testing.T) {
	skipIfShort(t)
	each := func(f func(*rand.Rand) float64) func(*rand.Rand) [][]float64 {
		return func(r *rand.Rand) [][]float64 {
			return generate(4, func(int) []float64 { return generate(1000, func(int) float64 { return f(r) }) })
		}
	}
	for name, run := range map[string]func(*rand.Rand) [][]float64{
		"tuned":         func(r *rand.Rand) [][]float64 { return walks(r, 2.4, 4000) },
		"slow but long": func(r *rand.Rand) [][]float64 { return walks(r, 30, 20_000) },
		"antithetic":    func(r *rand.Rand) [][]float64 { return ar1Chains(r, 4, 1000, -0.6) },
		"one chain":     func(r *rand.Rand) [][]float64 { return ar1Chains(r, 1, 8000, 0.5) },
		"many chains":   func(r *rand.Rand) [][]float64 { return ar1Chains(r, 1000, 100, 0) },
		"unequal": func(r *rand.Rand) [][]float64 {
			return [][]float64{ar1(r, 9001, 0.5), ar1(r, 3000, 0.5), ar1(r, 40, 0.5), ar1(r, 1, 0.5), {}}
		},
		"cauchy":         each(func(r *rand.Rand) float64 { return r.NormFloat64() / r.NormFloat64() }),
		"two peaks":      each(twoPeaks(20)),
		"coin":           each(func(r *rand.Rand) float64 { return float64(r.IntN(2)) }),
		"rare event":     each(func(r *rand.Rand) float64 { return float64(r.IntN(500) / 499) }),
		"near sure":      each(func(r *rand.Rand) float64 { return float64(min(r.IntN(100), 1)) }),
		"spike and slab": each(func(r *rand.Rand) float64 { return float64(r.IntN(10)/9) * r.NormFloat64() }),
	} {
		for seed := range 20 {
			if v := drawsOf(run(newRand(seed))...).Verdict(diag.Thresholds{}); !v.OK() {
				t.Errorf("%s, seed %d: %v", name, seed, v)
			}
		}
	}
}

func TestSymptomsOfReferenceCases(t *testing.T) {
	for name, want := range map[string]diag.Symptom{
		"shifted": diag.DifferentModes, "scaled": diag.DifferentModes, "trend": diag.Drift,
		"stuck": diag.Stuck, "all_stuck": diag.Stuck, "constant": diag.Stuck,
		"has_nan": diag.NotFinite, "has_inf": diag.NotFinite,
		"short5": diag.TooFewDraws, "short20": diag.TooFewDraws, "ar1_pos": diag.TooFewDraws,
	} {
		v := drawsOf(readColumns(name + ".csv")...).Verdict(diag.Thresholds{})
		if v.OK() || v.Problems[0].Symptom != want || !strings.Contains(v.String(), want.Advice()) {
			t.Errorf("%s: want %v, got %v", name, want, v)
		}
	}
}

func TestStuckChainKeepsItsNumbersAndIsNamed(t *testing.T) {
	d := drawsOf(append(ar1Chains(newRand(1), 3, 500, 0), make([]float64, 500))...)
	p := d.Verdict(diag.Thresholds{}).Problems[0]
	if p.Param != "x" || p.Symptom != diag.Stuck || p.Chain != 3 || !(p.TailESS > 0) || p.TailESS != d.TailESS(0) {
		t.Errorf("got %#v", p)
	}
	if _, err := d.AutocorrTime(0); !errors.Is(err, diag.ErrConstant) || !strings.Contains(err.Error(), "chain 3") {
		t.Errorf("AutocorrTime: %v", err)
	}
}

func TestNaNNeverPasses(t *testing.T) {
	nan := math.NaN()
	d := drawsOf(slices.Repeat([]float64{nan}, 100), slices.Repeat([]float64{nan}, 100))
	v := d.Verdict(diag.Thresholds{MaxRHat: math.Inf(1), MinESS: -1})
	for _, x := range []float64{d.RHat(0), d.BulkESS(0), d.TailESS(0), d.MCSE(0), v.MaxRHat, v.MinESS} {
		near(t, "statistic", x, nan, 0)
	}
	if v.OK() || v.Constant != nil || !strings.Contains(v.String(), "x: not finite: row 0 of chain 0 is NaN") {
		t.Error(v)
	}
	healthy := drawsOf(ar1Chains(newRand(1), 4, 1000, 0)...)
	for _, thresholds := range []diag.Thresholds{{MaxRHat: nan}, {MinESS: nan}, {MinTailESS: nan}, {MinESS: 1e4}, {MinTailESS: 1e4}, {MaxRHat: 0.9}} {
		if healthy.Verdict(thresholds).OK() {
			t.Errorf("passed %+v", thresholds)
		}
	}
	if (diag.Verdict{}).OK() {
		t.Error("the zero Verdict passed")
	}
}

func TestConstantIsNoProblem(t *testing.T) {
	rng := newRand(1)
	d := must(diag.New(diag.Named("fixed", "x"), generate(4, func(int) diag.Chain {
		return diag.Chain{Values: [][]float64{slices.Repeat([]float64{0.1}, 1000), ar1(rng, 1000, 0)}}
	})...))
	if v := d.Verdict(diag.Thresholds{}); !v.OK() || !slices.Equal(v.Constant, []string{"fixed"}) || v.MaxRHat != d.RHat(1) {
		t.Error(v)
	}
	if table := d.Summary().String(); !strings.Contains(table, "constant") || strings.Contains(table, "NaN") {
		t.Error(table)
	}
}

func TestDivergences(t *testing.T) {
	for divergent, ok := range map[int]bool{3: true, 100: false} {
		chains := chainsOf(ar1Chains(newRand(1), 4, 1000, 0)...)
		chains[1].Stats = map[string][]float64{"divergent": append(make([]float64, 1000-divergent), slices.Repeat([]float64{1}, divergent)...)}
		v := must(diag.New(diag.Named("x"), chains...)).Verdict(diag.Thresholds{})
		if v.OK() != ok || v.Divergent != divergent || !strings.Contains(strings.ToLower(v.String()), "diverge") {
			t.Error(v)
		}
	}
}

// Walkers that are short on their own are judged as an ensemble, and ensembles
// against each other.
func TestWalkersAreComparedByEnsemble(t *testing.T) {
	ensembles := func(shift float64) *diag.Draws {
		chains := chainsOf(ar1Chains(newRand(1), 64, 1000, 0.9)...)
		for k := range chains {
			chains[k].Ensemble = 1 + k%2
			floats.AddConst(shift*float64(k%2), chains[k].Values[0])
		}
		return must(diag.New(diag.Named("x"), chains...))
	}
	if d := ensembles(0); d.RHat(0) > 1.003 || d.GelmanRubin(0) > 1.003 || must(d.RMinus1()) > 0.005 || !d.Verdict(diag.Thresholds{}).OK() {
		t.Errorf("R-hat %g: %v", d.RHat(0), d.Verdict(diag.Thresholds{}))
	}
	d := ensembles(1)
	near(t, "R-1 of two ensembles one sd apart", must(d.RMinus1()), 0.5, 0.1)
	near(t, "their Gelman-Rubin", d.GelmanRubin(0), math.Sqrt(1.5), 0.05)
	if d.Verdict(diag.Thresholds{}).OK() {
		t.Error("ensembles that disagree passed")
	}
	one := must(diag.New(d.Params(), generate(32, func(k int) diag.Chain { return d.Chain(2 * k) })...))
	if v := one.Verdict(diag.Thresholds{}); !strings.Contains(v.String(), "One ensemble") {
		t.Error(v)
	}
}

func TestPeriodicIsJudgedOnTheCircle(t *testing.T) {
	chains := ar1Chains(newRand(1), 4, 2000, 0.5)
	straight := drawsOf(chains...).Summary()[0]
	for _, x := range chains {
		for t := range x {
			x[t] = math.Mod(358+10*x[t], 360)
		}
	}
	angle := degrees
	angle.Name = "angle"
	d := must(diag.New([]diag.Param{angle}, chainsOf(chains...)...))
	r := d.Summary()[0]
	near(t, "mean", r.Mean, 358+10*straight.Mean, 1e-9)
	near(t, "sd", r.SD, 10*straight.SD, 1e-9)
	near(t, "95%", r.Q95, 358+10*straight.Q95, 1e-9)
	near(t, "R-hat", r.RHat, straight.RHat, 1e-5)
	near(t, "ESS", d.Verdict(diag.Thresholds{}).MinESS, straight.BulkESS, 1e-6)
}

func TestGoroutinesMayShareDraws(t *testing.T) {
	d := must(benchDraws(4, 500, 4, 0.5).Reweight(shiftTo(0.3, 0.9)))
	results := make([][2]float64, 4)
	var wg sync.WaitGroup
	for g := range results {
		wg.Go(func() { results[g] = [2]float64{must(d.Density2D(0, 1)).At(0, 0), d.Summary()[0].MCSE} })
	}
	wg.Wait()
	if len(slices.Compact(results)) != 1 {
		t.Errorf("the goroutines disagree: %v", results)
	}
}

func TestResultsDoNotDependOnCores(t *testing.T) {
	d := benchDraws(4, 801, 40, 0.5)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	summary, verdict := d.Summary(), d.Verdict(diag.Thresholds{}).String()
	runtime.GOMAXPROCS(4)
	if !slices.Equal(d.Summary(), summary) || d.Verdict(diag.Thresholds{}).String() != verdict {
		t.Error("four cores gave other results than one")
	}
}
