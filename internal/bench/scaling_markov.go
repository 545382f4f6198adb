package main

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/ergodic/ergodic/markov"
)

// randomChainOn gives random weights to the successors of each state.
func (in input) randomChainOn(successors func(i int) []int) *markov.Matrix {
	var entries []markov.Entry
	for i := range in.n {
		first, total := len(entries), 0.0
		for _, j := range successors(i) {
			weight := 1 + in.Float64()
			entries, total = append(entries, markov.Entry{From: i, To: min(max(j, 0), in.n-1), P: weight}), total+weight
		}
		for k := first; k < len(entries); k++ {
			entries[k].P /= total
		}
	}
	return must(markov.NewSparse(in.n, entries))
}

func fullChain(in input) *markov.Matrix {
	all := in.Perm(in.n)
	return in.randomChainOn(func(int) []int { return all })
}

// drainingChain is dense, but its second half is transient.
func drainingChain(in input) *markov.Matrix {
	all, half := in.Perm(in.n), in.Perm(in.n/2)
	return in.randomChainOn(func(i int) []int {
		if i < len(half) {
			return half
		}
		return all
	})
}

// webChain has a few states that most others link to.
func webChain(in input) *markov.Matrix {
	popular := func() int { return int(math.Pow(float64(in.n), in.Float64())) - 1 }
	return in.randomChainOn(func(i int) []int { return []int{(i + 1) % in.n, in.IntN(in.n), in.IntN(in.n), popular(), popular()} })
}

func meshChain(in input) *markov.Matrix {
	width := int(math.Sqrt(float64(in.n) / 2))
	return in.randomChainOn(func(i int) []int { return []int{i - width - 1, i - width, i - 1, i + 1, i + width, i + width + 1} })
}

func lineChain(in input) *markov.Matrix {
	return in.randomChainOn(func(i int) []int { return []int{i - 1, i, i + 1} })
}

// boardChain is a race with setbacks and two ends.
func boardChain(in input) *markov.Matrix {
	return in.randomChainOn(func(i int) []int {
		if i >= in.n-2 {
			return []int{i}
		}
		return []int{i + 1, i + 2, i + 3, i + 4, i - in.IntN(8)}
	})
}

func markovJobs() []job {
	type matrix = *markov.Matrix
	on := func(name string, small, usual int, build func(input) matrix, work func(context.Context, matrix) error) job {
		return job{"markov: " + name, "states", small, usual, func(in input) call {
			m := build(in)
			return func(ctx context.Context) error { return work(ctx, m) }
		}}
	}
	law := func(ctx context.Context, m matrix) error {
		return errOf(m.StationaryLaws(ctx, markov.StationaryOptions{}))
	}
	passage := func(ctx context.Context, m matrix) error { return errOf(m.MeanPassageTimes(ctx, m.Len()/2)) }
	allPassages := func(ctx context.Context, m matrix) error { return errOf(m.MeanPassageMatrix(ctx)) }
	gap := func(ctx context.Context, m matrix) error { return errOf(m.SpectralGap(ctx)) }
	return []job{
		on("New", 100, 20_000, webChain, func(_ context.Context, m matrix) error { return errOf(markov.New(m)) }),
		on("Classes", 100, 20_000, boardChain, func(_ context.Context, m matrix) error { m.Classes(); return nil }),
		on("law, dense (cubic)", 10, 150, fullChain, law),
		on("law, web", 100, 20_000, webChain, law),
		on("law, mesh", 100, 20_000, meshChain, law),
		on("passage, web", 100, 20_000, webChain, passage),
		on("passage, mesh", 100, 20_000, meshChain, passage),
		on("absorption", 100, 20_000, boardChain, func(ctx context.Context, m matrix) error {
			_, _, err := m.AbsorptionTime(ctx)
			return errors.Join(err, errOf(m.AbsorptionProbabilities(ctx)), errOf(m.ExpectedVisits(ctx, 0)))
		}),
		on("LawAfter 100 steps", 100, 20_000, meshChain, func(ctx context.Context, m matrix) error {
			return errOf(m.LawAfter(ctx, must(m.PointMass(0)), 100))
		}),
		on("MeanPassageMatrix (cubic)", 10, 100, fullChain, allPassages),
		on("MeanPassageMatrix, reducible (cubic)", 10, 100, drainingChain, allPassages),
		on("MixingTime (cubic)", 10, 100, meshChain, func(ctx context.Context, m matrix) error { return errOf(m.MixingTime(ctx, 0.25)) }),
		on("SpectralGap, line", 10, 300, lineChain, gap),
		on("SpectralGap, mesh", 10, 300, meshChain, gap),
		on("SpectralGap, web", 10, 300, webChain, gap),
		{"markov: Path, Occupation, DwellTimes", "steps", 1000, 500_000, func(in input) call {
			walk := must(webChain(input{Rand: in.Rand, n: 50}).Walk(0, rand.NewPCG(1, 2)))
			return func(ctx context.Context) error {
				path, err := markov.Path(ctx, walk, in.n)
				markov.Occupation(path)
				markov.DwellTimes(path)
				return err
			}
		}},
		{"markov: FromLabelled", "words", 1000, 100_000, func(in input) call {
			words := make([]string, in.n)
			for i := range words {
				words[i] = strconv.Itoa(int(math.Pow(float64(in.n)/10, in.Float64())))
			}
			return func(context.Context) error {
				return errOf(markov.FromLabelled([][]string{words}, markov.EstimateOptions{NeverLeft: markov.MakeAbsorbing}))
			}
		}},
	}
}
