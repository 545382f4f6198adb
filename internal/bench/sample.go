package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/ergodic/ergodic/internal/posteriors"
	"github.com/ergodic/ergodic/mh"
)

func init() {
	commands["sample"] = command{"sample a benchmark posterior and write the time and the draws", sample}
}

func sample(args []string) error {
	flags := flag.NewFlagSet("sample", flag.ExitOnError)
	dir := flags.String("data", "", "the posterior's folder")
	seed := flags.Uint64("seed", 1, "the seed of the run")
	out := flags.String("out", "", "the JSON file to write; without it the run is only summarised")
	asExpr := flags.Bool("expr", false, "write a muon model as an expression, not as a Go func")
	perPoint := flags.Bool("perpoint", false, "give muon_unbinned a Go func of one point, not of a batch")
	flags.Parse(args)
	if *dir == "" {
		return errors.New("sample needs -data FOLDER")
	}
	posterior, err := posteriors.Load(*dir, *asExpr)
	if err == nil && *perPoint {
		err = posterior.PerPoint()
	}
	if err != nil {
		return err
	}

	start := time.Now()
	res, err := posterior.Model().Sample(context.Background(), mh.Config{MinESS: 2000, Seed: *seed})
	seconds := time.Since(start).Seconds()
	if err != nil {
		return err
	}

	if *out == "" {
		fmt.Printf("%v%.4f seconds\n", res, seconds)
		return nil
	}
	draws := map[string][][]float64{}
	for name := range posterior.Reference {
		draws[name] = res.Draws.Param(res.Draws.Index(name))
	}
	text, err := json.Marshal(map[string]any{"seconds": seconds, "evaluations": res.Evaluations, "draws": draws})
	if err != nil {
		return err
	}
	return os.WriteFile(*out, text, 0o644)
}
