package mh_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

type knownEvidence struct {
	name   string
	target mh.Target
	start  []float64
	log    float64
	seeds  uint64
}

func knownEvidences() []knownEvidence {
	wide := distuv.Normal{Mu: 5, Sigma: 10}
	// Seven counts in a time of 2, and a rate with an exponential prior of mean 4.
	counts := mh.Func(1, func(x []float64) float64 { return distuv.Poisson{Lambda: 2 * x[0]}.LogProb(7) })
	// The likelihood is 1 on the unit disc and 0 on the rest of the prior.
	disc := mh.Func(2, func(x []float64) float64 { return math.Log(max(0, math.Copysign(1, 1-math.Hypot(x[0], x[1])))) })
	return []knownEvidence{
		{"normal", mh.Posterior(mh.IndependentPrior(wide, wide, wide), zoo.Gaussian(3).Target(false)),
			[]float64{0, 0, 0}, 3 * distuv.Normal{Mu: 5, Sigma: math.Sqrt(101)}.LogProb(0), 30},
		{"counts", mh.Posterior(mh.IndependentPrior(distuv.Exponential{Rate: 0.25}), counts),
			[]float64{3}, math.Log(0.25 / 2.25 * math.Pow(2/2.25, 7)), 30},
		{"disc", mh.Posterior(flatCube(2, 2), disc), []float64{0, 0}, math.Log(math.Pi / 16), 3},
	}
}

// The default has a fit to bridge from. With a fixed proposal the ladder alone
// gives the evidence.
func TestEvidenceHasAnHonestError(t *testing.T) {
	skipIfShort(t)
	for name, inner := range map[string]mh.Method{"fit": nil, "ladder": mh.Metropolis{Proposal: mh.Box(2)}} {
		var scores zoo.Scores
		for _, c := range knownEvidences() {
			for seed := range c.seeds {
				method := mh.Tempered{Method: inner, EvidenceError: 0.03}
				z, err := converged(t, c.target, mh.Config{Method: method, Init: [][]float64{c.start}, MinESS: 200, Seed: seed}).Evidence()
				if err != nil || math.Abs(z.Log-c.log) > 0.1 || z.Error > 0.03 {
					t.Errorf("%s, %s, seed %d: got %v, %v for %.4f", name, c.name, seed, z, err, c.log)
				}
				scores.Z = append(scores.Z, (z.Log-c.log)/z.Error)
				scores.Worst, scores.Where = max(scores.Worst, math.Abs(z.Log-c.log)/z.Error), "an evidence"
			}
		}
		if err := scores.Err(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// lopsided claims to be flat on (-10, 10) but draws from the middle alone.
type lopsided struct{ mh.Prior }

func (lopsided) Draw(dst []float64, rng *rand.Rand) { dst[0] = 10*rng.Float64() - 5 }

// doubled has twice the density that it should.
type doubled struct{ mh.Prior }

func (d doubled) LogProb(x []float64) float64 { return d.Prior.LogProb(x) + math.Ln2 }

func TestAFaultyPriorShowsInTheEvidence(t *testing.T) {
	for _, prior := range []mh.Prior{lopsided{flatCube(1, 10)}, doubled{flatCube(1, 10)}} {
		_, err := mh.Sample(t.Context(), mh.Posterior(prior, zoo.Gaussian(1).Target(false)), mh.Config{Method: mh.Tempered{}})
		if !errors.Is(err, mh.ErrNotConverged) || !strings.Contains(err.Error(), "prior is normalised") {
			t.Errorf("%T: got %v", prior, err)
		}
	}
}

type improperPrior struct{ mh.Target }

func (improperPrior) Prior() (mh.Prior, error) {
	return nil, errors.New("tau is flat on the whole line")
}

func TestAnImproperPriorHasNoEvidence(t *testing.T) {
	target := improperPrior{mh.Func(1, func(x []float64) float64 { return -x[0] * x[0] })}
	for method, words := range map[mh.Method]string{mh.Tempered{}: "tau is flat", mh.Metropolis{}: "Method is Tempered"} {
		if _, err := converged(t, target, mh.Config{Method: method}).Evidence(); !errors.Is(err, mh.ErrNoEvidence) || !strings.Contains(err.Error(), words) {
			t.Errorf("%T: got %v", method, err)
		}
	}
}
