package mh_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

// eachAlone returns a block for each of n parameters.
func eachAlone(n int, m mh.Method) (blocks mh.Blocks) {
	for i := range n {
		blocks = append(blocks, mh.Block{Params: []int{i}, Method: m})
	}
	return blocks
}

// scoreRuns adds the errors of several seeded runs on a law to s.
func scoreRuns(t *testing.T, s *zoo.Scores, l zoo.Law, target mh.Target, cfg mh.Config, seeds int) {
	t.Helper()
	refs := l.Reference(100_000, rand.New(rand.NewPCG(7, 7)))
	for seed := range seeds {
		cfg.Seed = uint64(len(s.Z) + seed)
		s.AddAll(converged(t, target, cfg).Draws, refs)
	}
}

func TestBlocksOnKnownLaws(t *testing.T) {
	skipIfShort(t)
	rest := func(dim int) []int { return []int{1, 2}[:dim-1] }
	for name, method := range map[string]func(dim int) mh.Method{
		"tuned singles":  func(dim int) mh.Method { return eachAlone(dim, mh.Metropolis{}) },
		"random singles": func(dim int) mh.Method { return mh.RandomBlocks(eachAlone(dim, nil)) },
		"NUTS and a Box": func(dim int) mh.Method {
			return mh.Blocks{{Params: rest(dim), Method: mh.NUTS{}}, {Names: []string{"x[1]"}, Method: mh.Metropolis{Proposal: mh.Box(2)}, Repeat: 3}}
		},
		"overlapping and nested": func(dim int) mh.Method {
			return mh.Blocks{{Params: []int{1, 0}, Method: mh.RandomBlocks{{Params: []int{1}, Repeat: 2}, {Params: []int{0, 1}}}}, {Params: rest(dim)}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var s zoo.Scores
			for _, l := range zoo.Plain() {
				scoreRuns(t, &s, l, l.Target(true), mh.Config{Method: method(l.Dim)}, 3)
			}
			if err := s.Err(); err != nil {
				t.Error(err)
			}
		})
	}
}

// pair is a standard bivariate normal law with correlation 0.6.
var pair = zoo.Law{
	Dim: 2,
	New: func() zoo.Density {
		return func(_, x []float64) float64 { return -(x[0]*x[0] - 1.2*x[0]*x[1] + x[1]*x[1]) / 1.28 }
	},
	Draw: func(dst []float64, rng *rand.Rand) {
		dst[0] = rng.NormFloat64()
		dst[1] = 0.6*dst[0] + 0.8*rng.NormFloat64()
	},
}

func gibbsOfPair(sd float64) mh.Blocks {
	return mh.Blocks{
		{Params: []int{1}, Method: mh.Gibbs{Draw: func(dst, x []float64, rng *rand.Rand) { dst[0] = 0.6*x[0] + sd*rng.NormFloat64() }}},
		{Params: []int{0}},
	}
}

// normalGuide returns a guide for one parameter.
func normalGuide(weight, mean, sd float64) mh.Guide {
	return mh.Guide{
		Weight:  weight,
		Draw:    func(dst []float64, rng *rand.Rand) { dst[0] = mean + sd*rng.NormFloat64() },
		LogProb: func(x []float64) float64 { return -math.Pow((x[0]-mean)/sd, 2)/2 - math.Log(sd*math.Sqrt(2*math.Pi)) },
	}
}

func TestAsymmetricUpdatesAndPlantedBugs(t *testing.T) {
	skipIfShort(t)
	guided := mh.Guided(normalGuide(3, 1, 0.2), normalGuide(0, 0, 1), normalGuide(1, -1, 3))
	noHastings := mh.ProposalFunc(func(dst, x []float64, rng *rand.Rand) float64 {
		guided.Propose(dst, x, rng)
		return 0
	})
	unnormalised := normalGuide(3, 1, 0.2)
	unnormalised.LogProb = func(x []float64) float64 { return -math.Pow((x[0]-1)/0.2, 2) / 2 }
	by := func(p mh.Proposal) mh.Method { return eachAlone(2, mh.Metropolis{Proposal: p}) }
	for name, c := range map[string]struct {
		method mh.Method
		right  bool
	}{
		"Gibbs":                 {gibbsOfPair(0.8), true},
		"Gibbs from a marginal": {gibbsOfPair(1), false},
		"guided":                {by(guided), true},
		"no Hastings term":      {by(noHastings), false},
		"an unnormalised guide": {by(mh.Guided(unnormalised, normalGuide(1, -1, 3))), false},
	} {
		var s zoo.Scores
		scoreRuns(t, &s, pair, pair.Target(false), mh.Config{Method: c.method}, 12)
		if err := s.Err(); (err == nil) != c.right {
			t.Errorf("%s: the scores give %v", name, err)
		}
	}
}

func TestBadBlocksAreNamed(t *testing.T) {
	flat := mh.GradFunc(4, func(_, _ []float64) float64 { return 0 })
	target := mh.With(flat, mh.Info{
		Names:       []string{"a", "k", "l", "b"},
		Constraints: []mh.Constraint{mh.Bounded(0, 0, 1), mh.Discrete(1, 0, 3), mh.Direction(2)},
	})
	others := mh.Block{Params: []int{0, 2, 3}}
	draw := func(v float64) mh.Method { return mh.Gibbs{Draw: func(dst, _ []float64, _ *rand.Rand) { dst[0] = v }} }
	half := mh.ProposalFunc(func(dst, _ []float64, _ *rand.Rand) float64 { dst[0] += 0.5; return 0 })
	for want, method := range map[string]mh.Method{
		"a (index 0) is in no block":       mh.Blocks{},
		"k (index 1) is in no block":       mh.RandomBlocks{others},
		"block 1: it has no parameters":    mh.Blocks{others, {}},
		"block 1: it has k twice":          mh.Blocks{others, {Params: []int{1}, Names: []string{"k"}}},
		"must be from 0 to 3":              mh.Blocks{others, {Params: []int{1, 4}}},
		`"kay" names no parameter`:         mh.Blocks{others, {Names: []string{"kay"}}},
		"its Repeat is -1":                 mh.Blocks{others, {Params: []int{1}, Repeat: -1}},
		"from l to b together":             mh.Blocks{others, {Params: []int{1, 3, 2}}},
		"put the Blocks inside it":         mh.Blocks{others, {Params: []int{1}, Method: mh.Tempered{}}},
		"Gibbs.Draw is nil (in block 1)":   mh.Blocks{others, {Params: []int{1}, Method: mh.Gibbs{}}},
		"k is 7, but must be a whole":      mh.Blocks{others, {Params: []int{1}, Method: draw(7)}},
		"for k, which is discrete":         mh.Blocks{others, {Params: []int{1}, Method: mh.Metropolis{Proposal: half}}},
		"guide 0 of the Guided proposal":   mh.Metropolis{Proposal: mh.Guided(mh.Guide{Weight: 1})},
		"has no part with a positive":      mh.Metropolis{Proposal: mh.Guided()},
		"3 half-widths for 1 parameters; ": mh.Blocks{others, {Params: []int{1}, Method: mh.Metropolis{Proposal: mh.Box(1, 1, 1)}}},
	} {
		_, err := mh.Sample(t.Context(), target, mh.Config{Method: method})
		if !errors.Is(err, mh.ErrConfig) && !errors.Is(err, mh.ErrProposal) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestBlocksKeepToAProposalsLattice(t *testing.T) {
	hop := mh.ProposalFunc(func(dst, _ []float64, rng *rand.Rand) float64 { dst[0] += float64(2*rng.IntN(2) - 1); return 0 })
	method := mh.Blocks{{Params: []int{0}}, {Params: []int{1}, Method: mh.Metropolis{Proposal: hop}}}
	res := converged(t, pair.Target(false), mh.Config{Method: method, Init: [][]float64{{0, 0}}})
	for _, chain := range res.Draws.Param(1) {
		if v := chain[0]; v != math.Round(v) {
			t.Errorf("a chain left the whole numbers for %v", v)
		}
	}
}

// The group means have a normal conditional, and the rest is left to the sampler.
func ExampleBlocks() {
	y := []float64{2.1, 3.4, 1.2, 4.8, 2.9, 3.7} // each measured with error 1
	target := mh.With(mh.Func(8, func(x []float64) float64 {
		mu, tau, logp := x[0], x[1], 0.0
		for i, theta := range x[2:] {
			logp -= (y[i]-theta)*(y[i]-theta)/2 + (theta-mu)*(theta-mu)/(2*tau*tau) + math.Log(tau)
		}
		return logp
	}), mh.Info{
		Names:       []string{"mu", "tau", "theta[1]", "theta[2]", "theta[3]", "theta[4]", "theta[5]", "theta[6]"},
		Constraints: []mh.Constraint{mh.Bounded(1, 0.5, 3)},
	})
	drawThetas := func(dst, x []float64, rng *rand.Rand) {
		mu, weight := x[0], 1/(x[1]*x[1])
		for i := range dst {
			dst[i] = (y[i]+weight*mu)/(1+weight) + rng.NormFloat64()/math.Sqrt(1+weight)
		}
	}
	res, err := mh.Sample(context.Background(), target, mh.Config{MinESS: 4000, Method: mh.Blocks{
		{Names: []string{"theta"}, Method: mh.Gibbs{Draw: drawThetas}},
		{Names: []string{"mu", "tau"}, Method: mh.Slice{}},
	}})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%s\nmu is about %.0f\n", res.Method, res.Draws.Mean(0))
	// Output:
	// Blocks: Gibbs, Slice
	// mu is about 3
}

// A line of width 0.001 somewhere in a range of 1000 holds nine tenths of the
// mass. The guide knows of three candidates, but not which is right.
func ExampleGuided() {
	line := func(x, centre, sd float64) float64 {
		return math.Exp(-(x-centre)*(x-centre)/(2*sd*sd)) / (sd * math.Sqrt(2*math.Pi))
	}
	target := mh.With(mh.Func(1, func(x []float64) float64 { return math.Log(0.1/1000 + 0.9*line(x[0], 656.3, 0.001)) }),
		mh.Info{Constraints: []mh.Constraint{mh.Bounded(0, 0, 1000)}})

	guides := []mh.Guide{{
		Weight:  1,
		Draw:    func(dst []float64, rng *rand.Rand) { dst[0] = 1000 * rng.Float64() },
		LogProb: func([]float64) float64 { return -math.Log(1000) },
	}}
	for _, candidate := range []float64{486.1, 589.3, 656.3} {
		guides = append(guides, mh.Guide{
			Weight:  1,
			Draw:    func(dst []float64, rng *rand.Rand) { dst[0] = candidate + 0.003*rng.NormFloat64() },
			LogProb: func(x []float64) float64 { return math.Log(line(x[0], candidate, 0.003)) },
		})
	}
	res, err := mh.Sample(context.Background(), target, mh.Config{Method: mh.Metropolis{Proposal: mh.Guided(guides...)}})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("the median is %.1f\n", res.Draws.Quantile(0, 0.5))
	// Output: the median is 656.3
}

func TestBlocksWithinTempered(t *testing.T) {
	skipIfShort(t)
	var s zoo.Scores
	twoModes := zoo.Mix([]float64{0.25, 0.75}, zoo.Blob(2, -6, 0.3), zoo.Blob(2, 6, 0.5))
	cfg := func(m mh.Method, start ...float64) mh.Config {
		return mh.Config{Method: mh.Tempered{Method: m}, Init: [][]float64{start}, MinESS: 400}
	}
	scoreRuns(t, &s, twoModes, twoModes.Target(false), cfg(mh.Blocks{{Params: []int{0}, Method: mh.Metropolis{}}, {Params: []int{1}}}, -6, 0), 3)
	scoreRuns(t, &s, pair, pair.Target(false), cfg(gibbsOfPair(0.8), 0, 0), 4)
	scoreRuns(t, &s, tiedLaw(4), &tied{n: 4}, cfg(incrementalMethods()["nested"], 0, 0, 0, 0), 3)
	if err := s.Err(); err != nil {
		t.Error(err)
	}
}
