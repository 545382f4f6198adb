package mh_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/gonum/stat/samplemv"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/markov"
	"github.com/ergodic/ergodic/mh"
)

// Scales that differ by a factor of a trillion need no settings.
func ExampleSample() {
	logProb := func(x []float64) float64 {
		a, b := (x[0]-3e-6)/1e-7, (x[1]-5e6)/1e5
		return -(a*a + b*b - 1.8*a*b) / 2 / 0.19
	}
	res, err := mh.Sample(context.Background(), mh.Func(2, logProb), mh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1e %.1e\n", res.Draws.Mean(0), res.Draws.Mean(1))
	// Output: 3.0e-06 5.0e+06
}

// A run that cannot be trusted says so, and still returns its draws.
func ExampleSample_notConverged() {
	target := mh.Func(1, func(x []float64) float64 { return -x[0] * x[0] / 2 })
	cfg := mh.Config{Method: mh.Metropolis{Proposal: mh.Box(0.01)}, Draws: 1000, Warmup: 1000}
	res, err := mh.Sample(context.Background(), target, cfg)
	if errors.Is(err, mh.ErrNotConverged) {
		problem := res.Verdict.Problems[0]
		fmt.Println(problem.Param, problem.Symptom, res.Draws.Len())
	}
	// Output: x[1] steps too small 4000
}

// A unit test can ask for a few draws and no verdict.
func ExampleConfig_shortRun() {
	target, _ := distmv.NewNormal([]float64{0, 0}, mat.NewDiagDense(2, []float64{1, 4}), nil)
	res, err := mh.Sample(context.Background(), target, mh.Config{Draws: 10, SkipVerdict: true, Seed: 7})
	fmt.Println(res.Draws.Len(), err)
	// Output: 40 <nil>
}

// The efficiency of a detector that saw 7 of 8 particles.
func ExampleWith() {
	logProb := func(x []float64) float64 { return 7*math.Log(x[0]) + math.Log(1-x[0]) }
	target := mh.With(mh.Func(1, logProb), mh.Info{
		Names:        []string{"efficiency"},
		Constraints:  []mh.Constraint{mh.Bounded(0, 0, 1)},
		DerivedNames: []string{"loss"},
		Derive:       func(dst, x []float64) { dst[0] = 1 - x[0] },
	})
	res, err := mh.Sample(context.Background(), target, mh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	for i, name := range res.Draws.Names() {
		fmt.Printf("%s %.1f\n", name, res.Draws.Mean(i))
	}
	// Output:
	// efficiency 0.8
	// loss 0.2
}

func ExampleNUTS() {
	const dim = 500
	target := mh.GradFunc(dim, func(grad, x []float64) (logp float64) {
		for i, v := range x {
			grad[i] = float64(i) - v
			logp -= grad[i] * grad[i] / 2
		}
		return logp
	})
	res, err := mh.Sample(context.Background(), target, mh.Config{Method: mh.NUTS{}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f ± %.0f, %d divergences\n", res.Draws.Mean(dim-1), res.Draws.SD(dim-1), res.Divergences)
	// Output: 499 ± 1, 0 divergences
}

// Fixed proposals, mixed by weight. Those that own a random source are built
// once per chain.
func ExampleMixture() {
	cov := mat.NewDiagDense(1, []float64{4})
	proposal := mh.Mixture(
		mh.Weighted{Weight: 2, Proposal: mh.Box(3)},
		mh.Weighted{Weight: 2, Proposal: mh.Gaussian(cov)},
		mh.Weighted{Weight: 1, Proposal: mh.IndependentEach(func(src rand.Source) []distuv.RandLogProber {
			return []distuv.RandLogProber{distuv.StudentsT{Mu: 9, Sigma: 2, Nu: 3, Src: src}}
		})},
		mh.Weighted{Weight: 1, Proposal: mh.Gonum(func(src rand.Source) samplemv.MHProposal {
			p, _ := samplemv.NewProposalNormal(mat.NewSymDense(1, []float64{1}), src)
			return p
		})},
	)
	target := mh.Func(1, func(x []float64) float64 { return distuv.Normal{Mu: 10, Sigma: 1}.LogProb(x[0]) })
	res, err := mh.Sample(context.Background(), target, mh.Config{Method: mh.Metropolis{Proposal: proposal}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", res.Draws.Mean(0))
	// Output: 10
}

// A proposal of your own that multiplies, and so has a Hastings term.
func ExampleProposalFunc() {
	multiply := mh.ProposalFunc(func(dst, x []float64, rng *rand.Rand) float64 {
		dst[0] = x[0] * math.Exp(rng.NormFloat64())
		return math.Log(dst[0] / x[0])
	})
	target := mh.Func(1, func(x []float64) float64 { return distuv.Gamma{Alpha: 3, Beta: 1}.LogProb(x[0]) })
	res, err := mh.Sample(context.Background(), target, mh.Config{Method: mh.Metropolis{Proposal: multiply}, Init: [][]float64{{1}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", res.Draws.Mean(0))
	// Output: 3
}

func ExampleChain() {
	target := mh.Func(1, func(x []float64) float64 { return -x[0] * x[0] / 2 })
	chain, err := mh.NewChain(target, mh.Box(3), []float64{0}, rand.NewPCG(1, 2))
	if err != nil {
		log.Fatal(err)
	}
	steps, sum := 0, 0.0
	for x, err := range markov.States(chain) {
		if err != nil {
			log.Fatal(err)
		}
		if steps, sum = steps+1, sum+x[0]*x[0]; steps == 100_000 {
			break
		}
	}
	fmt.Printf("variance %.1f, acceptance %.1f\n", sum/float64(steps), chain.Acceptance())
	// Output: variance 1.0, acceptance 0.5
}

// One parameter feeds an expensive prediction; a calibration factor is cheap.
func ExampleFastSlow() {
	target := mh.Staged(2, 1, func(slow []float64) func(x []float64) float64 {
		prediction := math.Exp(slow[0]) // imagine a minute's work
		return func(x []float64) float64 {
			calibration := distuv.Normal{Mu: 1, Sigma: 0.02}.LogProb(x[1])
			return calibration + distuv.Normal{Mu: x[1] * prediction, Sigma: 0.1}.LogProb(20)
		}
	})
	cfg := mh.Config{Method: mh.FastSlow{CostRatio: 1000}, Init: [][]float64{{2, 1}}}
	res, err := mh.Sample(context.Background(), target, cfg)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f ± %.2f\n", res.Draws.Mean(0), res.Draws.SD(0))
	// Output: 3.0 ± 0.02
}

// Neal's funnel, in which the first parameter sets the scale of the others over
// many orders of magnitude, needs no rewriting.
func ExampleSample_funnel() {
	target := mh.Func(10, func(x []float64) float64 {
		logp, spread := distuv.Normal{Sigma: 3}.LogProb(x[0]), distuv.Normal{Sigma: math.Exp(x[0] / 2)}
		for _, v := range x[1:] {
			logp += spread.LogProb(v)
		}
		return logp
	})
	res, err := mh.Sample(context.Background(), target, mh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	_, how, _ := strings.Cut(res.Method, "; ")
	fmt.Printf("%s, whose sd is %.0f\n", how, res.Draws.SD(0))
	// Output: rescaled along x[1], whose sd is 3
}

// smallAngle is a pendulum's posterior by a formula that holds for small angles.
type smallAngle struct{}

func (smallAngle) Dim() int { return 1 }
func (smallAngle) LogProb(x []float64) float64 {
	return distuv.Normal{Mu: 0.9, Sigma: 0.1}.LogProb(x[0])
}

func (smallAngle) CheckDraws(d *diag.Draws) error {
	if d.Quantile(0, 0.95) > 0.3 {
		return errors.New("the angle is not small")
	}
	return nil
}

func ExampleChecker() {
	_, err := mh.Sample(context.Background(), smallAngle{}, mh.Config{})
	fmt.Println(err)
	// Output: the angle is not small
}
