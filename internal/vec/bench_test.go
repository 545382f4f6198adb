package vec

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func BenchmarkKernels(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{7, 30, 512} {
		dst, x, y, a := positives(rng, n), positives(rng, n), positives(rng, n), positives(rng, n*24)
		short := positives(rng, 24)
		for _, c := range []struct {
			name string
			run  func()
		}{
			{"AxpyTo", func() { AxpyTo(dst, 2, x, y) }},
			{"Dot", func() { Dot(x, y) }},
			{"Exp", func() { ExpScaled(dst, -0.01, x) }},
			{"Log", func() { Log(dst, x) }},
			{"SumLog", func() { SumLog(x) }},
			{"DotLog", func() { DotLog(x, y) }},
			{"Sin", func() { Sin(dst, x) }},
			{"LogGamma", func() { LogGamma(dst, x) }},
			{"MatVec", func() { MatVec(dst, a, short) }},
			{"MatTVec", func() { MatTVec(short, a, x) }},
		} {
			b.Run(fmt.Sprint(c.name, "/", n), func(b *testing.B) {
				for b.Loop() {
					c.run()
				}
			})
		}
	}
}
