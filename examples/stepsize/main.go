// Stepsize shows what the length of a Metropolis step does to a chain, and that
// the verdict notices.
//
// It samples a Gaussian and a flat density on a crescent: the inside of the unit
// circle, less the unit circle about (0, -1). It compares rejection sampling, box
// steps of three sizes and the default, and then does the same for the muon fit.
// Short steps are nearly always accepted and go nowhere; long ones are nearly
// always refused.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/plotter"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/figure"
	"github.com/ergodic/ergodic/examples/internal/panels"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/montecarlo"
)

// steps is the length of each of the four chains that use a box.
const steps = 10_000

func main() {
	log.SetFlags(0)
	data := flag.String("data", "", "a `file` of decay times in microseconds; without it they are simulated")
	out := flag.String("out", "", "a `folder` for the figures; without it none are drawn")
	seed := flag.Uint64("seed", 1, "the seed of the simulation and of the chains")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("stepsize: unexpected argument %q; name a file with -data", flag.Arg(0))
	}
	muon, err := muonStudy(*data, *seed)
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range []study{crescentStudy("Gaussian", 10), crescentStudy("flat", 0), muon} {
		trials, err := s.run(context.Background(), *seed)
		if err != nil {
			log.Fatal(err)
		}
		if s.print(os.Stdout, trials); *out != "" {
			if err := s.draw(*out, trials); err != nil {
				log.Fatal(err)
			}
		}
	}
}

// A study is a target and the ways in which it is sampled.
type study struct {
	name, title string
	target      mh.Target
	start       []float64
	sizes       []float64 // of the boxes
	units       []float64 // the half-widths of a box of size 1
	square      mh.Prior  // if not nil, the target is at most 1 on it, and 0 elsewhere
	outlines    []plotter.XYer
}

// crescentStudy has the density exp(-steepness r^2) on the crescent.
func crescentStudy(name string, steepness float64) study {
	density := mh.Func(2, func(p []float64) float64 {
		x, y := p[0], p[1]
		if x*x+y*y > 1 || x*x+(y+1)*(y+1) < 1 {
			return math.Inf(-1)
		}
		return -steepness * (x*x + y*y)
	})
	return study{
		name: name, title: "The " + name + " density on the crescent",
		target: mh.With(density, mh.Info{Names: []string{"x", "y"}}),
		start:  []float64{0, 0.5}, sizes: []float64{0.05, 0.2, 1}, units: []float64{1, 1},
		square:   mh.FlatPrior([]float64{-1, -1}, []float64{1, 1}),
		outlines: []plotter.XYer{arc(0, -30, 210), arc(-1, 30, 150)},
	}
}

// arc returns part of the unit circle about (0, y), between angles in degrees.
func arc(y float64, from, to int) (points plotter.XYs) {
	for degrees := from; degrees <= to; degrees++ {
		sin, cos := math.Sincos(float64(degrees) * math.Pi / 180)
		points = append(points, plotter.XY{X: cos, Y: y + sin})
	}
	return points
}

// A trial is one way of sampling a target, and how it went.
type trial struct {
	figure.Run
	acceptance  float64
	evaluations int
	verdict     string
}

const trusted = "converged"

func (s study) run(ctx context.Context, seed uint64) (trials []trial, err error) {
	if s.square != nil {
		// The flat density on the square is 1/4, so the target is at most 4 times that.
		res, err := montecarlo.Reject(ctx, s.target, s.square, math.Log(4), montecarlo.Options{Seed: seed})
		if err != nil {
			return nil, err
		}
		trials = append(trials, trial{figure.Run{Name: "rejection", Draws: res.Draws}, res.Efficiency, res.Evaluations, "independent draws"})
	}
	sample := func(name string, cfg mh.Config) error {
		cfg.Seed = seed
		res, err := mh.Sample(ctx, s.target, cfg)
		if err != nil && !errors.Is(err, mh.ErrNotConverged) {
			return err
		}
		verdict := trusted
		if err != nil {
			verdict = "NOT CONVERGED"
		}
		if problems := res.Verdict.Problems; len(problems) > 0 {
			verdict += fmt.Sprintf(": %v (R-hat %.3f)", problems[0].Symptom, res.Verdict.MaxRHat)
		}
		trials = append(trials, trial{figure.Run{Name: name, Draws: res.Draws}, stat.Mean(res.Acceptance, nil), res.Evaluations, verdict})
		return nil
	}
	for _, size := range s.sizes {
		halfWidths := slices.Clone(s.units)
		for i := range halfWidths {
			halfWidths[i] *= size
		}
		box := mh.Metropolis{Proposal: mh.Box(halfWidths...)}
		if err := sample(fmt.Sprint("box ", size), mh.Config{Method: box, Init: [][]float64{s.start}, Warmup: 1000, Draws: steps}); err != nil {
			return nil, err
		}
	}
	return trials, sample("default", mh.Config{})
}

func (s study) print(w io.Writer, trials []trial) {
	fmt.Fprintln(w, s.title)
	table, names := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), trials[0].Draws.Names()
	fmt.Fprintf(table, "method\taccepted\tevaluations\tESS\tmean of %s\tmean of %s\tverdict\n", names[0], names[1])
	for _, t := range trials {
		mean := func(i int) string {
			return montecarlo.Estimate{Value: t.Draws.Mean(i), Error: t.Draws.MCSE(i)}.String()
		}
		fmt.Fprintf(table, "%s\t%.1f%%\t%d\t%.0f\t%s\t%s\t%s\n", t.Name, 100*t.acceptance, t.evaluations, leastESS(t.Draws), mean(0), mean(1), t.verdict)
	}
	table.Flush()
	fmt.Fprintln(w)
}

func leastESS(d *diag.Draws) float64 {
	least := math.Inf(1)
	for i := range d.NumParams() {
		least = min(least, d.BulkESS(i))
	}
	return least
}

func (s study) draw(folder string, trials []trial) error {
	var runs []figure.Run
	for _, t := range trials {
		t.Name += fmt.Sprintf(": %.1f%% accepted", 100*t.acceptance)
		runs = append(runs, t.Run)
	}
	return panels.Save(filepath.Join(folder, strings.ToLower(s.name)+".png"), runs, s.outlines...)
}
