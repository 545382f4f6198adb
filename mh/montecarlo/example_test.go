package montecarlo_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/montecarlo"
)

// The density sin(x) on [0, pi] is at most 1, and a flat proposal has the
// density 1/pi, so their ratio is at most pi.
func ExampleReject() {
	target := mh.Func(1, func(x []float64) float64 { return math.Log(math.Sin(x[0])) })
	flat := mh.FlatPrior([]float64{0}, []float64{math.Pi})

	res, err := montecarlo.Reject(context.Background(), target, flat, math.Log(math.Pi), montecarlo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("efficiency %.1f, mean %.1f\n", res.Efficiency, res.Draws.Mean(0))
	// Output: efficiency 0.6, mean 1.6
}

func ExampleImportance() {
	target := mh.Func(1, func(x []float64) float64 { return -(x[0] - 1) * (x[0] - 1) / 2 })
	wide := mh.IndependentPrior(distuv.Laplace{Mu: 0, Scale: 2})

	res, err := montecarlo.Importance(context.Background(), target, wide, montecarlo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean %.1f from the worth of %.0f thousand draws\n", res.Draws.Mean(0), res.Draws.EquivalentCount()/1000)
	// Output: mean 1.0 from the worth of 5 thousand draws
}

// The integral of x^3/(e^x - 1) over the half line is pi^4/15.
func ExampleIntegrate() {
	planck := func(x []float64) float64 { return math.Pow(x[0], 3) / math.Expm1(x[0]) }
	proposal := mh.IndependentPrior(distuv.Exponential{Rate: 0.25})

	integral, err := montecarlo.Integrate(context.Background(), planck, proposal, montecarlo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f ± %.3f\n", integral.Value, integral.Error)
	// Output: 6.5 ± 0.005
}

func ExampleVolume() {
	inBall := func(x []float64) bool { return x[0]*x[0]+x[1]*x[1]+x[2]*x[2] < 1 }
	lo, hi := []float64{-1, -1, -1}, []float64{1, 1, 1}

	volume, err := montecarlo.Volume(context.Background(), inBall, lo, hi, montecarlo.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f ± %.3f\n", volume.Value, volume.Error)
	// Output: 4.2 ± 0.004
}
