package mh_test

import (
	"errors"
	"math"
	"testing"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

func TestEnsembleMovesAreWithinMonteCarloError(t *testing.T) {
	skipIfShort(t)
	for _, method := range []mh.Ensemble{{Stretch: 1}, {Differential: 1}} {
		var scores zoo.Scores
		for _, law := range zoo.Plain() {
			scoreLaw(t, &scores, law, false, mh.Config{Method: method}, 2)
		}
		if err := scores.Err(); err != nil {
			t.Errorf("%+v: %v", method, err)
		}
	}
}

func TestEnsembleHasAChainForEachWalker(t *testing.T) {
	law := zoo.Declared(zoo.Gamma(3), zoo.Normal)
	target := mh.With(law.Target(false), mh.Info{DerivedNames: []string{"sum"}, Derive: func(dst, x []float64) { dst[0] = x[0] + x[1] }})
	d := converged(t, target, mh.Config{Method: mh.Ensemble{Walkers: 5}, Chains: 2, Warmup: mh.NoWarmup, Draws: 30, SkipVerdict: true}).Draws
	if d.NumChains() != 10 {
		t.Fatalf("%d chains", d.NumChains())
	}
	density := law.New()
	for k := range 10 {
		c := d.Chain(k)
		if c.Ensemble != 1+k/5 || len(c.LogProb) != 30 {
			t.Errorf("chain %d has %d draws and is in ensemble %d", k, len(c.LogProb), c.Ensemble)
		}
		for i, logp := range c.LogProb {
			if x := []float64{c.Values[0][i], c.Values[1][i]}; math.Abs(logp-density(nil, x)) > 1e-12 || c.Values[2][i] != x[0]+x[1] {
				t.Fatalf("draw %d of chain %d has a wrong density or derived quantity", i, k)
			}
		}
	}
}

// Stretch moves cannot cross between these modes. Every ensemble has walkers in
// both, so the ensembles agree with each other, and yet nothing has weighed the modes.
func TestEnsembleStrandedInModesIsNotConverged(t *testing.T) {
	skipIfShort(t)
	law := zoo.Mix([]float64{0.5, 0.5}, zoo.Blob(6, -1.5, 0.01), zoo.Blob(6, 1.5, 0.01))
	_, err := mh.Sample(t.Context(), law.Target(false), mh.Config{Method: mh.Ensemble{Stretch: 1}, MaxEvaluations: 200_000})
	if !errors.Is(err, mh.ErrNotConverged) {
		t.Errorf("got %v", err)
	}
}
