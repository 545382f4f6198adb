package mh_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/mh"
)

// With a Checkpoint, the same call starts a run, resumes it after a kill, and
// returns at once when it has finished. Asking for more extends it.
func ExampleSample_checkpoint() {
	folder, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	ctx := context.Background()
	target := mh.Func(1, func(x []float64) float64 { return -x[0] * x[0] / 2 })

	cfg := mh.Config{Checkpoint: filepath.Join(folder, "run.ckpt"), Draws: 2000}
	res, err := mh.Sample(ctx, target, cfg)
	fmt.Println(res.Draws.Len(), err)

	cfg.Draws = 5000 // in all: 3000 more per chain
	res, err = mh.Sample(ctx, target, cfg)
	fmt.Println(res.Draws.Len(), err)

	res, err = mh.Load(cfg.Checkpoint) // needs no model
	fmt.Println(res.Draws.Len(), err)
	// Output:
	// 8000 <nil>
	// 20000 <nil>
	// 20000 <nil>
}

// With Output, all draws go to chain files, and memory holds a thinned copy.
func ExampleSample_output() {
	folder, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	target := mh.Func(1, func(x []float64) float64 { return -x[0] * x[0] / 2 })

	cfg := mh.Config{Output: filepath.Join(folder, "run"), Draws: 100_000}
	res, err := mh.Sample(context.Background(), target, cfg)
	if err != nil {
		log.Fatal(err)
	}
	all, err := chainio.Read(cfg.Output) // works during the run too
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(all.Len(), "draws in the files and", res.Draws.Len(), "in memory")
	// Output: 400000 draws in the files and 100000 in memory
}

// The chance of a rare event, from more draws than are kept.
func ExampleStream() {
	ctx := context.Background()
	target := mh.Func(1, func(x []float64) float64 { return -x[0] * x[0] / 2 })

	stream := mh.NewStream(target, mh.Config{Draws: 250_000})
	beyond := 0
	for draw, err := range stream.Draws(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		if draw.X[0] > 2.5 {
			beyond++
		}
	}
	fmt.Printf("%.1f%% lie beyond 2.5; converged: %v\n", float64(beyond)/1e4, stream.Result().Verdict.OK())
	// Output: 0.6% lie beyond 2.5; converged: true
}
