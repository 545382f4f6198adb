package main

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/fit"
)

// muonStudy has the lifetime fit of examples/muon, to the times in a file or to
// simulated counts. Its boxes start at the best fit, and are in units of its errors.
func muonStudy(path string, seed uint64) (s study, err error) {
	var times []float64
	if path != "" {
		if times, err = chainio.ReadValues(path); err != nil {
			return s, err
		}
	}
	hist, err := fit.Fill(fit.Bins(30, 0, 15), times)
	if err != nil {
		return s, err
	}
	m := new(fit.Model)
	m.Param("tau").Range(0.1, 20)
	m.Param("Nsig").Positive()
	m.Param("Nbg").Positive()
	m.Poisson(hist, m.Curve(func(t float64, p []float64) float64 { return p[1]/p[0]*math.Exp(-t/p[0]) + p[2] }), fit.PerBin)
	if path == "" {
		if m, err = m.Toy([]float64{2.197, 425, 5}, rand.NewPCG(seed, 0)); err != nil {
			return s, err
		}
	}
	best, err := m.Fit(context.Background(), fit.Options{})
	if err != nil {
		return s, err
	}
	s = study{
		name: "muon", title: "The muon fit, with boxes in units of the errors",
		target: m, start: best.Values(), sizes: []float64{0.05, 1.7, 20},
	}
	for _, p := range best.Params {
		s.units = append(s.units, p.Error)
	}
	return s, nil
}
