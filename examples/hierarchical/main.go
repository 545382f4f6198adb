// Hierarchical calibrates a batch of sensors from a few readings each.
//
// All sensors share one gain, and each has an offset of its own. The offsets
// come from one population, whose mean and spread are fitted too, so a sensor
// with few readings borrows strength from the others. The model is written as
// expressions, which gives the sampler exact gradients. The data are simulated.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/progress"
)

// The values behind the simulation.
const trueGain, trueMean, trueSpread, trueNoise = 1.3, 0.5, 0.4, 0.6

// readings holds each reading with its sensor and the known input to it.
type readings struct {
	sensor        []int
	input, output []float64
	offsets       []float64 // the truth, by sensor
}

func newModel(sensors int, data readings) *fit.Model {
	m := new(fit.Model)
	gain := m.Param("gain").Prior(expr.Normal(1, 1))
	mean := m.Param("mean").Prior(expr.Normal(0, 2))
	spread := m.Param("spread").Positive().Prior(expr.Normal(0, 1))
	noise := m.Param("noise").Positive().Prior(expr.Exponential(1))
	z := m.Vector("z", sensors).Prior(expr.Normal(0, 1))
	offset := m.Derived("offset", mean.Add(spread.Mul(z)))
	m.Observe(data.output, expr.Normal(offset.Index(data.sensor).Add(gain.Mul(data.input)), noise))
	return m
}

func main() {
	log.SetFlags(0)
	sensors := flag.Int("sensors", 200, "the number of sensors")
	seed := flag.Uint64("seed", 1, "the seed of the simulation and of the chains")
	flag.Parse()

	ctx, stop := progress.Interruptible(context.Background())
	defer stop()
	if _, _, err := run(ctx, os.Stdout, *sensors, mh.Config{Seed: *seed, Progress: progress.To(os.Stderr)}); err != nil {
		log.Fatal(err)
	}
}

// run prints the population's parameters, and returns how far the offsets lie
// from the truth when they are pooled and when each sensor stands alone.
func run(ctx context.Context, w io.Writer, sensors int, cfg mh.Config) (pooled, alone float64, err error) {
	data := simulate(sensors, rand.New(rand.NewPCG(cfg.Seed, 0)))
	posterior, stopped := newModel(sensors, data).Sample(ctx, cfg)
	if posterior == nil || posterior.Draws == nil { // after Ctrl-C, the draws so far are shown
		return 0, 0, stopped
	}
	draws := posterior.Draws
	population, err := draws.Select("gain", "mean", "spread", "noise")
	if err != nil {
		return 0, 0, err
	}
	fmt.Fprintf(w, "%d readings of %d sensors; %s\n%v", len(data.output), sensors, posterior.Method, population.Summary())
	fmt.Fprintf(w, "simulated with gain %v, mean %v, spread %v and noise %v\n", trueGain, trueMean, trueSpread, trueNoise)

	sums, counts, gain := make([]float64, sensors), make([]float64, sensors), draws.Mean(draws.Index("gain"))
	for i, s := range data.sensor {
		sums[s] += data.output[i] - gain*data.input[i]
		counts[s]++
	}
	first := draws.Index("offset[1]")
	for s, truth := range data.offsets {
		pooled += math.Pow(draws.Mean(first+s)-truth, 2) / float64(sensors)
		alone += math.Pow(sums[s]/counts[s]-truth, 2) / float64(sensors)
	}
	pooled, alone = math.Sqrt(pooled), math.Sqrt(alone)
	fmt.Fprintf(w, "rms error of the offsets: %.2f pooled, %.2f with each sensor alone\n", pooled, alone)
	return pooled, alone, stopped
}

// simulate gives each sensor between one and six readings.
func simulate(sensors int, rng *rand.Rand) (data readings) {
	for s := range sensors {
		offset := trueMean + trueSpread*rng.NormFloat64()
		data.offsets = append(data.offsets, offset)
		for range 1 + rng.IntN(6) {
			input := 4*rng.Float64() - 2
			data.sensor, data.input = append(data.sensor, s), append(data.input, input)
			data.output = append(data.output, offset+trueGain*input+trueNoise*rng.NormFloat64())
		}
	}
	return data
}
