package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

func init() {
	commands["fastslow"] = command{"compare FastSlow with a random walk and the default, on 6 slow and 20 fast parameters", fastSlow}
}

const numSlow, numFast, costRatio = 6, 20, 1000

// costly returns l with a slow stage that costs costRatio evaluations of it.
func costly(l zoo.Law) mh.Target {
	return mh.Staged(l.Dim, numSlow, func([]float64) func([]float64) float64 {
		density, x := l.New(), make([]float64, l.Dim)
		for range costRatio {
			density(nil, x)
		}
		return func(x []float64) float64 { return density(nil, x) }
	})
}

// idealWalk returns a random walk with the law's own covariance at its best
// scale, started in equilibrium so that it needs no warm-up.
func idealWalk(l zoo.Law, rng *rand.Rand) mh.Config {
	const n = 50_000
	exact := mat.NewDense(l.Dim, n, slices.Concat(l.Exact(n, rng)...)).T()
	var cov mat.SymDense
	stat.CovarianceMatrix(&cov, exact, nil)
	cov.ScaleSym(2.38*2.38/float64(l.Dim), &cov)
	cfg := mh.Config{Method: mh.Metropolis{Proposal: mh.Gaussian(&cov)}, Warmup: mh.NoWarmup, Draws: 15_000, SkipVerdict: true}
	for k := range 4 {
		cfg.Init = append(cfg.Init, mat.Row(nil, k, exact))
	}
	return cfg
}

func fastSlow(args []string) error {
	flags := flag.NewFlagSet("fastslow", flag.ExitOnError)
	seeds := flags.Int("seeds", 3, "the number of runs, of which the median counts")
	if err := flags.Parse(args); err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(1, 1))
	skewed := slices.Concat(zoo.Repeat(zoo.Normal, numSlow), zoo.Repeat(zoo.Gumbel, numFast/2), zoo.Repeat(zoo.Laplace, numFast/2))
	gaussian := zoo.Gaussian(numSlow+numFast).Correlated(30, rng)
	fmt.Println("| Fast parameters | Method | Effective draws a second | Seconds | FastSlow is faster by |\n|---|---|---|---|---|")
	for _, l := range []zoo.Law{gaussian.Named("Gaussian"), zoo.Product(skewed...).Sheared(0.3, rng).Named("skewed and kinked")} {
		var ours float64
		for i, cfg := range []mh.Config{{Method: mh.FastSlow{}, MinESS: 2000}, idealWalk(l, rng), {MinESS: 2000, MaxEvaluations: 150_000}} {
			var speeds, times []float64
			for cfg.Seed = 1; cfg.Seed <= uint64(*seeds); cfg.Seed++ {
				start := time.Now()
				res, err := mh.Sample(context.Background(), costly(l), cfg)
				if err != nil && (i == 0 || !errors.Is(err, mh.ErrNotConverged)) { // the default is cut short
					return err
				}
				seconds := time.Since(start).Seconds()
				speeds, times = append(speeds, min(smallestESS(res.Draws), 4000)/seconds), append(times, seconds)
			}
			if i == 0 {
				ours = median(speeds)
			}
			method := [...]string{"FastSlow", "ideal random walk", "default"}[i]
			fmt.Printf("| %s | %s | %.0f | %.1f | %.1fx |\n", l.Name, method, median(speeds), median(times), ours/median(speeds))
		}
	}
	return nil
}

func smallestESS(d *diag.Draws) float64 {
	ess := math.Inf(1)
	for i := range d.NumParams() {
		ess = min(ess, d.BulkESS(i))
	}
	return ess
}
