package mh_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/mh"
)

// All chains start in the lighter of two modes that are 40 widths apart.
func ExampleTempered() {
	light, heavy := distuv.Normal{Mu: -20, Sigma: 1}, distuv.Normal{Mu: 20, Sigma: 0.5}
	target := mh.Func(1, func(x []float64) float64 {
		return max(math.Log(0.2)+light.LogProb(x[0]), math.Log(0.8)+heavy.LogProb(x[0]))
	})

	res, err := mh.Sample(context.Background(), target, mh.Config{
		Method: mh.Tempered{},
		Init:   [][]float64{{-20}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, mode := range res.Tempering.Modes {
		fmt.Printf("weight %.1f at %.0f\n", mode.Weight, mode.At[0])
	}
	// Output:
	// weight 0.8 at 20
	// weight 0.2 at -20
}

// A coin shows 7 heads in 10 throws. Under a flat prior on its bias every count
// from 0 to 10 is equally likely, so the evidence is 1/11.
func ExampleResult_Evidence() {
	likelihood := mh.Func(1, func(x []float64) float64 {
		return distuv.Binomial{N: 10, P: x[0]}.LogProb(7)
	})
	prior := mh.FlatPrior([]float64{0}, []float64{1})

	res, err := mh.Sample(context.Background(), mh.Posterior(prior, likelihood), mh.Config{
		Method: mh.Tempered{EvidenceError: 0.01},
	})
	if err != nil {
		log.Fatal(err)
	}
	z, err := res.Evidence()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("1 in %.0f\n", math.Exp(-z.Log))
	// Output: 1 in 11
}

// A measurement of 5 ± 1 meets a prior of 1 ± 1.
func ExamplePosterior() {
	prior := mh.IndependentPrior(distuv.Normal{Mu: 1, Sigma: 1})
	likelihood := mh.Func(1, func(x []float64) float64 {
		return distuv.Normal{Mu: x[0], Sigma: 1}.LogProb(5)
	})

	res, err := mh.Sample(context.Background(), mh.Posterior(prior, likelihood), mh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean %.0f\n", res.Draws.Mean(0))
	// Output: mean 3
}

// At nine times the temperature a Gaussian is three times as wide.
func ExampleTemperature() {
	target := mh.Func(1, func(x []float64) float64 { return -x[0] * x[0] / 2 })

	res, err := mh.Sample(context.Background(), mh.Temperature(target, 9), mh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("sd %.0f\n", res.Draws.SD(0))
	// Output: sd 3
}

// Two ensembles of 32 walkers make the stretch move, as emcee does by default.
func ExampleEnsemble() {
	target := mh.Func(2, func(x []float64) float64 {
		return -(x[0]-3)*(x[0]-3)/2 - (x[1]-x[0])*(x[1]-x[0])*50
	})

	res, err := mh.Sample(context.Background(), target, mh.Config{
		Method: mh.Ensemble{Walkers: 32, Stretch: 1},
		Chains: 2,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d walkers, mean %.0f\n", res.Draws.NumChains(), res.Draws.Mean(1))
	// Output: 64 walkers, mean 3
}
