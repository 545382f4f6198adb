// Atom follows a three-level atom. It is pumped from its ground state to an
// excited one, from which it now and then drops into a metastable state and
// goes dark. The program prints the equilibrium and the time scales, and with
// -out draws one path and the probabilities against log time.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"

	"github.com/ergodic/ergodic/markov"
)

const width, height = 16 * vg.Centimeter, 9 * vg.Centimeter

var levels = []string{"ground", "metastable", "excited"}

func main() {
	log.SetFlags(0)
	out := flag.String("out", "", "a `folder` to write path.png and levels.png to")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *out); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, out string) error {
	atom, err := markov.New(mat.NewDense(3, 3, []float64{
		0.9, 0, 0.1,
		0.002, 0.998, 0,
		0.2, 0.01, 0.79,
	}))
	if err != nil {
		return err
	}
	pi, err := atom.Stationary()
	if err != nil {
		return err
	}
	mixing, err := atom.MixingTime(ctx, 0.25)
	if err != nil {
		return err
	}
	walk, err := atom.Walk(0, rand.NewPCG(1, 2))
	if err != nil {
		return err
	}
	path, err := markov.Path(ctx, walk, 1_000_000)
	if err != nil {
		return err
	}

	shares, stays := markov.Occupation(path), markov.DwellTimes(path)
	fmt.Fprintln(w, "level       equilibrium  simulated  stays  longest")
	for i, level := range levels {
		fmt.Fprintf(w, "%-10s  %11.4f  %9.4f  %5d  %7d\n", level, pi[i], shares[i], len(stays[i]), slices.Max(stays[i]))
	}
	fmt.Fprintf(w, "mixing time: %d steps\n", mixing)
	if out == "" {
		return nil
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	return errors.Join(drawPath(filepath.Join(out, "path.png"), path[:4001]), drawLevels(ctx, filepath.Join(out, "levels.png"), atom))
}

func drawPath(file string, path []int) error {
	points := make(plotter.XYs, len(path))
	for t, level := range path {
		points[t] = plotter.XY{X: float64(t), Y: float64(level)}
	}
	line, err := plotter.NewLine(points)
	if err != nil {
		return err
	}
	line.StepStyle, line.Width, line.Color = plotter.PostStep, 0.5, plotutil.DarkColors[2]
	p := plot.New()
	p.Title.Text, p.X.Label.Text = "One atom: bright and dark spells", "step"
	p.Add(line)
	p.NominalY(levels...)
	p.Y.Label.Text = "level"
	p.Y.Min, p.Y.Max = -0.2, 2.2
	return p.Save(width, height, file)
}

func drawLevels(ctx context.Context, file string, atom *markov.Matrix) error {
	var times []int
	for _, t := range floats.LogSpan(make([]float64, 120), 1, 1e4) {
		times = append(times, int(math.Round(t)))
	}
	laws, err := atom.Evolve(ctx, []float64{1, 0, 0}, times)
	if err != nil {
		return err
	}
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = "From the ground state to equilibrium", "step", "probability"
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
	p.Y.Max, p.Legend.Top = 1, true
	for i, level := range levels {
		points := make(plotter.XYs, len(times))
		for k, t := range times {
			points[k] = plotter.XY{X: float64(t), Y: laws[k][i]}
		}
		line, err := plotter.NewLine(points)
		if err != nil {
			return err
		}
		line.Color, line.Dashes, line.Width = plotutil.DarkColors[i], plotutil.Dashes(i), 1.5
		p.Add(line)
		p.Legend.Add(level, line)
	}
	return p.Save(width, height, file)
}
