package main

import (
	"context"
	"math"
	"slices"

	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/montecarlo"
)

// springTarget is a row of n masses of unequal scale, joined by springs, each in
// a well with exponential tails.
func springTarget(in input, gradient bool) mh.Target {
	perScale := in.fill(in.n, func(int) float64 { return math.Exp(in.NormFloat64()) })
	density := func(grad, x []float64) (sum float64) {
		last := 0.0
		for i, v := range x {
			z := v * perScale[i]
			well, stretch := math.Sqrt(1+z*z), z-last
			sum, last = sum-well-stretch*stretch/2, z
			if grad != nil {
				if grad[i] = -(z/well + stretch) * perScale[i]; i > 0 {
					grad[i-1] += stretch * perScale[i-1]
				}
			}
		}
		return sum
	}
	if gradient {
		return mh.GradFunc(in.n, density)
	}
	return mh.Func(in.n, func(x []float64) float64 { return density(nil, x) })
}

func samplerJobs() []job {
	method := func(name string, small, usual int, gradient bool, m mh.Method) job {
		return job{"mh: " + name, "parameters", small, usual, func(in input) call {
			t := springTarget(in, gradient)
			return func(ctx context.Context) error { return errOf(mh.Sample(ctx, t, mh.Config{Method: m})) }
		}}
	}
	type integrator func(ctx context.Context, t mh.Target, box mh.Prior, opt montecarlo.Options) error
	direct := func(name string, usual int, work integrator) job {
		return job{"montecarlo: " + name, "points", 1000, usual, func(in input) call {
			t := mh.Func(3, func(x []float64) float64 { return -x[0]*x[0] - math.Abs(x[1]-x[0]) - math.Abs(x[2]) })
			box := mh.FlatPrior(slices.Repeat([]float64{-3}, 3), slices.Repeat([]float64{3}, 3))
			return func(ctx context.Context) error { return work(ctx, t, box, montecarlo.Options{N: in.n}) }
		}}
	}
	return []job{
		method("default, no gradient", 1, 5, false, nil),
		method("default, gradient", 2, 100, true, nil),
		method("NUTS", 2, 100, true, mh.NUTS{}),
		method("Metropolis", 1, 3, false, mh.Metropolis{}),
		method("Slice", 1, 5, false, mh.Slice{}),
		method("Ensemble", 1, 2, false, mh.Ensemble{}),
		method("Tempered", 1, 2, false, mh.Tempered{}),
		{"mh: default", "effective draws", 400, 10_000, func(in input) call {
			t := springTarget(input{Rand: in.Rand, n: 5}, false)
			return func(ctx context.Context) error { return errOf(mh.Sample(ctx, t, mh.Config{MinESS: float64(in.n)})) }
		}},
		{"mh: default", "chains", 2, 8, func(in input) call {
			t := springTarget(input{Rand: in.Rand, n: 5}, false)
			return func(ctx context.Context) error { return errOf(mh.Sample(ctx, t, mh.Config{Chains: in.n})) }
		}},
		direct("Integrate", 500_000, func(ctx context.Context, t mh.Target, box mh.Prior, opt montecarlo.Options) error {
			return errOf(montecarlo.Integrate(ctx, t.LogProb, box, opt))
		}),
		direct("Importance", 100_000, func(ctx context.Context, t mh.Target, box mh.Prior, opt montecarlo.Options) error {
			return errOf(montecarlo.Importance(ctx, t, box, opt))
		}),
		direct("Reject", 10_000, func(ctx context.Context, t mh.Target, box mh.Prior, opt montecarlo.Options) error {
			return errOf(montecarlo.Reject(ctx, t, box, math.Log(6*6*6)+1e-9, opt))
		}),
	}
}
