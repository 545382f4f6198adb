package diag_test

import (
	"fmt"
	"testing"

	"github.com/ergodic/ergodic/diag"
)

// benchDraws returns independence-sampler chains with the given acceptance rate.
func benchDraws(chains, n, params int, acceptance float64) *diag.Draws {
	rng := newRand(n)
	return must(diag.New(diag.Named(generate(params, func(i int) string { return fmt.Sprint("p", i) })...),
		generate(chains, func(int) diag.Chain {
			moves := generate(n, func(t int) bool { return t == 0 || rng.Float64() < acceptance })
			return diag.Chain{Values: generate(params, func(int) []float64 {
				x := 0.0
				return generate(n, func(t int) float64 {
					if moves[t] {
						x = rng.NormFloat64()
					}
					return x
				})
			})}
		})...))
}

// Each round has new draws of a new length, as in a sampler's stopping rule, so
// that neither the branch predictor nor a cache of scores knows them.
func BenchmarkVerdict(b *testing.B) {
	for _, params := range []int{3, 20} {
		b.Run(fmt.Sprint("4x800x", params), func(b *testing.B) {
			runs := generate(32, func(j int) *diag.Draws { return benchDraws(4, 784+j, params, 0.75) })
			b.ReportAllocs()
			for j := 0; b.Loop(); j++ {
				d := runs[j%len(runs)]
				must(diag.New(d.Params(), generate(4, d.Chain)...)).Verdict(diag.Thresholds{})
			}
		})
	}
}

func BenchmarkSummary(b *testing.B) {
	for _, shape := range [][3]int{{4, 1000, 1000}, {4, 250_000, 4}} {
		b.Run(fmt.Sprint(shape), func(b *testing.B) {
			d := benchDraws(shape[0], shape[1], shape[2], 1)
			for b.Loop() {
				d.Summary()
			}
		})
	}
}
