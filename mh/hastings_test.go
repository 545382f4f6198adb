package mh_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/gonum/stat/samplemv"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/internal/proptest"
	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/markov"
	"github.com/ergodic/ergodic/mh"
)

var _ markov.Chain[[]float64] = (*mh.Chain)(nil)

// scaleBy multiplies every parameter by a log-normal factor, which is asymmetric.
var scaleBy = mh.ProposalFunc(func(dst, x []float64, rng *rand.Rand) (logRatio float64) {
	for i := range x {
		step := 0.8 * rng.NormFloat64()
		dst[i], logRatio = x[i]*math.Exp(step), logRatio+step
	}
	return logRatio
})

// tilted is an asymmetric proposal in gonum's form.
type tilted struct{ step *distmv.Normal }

func (d tilted) ConditionalLogProb(x, y []float64) float64 {
	return d.step.LogProb([]float64{x[0] - y[0], x[1] - y[1]})
}

func (d tilted) ConditionalRand(x, y []float64) []float64 {
	d.step.Rand(x)
	x[0], x[1] = x[0]+y[0], x[1]+y[1]
	return x
}

func TestProposalsKeepTheLawOnlyWithTheirHastingsTerm(t *testing.T) {
	skipIfShort(t)
	cov := mat.NewSymDense(2, []float64{6, 1, 1, 8})
	asymmetric := map[string]mh.Proposal{
		"user's": scaleBy,
		"multivariate": mh.Independent(func(src rand.Source) distmv.RandLogProber {
			d, _ := distmv.NewStudentsT([]float64{2, 3}, cov, 4, src)
			return d
		}),
		"univariate": mh.IndependentEach(func(src rand.Source) []distuv.RandLogProber {
			return []distuv.RandLogProber{distuv.Exponential{Rate: 0.4, Src: src}, distuv.Gamma{Alpha: 2, Beta: 0.5, Src: src}}
		}),
		"samplemv": mh.Gonum(func(src rand.Source) samplemv.MHProposal {
			step, _ := distmv.NewNormal([]float64{1, -1}, cov, src)
			return tilted{step}
		}),
		"mixture": mh.Mixture(mh.Weighted{Weight: 3, Proposal: scaleBy}, mh.Weighted{Weight: 1, Proposal: mh.Box(2)}),
	}
	l := zoo.Declared(zoo.Gamma(3), zoo.Gamma(5))
	refs := l.Reference(100_000, rand.New(rand.NewPCG(1, 1)))
	var scores zoo.Scores
	for _, p := range []mh.Proposal{mh.Box(3, 4), mh.Gaussian(cov)} {
		scoreLaw(t, &scores, l, false, mh.Config{Method: mh.Metropolis{Proposal: p}}, 3)
	}
	for name, p := range asymmetric {
		scoreLaw(t, &scores, l.Named(name), false, mh.Config{Method: mh.Metropolis{Proposal: p}}, 3)

		dropped := mh.ProposalFunc(func(dst, x []float64, rng *rand.Rand) float64 { p.Propose(dst, x, rng); return 0 })
		var planted zoo.Scores
		planted.AddAll(converged(t, l.Target(false), mh.Config{Method: mh.Metropolis{Proposal: dropped}}).Draws, refs)
		if planted.Worst < zoo.MaxZ {
			t.Errorf("%s: dropping the Hastings term scores only %.1f", name, planted.Worst)
		}
	}
	if err := scores.Err(); err != nil {
		t.Error(err)
	}
}

func TestAFixedProposalIsUsedAsGiven(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		half, seed := rapid.Float64Range(0.01, 10).Draw(t, "half-width"), rapid.Uint64().Draw(t, "seed")
		res, err := mh.Sample(t.Context(), bounded(mh.Func(1, bell), -2, 5), mh.Config{
			Method: mh.Metropolis{Proposal: mh.Box(half)}, Chains: 1, Init: [][]float64{{1}}, Warmup: mh.NoWarmup, Draws: 200, SkipVerdict: true, Seed: seed,
		})
		if err != nil {
			t.Fatal(err)
		}
		before := 1.0
		for _, x := range res.Draws.Param(0)[0] {
			if math.Abs(x-before) > half || x <= -2 || x >= 5 {
				t.Fatalf("a step from %g to %g", before, x)
			}
			before = x
		}
	})
}

func TestChainRepeatsRejectedPointsAndAllocatesNothing(t *testing.T) {
	for _, p := range []mh.Proposal{mh.Box(3), mh.Gaussian(mat.NewDiagDense(2, []float64{3, 3})), mh.Mixture(mh.Weighted{Weight: 1, Proposal: mh.Box(3)})} {
		c, err := mh.NewChain(mh.Func(2, bell), p, []float64{0, 0}, rand.NewPCG(1, 2))
		if err != nil {
			t.Fatal(err)
		}
		path, err := markov.Path(t.Context(), c, 1000)
		if err != nil {
			t.Fatal(err)
		}
		if c.LogProb() != bell(path[1000]) {
			t.Errorf("log density %g at %v", c.LogProb(), path[1000])
		}
		if moves := len(slices.CompactFunc(path, slices.Equal)) - 1; moves == 1000 || c.Acceptance() != float64(moves)/1000 {
			t.Errorf("%d moves, but an acceptance rate of %g", moves, c.Acceptance())
		}
		if n := testing.AllocsPerRun(1000, func() { err = c.Step() }); n != 0 || err != nil {
			t.Errorf("%g allocations a step, error %v", n, err)
		}
	}
}

func TestChainReportsBadDensities(t *testing.T) {
	for kind, beyond := range map[error]func() float64{mh.ErrDensity: math.NaN, mh.ErrPanic: func() float64 { panic("boom") }} {
		c, err := mh.NewChain(bellUnless(1, beyond), mh.Box(1), []float64{0, 0}, rand.NewPCG(1, 2))
		for i := 0; i < 1000 && err == nil; i++ {
			err = c.Step()
		}
		if !errors.Is(err, kind) || c.State()[0] > 1 {
			t.Errorf("got %v at %v, want %v", err, c.State(), kind)
		}
	}
}
