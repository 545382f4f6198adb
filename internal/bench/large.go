package main

import (
	"context"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"runtime"
	"time"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/mh"
)

func init() {
	commands["large"] = command{"sample a simulated hierarchical regression of 10,000 parameters with default settings", large}
}

// groupData has the form of the radon posterior's data, so that the peers' programs read it.
type groupData struct {
	N, J     int
	Group    []int     `json:"county_idx"` // from 1
	X        []float64 `json:"floor_measure"`
	Response []float64 `json:"log_radon"`
}

func simulateGroups(groups int) groupData {
	rng := rand.New(rand.NewPCG(1, 1))
	d := groupData{J: groups}
	for j := range groups {
		level := 1.5 + 0.4*rng.NormFloat64()
		for range 1 + rng.IntN(9) {
			x := float64(rng.IntN(2))
			d.N++
			d.Group, d.X = append(d.Group, j+1), append(d.X, x)
			d.Response = append(d.Response, level-0.7*x+0.7*rng.NormFloat64())
		}
	}
	return d
}

func large(args []string) error {
	flags := flag.NewFlagSet("large", flag.ExitOnError)
	groups := flags.Int("groups", 10_000, "the number of groups, each with one parameter and about five readings")
	dataFile := flags.String("data", "", "a JSON `file` to write the simulated data to")
	if err := flags.Parse(args); err != nil {
		return err
	}
	d := simulateGroups(*groups)
	if *dataFile != "" {
		text, err := json.Marshal(d)
		if err == nil {
			err = os.WriteFile(*dataFile, text, 0o644)
		}
		if err != nil {
			return err
		}
	}
	for i := range d.Group {
		d.Group[i]--
	}

	start := time.Now()
	var m fit.Model
	z := m.Vector("z", d.J).Prior(expr.Normal(0, 1))
	beta, mean := m.Param("beta").Prior(expr.Normal(0, 10)), m.Param("mu_alpha").Prior(expr.Normal(0, 10))
	spread := m.Param("sigma_alpha").Positive().Prior(expr.Normal(0, 1))
	noise := m.Param("sigma_y").Positive().Prior(expr.Normal(0, 1))
	level := m.Derived("alpha", mean.Add(spread.Mul(z)))
	m.Observe(d.Response, expr.Normal(level.Index(d.Group).Add(beta.Mul(d.X)), noise))
	res, err := m.Sample(context.Background(), mh.Config{})
	if err != nil {
		return err
	}
	seconds := time.Since(start).Seconds()

	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return json.NewEncoder(os.Stdout).Encode(map[string]any{
		"seconds": seconds, "evaluations": res.Evaluations, "megabytes": memory.Sys / 1e6, "method": res.Method,
		"draws": res.Draws.Len(), "min_ess": res.Verdict.MinESS, "max_rhat": res.Verdict.MaxRHat,
		"sigma_alpha": res.Draws.Mean(res.Draws.Index("sigma_alpha")),
	})
}
