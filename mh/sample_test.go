package mh_test

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

func TestDrawsDependOnTheSeedAlone(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	target := zoo.Gaussian(3).Bent(0, 1, 0.5).Target(true)
	for _, method := range []mh.Method{nil, mh.Metropolis{}, mh.NUTS{}, mh.Metropolis{Proposal: mh.Box(1)}} {
		draw := func(cores, workers int, seed uint64) [][]float64 {
			runtime.GOMAXPROCS(cores)
			return converged(t, target, mh.Config{Method: method, Workers: workers, Seed: seed, MinESS: 300}).Draws.Param(1)
		}
		want := draw(1, 0, 0)
		for _, c := range [][2]int{{2, 0}, {8, 0}, {2, 1}, {4, 3}} {
			if !reflect.DeepEqual(draw(c[0], c[1], 0), want) {
				t.Errorf("%T: %d cores and %d workers give other draws", method, c[0], c[1])
			}
		}
		if slices.Equal(draw(2, 0, 1)[0][:50], want[0][:50]) || slices.Equal(want[0], want[1]) {
			t.Errorf("%T: two seeds or two chains give the same draws", method)
		}
	}
}

func TestOneWorkerIsTheCallersGoroutine(t *testing.T) {
	goroutine := func() string {
		stack := make([]byte, 32)
		return strings.Fields(string(stack[:runtime.Stack(stack, false)]))[1]
	}
	caller, strangers := goroutine(), 0
	converged(t, mh.Func(1, func(x []float64) float64 {
		if goroutine() != caller {
			strangers++
		}
		return bell(x)
	}), mh.Config{Workers: 1})
	if strangers > 0 {
		t.Errorf("%d calls came from other goroutines", strangers)
	}
}

func TestRunStopsAtItsThresholds(t *testing.T) {
	res := converged(t, zoo.Gaussian(3).Target(false), mh.Config{MinESS: 3000, MinTailESS: 5000, MaxRHat: 1.001})
	for i := range 3 {
		if d := res.Draws; d.BulkESS(i) < 3000 || d.TailESS(i) < 5000 || d.RHat(i) >= 1.001 || d.BulkESS(i) > 50_000 {
			t.Errorf("stopped at\n%v", res)
		}
	}
}

func TestFixedLengthIsJudgedUnlessSkipped(t *testing.T) {
	res, err := mh.Sample(t.Context(), mh.Func(2, bell), mh.Config{Draws: 50, Chains: 3})
	if !errors.Is(err, mh.ErrNotConverged) || !strings.Contains(err.Error(), "x[") || res.Draws.Len() != 150 {
		t.Errorf("got %v with %d draws", err, res.Draws.Len())
	}
	if res = converged(t, mh.Func(2, bell), mh.Config{Draws: 1, SkipVerdict: true}); res.Draws.Len() != 4 {
		t.Errorf("%d draws, want 4", res.Draws.Len())
	}
}

func TestBadStepsEndWithinTheEffortAndAreNamed(t *testing.T) {
	for want, step := range map[string]float64{"too small": 1e-3, "too large": 300} {
		res, err := mh.Sample(t.Context(), mh.Func(1, bell), mh.Config{Method: mh.Metropolis{Proposal: mh.Box(step)}, MaxEvaluations: 100_000})
		if !errors.Is(err, mh.ErrNotConverged) || !strings.Contains(err.Error(), want) || res.Draws == nil || res.Evaluations > 101_000 {
			t.Errorf("steps %s: got %v after %d evaluations", want, err, res.Evaluations)
		}
	}
}

func TestThinningAcceptanceAndLogProb(t *testing.T) {
	cfg := mh.Config{Method: mh.Metropolis{Proposal: mh.Box(3)}, Draws: 3000, Warmup: 100, SkipVerdict: true}
	all := converged(t, bounded(mh.Func(1, bell), -9, 9), cfg)
	cfg.Draws, cfg.Thin = 1000, 3
	thinned := converged(t, bounded(mh.Func(1, bell), -9, 9), cfg)
	chain := all.Draws.Chain(0)
	for i, x := range thinned.Draws.Param(0)[0] {
		if x != chain.Values[0][3*i+2] || chain.LogProb[3*i+2] != bell([]float64{x}) {
			t.Fatalf("thinned draw %d is not step %d, or its log density is not the Target's", i, 3*i+2)
		}
	}
	moves := len(slices.Compact(slices.Clone(chain.Values[0])))
	if got := all.Acceptance[0] * 3000; got < float64(moves)-1.5 || got > float64(moves)+0.5 || all.Warmup != 100 || thinned.Thin != 3 {
		t.Errorf("%g moves reported for %d distinct draws; warm-up %d, thinning %d", got, moves, all.Warmup, thinned.Thin)
	}
}

func TestCancellationKeepsTheDraws(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var calls atomic.Int64
	res, err := mh.Sample(ctx, mh.Func(1, func(x []float64) float64 {
		if calls.Add(1) == 20_000 {
			cancel()
		}
		return bell(x)
	}), mh.Config{Draws: 10_000_000})
	if !errors.Is(err, context.Canceled) || res.Draws.Len() < 10_000 || res.Draws.Len() > 10_000_000 {
		t.Errorf("got %v with %d draws", err, res.Draws.Len())
	}
}

func TestProgressGoesThroughThePhases(t *testing.T) {
	var phases []mh.Phase
	var last mh.Progress
	res := converged(t, mh.Func(2, bell), mh.Config{Progress: func(p mh.Progress) { phases, last = append(phases, p.Phase), p }})
	if want := []mh.Phase{mh.Starting, mh.WarmingUp, mh.Sampling, mh.Finished}; !slices.Equal(slices.Compact(phases), want) || last.ESS != res.Verdict.MinESS {
		t.Errorf("phases %v, ending with %+v", phases, last)
	}
}

func TestJudgeIgnoresArbitraryLabels(t *testing.T) {
	skipIfShort(t)
	mirrored := mh.With(zoo.Mix([]float64{0.5, 0.5}, zoo.Blob(1, -30, 1), zoo.Blob(1, 30, 1)).Target(true), mh.Info{
		DerivedNames: []string{"size"},
		Derive:       func(dst, x []float64) { dst[0] = max(x[0], -x[0]) },
	})
	converged(t, mirrored, mh.Config{Method: mh.NUTS{}, Judge: []string{"size"}})
}

// Longer runs make more steps but the same few allocations.
func TestStepsAllocateNothing(t *testing.T) {
	target := zoo.Declared(zoo.Gamma(3), zoo.Normal, zoo.Uniform).Target(true)
	for _, method := range []mh.Method{mh.Metropolis{}, mh.NUTS{}, mh.Metropolis{Proposal: mh.Box(1)}} {
		allocations := func(thin int) float64 {
			return testing.AllocsPerRun(1, func() {
				converged(t, target, mh.Config{Method: method, Workers: 1, Draws: 100, Thin: thin, SkipVerdict: true})
			})
		}
		if extra := allocations(101) - allocations(1); extra > 40 {
			t.Errorf("%T: 40,000 more steps make %g more allocations", method, extra)
		}
	}
}
