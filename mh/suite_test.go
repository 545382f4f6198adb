package mh_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

// drift is an asymmetric proposal for any number of parameters: normal steps
// with a mean. It reports the given share of its Hastings term.
func drift(share float64) mh.Method {
	const mean, sd = 0.25, 0.7
	return mh.Metropolis{Proposal: mh.ProposalFunc(func(dst, x []float64, rng *rand.Rand) (logRatio float64) {
		i := rng.IntN(len(x))
		step := mean + sd*rng.NormFloat64()
		dst[i] += step
		return share * -2 * mean * step / (sd * sd)
	})}
}

// firstAndRest gives one method to the first parameter and another to the rest.
func firstAndRest(dim int, first, rest mh.Method) mh.Blocks {
	return mh.Blocks{{Params: []int{0}, Method: first, Repeat: 2}, {Params: []int{1, 2}[:dim-1], Method: rest}}
}

// everyMethod returns each method and each documented nesting, for a target of
// two or three parameters. given is the one with a user's proposal.
func everyMethod(dim int, given mh.Method) map[string]mh.Method {
	return map[string]mh.Method{
		"default":                        nil,
		"Metropolis":                     mh.Metropolis{},
		"NUTS":                           mh.NUTS{},
		"Slice":                          mh.Slice{},
		"Ensemble":                       mh.Ensemble{},
		"FastSlow":                       mh.FastSlow{Slow: 1, CostRatio: 20},
		"Blocks":                         firstAndRest(dim, mh.Slice{}, mh.Metropolis{}),
		"Blocks of NUTS":                 firstAndRest(dim, nil, mh.NUTS{}),
		"RandomBlocks":                   mh.RandomBlocks(firstAndRest(dim, mh.Metropolis{}, nil)),
		"Blocks in Blocks":               mh.Blocks{{Params: []int{1, 0}, Method: mh.RandomBlocks(firstAndRest(2, nil, nil))}, {Params: []int{1, 2}[:dim-1]}},
		"Tempered":                       mh.Tempered{},
		"Tempered NUTS":                  mh.Tempered{Method: mh.NUTS{}},
		"Tempered Slice":                 mh.Tempered{Method: mh.Slice{}},
		"Tempered Blocks":                mh.Tempered{Method: firstAndRest(dim, nil, mh.Metropolis{})},
		"Tempered FastSlow":              mh.Tempered{Method: mh.FastSlow{Slow: 1, CostRatio: 10}},
		"a proposal":                     given,
		"a proposal in Blocks":           firstAndRest(dim, given, nil),
		"a proposal, Tempered":           mh.Tempered{Method: given},
		"a proposal in Blocks, Tempered": mh.Tempered{Method: firstAndRest(dim, given, nil)},
	}
}

func TestEveryMethodOnKnownLaws(t *testing.T) {
	seeds := 3
	if testing.Short() {
		seeds = 1
	}
	for name := range everyMethod(2, nil) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var scores zoo.Scores
			for _, l := range zoo.Plain() {
				scoreLaw(t, &scores, l, true, mh.Config{Method: everyMethod(l.Dim, drift(1))[name], MinESS: 2000}, seeds)
			}
			t.Logf("%d scores with a root mean square of %.2f", len(scores.Z), scores.RMS())
			if err := scores.Err(); err != nil && !testing.Short() {
				t.Error(err)
			}
		})
	}
}

func TestTheSuiteFailsWithoutAHastingsTerm(t *testing.T) {
	l := zoo.Plain()[0]
	refs := l.Reference(40_000, rand.New(rand.NewPCG(7, 7)))
	for _, name := range []string{"a proposal", "a proposal in Blocks", "a proposal, Tempered", "a proposal in Blocks, Tempered"} {
		res, err := mh.Sample(t.Context(), l.Target(true), mh.Config{Method: everyMethod(l.Dim, drift(0))[name], Draws: 40_000, Warmup: 1000, SkipVerdict: true})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var scores zoo.Scores
		if scores.AddAll(res.Draws, refs); scores.Worst < zoo.MaxZ || math.IsInf(scores.Worst, 0) {
			t.Errorf("%s: the planted bug scores %.1f", name, scores.Worst)
		}
	}
}
