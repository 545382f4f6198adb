package mh_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/mhtest"
)

func TestFunnelsAreRescaled(t *testing.T) {
	var scores zoo.Scores
	neal := zoo.Gaussian(10).Funnel(1.5)
	for axis, l := range map[string]zoo.Law{"x[1]": neal, "x[10]": zoo.EightSchools()} {
		for _, gradient := range []bool{false, true} {
			scoreLaw(t, &scores, l, gradient, mh.Config{}, 3)
			// NUTS alone takes millions of evaluations on these.
			if res := converged(t, l.Target(gradient), mh.Config{}); !strings.HasSuffix(res.Method, "rescaled along "+axis) || res.Evaluations > 100_000 {
				t.Errorf("%s, in %d evaluations", res.Method, res.Evaluations)
			}
		}
	}
	if err := scores.Err(); err != nil {
		t.Error(err)
	}
}

// Some climbs end far down the neck or out in the mouth, where they look like
// another mode or a flat direction.
func TestFunnelsAreFoundFromEitherEnd(t *testing.T) {
	skipIfShort(t)
	for _, seed := range []uint64{20049, 20070, 20102, 20195, 70276, 74015, 100743, 100794} {
		trial := zoo.NewTrial(seed)
		res := converged(t, trial.Target, mh.Config{Seed: seed})
		if scores := trial.Score(res.Draws); scores.Worst >= zoo.MaxZ || !strings.Contains(res.Method, "rescaled") {
			t.Errorf("seed %d, %s: %s; %v", seed, trial.Law.Name, res.Method, scores.Err())
		}
	}
}

func TestKinksAreNoFunnel(t *testing.T) {
	l := zoo.Product(zoo.Repeat(zoo.Laplace, 12)...).Correlated(30, rand.New(rand.NewPCG(1, 1)))
	for seed := range uint64(10) {
		if res := converged(t, l.Target(true), mh.Config{Seed: seed, Warmup: mh.NoWarmup, Draws: 1, SkipVerdict: true}); strings.Contains(res.Method, "rescaled") {
			t.Errorf("seed %d: %s", seed, res.Method)
		}
	}
}

// Few starts lie in the narrow mode's basin, so the climbs alone miss it.
func TestANarrowModeBesideAWideOneIsFound(t *testing.T) {
	l := zoo.Mix([]float64{0.5, 0.5}, zoo.Blob(4, -4, 1), zoo.Blob(4, 1.5, 0.12))
	for seed := range uint64(10) {
		mhtest.Mean(t, converged(t, l.Target(false), mh.Config{Seed: seed}).Draws, "x[1]", -1.25)
	}
}

// At a mode the values on either side dwarf their difference, and so does their rounding.
func TestARightGradientPassesAtTheMode(t *testing.T) {
	const dim = 110 // too many for a climb, so the chains stay where they start
	for _, width := range []float64{1e-9, 1e-6, 1e-3, 1} {
		l := zoo.Gaussian(dim).Scaled(make([]float64, dim), slices.Repeat([]float64{width}, dim))
		start := slices.Repeat([]float64{1e-16 * width}, dim)
		converged(t, l.Target(true), mh.Config{Init: slices.Repeat([][]float64{start}, 4), Warmup: mh.NoWarmup, Draws: 1, SkipVerdict: true})
	}
}

// Where the log density is so low that rounding hides its shape, it is not known to be improper.
func TestASteepWallIsNotCalledImproper(t *testing.T) {
	wall := mh.Func(2, func(x []float64) float64 { return -1e200 * (2 + math.Tanh(x[0])) })
	wantError(t, "wall", wall, mh.Config{Init: [][]float64{{0, 0}}}, mh.ErrNoStart, "too steep")
}
