package cluster_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/cluster"
)

// On a cluster each task is a process that calls cluster.Sample. Here three are
// made by hand, and one of them is late.
func Example() {
	folder, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	ctx := context.Background()
	target := mh.Func(1, func(x []float64) float64 { return -x[0] * x[0] / 2 })
	cfg := mh.Config{Checkpoint: folder, MinESS: 5000}
	run := func(index int) {
		if _, err := (cluster.Task{Index: index, Count: 3}).Sample(ctx, target, cfg); err != nil {
			log.Fatal(err)
		}
	}

	run(0)
	run(2)
	_, err = cluster.Merge(ctx, target, cfg)
	fmt.Println(err)

	run(1)
	res, err := cluster.Merge(ctx, target, cfg)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d chains, sd %.1f\n", res.Draws.NumChains(), res.Draws.SD(0))
	// Output:
	// cluster: the run is not whole:
	// missing tasks: 1; submit them again
	// 12 chains, sd 1.0
}
