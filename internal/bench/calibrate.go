package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

func init() {
	commands["calibrate"] = command{"count wrong and refused runs on random targets with known laws", calibrate}
}

// calibratedMethods makes each method for a number of parameters.
var calibratedMethods = map[string]func(dim int) mh.Method{
	"default":    func(int) mh.Method { return nil },
	"Metropolis": func(int) mh.Method { return mh.Metropolis{} },
	"NUTS":       func(int) mh.Method { return mh.NUTS{} },
	"Slice":      func(int) mh.Method { return mh.Slice{} },
	"Ensemble":   func(int) mh.Method { return mh.Ensemble{} },
	"Tempered":   func(int) mh.Method { return mh.Tempered{} },
	"FastSlow":   func(dim int) mh.Method { return mh.FastSlow{Slow: dim / 2, CostRatio: 10} },
	"Blocks": func(dim int) mh.Method {
		blocks := make(mh.Blocks, 2)
		for i := range dim {
			blocks[2*i/dim].Params = append(blocks[2*i/dim].Params, i)
		}
		return blocks
	},
}

// calibrationRow counts the outcomes for one family of targets.
type calibrationRow struct {
	runs, refused, wrong, control int
	scores                        zoo.Scores
	evaluations                   []int
}

func calibrate(args []string) error {
	flags := flag.NewFlagSet("calibrate", flag.ExitOnError)
	first := flags.Uint64("first", 0, "the first seed")
	runs := flags.Uint64("runs", 1000, "the number of runs; odd seeds get the gradient")
	family := flags.String("family", "", "only the targets whose family has this in its name")
	dims := flags.Int("dims", 100, "only the targets of at most so many dimensions")
	method := flags.String("method", "default", "one of "+strings.Join(slices.Sorted(maps.Keys(calibratedMethods)), ", "))
	verbose := flags.Bool("v", false, "print every run")
	if err := flags.Parse(args); err != nil {
		return err
	}
	newMethod := calibratedMethods[*method]
	if newMethod == nil {
		return fmt.Errorf("there is no method %q; see -help", *method)
	}
	leastDim := 1
	if *method == "FastSlow" || *method == "Blocks" {
		leastDim = 2
	}
	rows := map[string]*calibrationRow{}
	for seed := *first; seed < *first+*runs; seed++ {
		trial := zoo.NewTrial(seed)
		if !strings.Contains(trial.Law.Name, *family) || trial.Law.Dim < leastDim || trial.Law.Dim > *dims {
			continue
		}
		if *method == "NUTS" {
			trial.Target = trial.Law.Target(true)
		}
		start := time.Now()
		res, err := mh.Sample(context.Background(), trial.Target, mh.Config{Method: newMethod(trial.Law.Dim), Seed: seed})
		elapsed := time.Since(start)
		var scores, control zoo.Scores
		if err == nil {
			scores, control = trial.Score(res.Draws), trial.Score(trial.Control(rand.New(rand.NewPCG(seed, 3))))
		}
		if *verbose || err != nil || scores.Worst >= zoo.MaxZ {
			outcome := fmt.Sprintf("worst z %.1f (exact draws %.1f): %s", scores.Worst, control.Worst, scores.Where)
			if err != nil {
				outcome, _, _ = strings.Cut(err.Error(), "\n")
			}
			fmt.Printf("seed %d, %s in %d: %d evaluations, %d warm-up, %.2f s, %s; %s\n",
				seed, trial.Law.Name, trial.Law.Dim, res.Evaluations, res.Warmup, elapsed.Seconds(), res.Method, outcome)
		}
		for _, name := range []string{trial.Law.Name, "~all"} {
			if rows[name] == nil {
				rows[name] = &calibrationRow{}
			}
			rows[name].add(res, err, scores, control)
		}
	}
	fmt.Println("| Targets | Runs | Refused | Wrong | Wrong with exact draws | RMS of z | Median evaluations |\n|---|---|---|---|---|---|---|")
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		r := rows[name]
		slices.Sort(r.evaluations)
		fmt.Printf("| %s | %d | %d | %d | %d | %.2f | %d |\n",
			strings.TrimPrefix(name, "~"), r.runs, r.refused, r.wrong, r.control, r.scores.RMS(), r.evaluations[r.runs/2])
	}
	return nil
}

func (r *calibrationRow) add(res *mh.Result, err error, scores, control zoo.Scores) {
	r.runs++
	r.evaluations = append(r.evaluations, res.Evaluations)
	r.scores.Z = append(r.scores.Z, scores.Z...)
	if err != nil {
		r.refused++
	}
	if scores.Worst >= zoo.MaxZ {
		r.wrong++
	}
	if control.Worst >= zoo.MaxZ {
		r.control++
	}
}
