package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/chainio"
)

func init() {
	commands["summary"] = command{"time the summary of a chain file", benchSummary}
	commands["marginals"] = command{"time loading a set of chain files and making its densities", benchMarginals}
	commands["verdict"] = command{"time the first verdict of a process, and later ones", benchVerdict}
}

func benchSummary(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: bench summary FILE")
	}
	d, err := chainio.Read(args[0])
	if err != nil {
		return err
	}
	start := time.Now()
	summary := d.Summary()
	return json.NewEncoder(os.Stdout).Encode(map[string]any{"seconds": time.Since(start).Seconds(), "rows": summary})
}

// benchMarginals does the jobs of getdist_marginals in peers/diagnostics/compare.py.
func benchMarginals(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: bench marginals ROOT")
	}
	seconds, start := map[string]float64{}, time.Now()
	lap := func(job string) { seconds[job], start = time.Since(start).Seconds(), time.Now() }
	d, err := chainio.Read(args[0])
	if err != nil {
		return err
	}
	lap("load")
	for i := range d.NumParams() {
		if _, err := d.Density(i); err != nil {
			return err
		}
	}
	lap("1-D densities")
	for i := range min(d.NumParams(), 6) {
		for j := range i {
			if _, err := d.Density2D(j, i); err != nil {
				return err
			}
		}
	}
	lap("2-D densities")
	return json.NewEncoder(os.Stdout).Encode(seconds)
}

func benchVerdict(args []string) error {
	flags := flag.NewFlagSet("verdict", flag.ExitOnError)
	chains := flags.Int("chains", 4, "chains")
	draws := flags.Int("draws", 800, "draws in each")
	params := flags.Int("params", 3, "parameters")
	rounds := flags.Int("rounds", 100, "verdicts after the first, each on new draws")
	if err := flags.Parse(args); err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(1, 1))
	var first, later time.Duration
	for round := range *rounds + 1 {
		d, err := jumpingChains(rng, *chains, *draws+2*(round%2), *params)
		if err != nil {
			return err
		}
		start := time.Now()
		d.Verdict(diag.Thresholds{})
		if later += time.Since(start); round == 0 {
			first, later = later, 0
		}
	}
	micros := func(t time.Duration) float64 { return t.Seconds() * 1e6 / float64(*params) }
	fmt.Printf("microseconds a parameter: first %.0f, later %.0f\n", micros(first), micros(later)/float64(*rounds))
	return nil
}

// jumpingChains imitates an independence sampler that accepts three proposals in four.
func jumpingChains(rng *rand.Rand, chains, draws, params int) (*diag.Draws, error) {
	names := make([]string, params)
	for i := range names {
		names[i] = fmt.Sprintf("x[%d]", i+1)
	}
	out := make([]diag.Chain, chains)
	for k := range out {
		for range params {
			x := make([]float64, draws)
			for t := range x {
				if x[t] = rng.NormFloat64(); t > 0 && rng.IntN(4) == 0 {
					x[t] = x[t-1]
				}
			}
			out[k].Values = append(out[k].Values, x)
		}
	}
	return diag.New(diag.Named(names...), out...)
}
