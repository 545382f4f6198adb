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
	commands["gradient"] = command{"time one log density and gradient of a posterior", gradient}
}

func gradient(args []string) error {
	flags := flag.NewFlagSet("gradient", flag.ExitOnError)
	dir := flags.String("data", "", "the posterior's folder")
	flags.Parse(args)
	if *dir == "" {
		return errors.New("gradient needs -data FOLDER")
	}
	posterior, err := posteriors.Load(*dir, true)
	if err != nil {
		return err
	}
	model := posterior.Model()
	res, err := model.Sample(context.Background(), mh.Config{MinESS: 400})
	if err != nil {
		return err
	}
	target, ok := model.Clone().(mh.GradTarget)
	if !ok {
		return fmt.Errorf("the model of %s has no gradient", *dir)
	}
	x, grad := make([]float64, model.Dim()), make([]float64, model.Dim())
	for i := range x {
		x[i] = res.Draws.Param(i)[0][0]
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]float64{
		"value":    secondsPerCall(func() { target.LogProb(x) }),
		"gradient": secondsPerCall(func() { target.LogProbGrad(grad, x) }),
		"build":    secondsPerCall(func() { posterior.Model().Clone().(mh.GradTarget).LogProbGrad(grad, x) }),
	})
}

// secondsPerCall returns the mean time of f in the fastest of five batches.
func secondsPerCall(f func()) float64 {
	batch := func(calls int) time.Duration {
		start := time.Now()
		for range calls {
			f()
		}
		return time.Since(start)
	}
	calls := 1
	for batch(calls) < 5*time.Millisecond {
		calls *= 2
	}
	return min(batch(calls), batch(calls), batch(calls), batch(calls), batch(calls)).Seconds() / float64(calls)
}
