// Quickstart is the README's analysis: the muon lifetime from simulated decays.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/mh"
)

func main() {
	rng := rand.New(rand.NewPCG(1, 2))
	var times []float64
	for range 850 {
		times = append(times, 2.197*rng.ExpFloat64())
	}
	for range 150 {
		times = append(times, 15*rng.Float64())
	}

	hist, err := fit.Fill(fit.Bins(30, 0, 15), times)
	if err != nil {
		log.Fatal(err)
	}
	var m fit.Model
	m.Param("tau").Range(0.1, 20)
	m.Param("Nsig").Range(0, 5000)
	m.Param("Nbg").Range(0, 100)
	decay := m.Curve(func(t float64, p []float64) float64 {
		tau, nsig, nbg := p[0], p[1], p[2]
		return nsig/tau*math.Exp(-t/tau) + nbg
	})
	m.Poisson(hist, decay, fit.PerBin)
	posterior, err := m.Sample(context.Background(), mh.Config{})
	if err != nil {
		log.Fatal(err) // it names the cause, and what to try
	}
	fmt.Print(posterior)
}
