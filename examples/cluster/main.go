// Cluster measures gravity and friction from the wide swings of a pendulum. The
// likelihood solves the equation of motion, so it is slow, as real ones are.
//
// On a laptop it runs and prints the result; stop it with Ctrl-C and it goes on
// next time. On a cluster the same binary is each task, and then the merge:
//
//	go build ./examples/cluster
//	sbatch examples/cluster/run.sbatch     # or: mpirun -n 8 ./cluster
//	./cluster -merge
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/cluster"
	"github.com/ergodic/ergodic/mh/progress"
)

type options struct {
	folder, out string
	merge       bool
	ess         float64
	substeps    int
	saveEvery   time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.folder, "folder", "pendulum-run", "where the tasks save; on a cluster, shared storage")
	flag.BoolVar(&o.merge, "merge", false, "merge what the tasks have saved, and run none")
	flag.StringVar(&o.out, "out", "", "root name of chain files for the result")
	flag.Float64Var(&o.ess, "ess", 0, "effective draws of all tasks together (0: 1000)")
	flag.IntVar(&o.substeps, "substeps", 500, "steps of the solver between two readings")
	flag.DurationVar(&o.saveEvery, "save", 0, "time between saves (0: chosen for you)")
	flag.Parse()

	ctx, stop := progress.Interruptible(context.Background())
	err := run(ctx, o, os.Stdout)
	stop()
	if errors.Is(err, context.Canceled) {
		err = fmt.Errorf("%w\nThe run is saved in %s, and goes on when it is started again", err, o.folder)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, w io.Writer) error {
	if o.substeps < 1 {
		return fmt.Errorf("-substeps is %d; it must be at least 1", o.substeps)
	}
	target := pendulum(o.substeps)
	cfg := mh.Config{Checkpoint: o.folder, MinESS: o.ess, SaveEvery: o.saveEvery, Progress: progress.To(os.Stderr)}
	do := cluster.Sample
	if o.merge {
		do = cluster.Merge
	}
	res, err := do(ctx, target, cfg)
	fmt.Fprint(w, res)
	if err == nil && o.out != "" {
		err = chainio.Write(o.out, res.Draws)
	}
	return err
}
