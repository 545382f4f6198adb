package mh_test

import (
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

// stagedLaw returns l with its first parameters slow, counting the slow calls.
func stagedLaw(l zoo.Law, numSlow int, slowCalls *atomic.Int64) mh.Target {
	return mh.Staged(l.Dim, numSlow, func(slow []float64) func([]float64) float64 {
		slowCalls.Add(1)
		density := l.New()
		return func(x []float64) float64 {
			copy(x, slow) // so that a stale cache gives wrong draws
			return density(nil, x)
		}
	})
}

func TestFastSlowIsRightAndSparesTheSlowPart(t *testing.T) {
	var scores zoo.Scores
	for _, c := range []struct {
		law     zoo.Law
		drags   bool
		maxCost float64 // slow calls per effective draw
	}{
		{zoo.Gaussian(8).Correlated(30, rand.New(rand.NewPCG(1, 1))), false, 4},
		{zoo.Gaussian(5).Bent(0, 3, 1), true, 30},
	} {
		refs := c.law.Reference(100_000, rand.New(rand.NewPCG(2, 2)))
		for seed := range uint64(3) {
			var slowCalls atomic.Int64
			res := converged(t, stagedLaw(c.law, 2, &slowCalls), mh.Config{Method: mh.FastSlow{CostRatio: 200}, Seed: seed, MinESS: 2000})
			scores.AddAll(res.Draws, refs)
			cost := float64(slowCalls.Load()) / res.Verdict.MinESS
			if cost > c.maxCost || strings.Contains(res.Method, " 0 dragging") == c.drags {
				t.Errorf("%s: %.1f slow calls an effective draw", res.Method, cost)
			}
		}
	}
	if err := scores.Err(); err != nil {
		t.Error(err)
	}
}

func TestFastSlowSettings(t *testing.T) {
	var calls atomic.Int64
	staged := stagedLaw(zoo.Gaussian(3), 1, &calls)
	if res := converged(t, staged, mh.Config{Method: mh.FastSlow{}}); !strings.Contains(res.Method, "cost ratio") {
		t.Errorf("the measured ratio is not in %q", res.Method)
	}
	wantError(t, "no Slow", mh.Func(3, bell), mh.Config{Method: mh.FastSlow{}}, mh.ErrConfig, "Slow is 0")
	wantError(t, "other Slow", staged, mh.Config{Method: mh.FastSlow{Slow: 2}}, mh.ErrConfig, "has 1 slow")
	wantError(t, "ratio", staged, mh.Config{Method: mh.FastSlow{CostRatio: 0.001}}, mh.ErrConfig, "at least 1")
	wantError(t, "all slow", stagedLaw(zoo.Gaussian(3), 3, &calls), mh.Config{}, mh.ErrConfig, "one fast")
	tied := mh.With(staged, mh.Info{Constraints: []mh.Constraint{mh.Simplex(0, 3)}})
	wantError(t, "tied", tied, mh.Config{Method: mh.FastSlow{}}, mh.ErrConfig, "ties slow")
}
