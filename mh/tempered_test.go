package mh_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

func flatCube(dim int, half float64) mh.Prior {
	return mh.FlatPrior(slices.Repeat([]float64{-half}, dim), slices.Repeat([]float64{half}, dim))
}

// shareNear returns the share of the draws whose first two parameters are within 14 of centre.
func shareNear(d *diag.Draws, centre []float64) (share float64) {
	x, y := slices.Concat(d.Param(0)...), slices.Concat(d.Param(1)...)
	for i := range x {
		if math.Hypot(x[i]-centre[0], y[i]-centre[1]) < 14 {
			share += 1 / float64(len(x))
		}
	}
	return share
}

func TestTemperedWeighsThreeModes(t *testing.T) {
	layouts := map[string][3][2]float64{"row": {{-30, 0}, {0, 0}, {30, 0}}, "triangle": {{-15, 0}, {15, 0}, {0, 26}}}
	for name, layout := range layouts {
		for _, dim := range []int{2, 10} {
			for _, prior := range []bool{true, false} {
				t.Run(fmt.Sprint(name, dim, prior), func(t *testing.T) {
					if dim > 2 && testing.Short() {
						t.Skip("slow")
					}
					law, centres := zoo.ThreeModes(dim, layout)
					target := law.Target(false)
					if prior {
						target = mh.Posterior(flatCube(dim, 60), target)
					}
					res := converged(t, target, mh.Config{Method: mh.Tempered{}, Init: centres[:1]})
					if len(res.Tempering.Modes) != 3 {
						t.Fatalf("want three modes:\n%v", res.Tempering)
					}
					for m, want := range []float64{0.1, 0.3, 0.6} {
						got, reported := shareNear(res.Draws, centres[m]), res.Tempering.Modes[2-m]
						if math.Abs(got-want) > 0.03 || math.Abs(reported.Weight-want) > zoo.MaxZ*reported.Error {
							t.Errorf("the mode of weight %v has %.3f of the draws, and is reported as %v", want, got, reported)
						}
					}
					if z, err := res.Evidence(); prior && math.Abs(z.Log+float64(dim)*math.Log(120)) > 0.02 || !prior && !errors.Is(err, mh.ErrNoEvidence) {
						t.Errorf("the evidence is %v, %v", z, err)
					}
				})
			}
		}
	}
}

// With a user's proposal and start nothing is climbed or fitted, so the swaps
// alone carry the chains between the modes.
func TestSwapsAloneWeighModes(t *testing.T) {
	skipIfShort(t)
	law := zoo.Mix([]float64{0.25, 0.75}, zoo.Blob(1, -6, 0.5), zoo.Blob(1, 6, 0.7))
	refs := law.Reference(200_000, rand.New(rand.NewPCG(1, 2)))
	var scores zoo.Scores
	for seed := range uint64(28) {
		target := law.Target(false)
		if seed%2 == 0 {
			target = mh.Posterior(flatCube(1, 20), target)
		}
		method := mh.Tempered{Method: mh.Metropolis{Proposal: mh.Box(1.5)}}
		scores.AddAll(converged(t, target, mh.Config{Method: method, Init: [][]float64{{-6}}, MinESS: 400, Seed: seed}).Draws, refs)
	}
	if err := scores.Err(); err != nil {
		t.Error(err)
	}
}

func TestTemperedKeepsToALattice(t *testing.T) {
	skipIfShort(t)
	// Twelve spins that all attract each other, in a weak field. The sum is far
	// too slow to change sign by single flips.
	const n, coupling, field = 12, 0.25, 0.04
	energy := func(sum float64) float64 { return coupling*sum*sum/2 + field*sum }
	total := func(x []float64) (sum float64) {
		for _, spin := range x {
			sum += spin
		}
		return sum
	}
	target := mh.With(mh.Func(n, func(x []float64) float64 { return energy(total(x)) }),
		mh.Info{DerivedNames: []string{"sum"}, Derive: func(dst, x []float64) { dst[0] = total(x) }})
	flip := mh.ProposalFunc(func(dst, _ []float64, rng *rand.Rand) float64 {
		dst[rng.IntN(n)] *= -1
		return 0
	})
	var mass, mean float64
	for state := range 1 << n {
		sum := 0.0
		for i := range n {
			sum += float64(2*(state>>i&1) - 1)
		}
		mass, mean = mass+math.Exp(energy(sum)), mean+sum*math.Exp(energy(sum))
	}
	res := converged(t, target, mh.Config{
		Method: mh.Tempered{Method: mh.Metropolis{Proposal: flip}}, Init: [][]float64{slices.Repeat([]float64{-1}, n)}, MinESS: 400,
	})
	if got, want := res.Draws.Mean(n), mean/mass; math.Abs(got-want) > zoo.MaxZ*res.Draws.MCSE(n) {
		t.Errorf("the mean sum is %v for %v", got, want)
	}
	if i := slices.IndexFunc(res.Draws.Param(0)[0], func(v float64) bool { return math.Abs(v) != 1 }); i >= 0 {
		t.Errorf("draw %d has left the lattice", i)
	}
}

func TestTemperedWrapsOtherMethods(t *testing.T) {
	skipIfShort(t)
	law := zoo.Mix([]float64{0.25, 0.75}, zoo.Blob(2, -6, 1), zoo.Blob(2, 6, 1))
	refs := law.Reference(200_000, rand.New(rand.NewPCG(1, 2)))
	gibbs := mh.Gibbs{Draw: func(dst, _ []float64, rng *rand.Rand) { dst[0] = rng.NormFloat64() }}
	var scores zoo.Scores
	for seed, inner := range []mh.Method{
		mh.Metropolis{}, mh.NUTS{}, mh.Slice{}, mh.FastSlow{Slow: 1, CostRatio: 4},
		mh.Blocks{{Params: []int{0}, Method: mh.NUTS{}}, {Params: []int{1}, Method: gibbs}},
		mh.RandomBlocks{{Params: []int{0}, Method: mh.Metropolis{Proposal: mh.Box(2)}}, {Params: []int{1}}},
	} {
		for _, target := range []mh.Target{law.Target(true), mh.Posterior(flatCube(2, 20), law.Target(true))} {
			res := converged(t, target, mh.Config{Method: mh.Tempered{Method: inner}, Init: [][]float64{{-6, 0}}, MinESS: 400, Seed: uint64(seed)})
			scores.AddAll(res.Draws, refs)
			if z, err := res.Evidence(); err == nil && math.Abs(z.Log+2*math.Log(40)) > zoo.MaxZ*z.Error {
				t.Errorf("%T: the log evidence is %v", inner, z)
			}
		}
	}
	if err := scores.Err(); err != nil {
		t.Error(err)
	}
}

func TestTemperedDiscreteAndPeriodicParameters(t *testing.T) {
	// A count is 0 or 9, at odds of 1 to 3, and an angle has equal peaks at 1 and 1 + pi.
	target := mh.With(mh.Func(2, func(x []float64) float64 {
		return max(-20*x[0], math.Log(3)-20*(9-x[0])) + 30*math.Cos(2*(x[1]-1))
	}), mh.Info{Constraints: []mh.Constraint{mh.Discrete(0, 0, 9), mh.Periodic(1, 0, 2*math.Pi)}})
	method := mh.Tempered{Method: mh.Slice{}}
	d, _ := converged(t, target, mh.Config{Method: method, Init: [][]float64{{0, 1}}, MinESS: 400, Judge: []string{"x[1]"}}).
		Draws.Map(diag.Named("count", "side"), func(dst, x []float64) { dst[0], dst[1] = x[0], math.Cos(x[1]-1) })
	for i, want := range []float64{6.75, 0} {
		if math.Abs(d.Mean(i)-want) > zoo.MaxZ*d.MCSE(i) || d.BulkESS(i) < 100 {
			t.Errorf("want a mean %s of %v:\n%v", d.Names()[i], want, d.Summary())
		}
	}
}

func TestTemperedHeavyTailsNeedNoPrior(t *testing.T) {
	law := zoo.Product(zoo.StudentT(1))
	var scores zoo.Scores
	scores.AddAll(converged(t, law.Target(false), mh.Config{Method: mh.Tempered{}}).Draws, law.Reference(100_000, rand.New(rand.NewPCG(1, 2))))
	if scores.Worst > zoo.MaxZ {
		t.Error(scores.Where)
	}
}

// The likelihood is slow where x > 0, which would draw the chains there if
// replicas in mid-move took part in swaps or gave draws.
func TestAnytimeSwapsIgnoreTheCost(t *testing.T) {
	uneven := mh.Func(1, func(x []float64) float64 {
		for start := time.Now(); x[0] > 0 && time.Since(start) < 5*time.Microsecond; {
		}
		return -x[0]*x[0]/2 - math.Log(2*math.Pi)/2
	})
	for _, workers := range []int{1, 4} {
		res, err := mh.Sample(t.Context(), mh.Posterior(flatCube(1, 30), uneven), mh.Config{
			Method: mh.Tempered{Anytime: true, Rungs: 6}, Chains: 2, Workers: workers, Draws: 4000, SkipVerdict: true,
		})
		if err != nil {
			t.Fatal(err)
		}
		// The run cannot be seeded, so the limit is one that chance does not reach.
		z, _ := res.Evidence()
		if d := res.Draws; math.Abs(d.Mean(0)) > 6*d.MCSE(0) || d.MCSE(0) > 0.05 || math.Abs(z.Log+math.Log(60)) > 6*z.Error || res.Tempering.RoundTrips == 0 {
			t.Errorf("%d workers: mean %v ± %v\n%v", workers, d.Mean(0), d.MCSE(0), res.Tempering)
		}
	}
}

func TestTemperedUsesSpareCoresForTheSameDraws(t *testing.T) {
	var calls, inside, most atomic.Int64
	slow := mh.Func(1, func(x []float64) float64 {
		most.Store(max(most.Load(), inside.Add(1)))
		defer inside.Add(-1)
		if calls.Add(1)%4 == 0 {
			time.Sleep(100 * time.Microsecond)
		}
		return -x[0] * x[0] / 2
	})
	run := func(workers int) *mh.Result {
		calls.Store(0)
		most.Store(0)
		res := converged(t, mh.Posterior(flatCube(1, 100), slow), mh.Config{
			Method: mh.Tempered{Rungs: 8}, Chains: 1, Workers: workers, Warmup: 30, Draws: 40, SkipVerdict: true,
		})
		if int(calls.Load()) != res.Evaluations {
			t.Errorf("%d calls are reported as %d", calls.Load(), res.Evaluations)
		}
		if n := int(most.Load()); n > workers || n < min(workers, 2) {
			t.Errorf("%d workers made up to %d calls at once", workers, n)
		}
		return res
	}
	one, three := run(1), run(3)
	if !reflect.DeepEqual(one.Draws.Chain(0), three.Draws.Chain(0)) || !reflect.DeepEqual(one.Tempering, three.Tempering) {
		t.Error("the run depends on the number of workers")
	}
}

func TestLaddersAndEnsemblesStepWithoutAllocating(t *testing.T) {
	skipIfShort(t)
	law, _ := zoo.ThreeModes(2, [3][2]float64{{-9, 0}, {0, 0}, {9, 0}})
	for _, method := range []mh.Method{mh.Tempered{}, mh.Tempered{Method: mh.NUTS{}}, mh.Tempered{Anytime: true}, mh.Ensemble{}} {
		allocs := func(thin int) float64 {
			return testing.AllocsPerRun(1, func() {
				converged(t, mh.Posterior(flatCube(2, 30), law.Target(true)),
					mh.Config{Method: method, Chains: 1, Warmup: 60, Draws: 10, Thin: thin, SkipVerdict: true})
			})
		}
		if extra := allocs(101) - allocs(1); extra > 100 {
			t.Errorf("%+v: a thousand more steps allocate %v more times", method, extra)
		}
	}
}

func TestTooFewRoundTripsAreNotConverged(t *testing.T) {
	skipIfShort(t)
	// The cold rung mixes well, but two rungs cannot span so wide a prior.
	res, err := mh.Sample(t.Context(), mh.Posterior(flatCube(4, 100), zoo.Gaussian(4).Target(false)),
		mh.Config{Method: mh.Tempered{Rungs: 2}, Draws: 1500})
	if !errors.Is(err, mh.ErrNotConverged) || !strings.Contains(err.Error(), "round trips") || !strings.Contains(err.Error(), "more Rungs") || !res.Verdict.OK() {
		t.Errorf("got %v\n%v", err, res.Verdict)
	}
}

func TestAPanicOnAHotRungNamesItsPoint(t *testing.T) {
	target := mh.Posterior(flatCube(1, 100), mh.Func(1, func(x []float64) float64 {
		if x[0] > 90 {
			panic("out of the table")
		}
		return -x[0] * x[0] / 2
	}))
	for _, method := range []mh.Tempered{{}, {Anytime: true}} {
		for _, workers := range []int{1, 8} {
			method.Method = mh.Metropolis{Proposal: mh.Box(1)}
			_, err := mh.Sample(t.Context(), target, mh.Config{Method: method, Chains: 2, Workers: workers, Warmup: mh.NoWarmup, Init: [][]float64{{0}}})
			if at, ok := errors.AsType[*mh.PointError](err); !ok || !errors.Is(err, mh.ErrPanic) || at.Point[0] <= 90 {
				t.Errorf("%+v, %d workers: %v", method, workers, err)
			}
		}
	}
}

func TestTemperedRefusals(t *testing.T) {
	bare := zoo.Gaussian(2).Target(true)
	forgetful := mh.With(bare, mh.Info{Prior: flatCube(2, 1)})
	noGradient := mh.With(bare, mh.Info{Prior: struct{ mh.Prior }{flatCube(2, 50)}})
	for _, c := range []struct {
		target mh.Target
		method mh.Method
		kind   error
		words  string
	}{
		{bare, mh.Tempered{Rungs: 1}, mh.ErrConfig, "Rungs is 1"},
		{bare, mh.Tempered{Rungs: 2, Anytime: true}, mh.ErrConfig, "3 Rungs"},
		{bare, mh.Tempered{EvidenceError: math.NaN()}, mh.ErrConfig, "EvidenceError is NaN"},
		{bare, mh.Tempered{EvidenceError: 0.1}, mh.ErrNoEvidence, "no proper prior"},
		{bare, mh.Tempered{Method: &mh.Tempered{}}, mh.ErrConfig, "cannot be nested"},
		{bare, mh.Tempered{Method: mh.Ensemble{}}, mh.ErrConfig, "cannot wrap Ensemble"},
		{bare, mh.Blocks{{Params: []int{0, 1}, Method: mh.Tempered{}}}, mh.ErrConfig, "cannot be the Method of a block"},
		{bare, mh.Blocks{{Params: []int{0, 1}, Method: mh.Ensemble{}}}, mh.ErrConfig, "cannot be the Method of a block"},
		{mh.With(bare, mh.Info{Constraints: []mh.Constraint{mh.Periodic(0, -9, 9)}}), mh.Ensemble{}, mh.ErrConfig, "periodic"},
		{noGradient, mh.Tempered{Method: mh.NUTS{}}, mh.ErrConfig, "prior has no gradient"},
		{forgetful, mh.Tempered{}, mh.ErrConfig, "prior is zero where the Target is not"},
		{mh.With(bare, mh.Info{Prior: flatCube(3, 9)}), mh.Tempered{}, mh.ErrConfig, "prior has 3 parameters"},
		{mh.Posterior(nil, bare), nil, mh.ErrConfig, "prior is nil"},
		{mh.Posterior(flatCube(2, math.Inf(1)), bare), nil, mh.ErrConfig, "finite bounds"},
		{mh.Temperature(bare, 0), nil, mh.ErrConfig, "temperature is 0"},
		{mh.Temperature(nil, 2), nil, mh.ErrConfig, "Target is nil"},
		{bare, mh.Ensemble{Walkers: 3}, mh.ErrConfig, "at least 4"},
		{bare, mh.Ensemble{Walkers: 1e6}, mh.ErrTooLarge, "limit"},
		{bare, mh.Ensemble{Stretch: -1}, mh.ErrConfig, "not negative"},
	} {
		if _, err := mh.Sample(t.Context(), c.target, mh.Config{Method: c.method}); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.words) {
			t.Errorf("got %v, want %v with %q", err, c.kind, c.words)
		}
	}
}
