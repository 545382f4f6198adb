package mhtest_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/mhtest"
)

// printer stands in for the *testing.T of a test.
type printer struct{}

func (printer) Helper()               {}
func (printer) Errorf(string, ...any) { fmt.Println("a check failed") }

// ratePosterior is that of a Poisson rate with an exponential prior of mean 10.
func ratePosterior(count float64) mh.Target {
	logProb := func(x []float64) float64 { return count*math.Log(x[0]) - x[0] - x[0]/10 }
	return mh.With(mh.Func(1, logProb), mh.Info{
		Names:       []string{"rate"},
		Constraints: []mh.Constraint{mh.Bounded(0, 0, math.Inf(1))},
	})
}

func Example() {
	t := printer{}
	res, err := mh.Sample(context.Background(), ratePosterior(7), mh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	exact := distuv.Gamma{Alpha: 8, Beta: 1.1}
	mhtest.Mean(t, res.Draws, "rate", exact.Mean())
	mhtest.SD(t, res.Draws, "rate", exact.StdDev())
	mhtest.Marginal(t, res.Draws, "rate", exact)

	mhtest.Mean(t, res.Draws, "rate", 8) // which forgets the prior
	// Output: a check failed
}

func ExampleCalibrate() {
	simulate := func(rng *rand.Rand) ([]float64, mh.Target) {
		rate := 10 * rng.ExpFloat64()
		count := distuv.Poisson{Lambda: rate, Src: rng}.Rand()
		return []float64{rate}, ratePosterior(count)
	}
	report, err := mhtest.Calibrate(context.Background(), simulate, mhtest.Options{})
	fmt.Println(report.Runs, "runs, error:", err)
	// Output: 200 runs, error: <nil>
}
