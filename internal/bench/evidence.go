package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"slices"
	"time"

	"github.com/ergodic/ergodic/internal/posteriors"
	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

func init() {
	commands["evidence"] = command{"find the evidence of a benchmark posterior or of three modes, and write it with the time", evidence}
}

func evidence(args []string) error {
	flags := flag.NewFlagSet("evidence", flag.ExitOnError)
	dir := flags.String("data", "", "the folder of a posterior with a proper prior")
	dim := flags.Int("modes", 0, "in place of -data, the dimension of three Gaussian modes 30 apart")
	seed := flags.Uint64("seed", 1, "the seed of the run")
	asExpr := flags.Bool("expr", false, "write a muon model as an expression, not as a Go func")
	flags.Parse(args)

	var target func() mh.Target
	cfg := mh.Config{Method: mh.Tempered{}, Seed: *seed}
	switch {
	case *dir != "":
		posterior, err := posteriors.Load(*dir, *asExpr)
		if err != nil {
			return err
		}
		target = func() mh.Target { return posterior.Model() }
	case *dim >= 2:
		law, centres := zoo.ThreeModes(*dim, [3][2]float64{{-15, 0}, {15, 0}, {0, 26}})
		prior := mh.FlatPrior(slices.Repeat([]float64{-60}, *dim), slices.Repeat([]float64{60}, *dim))
		target, cfg.Init = func() mh.Target { return mh.Posterior(prior, law.Target(false)) }, centres[:1]
	default:
		return errors.New("evidence needs -data FOLDER, or -modes and 2 or more")
	}

	start := time.Now()
	res, err := mh.Sample(context.Background(), target(), cfg)
	seconds := time.Since(start).Seconds()
	if err != nil {
		return err
	}
	z, err := res.Evidence()
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{"seconds": seconds, "evaluations": res.Evaluations, "log": z.Log, "error": z.Error})
}
