package mh_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/mhtest"
)

// converged samples t, and ends the test unless that succeeds.
func converged(t *testing.T, target mh.Target, cfg mh.Config) *mh.Result {
	t.Helper()
	res, err := mh.Sample(t.Context(), target, cfg)
	if err != nil {
		t.Fatalf("seed %d: %v", cfg.Seed, err)
	}
	return res
}

// scoreLaw adds the errors of runs on l, from seed 0 on, to scores.
func scoreLaw(t *testing.T, scores *zoo.Scores, l zoo.Law, gradient bool, cfg mh.Config, seeds int) {
	t.Helper()
	refs := l.Reference(40_000, rand.New(rand.NewPCG(7, 7)))
	var own zoo.Scores
	for cfg.Seed = 0; cfg.Seed < uint64(seeds); cfg.Seed++ {
		own.AddAll(converged(t, l.Target(gradient), cfg).Draws, refs)
	}
	if own.Worst >= zoo.MaxZ {
		t.Errorf("%s: %v", l.Name, own.Err())
	}
	scores.Z = append(scores.Z, own.Z...)
}

func TestDefaultOnHardTargets(t *testing.T) {
	seeds := 3
	if testing.Short() {
		seeds = 1
	}
	for _, gradient := range []bool{false, true} {
		t.Run(fmt.Sprint("gradient=", gradient), func(t *testing.T) {
			var scores zoo.Scores
			for _, l := range zoo.Hard() {
				scoreLaw(t, &scores, l, gradient, mh.Config{}, seeds)
			}
			if err := scores.Err(); err != nil {
				t.Error(err)
			}
		})
	}
}

// The first runs of the calibration study, in few enough dimensions to be quick.
func TestRandomTargetsAreCalibrated(t *testing.T) {
	if testing.Short() {
		t.Skip("takes some seconds")
	}
	var scores zoo.Scores
	for seed := range uint64(100) {
		if trial := zoo.NewTrial(seed); trial.Law.Dim <= 12 {
			own := trial.Score(converged(t, trial.Target, mh.Config{Seed: seed}).Draws)
			if scores.Z = append(scores.Z, own.Z...); own.Worst >= zoo.MaxZ {
				t.Errorf("seed %d, %s: %v", seed, trial.Law.Name, own.Err())
			}
		}
	}
	if err := scores.Err(); err != nil {
		t.Error(err)
	}
}

func TestScoresCatchASlightlyWrongDensity(t *testing.T) {
	right := zoo.Gaussian(3)
	wrong := right.Scaled([]float64{0, 0, 0}, []float64{1, 1, 1.2})
	var scores zoo.Scores
	scores.AddAll(converged(t, wrong.Target(false), mh.Config{}).Draws, right.Reference(40_000, rand.New(rand.NewPCG(7, 7))))
	if scores.Worst < zoo.MaxZ {
		t.Errorf("a width 20%% too large scores only %.1f", scores.Worst)
	}
}

func TestConstraintsHaveTheirJacobians(t *testing.T) {
	// Three ordered uniforms, two ordered exponentials, and a Dirichlet(2, 3, 4).
	target := mh.With(mh.GradFunc(8, func(grad, x []float64) float64 {
		grad[3], grad[4], grad[5], grad[6], grad[7] = -1, -1, 1/x[5], 2/x[6], 3/x[7]
		return -x[3] - x[4] + math.Log(x[5]) + 2*math.Log(x[6]) + 3*math.Log(x[7])
	}), mh.Info{Constraints: []mh.Constraint{mh.Ordered(0, 3, 0, 1), mh.Ordered(3, 2, 0, math.Inf(1)), mh.Simplex(5, 3)}})
	for _, method := range []mh.Method{mh.Metropolis{}, mh.NUTS{}} {
		d := converged(t, target, mh.Config{Method: method, MinESS: 4000}).Draws
		mhtest.Marginal(t, d, "x[1]", distuv.Beta{Alpha: 1, Beta: 3})
		mhtest.Marginal(t, d, "x[3]", distuv.Beta{Alpha: 3, Beta: 1})
		mhtest.Marginal(t, d, "x[4]", distuv.Exponential{Rate: 2})
		mhtest.Mean(t, d, "x[5]", 1.5)
		mhtest.Marginal(t, d, "x[6]", distuv.Beta{Alpha: 2, Beta: 7})
		mhtest.Marginal(t, d, "x[8]", distuv.Beta{Alpha: 4, Beta: 5})
	}
}

func TestSeparateModesAreWeighedOrRefused(t *testing.T) {
	l := zoo.Mix([]float64{0.2, 0.8}, zoo.Blob(3, -40, 1), zoo.Blob(3, 40, 0.1))
	init := [][]float64{{-40, 0, 0}, {-40, 0, 0}, {-40, 0, 0}, {40, 0, 0}}
	target := mh.With(l.Target(true), mh.Info{
		DerivedNames: []string{"side"},
		Derive:       func(dst, x []float64) { dst[0] = math.Copysign(1, x[0]) + x[1]/1000 },
	})
	mhtest.Mean(t, converged(t, target, mh.Config{Init: init}).Draws, "side", 0.6)

	for _, method := range []mh.Method{mh.NUTS{}, mh.Metropolis{Proposal: mh.Box(0.5)}} {
		_, err := mh.Sample(t.Context(), target, mh.Config{Init: init, Method: method, MaxEvaluations: 100_000})
		if !errors.Is(err, mh.ErrNotConverged) || !strings.Contains(err.Error(), "x[1]") {
			t.Errorf("%T cannot cross between the modes, but gave %v", method, err)
		}
	}
}

func TestOneChainDoesNotHideAKnownMode(t *testing.T) {
	l := zoo.Mix([]float64{0.5, 0.5}, zoo.Blob(2, -2, 0.05), zoo.Blob(2, 2, 0.05))
	_, err := mh.Sample(t.Context(), l.Target(true), mh.Config{Method: mh.NUTS{}, Chains: 1})
	if !errors.Is(err, mh.ErrNotConverged) || !strings.Contains(err.Error(), "no draw") {
		t.Errorf("got %v", err)
	}
}

func TestANegligibleModeIsLeftOutAndNoted(t *testing.T) {
	l := zoo.Mix([]float64{1e-30, 1}, zoo.Blob(2, -2, 0.1), zoo.Blob(2, 2, 0.1))
	res := converged(t, l.Target(true), mh.Config{Method: mh.NUTS{}})
	mhtest.Mean(t, res.Draws, "x[1]", 2)
	if !strings.Contains(res.String(), "left out") {
		t.Errorf("no note in\n%v", res)
	}
}

// However long a window of warm-up is, only so many of its draws are looked at.
func TestWarmupEndsForAnyNumberOfChains(t *testing.T) {
	cube := zoo.Product(zoo.Repeat(zoo.Uniform, 3)...).Target(false)
	for _, chains := range []int{1, 4, 50} {
		for seed := range uint64(3) {
			if res := converged(t, cube, mh.Config{Chains: chains, Draws: 10, SkipVerdict: true, Seed: seed}); res.Evaluations > 300_000 {
				t.Errorf("%d chains, seed %d: warm-up took %d evaluations", chains, seed, res.Evaluations)
			}
		}
	}
}

// Half of this proper density lies closer to its bound than any number does.
func TestMassBeyondTheLastDigitIsRefused(t *testing.T) {
	pole := bounded(mh.Func(1, func(x []float64) float64 { return -0.98 * math.Log(x[0]-1) }), 1, 2)
	for seed := range uint64(4) {
		if _, err := mh.Sample(t.Context(), pole, mh.Config{Seed: seed}); err == nil || !strings.Contains(err.Error(), "bound") {
			t.Errorf("seed %d: got %v", seed, err)
		}
	}
}
