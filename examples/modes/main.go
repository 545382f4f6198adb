// Modes shows parallel tempering on three Gaussian modes, 30 apart, with the
// weights 0.1, 0.3 and 0.6 and the widths 1, 0.5 and 2.
//
// Every chain starts in the lightest. Ordinary chains stay there and agree with
// each other, so no diagnostic can object. Tempered ones find all three modes,
// weigh them, and give the evidence.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/diag/figure"
	"github.com/ergodic/ergodic/examples/internal/panels"
	"github.com/ergodic/ergodic/mh"
)

// The modes differ in the first two parameters.
var modes = [3]struct{ weight, width, x, y float64 }{{0.1, 1, -15, 0}, {0.3, 0.5, 15, 0}, {0.6, 2, 0, 26}}

// The prior is flat from -reach to reach in every parameter.
const reach = 60

func main() {
	log.SetFlags(0)
	dim := flag.Int("dim", 2, "the number of parameters, from 2 to 20")
	out := flag.String("out", "", "a `folder` for the figure; without it none is drawn")
	seed := flag.Uint64("seed", 1, "the seed of the chains")
	flag.Parse()
	if flag.NArg() > 0 || *dim < 2 || *dim > 20 {
		flag.Usage()
		os.Exit(2)
	}
	plain, tempered, err := compare(context.Background(), os.Stdout, *dim, *seed)
	if err == nil && *out != "" {
		err = panels.Save(filepath.Join(*out, "modes.png"), []figure.Run{
			{Name: "ordinary chains", Draws: plain.Draws}, {Name: "tempered chains", Draws: tempered.Draws},
		})
	}
	if err != nil {
		log.Fatal(err)
	}
}

// logLikelihood is the log density of the mixture.
func logLikelihood(p []float64) float64 {
	var logs [len(modes)]float64
	for i, m := range modes {
		r2 := (p[0]-m.x)*(p[0]-m.x) + (p[1]-m.y)*(p[1]-m.y) + floats.Dot(p[2:], p[2:])
		logs[i] = math.Log(m.weight) - r2/(2*m.width*m.width) - float64(len(p))*math.Log(m.width*math.Sqrt(2*math.Pi))
	}
	return floats.LogSumExp(logs[:])
}

func compare(ctx context.Context, w io.Writer, dim int, seed uint64) (plain, tempered *mh.Result, err error) {
	prior := mh.FlatPrior(slices.Repeat([]float64{-reach}, dim), slices.Repeat([]float64{reach}, dim))
	target := mh.Posterior(prior, mh.Func(dim, logLikelihood))
	start := make([]float64, dim)
	start[0], start[1] = modes[0].x, modes[0].y

	cfg := mh.Config{Method: mh.Metropolis{Proposal: mh.Box(3 / math.Sqrt(float64(dim)))}, Init: slices.Repeat([][]float64{start}, 4), Seed: seed}
	if plain, err = mh.Sample(ctx, target, cfg); err != nil {
		return nil, nil, err
	}
	fmt.Fprintf(w, "Ordinary chains converge, but to the mode in which they started:\n%v\n", plain)

	cfg.Method = mh.Tempered{}
	if tempered, err = mh.Sample(ctx, target, cfg); err != nil {
		return nil, nil, err
	}
	fmt.Fprintf(w, "Tempered chains:\n%v\n%v", tempered, tempered.Tempering)
	fmt.Fprintf(w, "exact value:  %.4f\n", -float64(dim)*math.Log(2*reach))
	return plain, tempered, nil
}
