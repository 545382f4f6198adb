package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/samplemv"

	"github.com/ergodic/ergodic/mh"
)

func init() {
	commands["step"] = command{"time one Metropolis step beside gonum's samplemv, with the same Gaussian proposal", step}
}

func step([]string) error {
	const steps = 50_000
	fmt.Println("| Parameters | Ours, ns | samplemv, ns | Ratio |\n|---|---|---|---|")
	for _, dim := range []int{1, 3, 10, 30} {
		target := mh.Func(dim, func(x []float64) float64 { return -floats.Dot(x, x) / 2 })
		cov := mat.NewSymDense(dim, nil)
		for i := range dim {
			cov.SetSym(i, i, 2.38*2.38/float64(dim))
		}
		batch := mat.NewDense(steps, dim, nil) // both keep their draws
		var ours, gonums []float64
		for range 5 {
			start := time.Now()
			chain, err := mh.NewChain(target, mh.Gaussian(cov), make([]float64, dim), rand.NewPCG(1, 2))
			for i := 0; i < steps && err == nil; i++ {
				err = chain.Step()
				batch.SetRow(i, chain.State())
			}
			if err != nil {
				return err
			}
			ours = append(ours, float64(time.Since(start))/steps)

			start = time.Now()
			proposal, _ := samplemv.NewProposalNormal(cov, rand.NewPCG(1, 2))
			samplemv.MetropolisHastingser{Initial: make([]float64, dim), Target: target, Proposal: proposal, Src: rand.NewPCG(3, 4)}.Sample(batch)
			gonums = append(gonums, float64(time.Since(start))/steps)
		}
		fmt.Printf("| %d | %.0f | %.0f | %.1fx |\n", dim, median(ours), median(gonums), median(gonums)/median(ours))
	}
	return nil
}
